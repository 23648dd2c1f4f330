
#include <set>

#include "frontends/cuda/driver/memory/arguments.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/state/stream.h"

namespace twinwarp::driver::memory {
namespace {

using backend::SharedHandle;

// The IPC handles that this process has exported, and so cannot open.
class OwnHandles {
 public:
  static OwnHandles& get() {
    static auto& all = *new OwnHandles;
    return all;
  }

  SharedHandle add(const SharedHandle& handle) {
    const std::lock_guard lock(mutex_);
    return *handles_.insert(handle).first;
  }

  SharedHandle foreign(const void* from) {
    const auto handle = load<SharedHandle>(from);
    const std::lock_guard lock(mutex_);
    require(!handles_.contains(handle), CUDA_ERROR_INVALID_CONTEXT);
    return handle;
  }

 private:
  std::mutex mutex_;
  std::set<SharedHandle> handles_;
};

// A context part. Opening a handle again returns the same address, and needs another close.
struct OpenedMemory {
  struct Opened {
    Address start;
    int count;
  };
  std::mutex mutex;
  std::map<SharedHandle, Opened> by_handle;
};

}  // namespace

}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return in_context([&](Context&) {
    const Block block = block_at(address);
    require(handle != nullptr && block.origin == Origin::kAllocated && block.kind == twinwarp::MemoryKind::kDevice);
    store(handle, OwnHandles::get().add(twinwarp::internal::raw::sharing(*block.device).export_memory(block.start)));
  });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return in_context([&](Context& context) {
    require(address != nullptr && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    const SharedHandle name = OwnHandles::get().foreign(&handle);
    auto& opened = context.part<OpenedMemory>();
    const std::lock_guard lock(opened.mutex);
    if (!opened.by_handle.contains(name)) {
      const auto memory = twinwarp::internal::raw::import_memory(context.device, name);
      add_block(context, block_of(context, memory, Origin::kOpened));
      opened.by_handle[name] = {memory.address(), 0};
    }
    ++opened.by_handle[name].count;
    *address = opened.by_handle[name].start;
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return in_context([&](Context&) {
    const Block block = block_at(address);
    require(block.origin == Origin::kOpened);
    const auto owner = context_of(block.context);
    auto& opened = owner->part<OpenedMemory>();
    const std::lock_guard lock(opened.mutex);
    for (auto next = opened.by_handle.begin(); next != opened.by_handle.end(); ++next) {
      if (next->second.start != block.start || --next->second.count > 0) continue;
      opened.by_handle.erase(next);
      remove_block(block.start);
      return;
    }
  });
}

CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  return guarded([&] {
    require(event != nullptr);
    const auto found = Events::at(event);
    require((found->flags & CU_EVENT_INTERPROCESS) != 0, CUDA_ERROR_INVALID_HANDLE);
    store(handle, OwnHandles::get().add(twinwarp::internal::raw::export_event(found->event)));
  });
}

CUresult cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  return in_context([&](Context& context) {
    require(event != nullptr);
    *event =
        Events::add(context, twinwarp::internal::raw::import_event(context.device, OwnHandles::get().foreign(&handle)),
                    unsigned{CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING});
  });
}
