// The warp schedule turns division by a warp-uniform value into a multiplication.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "core/raw/raw.h"
#include "tests/support/launch.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test::schedule_tests {
namespace {

using Words = std::vector<std::uint32_t>;

// Thread x of block b divides numbers[x] by numbers[b].
constexpr const char* kKernel = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 numbers, .param .u64 results) {{
  .reg .b64 %numbers, %at; .reg .b32 %x, %block, %size, %a, %b, %q, %r;
  mov.u32 %x, %tid.x; mov.u32 %block, %ctaid.x; mov.u32 %size, %ntid.x; ld.param.u64 %numbers, [numbers];
  mad.wide.u32 %at, %x, 4, %numbers; ld.global.u32 %a, [%at];
  mad.wide.u32 %at, %block, 4, %numbers; ld.global.u32 %b, [%at];
  div.{0} %q, %a, %b; rem.{0} %r, %a, %b;
  ld.param.u64 %at, [results]; mad.lo.u32 %x, %block, %size, %x; mad.wide.u32 %at, %x, 8, %at;
  st.global.v2.u32 [%at], {{%q, %r}}; ret;
}})";

// Numbers around each power of two, of either sign, and random ones of each length. None is 0.
Words edge_numbers() {
  Words numbers;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  for (unsigned bit = 0; bit < 32; ++bit) {
    for (const std::uint32_t step : {-1U, 0U, 1U}) {
      for (const std::uint32_t sign : {1U, -1U}) numbers.push_back(sign * ((1U << bit) + step));
    }
    for (int i = 0; i < 24; ++i) numbers.push_back(random() >> bit);
  }
  std::erase(numbers, 0);
  return numbers;
}

template <class Number>
void expect_division_as_the_hosts(const char* type) {
  const Device device = Device::open({.backend = Backend::kSim, .schedule = Schedule::kWarp});
  const Words numbers = edge_numbers();
  const auto count = static_cast<std::uint32_t>(numbers.size());
  const auto in = device.upload(numbers);
  const auto out = device.allocate<std::uint32_t>(2 * numbers.size() * numbers.size());
  Address addresses[] = {in.memory().address(), out.memory().address()};
  void* const parameters[] = {&addresses[0], &addresses[1]};
  const Module module = internal::raw::load_image(device, fmt::format(kKernel, type).c_str());
  launch_pointers(module.kernel("k"), device.default_stream(), {count, count}, parameters);

  const Words results = out.download();
  for (std::size_t i = 0; i < results.size() / 2; ++i) {
    const std::int64_t a = static_cast<Number>(numbers[i % count]), b = static_cast<Number>(numbers[i / count]);
    ASSERT_EQ(results[2 * i], static_cast<std::uint32_t>(a / b)) << a << " / " << b;
    ASSERT_EQ(results[2 * i + 1], static_cast<std::uint32_t>(a % b)) << a << " % " << b;
  }
}

TEST(DivisionByOneNumber, IsExactWithoutSigns) { expect_division_as_the_hosts<std::uint32_t>("u32"); }
TEST(DivisionByOneNumber, IsExactWithSigns) { expect_division_as_the_hosts<std::int32_t>("s32"); }

}  // namespace
}  // namespace twinwarp::test::schedule_tests
