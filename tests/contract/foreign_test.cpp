// twinwarp inside a program that uses NVIDIA's driver itself.
#include <dlfcn.h>

#include "backend_cuda/driver/driver.h"
#include "tests/contract/contract.h"
#include "tests/contract/gate.h"

namespace twinwarp::test {
namespace {

class Foreign : public testing::Test {
 protected:
  void SetUp() override {
    if (!kTargets.back().present()) GTEST_SKIP() << "this machine has no GPU";
  }

  static const cuda::driver::Driver& driver() { return cuda::driver::Driver::get(); }
  static Bundle bundle() { return Bundle::open(beside_program("contract.twb")); }

  static CUcontext current() {
    CUcontext context = nullptr;
    driver().check(driver().context_current(&context));
    return context;
  }

  // The new context becomes current.
  static auto create_context() {
    CUcontext context = nullptr;
    const auto create = reinterpret_cast<decltype(&cuCtxCreate)>(dlsym(driver().library, "cuCtxCreate_v4"));
    const auto destroy = reinterpret_cast<decltype(&cuCtxDestroy)>(dlsym(driver().library, "cuCtxDestroy_v2"));
    driver().check(create(&context, nullptr, 0, 0));
    return std::unique_ptr<CUctx_st, decltype(destroy)>(context, destroy);
  }
};

TEST_F(Foreign, TheCurrentContextIsLeftAlone) {
  const auto work = [] {
    const auto device = Device::open({.backend = Backend::kCuda});
    device.load(bundle()).kernel("add").launch({}, device.allocate<int>(1), 1);
  };
  work();
  EXPECT_EQ(current(), nullptr);
  const auto own = create_context();
  work();
  EXPECT_EQ(current(), own.get());
}

TEST_F(Foreign, TheProgramsContextPointerAndLegacyStreamAreUsed) {
  const auto own = create_context();
  CUdeviceptr address = 0;
  driver().check(driver().allocate(&address, sizeof(int)));
  const auto device = Device::open({.backend = Backend::kCuda, .borrowed_context = own.get()});
  const auto values = device.borrow(reinterpret_cast<int*>(address), 1);
  const Module module = device.load(bundle());
  module.kernel("add").launch({}, values, 1);

  const Gate gate(device, module.kernel("wait_for"), device.default_stream());
  EXPECT_EQ(driver().stream_query(nullptr), CUDA_ERROR_NOT_READY);
  driver().check(driver().fill32(address, 40, 1, nullptr));
  module.kernel("add").launch({}, values, 2);
  gate.open();
  EXPECT_THAT(values.download(), testing::ElementsAre(42));
}

TEST_F(Foreign, AStreamOfAnotherContextIsRefused) {
  const auto own = create_context();
  CUstream stream = nullptr;
  driver().check(driver().stream_create(&stream, 0));
  EXPECT_THAT([&] { Device::open({.backend = Backend::kCuda}).borrow_stream(stream); },
              fails_with(Code::kInvalidHandle, "another context"));
}

}  // namespace
}  // namespace twinwarp::test
