#include "ptx/ptxas/unlocks.h"

#include <gtest/gtest.h>

#include "tests/ptx/text.h"

namespace twinwarp::ptx {
namespace {

constexpr const char* kLock = "L: atom.global.cas.b32 %r1, [%rd1], 0, 1; setp.ne.u32 p, %r1, 0; @p bra L;\n";
constexpr const char* kUnlock = "st.release.gpu.global.u32 [%rd1], 0;";
constexpr const char* kShuffle = "\nshfl.sync.bfly.b32 %r2, %r3, 1, 31, -1;";

std::string module_with(const std::string& wait, const std::string& unlock, const std::string& after) {
  return module_text(kernel_text(wait + unlock + after));
}

bool is_held(const std::string& wait, const std::string& unlock, const std::string& after) {
  const std::string given = module_with(wait, unlock, after), result = with_unlocks_kept_in_place(given);
  if (result == given) return false;
  EXPECT_EQ(result, module_with(wait, unlock + " pmevent 7;", after));
  EXPECT_EQ(with_unlocks_kept_in_place(result), result);
  return true;
}

TEST(Unlocks, EachWayToReleaseALockIsHeldInPlace) {
  for (const char* unlock : {kUnlock, "@q st.volatile.shared.u32 [%r4], 0;", "red.release.gpu.add.u32 [%rd1], 1;",
                             "atom.global.add.u32 %r5, [%rd1], 1;"}) {
    EXPECT_TRUE(is_held(kLock, unlock, kShuffle)) << unlock;
  }
}

TEST(Unlocks, EachWayToSpinAndEachCollectiveCounts) {
  EXPECT_TRUE(is_held("L: ld.volatile.u32 %r1, [%rd1]; setp.ne.u32 p, %r1, %r2; @p bra L;", kUnlock, kShuffle));
  EXPECT_TRUE(is_held("L: ld.acquire.gpu.u32 %r1, [%rd1]; setp.eq.u32 p, %r1, 0; @p bra E; bra.uni L; E:", kUnlock,
                      "redux.sync.add.u32 %r2, %r3, -1;"));
  const std::string try_lock = ".func f() { .reg .b32 r; .reg .b64 a; ld.relaxed.gpu.u32 r, [a]; ret; }\n";
  EXPECT_EQ(
      with_unlocks_kept_in_place(
          module_text(try_lock + kernel_text(std::string("L: call f; @p bra L;") + kUnlock + kShuffle))),
      module_text(try_lock + kernel_text(std::string("L: call f; @p bra L;") + kUnlock + " pmevent 7;" + kShuffle)));
}

TEST(Unlocks, CodeThatCannotHangIsLeftAlone) {
  EXPECT_FALSE(is_held(kLock, kUnlock, "bar.sync 0; bar.warp.sync -1;"));
  EXPECT_FALSE(is_held(kLock, "st.global.u32 [%rd2], 0; atom.global.exch.b32 %r5, [%rd1], 0;", kShuffle));
  EXPECT_FALSE(is_held("ld.volatile.u32 %r1, [%rd1]; L: ld.u32 %r1, [%rd1]; @p bra L;", kUnlock, kShuffle));
  EXPECT_FALSE(is_held("L: atom.shared.add.u32 %r1, [%r4], 1; @p bra L;", kUnlock, kShuffle));
}

}  // namespace
}  // namespace twinwarp::ptx
