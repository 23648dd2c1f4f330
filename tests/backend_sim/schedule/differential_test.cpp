// The warp schedule, compiled and as bytecode, against the thread schedule and against a GPU, on generated kernels.
// TWINWARP_TEST_SEEDS=FIRST:COUNT runs others.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "core/raw/raw.h"
#include "core/report/report.h"
#include "tests/backend_sim/schedule/generator.h"
#include "tests/support/launch.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test::schedule_tests {
namespace {

using Words = std::vector<std::uint32_t>;

struct Seeds {
  unsigned long long first = 0, count = 60;
};

Seeds chosen_seeds() {
  Seeds seeds;
  if (const char* text = std::getenv("TWINWARP_TEST_SEEDS")) {
    char* rest = nullptr;
    seeds.first = std::strtoull(text, &rest, 10);
    seeds.count = *rest == ':' ? std::strtoull(rest + 1, nullptr, 10) : 1;
  }
  return seeds;
}

Words run(const Device& device, const GeneratedKernel& kernel, std::uint64_t seed) {
  Words input(GeneratedKernel::kInputWords);
  std::ranges::generate(input, std::mt19937(seed));
  const std::size_t threads = kernel.config.grid.volume() * kernel.config.block.volume();
  const auto in = device.upload(input);
  const auto out = device.upload(Words(threads * GeneratedKernel::kOutputWordsPerThread));
  const auto common = device.upload(Words(GeneratedKernel::kCommonWords));

  Address addresses[] = {in.memory().address(), out.memory().address(), common.memory().address()};
  std::uint32_t scalar = seed % 61;
  void* const parameters[] = {&addresses[0], &addresses[1], &addresses[2], &scalar};
  // ptxas 13.0's optimiser can break a barrier that follows an irreducible loop, so a GPU gets those unoptimised. It
  // also needs a bundle, in which an unlock keeps its place.
  const Module module = device.backend() == Backend::kSim
                            ? internal::raw::load_image(device, kernel.ptx.c_str())
                            : device.load(build({{"generated.ptx", kernel.ptx}}, {.debug = kernel.may_be_irreducible}));
  launch_pointers(module.kernel("generated"), device.default_stream(), kernel.config, parameters);

  Words results = out.download();
  std::ranges::copy(common.download(), std::back_inserter(results));
  return results;
}

// A forced schedule compiles these kernels at once, and the default starts them as bytecode.
void expect_agreement(const Device& reference) {
  const Device compiled = Device::open({.backend = Backend::kSim, .schedule = Schedule::kWarp});
  const Device interpreted = Device::open({.backend = Backend::kSim, .schedule = Schedule::kAuto});
  const Seeds seeds = chosen_seeds();
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    const GeneratedKernel kernel = generate_kernel(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + (seeds.count == 1 ? "\n" + kernel.ptx : ""));
    Words expected, got;
    ASSERT_NO_THROW(expected = run(reference, kernel, seed));
    for (const Device* warps : {&compiled, &interpreted}) {
      SCOPED_TRACE(warps == &compiled ? "compiled" : "bytecode");
      ASSERT_NO_THROW(got = run(*warps, kernel, seed));
      const auto [wrong, right] = std::ranges::mismatch(got, expected);
      if (wrong != got.end()) ADD_FAILURE() << "word " << wrong - got.begin() << " is " << *wrong << ", not " << *right;
    }
  }
  EXPECT_EQ(internal::report::report_of(compiled).launches.warp, seeds.count);
}

TEST(GeneratedKernels, WarpsAgreeWithThreads) {
  const Device threads = Device::open({.backend = Backend::kSim, .schedule = Schedule::kThread});
  expect_agreement(threads);
  EXPECT_EQ(internal::report::report_of(threads).launches.warp, 0);
}

TEST(GeneratedKernels, WarpsAgreeWithAGpu) {
  try {
    list_devices(Backend::kCuda);
  } catch (const Error& error) {
    if (error.code() == Code::kNoDevice) GTEST_SKIP() << error.cause();
  }
  expect_agreement(Device::open({.backend = Backend::kCuda}));
}

}  // namespace
}  // namespace twinwarp::test::schedule_tests
