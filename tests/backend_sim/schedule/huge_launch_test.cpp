// A launch that outgrows the caches may write past them.
#include <gtest/gtest.h>

#include "core/raw/raw.h"
#include "tests/support/launch.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test::schedule_tests {
namespace {

TEST(HugeLaunch, WritesItsOwnWordsAtAnyAlignment) {
  constexpr std::uint32_t kThreads = 1 << 21, kBlock = 256, kUntouched = 0xdeadbeef;
  const char* const ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry number(.param .u64 p, .param .u32 n) {
  .reg .b64 %at; .reg .b32 %i, %t, %n; .reg .pred %is_past;
  ld.param.u64 %at, [p]; ld.param.u32 %n, [n];
  mov.u32 %i, %ctaid.x; mov.u32 %t, %tid.x; mad.lo.u32 %i, %i, 256, %t;
  setp.ge.u32 %is_past, %i, %n; @%is_past ret;
  mad.wide.u32 %at, %i, 4, %at; st.global.u32 [%at], %i;
})";
  const Device device = Device::open({.backend = Backend::kSim});
  const Kernel kernel = internal::raw::load_image(device, ptx).kernel("number");
  for (const std::uint32_t first : {0, 1, 8}) {
    std::vector<std::uint32_t> expected(kThreads + kBlock, kUntouched);
    const auto words = device.upload(expected);
    Address address = words.memory().address() + first * sizeof(std::uint32_t);
    std::uint32_t count = kThreads - 5;
    void* const parameters[] = {&address, &count};
    launch_pointers(kernel, device.default_stream(), {.grid = kThreads / kBlock, .block = kBlock}, parameters);
    for (std::uint32_t i = 0; i < count; ++i) expected[first + i] = i;
    EXPECT_TRUE(words.download() == expected) << "from word " << first;
  }
}

}  // namespace
}  // namespace twinwarp::test::schedule_tests
