// The forms after sm_90 and PTX ISA 9.0. The expected values follow from the ISA's text.
#include <fmt/ranges.h>

#include <bit>

#include "support/tensor_map.h"
#include "tests/backend_sim/lift/snippet.h"

namespace twinwarp::sim::newer_targets {
namespace {

using testing::ElementsAreArray;

constexpr std::uint64_t kOne = 0x3f800000, kTwo = 0x40000000, kThree = 0x40400000, kSign = 0x80000000,
                        kNan = 0x7fffffff;

constexpr std::uint64_t pair(std::uint64_t low, std::uint64_t high) { return high << 32 | low; }

class NewerTargets : public Snippet {
 protected:
  NewerTargets() { use("rtx5090", "9.5", "sm_120"); }
};

TEST_P(NewerTargets, PairsOfFloatsAreTwoScalars) {
  expect({
      {"add.f32x2 d64, a64, b64;", {pair(kOne, kTwo), pair(kTwo, kSign | kOne)}, pair(kThree, kOne)},
      {"sub.rm.f32x2 d64, a64, b64;", {pair(kOne, kOne), pair(kOne, 1)}, pair(kSign, kOne - 1)},
      {"mul.rp.f32x2 d64, a64, b64;", {pair(kOne + 1, 0), pair(kOne + 1, 0x7f800000)}, pair(kOne + 3, kNan)},
      {"mul.ftz.f32x2 d64, a64, b64;", {pair(1, kTwo), pair(kTwo, kOne)}, pair(0, kTwo)},
      {"fma.rn.f32x2 d64, a64, b64, c64;",
       {pair(kOne, kTwo), pair(kTwo, kTwo), pair(kOne, kSign | kOne)},
       pair(kThree, kThree)},
  });
}

// As in ptxas's machine code for sm_120, each half is contracted by itself.
TEST_P(NewerTargets, PairsOfFloatsFuseAsScalarsDo) {
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term only a fused product keeps.
  constexpr std::uint64_t kFactor = 0x3f800800, kRounded = 0x3f801000, kFused = 0x33800000;
  constexpr Inputs kInputs = {pair(kFactor, kFactor), pair(kFactor, kFactor), pair(kRounded, kRounded)};
  expect({
      {"mul.f32x2 wide, a64, b64; sub.f32x2 d64, wide, c64;", kInputs, pair(kFused, kFused)},
      {"mul.rn.f32x2 wide, a64, b64; sub.f32x2 d64, wide, c64;", kInputs, 0},
      {"mul.f32x2 wide, a64, b64; mov.b64 {_, t32}, wide; sub.f32 d32, t32, c32;", kInputs, kFused},
      {"mul.f32 t32, a32, b32; mov.b64 wide, {t32, c32}; mov.b32 t32, 0; sub.f32x2 d64, wide, c64;", kInputs, kFused},
      {"mul.f32x2 wide, a64, b64; mov.b64 {t32, u32}, wide; st.u32 [row+8], t32; sub.f32x2 d64, wide, c64;", kInputs,
       pair(0, kFused)},
      {"mul.f32x2 wide, a64, b64; mov.b64 d64, 5; setp.eq.u32 p, a32, 0; @p sub.f32x2 d64, wide, c64;", kInputs, 5},
  });
}

TEST_P(NewerTargets, MixedPrecisionWidensExactly) {
  expect({
      {"add.f32.f16 d32, a16, b32;", {0x3c00, kTwo}, kThree},
      {"add.f32.f16 d32, a16, b32;", {1, 0}, 0x33800000},
      {"sub.rz.f32.bf16 d32, a16, b32;", {0x3f80, 1}, kOne - 1},
      {"sub.sat.f32.f16 d32, a16, b32;", {0x3c00, kTwo}, 0},
      {"fma.rn.f32.f16 d32, a16, b16, c32;", {0x3c01, 0x3c01, kSign | kOne}, 0x3b001000},
      {"fma.rn.f32.bf16 d32, a16, b16, c32;", {0x7f80, 0, kOne}, kNan},
  });
}

TEST_P(NewerTargets, MinAndMaxTakeThreeInputs) {
  expect({
      {"min.f32 d32, a32, b32, c32;", {kTwo, kOne, kSign | kThree}, kSign | kThree},
      {"min.abs.f32 d32, a32, b32, c32;", {kTwo, kSign | kOne, kSign | kThree}, kOne},
      {"max.f32 d32, a32, b32, c32;", {kNan, kSign, 0}, 0},
      {"max.f32 d32, a32, b32, c32;", {kNan - 1, kNan - 1, kNan - 1}, kNan},
      {"max.NaN.f32 d32, a32, b32, c32;", {kOne, kTwo, kNan - 1}, kNan},
      {"max.ftz.f32 d32, a32, b32, c32;", {1, kSign, kSign}, 0},
  });
}

TEST_P(NewerTargets, TheNewerScalarFormsFollowTheIsa) {
  expect({
      {"clmad.lo.u64 d64, a64, b64, c64;", {3, 7, 1}, 8},
      {"clmad.hi.u64 d64, a64, b64, c64;", {3ULL << 62, 7, 0}, 2},
      {"cvt.rn.satfinite.tf32.f32 d32, a32;", {0x7f800000}, 0x7f7fe000},
      {"atom.add.noftz.f32 t32, [row], b32; ld.u32 d32, [row];", {1, 1}, 2},
      {"ld.global.u64.proxy::readonly d64, [row+8];", {0, 9}, 9},
      {".local .u32 cell; st.volatile.local.u32 [cell], a32; ld.volatile.local.u32 d32, [cell];", {9}, 9},
      {"st.async.release.gpu.u16 [row+8], a16; ld.mmio.acquire.sys.u32 d32, [row+8];", {5, 0x70000}, 0x70005},
      {"red.async.release.sys.global.add.u64 [row+8], a64; ld.u64 d64, [row+8];", {5, 6}, 11},
      {"sin.approx.ftz.2pi.f32 d32, a32;", {0x3e800000}, kOne},
      {"cos.approx.ftz.2pi.f32 d32, a32;", {0x3f000000}, kSign | kOne},
  });
}

// Each thread writes the 32-byte slot that `a` names, and reads the one that `b` names.
constexpr std::string_view kSlots = ".global .align 32 .b64 slots[256];";
constexpr std::string_view kWide = R"(
  .reg .b64 to, from, q<4>; .reg .b32 w<8>;
  mov.u64 wide, slots; mad.wide.u32 to, a32, 32, wide; mad.wide.u32 from, b32, 32, wide;
  add.u32 w0, c32, 0; add.u32 w1, c32, 1; add.u32 w2, c32, 2; add.u32 w3, c32, 3;
  add.u32 w4, c32, 4; add.u32 w5, c32, 5; add.u32 w6, c32, 6; add.u32 w7, c32, 7;
  setp.ne.u32 p, c32, 0;
  @p st.global.L2::evict_last.v8.b32 [to], {w0, w1, w2, w3, w4, w5, w6, w7};
  bar.sync 0;
  ld.global.v4.b64 {q0, q1, q2, q3}, [from];
  mad.lo.u64 d64, q1, 3, q0; mad.lo.u64 d64, q2, 5, d64; mad.lo.u64 d64, q3, 7, d64;)";

TEST_P(NewerTargets, WideAccessesMoveEveryElement) {
  const auto digest = [](std::uint64_t c) {
    return c == 0 ? 0 : pair(c, c + 1) + 3 * pair(c + 2, c + 3) + 5 * pair(c + 4, c + 5) + 7 * pair(c + 6, c + 7);
  };
  const auto value = [](std::uint64_t thread) { return thread % 5 == 0 ? 0 : 100 * thread; };
  for (const std::uint64_t step : {1, 7}) {
    std::vector<Inputs> rows;
    std::vector<std::uint64_t> expected;
    for (std::uint64_t thread = 0; thread < 32; ++thread) {
      rows.push_back({thread * step % 32, (thread + 3) * step % 32, value(thread)});
      expected.push_back(digest(value((thread + 3) % 32)));
    }
    EXPECT_THAT(run(kWide, rows, kSlots), ElementsAreArray(expected));
    if (step != 1) continue;
    // Addresses that are computed from the thread's index take the warp schedule's other path.
    const std::string affine = "mov.u32 a32, %tid.x; add.u32 b32, a32, 3; and.b32 b32, b32, 31;" + std::string(kWide);
    EXPECT_THAT(run(affine, rows, kSlots), ElementsAreArray(expected));
  }
}

TEST_P(NewerTargets, AWideStoreSkipsItsSinks) {
  expect({{"st.global.v4.b64 [slots], {a64, a64, a64, a64}; st.global.v4.b64 [slots], {b64, _, _, c64};"
           "ld.global.v4.b64 {a64, b64, _, c64}, [slots]; add.u64 d64, a64, b64; add.u64 d64, d64, c64;",
           {1, 20, 300},
           321}},
         kSlots);
}

TEST_P(NewerTargets, AWideLoadMustBeAligned) {
  expect_error("ld.global.v4.b64 {a64, b64, c64, d64}, [slots+16];", Code::kMisalignedAddress, "32 byte", kSlots);
}

TEST_P(NewerTargets, AWideStoreMustBeAligned) {
  expect_error("st.global.v4.b64 [slots+16], {a64, b64, c64, c64};", Code::kMisalignedAddress, "32 byte", kSlots);
}

TEST_P(NewerTargets, AWideStoreWithSinksMustBeAligned) {
  expect_error("st.global.v4.b64 [slots+8], {a64, _, _, _};", Code::kMisalignedAddress, "32 byte", kSlots);
}

// `tile` starts as all ones, and the mbarrier waits for one arrival.
constexpr std::string_view kCopied = R"(
  .shared .align 128 .b64 tile[8]; .shared .b64 barrier;
  .global .align 16 .b32 matrix[4][8] = {{1, 2, 3, 4, 5, 6, 7, 8}, {11, 12, 13, 14, 15, 16, 17, 18},
                                         {21, 22, 23, 24, 25, 26, 27, 28}, {31, 32, 33, 34, 35, 36, 37, 38}};)";

std::string with_barrier(unsigned bytes, std::string_view copy, std::string_view after) {
  return fmt::format(
      "st.shared.v2.b64 [tile], {{-1, -1}}; st.shared.v2.b64 [tile+16], {{-1, -1}}; mbarrier.init.shared.b64 "
      "[barrier], 1;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [barrier], {}; {}"
      "wait: mbarrier.try_wait.parity.shared.b64 p, [barrier], 0; @!p bra wait; {}",
      bytes, copy, after);
}

TEST_P(NewerTargets, ABulkStoreZeroesItsRange) {
  const std::string body =
      with_barrier(0, "st.bulk.weak.shared::cta [tile+8], a32, 0;", "ld.shared.u64 d64, tile[b32];");
  expect(
      {{body, {16, 0}, ~0ULL}, {body, {16, 1}, 0}, {body, {16, 2}, 0}, {body, {16, 3}, ~0ULL}, {body, {0, 1}, ~0ULL}},
      kCopied);
}

TEST_P(NewerTargets, ABulkLoadCountsTheBytesThatItIgnores) {
  const std::string body = with_barrier(
      32,
      "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob [tile], [matrix], 32, 8, 8, [barrier];",
      "ld.shared.u64 d64, tile[a32];");
  expect({{body, {1}, pair(3, 4)}, {body, {2}, pair(5, 6)}}, kCopied);
}

TEST_P(NewerTargets, ABulkStoreMasksEachSixteenBytes) {
  const std::string body =
      with_barrier(0, "",
                   "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [matrix], [tile], 32, a16;"
                   "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; ld.global.u32 d32, matrix[b32];");
  expect({{body, {0x8006, 0}, 0x00ffff01},
          {body, {0x8006, 4}, 0x00ffff05},
          {body, {0x8006, 5}, 6},
          {body, {0x8007, 3}, 0xff000004},
          {body, {0x8007, 4}, 0x00ffffff},
          {body, {0x8006, 8}, 11}},
         kCopied);
}

TEST_P(NewerTargets, ATensorLoadGathersFourRows) {
  using Field = TensorMap::Field;
  TensorMap map{};
  map.set(Field::kLastAxis, 1);
  map.set(Field::kType, TensorMap::kU32);
  map.set(Field::kStride, 32);
  for (const auto [axis, extent, box] : {std::array{0, 8, 4}, {1, 4, 1}}) {
    map.set(Field::kExtent, extent, axis);
    map.set(Field::kBox, box, axis);
    map.set(Field::kStep, 1, axis);
  }
  const auto words = std::bit_cast<std::array<std::uint64_t, 16>>(map);
  const std::string declarations = fmt::format("{} .global .align 64 .u64 map[16] = {{matrix, {}}};", kCopied,
                                               fmt::join(std::span(words).subspan(1), ", "));
  const std::string body = with_barrier(
      64,
      "mov.u64 c64, map; cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes"
      " [tile], [c64, {4, 2, 0, 9, 3}], [barrier];",
      "ld.shared.u64 d64, tile[a32];");
  expect({{body, {0}, pair(25, 26)}, {body, {3}, pair(7, 8)}, {body, {4}, 0}, {body, {7}, pair(37, 38)}}, declarations);
}

TEST_P(NewerTargets, ARequestToCancelABlockCompletesAndFails) {
  const std::string body = with_barrier(
      16, "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [tile], [barrier];",
      ".reg .b128 response; ld.shared.b128 response, [tile];"
      "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, response; mov.u32 d32, 7;"
      "@p clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {d32, t32, u32, _}, response;");
  expect({{body, {}, 7}}, kCopied);
}

TEST_P(NewerTargets, SpecificFormsAreRefusedByName) {
  constexpr std::string_view kOtherKernel = ".entry other() { .reg .b32 r; .reg .b16 h; cvt.rn.f16x2.e2m3x2 r, h; }";
  use("rtx5090", "9.0", "sm_120a");
  expect_error("cvt.rn.f16x2.e2m3x2 d32, a16;", Code::kNotSupported, "`cvt.rn.f16x2.e2m3x2` in kernel 'snippet'");
  expect({{"mov.u32 d32, a32;", {7}, 7}}, kOtherKernel);
  expect_error("wgmma.fence.sync.aligned;", Code::kInvalidPtx, "only sm_90a");
  expect_error("tcgen05.fence::before_thread_sync;", Code::kNotSupported, "tensor memory");
}

TEST_P(NewerTargets, SpecificTargetsLoadOnlyWhereADriverLoadsThem) {
  for (const auto& [model, target] : {std::pair{"rtx5090", "sm_100"},
                                      {"rtx5090", "sm_110"},
                                      {"rtx5090", "sm_120f"},
                                      {"gb10", "sm_120f"},
                                      {"gb10", "sm_121a"},
                                      {"gb10", "sm_50"}}) {
    use(model, "9.0", target);
    EXPECT_EQ(run_one("mov.u32 d32, a32;", {7}), 7) << target << " on " << model;
  }
  for (const auto& [model, target] : {std::pair{"h100", "sm_100"},
                                      {"rtx5090", "sm_90a"},
                                      {"rtx5090", "sm_100f"},
                                      {"rtx5090", "sm_121"},
                                      {"gb10", "sm_120a"}}) {
    use(model, "9.0", target);
    expect_error("", Code::kNoBinaryForGpu, fmt::format("PTX for {},", target));
  }
  use("gb10", "9.0", "sm_100a");
  expect_error("tcgen05.fence::before_thread_sync;", Code::kNoBinaryForGpu, "`tcgen05`");
}

INSTANTIATE_TEST_SUITE_P(Lift, NewerTargets, kEachTier, schedule_name);

}  // namespace
}  // namespace twinwarp::sim::newer_targets
