#include "backend_cuda/memory/sharing.h"

#include <bit>

#include "backend_cuda/execution/stream.h"

namespace twinwarp::cuda::memory {
namespace {

using driver::Context;
using driver::Driver;

using backend::Protection;

// Memory that is released by a driver call with its address.
template <typename Pointer>
class Held final : public backend::Allocation {
 public:
  Held(Context& context, Pointer start, CUresult (*release)(Pointer))
      : context_(context), start_(start), release_(release) {}

  ~Held() override {
    context_.attempt(&Driver::context_synchronize);
    context_.attempt(release_, start_);
  }

  Address address() const override { return std::bit_cast<Address>(start_); }

 private:
  Context& context_;
  Pointer start_;
  CUresult (*release_)(Pointer);
};

class Sharing final : public backend::Sharing {
 public:
  explicit Sharing(Context& context) : context_(context) {}

  std::unique_ptr<backend::Allocation> register_host(Address start, std::size_t bytes, Protection protection) override {
    void* pointer = reinterpret_cast<void*>(start);
    const unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                           (protection == Protection::kRead ? CU_MEMHOSTREGISTER_READ_ONLY : 0);
    context_.call(TWINWARP_NVIDIA(cuMemHostRegister), pointer, bytes, flags);
    return std::make_unique<Held<void*>>(context_, pointer, TWINWARP_NVIDIA(cuMemHostUnregister));
  }

  // Devices that are open on one GPU share its primary context.
  void set_peer_access(backend::Backend& peer, bool enabled) override {
    auto* other = static_cast<CUcontext>(peer.native_handle());
    if (other == context_.handle()) return;
    if (enabled) {
      context_.call_unless(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, TWINWARP_NVIDIA(cuCtxEnablePeerAccess), other, 0);
    } else {
      context_.call_unless(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, TWINWARP_NVIDIA(cuCtxDisablePeerAccess), other);
    }
  }

  void set_access(Address /*start*/, const std::vector<Protection>& by_device) override {
    for (int device = 0; device < std::ssize(by_device); ++device) {
      if (device == context_.device() || by_device[device] == Protection::kNone) continue;
      throw Error({.code = Code::kNotSupported,
                   .cause = "twinwarp cannot give another GPU access to a pool",
                   .remedy = "Run the program on the simulator, or with no --report."});
    }
  }

  backend::SharedHandle export_memory(Address start) override {
    CUipcMemHandle handle{};
    context_.call(TWINWARP_NVIDIA(cuIpcGetMemHandle), &handle, start);
    return std::bit_cast<backend::SharedHandle>(handle);
  }

  std::unique_ptr<backend::Allocation> import_memory(const backend::SharedHandle& handle) override {
    CUdeviceptr start = 0;
    context_.call(TWINWARP_NVIDIA(cuIpcOpenMemHandle), &start, std::bit_cast<CUipcMemHandle>(handle),
                  CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    return std::make_unique<Held<CUdeviceptr>>(context_, start, TWINWARP_NVIDIA(cuIpcCloseMemHandle));
  }

  std::unique_ptr<backend::Event> create_event() override {
    CUevent event = nullptr;
    context_.call(&Driver::event_create, &event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
    return execution::own_event(context_, event);
  }

  backend::SharedHandle export_event(backend::Event& event) override {
    CUipcEventHandle handle{};
    context_.call(TWINWARP_NVIDIA(cuIpcGetEventHandle), &handle, static_cast<CUevent>(event.native_handle()));
    return std::bit_cast<backend::SharedHandle>(handle);
  }

  std::unique_ptr<backend::Event> import_event(const backend::SharedHandle& handle) override {
    CUevent event = nullptr;
    context_.call(TWINWARP_NVIDIA(cuIpcOpenEventHandle), &event, std::bit_cast<CUipcEventHandle>(handle));
    return execution::own_event(context_, event);
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<backend::Sharing> make_sharing(Context& context) { return std::make_unique<Sharing>(context); }

}  // namespace twinwarp::cuda::memory
