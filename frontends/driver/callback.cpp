#include "frontends/driver/callback.h"

#include <deque>
#include <thread>
#include <utility>

#include "frontends/driver/graph/recording.h"

namespace twinwarp::driver {
namespace {

thread_local bool is_in_callback = false;

template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  is_in_callback = true;
  function(arguments...);
  is_in_callback = false;
}

// Unlike a host function, it is called after a kernel's fault too.
struct StreamCallback {
  CUstreamCallback function;
  CUstream handle;
  void* data;
  std::weak_ptr<Context> context;
  std::atomic<bool> is_owed = false;

  // A device that has faulted drops its work, perhaps under a lock, so another thread asks what the fault was.
  ~StreamCallback() {
    if (!is_owed) return;
    guarded([&] {
      std::thread([function = function, handle = handle, data = data, context = context] {
        const CUresult fault = guarded([&] { require_no_fault(*alive(context)); });
        call(function, handle, fault, data);
      }).detach();
    });
  }
};

struct OwedCallbacks {
  std::mutex mutex;
  std::deque<std::weak_ptr<StreamCallback>> all;
};

void remember(Context& context, const std::shared_ptr<StreamCallback>& callback) {
  auto& [mutex, all] = context.part<OwedCallbacks>();
  const std::lock_guard lock(mutex);
  while (!all.empty() && all.front().expired()) all.pop_front();
  all.push_back(callback);
}

}  // namespace

void tell_callbacks(Context& context, CUresult fault) {
  auto& [mutex, all] = context.part<OwedCallbacks>();
  std::unique_lock lock(mutex);
  const auto owed = std::exchange(all, {});
  lock.unlock();
  for (const auto& known : owed) {
    const auto callback = known.lock();
    if (callback && callback->is_owed.exchange(false))
      call(callback->function, callback->handle, fault, callback->data);
  }
}

void call_host(const Stream& stream, CUhostFn function, void* data) {
  stream.call_host([=] { call(function, data); });
}

void forbid_in_callback() { require(!is_in_callback, CUDA_ERROR_NOT_PERMITTED); }

}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* data) {
  return guarded([&] {
    require(function != nullptr);
    const FoundStream stream = stream_of(handle);
    if (!capture(stream, CUDA_HOST_NODE_PARAMS{function, data})) call_host(stream->stream, function, data);
  });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback function, void* data, unsigned flags) {
  return guarded([&] {
    require(function != nullptr && flags == 0);
    const FoundStream stream = stream_of(handle);
    forbid_capture(stream);
    const auto callback = std::make_shared<StreamCallback>(function, handle, data, stream.context, true);
    try {
      stream->stream.call_host([callback] {
        if (callback->is_owed.exchange(false)) call(callback->function, callback->handle, CUDA_SUCCESS, callback->data);
      });
      remember(*stream.context, callback);
    } catch (...) {
      callback->is_owed = false;
      throw;
    }
  });
}
