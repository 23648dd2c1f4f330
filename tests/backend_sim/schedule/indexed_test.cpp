// Loads at `array + index * scale` on the warp schedule, at the edges of an index's type and of the memory.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "core/raw/raw.h"
#include "tests/support/errors.h"
#include "tests/support/launch.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test::schedule_tests {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t kThreads = 32;
constexpr std::uint32_t kTableWords = 256;  // Word i holds i, in global and in shared memory.
constexpr std::uint32_t kIdle = 0xdeadbeef;

struct Form {
  const char* space;
  const char* type;
  std::int64_t scale;
};

// From one word to the next that an index can reach.
std::uint32_t step_of(const Form& form) { return form.scale == 1 ? 4 : 1; }

// Each thread loads at its index, or counts up from the first index, unless its index is kIdle.
std::string kernel_of(const Form& form, bool counts_up) {
  const std::string counting = fmt::format("min.u32 %i, %t, 99; mad.lo.u32 %i, %i, {}, %v;", step_of(form));
  return fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 cells, .param .u64 table, .param .u64 start) {{
  .reg .b64 %cell, %global, %shared, %a; .reg .b32 %t, %i, %v; .reg .pred %p; .shared .align 4 .u32 copy[256];
  mov.u32 %t, %tid.x; ld.param.u64 %global, [table]; mov.u64 %shared, copy;
  mov.u32 %v, %t;
  fill: mad.wide.u32 %a, %v, 4, %shared; st.shared.u32 [%a], %v; add.u32 %v, %v, 32;
  setp.lt.u32 %p, %v, 256; @%p bra fill; bar.sync 0;
  ld.param.u64 %cell, [cells]; ld.global.u32 %v, [%cell]; mad.wide.u32 %cell, %t, 4, %cell; ld.global.u32 %i, [%cell];
  bar.sync 0; setp.eq.u32 %p, %i, {3}; @%p ret; {4}
  ld.param.u64 %a, [start]; add.u64 %a, %a, %{0}; mad.wide.{1} %a, %i, {2}, %a;
  ld.{0}.u32 %v, [%a]; st.global.u32 [%cell], %v; ret;
}})",
                     form.space, form.type, form.scale, kIdle, counts_up ? counting : "");
}

class IndexedLoad : public testing::TestWithParam<Form> {
 protected:
  IndexedLoad() {
    Words words(kTableWords);
    std::iota(words.begin(), words.end(), 0);
    table_.emplace(device_.upload(words));
  }

  static bool is_shared() { return GetParam().space[0] == 's'; }
  static bool is_signed() { return GetParam().type[0] == 's'; }
  static std::int64_t distance_of(std::uint32_t index) {
    return (is_signed() ? std::int64_t{static_cast<std::int32_t>(index)} : std::int64_t{index}) * GetParam().scale;
  }
  static std::uint32_t step() { return step_of(GetParam()); }

  // The array starts `start` bytes into the table.
  Words load(const Words& indices, std::int64_t start, bool counts_up = false) const {
    const auto cells = device_.upload(indices);
    Address addresses[] = {cells.memory().address(), table_->memory().address()};
    void* const parameters[] = {&addresses[0], &addresses[1], &start};
    const Module module = internal::raw::load_image(device_, kernel_of(GetParam(), counts_up).c_str());
    launch_pointers(module.kernel("k"), device_.default_stream(), {1, kThreads}, parameters);
    return cells.download();
  }

 private:
  Device device_ = Device::open({.backend = Backend::kSim, .schedule = Schedule::kWarp});
  std::optional<Array<std::uint32_t>> table_;
};

TEST_P(IndexedLoad, ReachesBothEndsOfTheTableFromAnyIndex) {
  const std::uint32_t span = (4 * kTableWords - 4) / GetParam().scale;
  for (const std::uint32_t least : {0U, 5U, -span / 2 / 4 * 4, -span - 4, 1U << 26, 0x7fffffffU - span, 0x80000000U}) {
    Words indices(kThreads), expected(kThreads);
    for (std::uint32_t t = 0; t < kThreads; ++t) {
      const std::uint32_t after = t == 1 ? span : t * 7 * step() % span / step() * step();
      const bool wraps = distance_of(least + after) < distance_of(least);
      const bool is_idle = t % 16 == 0 ? t > 0 : t % 5 == 4 || wraps;
      indices[t] = is_idle ? kIdle : least + after;
      expected[t] = is_idle ? kIdle : after * GetParam().scale / 4;
    }
    EXPECT_EQ(load(indices, -distance_of(least)), expected) << "from index " << least;
  }
}

TEST_P(IndexedLoad, DoesNotTakeIndicesThatOverflowAsConsecutive) {
  const Words first(kThreads, is_signed() ? 0x7ffffffc : 0xfffffffc);
  EXPECT_THAT([&] { load(first, -distance_of(first[0]), /*counts_up=*/true); }, fails_with(Code::kIllegalAddress));
}

// Global memory goes on after the table, to the end of its page.
TEST_P(IndexedLoad, FailsIfOneLaneIsAfterTheMemory) {
  Words indices(kThreads);
  indices[21] = is_shared() ? (4 * kTableWords + GetParam().scale - 1) / GetParam().scale : 0x7ffffff0;
  EXPECT_THAT([&] { load(indices, 0); }, fails_with(Code::kIllegalAddress));
}

TEST_P(IndexedLoad, FailsIfOneLaneIsBeforeTheMemory) {
  const std::uint32_t first = is_shared() ? step() : 0x7ffffff0;
  Words indices(kThreads, first);
  indices[21] = 0;
  EXPECT_THAT([&] { load(indices, -distance_of(first)); }, fails_with(Code::kIllegalAddress));
}

TEST_P(IndexedLoad, FailsIfALaneIsMisaligned) {
  Words indices(kThreads);
  indices[21] = 1;
  EXPECT_THAT([&] { load(indices, GetParam().scale == 1 ? 0 : 2); }, fails_with(Code::kMisalignedAddress));
}

INSTANTIATE_TEST_SUITE_P(Forms, IndexedLoad,
                         testing::Values(Form{"global", "s32", 4}, Form{"global", "u32", 4}, Form{"global", "s32", 12},
                                         Form{"global", "u32", 1}, Form{"shared", "s32", 4}, Form{"shared", "u32", 1},
                                         Form{"shared", "s32", 12}),
                         [](const auto& test) {
                           return fmt::format("{}_{}_{}", test.param.space, test.param.type, test.param.scale);
                         });

}  // namespace
}  // namespace twinwarp::test::schedule_tests
