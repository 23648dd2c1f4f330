#include "backend_cuda/execution/stream.h"

#include <array>
#include <cstring>

#include "backend_cuda/execution/module.h"
#include "backend_cuda/execution/watchdog.h"
#include "core/backend_api/host_task.h"

namespace twinwarp::cuda::execution {
namespace {

using driver::Context;
using driver::Driver;

class Event final : public backend::Event {
 public:
  explicit Event(Context& context) : context_(context) {
    context.call(&Driver::event_create, &handle_, CU_EVENT_DEFAULT);
    owned_.reset(handle_);
  }
  Event(Context& context, CUevent handle, bool is_owned) : context_(context), handle_(handle) {
    if (is_owned) owned_.reset(handle);
  }

  NativeHandle native_handle() const override { return handle_; }
  static CUevent of(const backend::Event& event) { return static_cast<const Event&>(event).handle_; }

  bool reached() override { return context_.call_unless(CUDA_ERROR_NOT_READY, &Driver::event_query, handle_); }
  void synchronize() override { context_.call(&Driver::event_synchronize, handle_); }

  float milliseconds_since(const backend::Event& start) override {
    float milliseconds = 0;
    context_.call(&Driver::event_elapsed, &milliseconds, of(start), handle_);
    return milliseconds;
  }

 private:
  Context& context_;
  CUevent handle_ = nullptr;
  std::unique_ptr<CUevent_st, driver::Release<&Driver::event_destroy>> owned_{nullptr, {&context_}};
};

class Stream final : public backend::Stream {
 public:
  Stream(Context& context, const Watchdog* watchdog, StreamKind kind) : context_(context), watchdog_(watchdog) {
    context.call(&Driver::stream_create, &handle_,
                 kind == StreamKind::kBlocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING);
    owned_.reset(handle_);
  }

  Stream(Context& context, const Watchdog* watchdog, CUstream borrowed)
      : context_(context), watchdog_(watchdog), handle_(borrowed) {
    if (borrowed == CU_STREAM_LEGACY || borrowed == CU_STREAM_PER_THREAD) return;
    CUcontext owner = nullptr;
    context.call(&Driver::stream_context, borrowed, &owner);
    if (owner == context.handle()) return;
    throw Error({.code = Code::kInvalidHandle,
                 .cause = "the stream to borrow belongs to another context",
                 .remedy = "Open the device with that context as its `borrowed_context`."});
  }

  NativeHandle native_handle() const override { return handle_; }

  void launch(backend::Kernel& any_kernel, const LaunchConfig& config, Bytes parameters) override {
    const auto& kernel = static_cast<const Kernel&>(any_kernel);
    auto* values = const_cast<std::byte*>(parameters.data());
    const auto& [grid, block, shared_bytes, cooperative, cluster] = config;
    const auto watched = watchdog_ != nullptr ? watchdog_->watch(handle_, *kernel.symbol()) : nullptr;
    if (cooperative || cluster) {
      std::vector<void*> pointers;
      for (const auto& slot : kernel.traits().parameters) pointers.push_back(values + slot.offset);
      std::array<CUlaunchAttribute, 2> attributes{
          {{CU_LAUNCH_ATTRIBUTE_COOPERATIVE}, {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}}};
      attributes[0].value.cooperative = cooperative;
      if (cluster) attributes[1].value.clusterDim = {cluster->x, cluster->y, cluster->z};
      const CUlaunchConfig launch{grid.x,  grid.y,       grid.z,  block.x,           block.y,
                                  block.z, shared_bytes, handle_, attributes.data(), cluster ? 2U : 1U};
      context_.call(&Driver::launch_with_attributes, &launch, kernel.function(), pointers.data(), nullptr);
    } else {
      std::size_t size = parameters.size();
      std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, values, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                    CU_LAUNCH_PARAM_END};
      context_.call(&Driver::launch, kernel.function(), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                    handle_, nullptr, size != 0 ? extra.data() : nullptr);
    }
    context_.note_launch(handle_, kernel.symbol());
  }

  void copy(Address to, Address from, std::size_t bytes) override {
    context_.call(&Driver::copy, to, from, bytes, handle_);
  }

  void copy_rows(Address to, Address from, const backend::Rows& rows) override {
    constexpr std::size_t kMaxPitch = 0x7fffffff;  // CU_DEVICE_ATTRIBUTE_MAX_PITCH.
    if (rows.count == 1 || std::max(rows.to_pitch, rows.from_pitch) > kMaxPitch) {
      return backend::Stream::copy_rows(to, from, rows);
    }
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = from,
                             .srcPitch = rows.from_pitch,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = to,
                             .dstPitch = rows.to_pitch,
                             .WidthInBytes = rows.bytes,
                             .Height = rows.count};
    context_.call(&Driver::copy_rows, &copy, handle_);
  }

  void fill(Address to, Bytes pattern, std::size_t count) override {
    std::uint32_t value = 0;
    std::memcpy(&value, pattern.data(), pattern.size());
    if (pattern.size() == 1) context_.call(&Driver::fill8, to, value, count, handle_);
    if (pattern.size() == 2) context_.call(&Driver::fill16, to, value, count, handle_);
    if (pattern.size() == 4) context_.call(&Driver::fill32, to, value, count, handle_);
  }

  void run_task(std::shared_ptr<const backend::HostTask> task) override {
    throw Error({Code::kNotSupported, "twinwarp's own " + task->name + " works only on the simulator",
                 "Run the program with NVIDIA's libraries: `twinwarp run --backend cuda`, with no --report."});
  }

  void call_host(std::function<void()> function) override {
    using Function = std::function<void()>;
    auto* owned_by_call = new Function(std::move(function));
    const CUhostFn run = [](void* data) { (*std::unique_ptr<Function>(static_cast<Function*>(data)))(); };
    const CUresult result = context_.attempt(&Driver::launch_host, handle_, run, owned_by_call);
    if (result != CUDA_SUCCESS) delete owned_by_call;
    context_.check(result);
  }

  void record(backend::Event& event) override { context_.call(&Driver::event_record, Event::of(event), handle_); }
  void wait(backend::Event& event) override {
    context_.call(&Driver::stream_wait, handle_, Event::of(event), CU_EVENT_WAIT_DEFAULT);
  }

  void write_word(const backend::Word& word) override {
    if (word.bytes == 8)
      return context_.call(TWINWARP_NVIDIA(cuStreamWriteValue64), handle_, word.address, word.value, 0);
    context_.call(TWINWARP_NVIDIA(cuStreamWriteValue32), handle_, word.address, word.value, 0);
  }

  void wait_for_word(const backend::Word& word, backend::Word::Test test) override {
    const auto flags = static_cast<unsigned>(test);
    if (word.bytes == 8)
      return context_.call(TWINWARP_NVIDIA(cuStreamWaitValue64), handle_, word.address, word.value, flags);
    context_.call(TWINWARP_NVIDIA(cuStreamWaitValue32), handle_, word.address, word.value, flags);
  }

  bool idle() override { return context_.call_unless(CUDA_ERROR_NOT_READY, &Driver::stream_query, handle_); }
  void synchronize() override { context_.synchronize(handle_); }

 private:
  Context& context_;
  const Watchdog* watchdog_;
  CUstream handle_ = nullptr;
  std::unique_ptr<CUstream_st, driver::Release<&Driver::stream_destroy>> owned_{nullptr, {&context_}};
};

}  // namespace

std::unique_ptr<backend::Stream> create_stream(Context& context, const Watchdog* watchdog, StreamKind kind) {
  return std::make_unique<Stream>(context, watchdog, kind);
}
std::unique_ptr<backend::Event> create_event(Context& context) { return std::make_unique<Event>(context); }
std::unique_ptr<backend::Stream> borrow_stream(Context& context, const Watchdog* watchdog, CUstream stream) {
  return std::make_unique<Stream>(context, watchdog, stream);
}
std::unique_ptr<backend::Event> borrow_event(Context& context, CUevent event) {
  return std::make_unique<Event>(context, event, /*is_owned=*/false);
}
std::unique_ptr<backend::Event> own_event(Context& context, CUevent event) {
  return std::make_unique<Event>(context, event, /*is_owned=*/true);
}

}  // namespace twinwarp::cuda::execution
