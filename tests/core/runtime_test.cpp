// What the runtime does above any backend. The contract suite covers what both backends must do.
#include <fmt/format.h>

#include <csignal>

#include "core/raw/raw.h"
#include "core/report/report.h"
#include "core/tooling/arguments.h"
#include "core/tooling/environment.h"
#include "tests/support/scratch_folder.h"

namespace twinwarp {
namespace {

using internal::tooling::with_environment;
using testing::ElementsAre;
using Environment = InScratchFolder;
using Runtime = InScratchFolder;

TEST_F(Environment, TheSwitchTakesTheUsualSpellings) {
  const auto backend_for = [](const char* value) {
    setenv("TWINWARP_ENABLE_CUDASIM", value, 1);
    return with_environment({}).backend;
  };
  for (const char* value : {"1", "true", "ON", "Yes", " 1\r"}) EXPECT_EQ(backend_for(value), Backend::kSim) << value;
  for (const char* value : {"0", "False", "off", "NO"}) EXPECT_EQ(backend_for(value), Backend::kCuda) << value;
  EXPECT_EQ(backend_for(""), std::nullopt);
}

TEST_F(Environment, AnOptionOverridesItsVariable) {
  setenv("TWINWARP_ENABLE_CUDASIM", "0", 1);
  setenv("TWINWARP_SCHEDULE", "warp", 1);
  setenv("TWINWARP_THREADS", "3", 1);
  const DeviceOptions options = with_environment({.backend = Backend::kSim});
  EXPECT_EQ(options.backend, Backend::kSim);
  EXPECT_EQ(options.schedule, Schedule::kWarp);
  EXPECT_EQ(options.workers, 3U);
}

TEST_F(Environment, TheModelIsChosenByItsId) {
  const auto capability_of = [](const char* id) {
    setenv("TWINWARP_SIM_MODEL", id, 1);
    return Device::open({.backend = Backend::kSim}).limits().compute_capability;
  };
  EXPECT_EQ(capability_of("h100"), 90);
  EXPECT_EQ(capability_of("L4"), 89);
  EXPECT_EQ(capability_of("a100"), 80);
  EXPECT_EQ(capability_of("t4"), 75);
  EXPECT_THAT([&] { capability_of("h10"); }, fails_with(Code::kInvalidValue, "h100, l4, a100"));
  unsetenv("TWINWARP_SIM_MODEL");
}

TEST_F(Environment, ABadValueIsAnError) {
  for (const auto& [name, value] : {std::pair{"TWINWARP_ENABLE_CUDASIM", "2"},
                                    {"TWINWARP_SCHEDULE", "fast"},
                                    {"TWINWARP_THREADS", "0"},
                                    {"TWINWARP_THREADS", "-1"},
                                    {"TWINWARP_THREADS", "2x"}}) {
    setenv(name, value, 1);
    EXPECT_THAT([] { Device::open(); }, fails_with(Code::kInvalidValue, name));
    unsetenv(name);
  }
}

template <typename Wanted, typename Given>
bool fits() {
  const Argument wanted = internal::Passed<Wanted>{};
  return internal::tooling::fits({.type = wanted.type, .pointee = wanted.pointee}, internal::Passed<Given>{});
}

TEST(Arguments, FitOnlyWhereTheBitsMeanTheSame) {
  using Quad = std::array<float, 4>;
  EXPECT_TRUE((fits<unsigned, int>()));
  EXPECT_TRUE((fits<const float*, float*>()));
  EXPECT_TRUE((fits<float*, void*>()));
  EXPECT_TRUE((fits<void*, double*>()));
  EXPECT_TRUE((fits<float*, Quad*>()));
  EXPECT_FALSE((fits<float, double>()));
  EXPECT_FALSE((fits<float, int>()));
  EXPECT_FALSE((fits<long, int>()));
  EXPECT_FALSE((fits<long, int*>()));
  EXPECT_FALSE((fits<int*, long>()));
  EXPECT_FALSE((fits<float*, double*>()));
  EXPECT_FALSE((fits<float*, int*>()));
  EXPECT_FALSE((fits<int*, unsigned*>()));
}

float store_through(const Device& device, const void* image, float value) {
  const auto result = device.allocate<float>(1);
  float* pointer = result.device_pointer();
  const std::array<void*, 2> parameters = {static_cast<void*>(&pointer), &value};
  const Kernel store = internal::raw::load_image(device, image).kernel("store");
  internal::raw::launch_packed(store, device.default_stream(), {},
                               internal::raw::pack_parameters(store, parameters.data()));
  return result.download()[0];
}

TEST_F(Runtime, LoadsTheImagesThatTheToolkitMakes) {
  const Device device = Device::open({.backend = Backend::kSim});
  EXPECT_EQ(store_through(device, kStorePtx, 1.5F), 1.5F);

  write("store.ptx", kStorePtx);
  const auto image_of = [](std::string_view flags) {
    EXPECT_EQ(shell(fmt::format("'{}/bin/nvcc' -arch=sm_90 store.ptx -o image {}", TWINWARP_CUDA_ROOT, flags)), 0);
    return internal::system::read_file("image");
  };
  for (const char* mode : {"none", "speed", "size"}) {  // Plain, LZ4 and zstd.
    const std::string fatbin = image_of(fmt::format("-fatbin -Xfatbin -compress-all --compress-mode={}", mode));
    EXPECT_EQ(store_through(device, fatbin.data(), 2.5F), 2.5F) << mode;
  }
  EXPECT_THAT([&] { store_through(device, image_of("-cubin").data(), 0); }, fails_with(Code::kNoBinaryForGpu, "PTX"));
  EXPECT_THAT([&] { internal::raw::load_image(device, "ab"); },
              fails_with(Code::kInvalidImage, "not a fatbin, a cubin or PTX"));
}

TEST_F(Runtime, ACopyPastTheEndOfAnAllocationIsRefused) {
  const Device device = Device::open({.backend = Backend::kSim});
  const Memory memory = device.allocate(10);
  const Memory larger = device.allocate(100);
  EXPECT_THAT([&] { internal::raw::copy(device.default_stream(), memory.address() + 4, larger.address(), 7); },
              fails_with(Code::kInvalidValue, "7 bytes at offset 4"));
  EXPECT_EQ(internal::raw::find_memory(device, memory.address() + 9)->address(), memory.address());
  EXPECT_FALSE(internal::raw::find_memory(device, memory.address() + 10));
}

TEST_F(Runtime, AReportTellsADeadlockFromATimeout) {
  const auto findings_of = [](const std::string& body, double timeout) {
    const std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() {\n" + body + "\n}\n";
    const Device device = Device::open({.backend = Backend::kSim, .timeout = std::chrono::duration<double>(timeout)});
    internal::raw::load_image(device, ptx.c_str()).kernel("k").launch({.block = 32});
    EXPECT_THAT([&] { device.synchronize(); }, fails_with(Code::kLaunchTimeout, "kernel 'k'"));
    return internal::report::report_of(device).findings;
  };
  EXPECT_THAT(findings_of("bar.sync 0, 64; ret;", 0), ElementsAre(testing::Field(&Finding::kind, "deadlock")));
  // A loop whose state keeps changing is not a deadlock.
  const std::string counts =
      ".reg .b64 n; .reg .pred p; mov.b64 n, 0; "
      "again: add.u64 n, n, 1; setp.ne.u64 p, n, 0; nanosleep.u32 1; @p bra again;";
  EXPECT_THAT(findings_of(counts, 0.1), ElementsAre(testing::Field(&Finding::kind, "timeout")));
}

TEST_F(Runtime, ATimeoutEndsAKernelThatHasNoLoop) {
  constexpr int kDepth = 40;  // Each function calls the one before it twice.
  std::string ptx =
      ".version 8.0\n.target sm_80\n.address_size 64\n.global .u32 calls;\n"
      ".func f0() { red.global.add.u32 [calls], 1; }\n";
  for (int i = 1; i <= kDepth; ++i) ptx += fmt::format(".func f{0}() {{ call f{1}; call f{1}; }}\n", i, i - 1);
  ptx += fmt::format(".visible .entry k() {{ call f{}; }}\n", kDepth);
  const Device device = Device::open({.backend = Backend::kSim, .timeout = std::chrono::milliseconds(100)});
  internal::raw::load_image(device, ptx.c_str()).kernel("k").launch({.block = 32});
  EXPECT_THAT([&] { device.synchronize(); }, fails_with(Code::kLaunchTimeout, "kernel 'k'"));
}

TEST_F(Runtime, ASharedReportOutlivesTheProcessesThatAddToIt) {
  const Bundle bundle = build({{"store.ptx", kStorePtx}});
  const internal::report::SharedReport shared;
  const auto fault_and_die = [&] {
    setenv(internal::report::SharedReport::kVariable, shared.path().c_str(), 1);
    const Device device = Device::open({.backend = Backend::kSim, .schedule = Schedule::kThread});
    const Kernel store = device.load(bundle).kernel("store");
    store.launch({}, device.allocate<float>(1), 1.0F);
    store.launch({}, nullptr, 1.0F);
    try {
      device.synchronize();
    } catch (const Error&) {
      std::raise(SIGKILL);
    }
  };
  EXPECT_EXIT(fault_and_die(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EXIT(fault_and_die(), testing::KilledBySignal(SIGKILL), "");

  const internal::report::Report report = shared.read();
  EXPECT_EQ(report.launches.thread, 4U);
  const auto out_of_bounds = testing::Field(&Finding::kind, "out-of-bounds");
  EXPECT_THAT(report.findings, ElementsAre(testing::AllOf(out_of_bounds, testing::Field(&Finding::count, 2))));
}

}  // namespace
}  // namespace twinwarp
