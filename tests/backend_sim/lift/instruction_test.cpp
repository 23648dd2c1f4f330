// Instructions at the edges where PTX or an H100 differs from C and LLVM.
#include <gmock/gmock.h>

#include <bit>
#include <cfenv>
#include <cmath>

#include "tests/backend_sim/lift/snippet.h"

namespace twinwarp::sim {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kOnes = 0xffffffff, kTop = 0x80000000, kTop64 = kTop << 32;
constexpr std::uint64_t kOne = 0x3f800000, kInfinity = 0x7f800000, kNan = 0x7fffffff, kOtherNan = 0xffc00001;

class Instructions : public Snippet {};

TEST_P(Instructions, IntegerEdgesFollowTheHardware) {
  expect({
      {"div.s32 d32, a32, b32;", {7, 0}, kOnes},
      {"rem.u32 d32, a32, b32;", {7, 0}, kOnes},
      {"div.s32 d32, a32, b32;", {kTop, kOnes}, kTop},
      {"rem.s64 d64, a64, b64;", {kTop64, ~0ULL}, 0},
      {"mul.hi.s64 d64, a64, b64;", {kTop64, 3}, ~0ULL - 1},
      {"mul.hi.u64 d64, a64, b64;", {~0ULL, ~0ULL}, ~0ULL - 1},
      {"add.sat.s32 d32, a32, b32;", {kTop - 1, 1}, kTop - 1},
      {"add.cc.u32 t32, a32, b32; addc.u32 d32, 5, 0;", {kOnes, 1}, 6},
      {"sub.cc.u32 t32, a32, b32; subc.u32 d32, 5, 0;", {0, 1}, 4},
      {"add.s16x2 d32, a32, b32;", {0x0001ffff, 0x00020001}, 0x00030000},
      {"dp4a.s32.u32 d32, a32, b32, c32;", {0xff020000, 0xff030000, 1000}, 1000 - 255 + 6},
  });
}

// The lifter takes each field from where it came, if it can see that.
TEST_P(Instructions, ADotProductSeesTheWordHoweverItWasPacked) {
  const auto expect_fields = [&](const std::string& packing, std::uint32_t word) {
    const Inputs inputs = {0x91'84a3'72f1, 0x15c6'e788, 0x7f'fd'05'02};
    constexpr std::int32_t kFactors[] = {2, 5, -3, 127};
    std::uint32_t of_unsigned = 0, of_signed = 0, of_halves = 0;
    for (int i = 0; i < 4; ++i) {
      of_unsigned += static_cast<std::uint8_t>(word >> 8 * i) * kFactors[i];
      of_signed += static_cast<std::int8_t>(word >> 8 * i) * kFactors[i];
      if (i < 2) of_halves += static_cast<std::int16_t>(word >> 16 * i) * kFactors[2 + i];
    }
    EXPECT_EQ(run_one(packing + "dp4a.u32.s32 d32, t32, c32, 0;", inputs), of_unsigned) << packing;
    EXPECT_EQ(run_one(packing + "dp4a.s32.s32 d32, t32, c32, 0;", inputs), of_signed) << packing;
    EXPECT_EQ(run_one(packing + "dp2a.hi.s32.s32 d32, t32, c32, 0;", inputs), of_halves) << packing;
  };
  expect_fields("prmt.b32 t32, a32, b32, 0x2705;", 0xa315f1e7);
  expect_fields("prmt.b32 t32, a32, b32, 0x1b84;", 0x72ffff88);
  expect_fields("mov.b32 t32, {a16, b16};", 0xe78872f1);
  expect_fields("cvt.u32.u16 t32, b16;", 0x0000e788);
  expect_fields("and.b32 t32, a32, 0xff0ff0ff;", 0x840370f1);
  expect_fields("shl.b32 t32, a32, 12; cvt.u32.u16 u32, b16; or.b32 t32, t32, u32;", 0x372ff788);
  expect_fields("shl.b64 wide, a64, 8; cvt.u32.u64 t32, wide;", 0xa372f100);
}

// With these operands the lifter takes a shorter way. The reference is the host's fma, rounding down.
TEST_P(Instructions, AnFmaOfASaturatedValueAndConstantsRoundsDown) {
  std::vector<Inputs> rows = {{0},        {kTop},      {1},         {0x00800000}, {kOne},
                              {kOne - 1}, {kInfinity}, {kOtherNan}, {0x3f000000}};
  // Inputs from 2^-24 to 1. Those that end in many zeros give exact results.
  for (std::uint32_t i = 1; rows.size() < 512; ++i)
    rows.push_back({(kOne - i * 2654435761U % 0x0c000000) & ~0U << i % 24});
  const std::pair<float, float> constants[] = {
      {252, 12582913}, {-252, 12582913},       {0.25F, 1}, {-0.25F, 1}, {0.3F, 1.9F},
      {-1, 1},         {0x1p-126F, 0x1p-120F}, {3, -100}};
  for (const auto& [b, c] : constants) {
    const std::string body = fmt::format("cvt.sat.f32.f32 t32, a32; fma.rm.f32 d32, t32, 0f{:08x}, 0f{:08x};",
                                         std::bit_cast<std::uint32_t>(b), std::bit_cast<std::uint32_t>(c));
    const std::vector<std::uint64_t> results = run(body, rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto a = std::bit_cast<float, std::uint32_t>(rows[i][0]);
      const volatile float saturated = a > 0 ? std::min(a, 1.0F) : 0;
      std::fesetround(FE_DOWNWARD);
      const volatile float expected = std::fma(saturated, b, c);
      std::fesetround(FE_TONEAREST);
      ASSERT_EQ(results[i], std::bit_cast<std::uint32_t>(float{expected})) << body << " of " << a;
    }
  }
}

TEST_P(Instructions, CountsAndFieldsClamp) {
  expect({
      {"shl.b32 d32, a32, b32;", {3, 32}, 0},
      {"shr.s32 d32, a32, b32;", {kTop, 256}, kOnes},
      {"shr.u16 d16, a16, b32;", {0x8000, 0x10000}, 0},
      {"shf.l.clamp.b32 d32, a32, b32, c32;", {1, 2, 40}, 1},
      {"bfe.s32 d32, a32, b32, c32;", {0x00000a00, 8, 4}, 0xfffffffa},
      {"bfe.s32 d32, a32, b32, c32;", {kOnes, 8, 0}, 0},
      {"bfi.b32 d32, a32, 0, b32, c32;", {0xff, 28, 8}, 0xf0000000},
      {"bfind.s32 d32, a32;", {kOnes}, kOnes},
      {"prmt.b32 d32, a32, b32, c32;", {0x33221180, 0x77665544, 0x8147}, 0xff114477},
      {"lop3.b32 d32, a32, b32, c32, 0x1a;", {0xf0, 0xcc, 0xaa}, 0x1a},
  });
}

TEST_P(Instructions, FloatEdgesFollowTheHardware) {
  expect({
      {"sub.f32 d32, a32, b32;", {kInfinity, kInfinity}, kNan},
      {"neg.f32 d32, a32;", {kOtherNan}, kNan},
      {"neg.f64 d64, a64;", {0x7ff8000000000005}, 0x7ff8000000000005},
      {"min.f32 d32, a32, b32;", {0, kTop}, kTop},
      {"min.f32 d32, a32, b32;", {kOne, kOtherNan}, kOne},
      {"min.NaN.f32 d32, a32, b32;", {kOne, kOtherNan}, kNan},
      {"add.sat.f32 d32, a32, b32;", {kOtherNan, kOne}, 0},
      {"mul.rn.f32 d32, a32, b32;", {0x00800000, kOne - 1}, 0x00800000},
      {"mul.rn.ftz.f32 d32, a32, b32;", {0x00800000, kOne - 1}, 0},
      {"testp.normal.f32 p, a32; selp.u32 d32, 1, 0, p;", {0}, 1},
      {"cvt.rzi.s32.f32 d32, a32;", {kInfinity}, kTop - 1},
      {"cvt.rzi.s32.f32 d32, a32;", {kNan}, 0},
      {"cvt.rzi.u64.f32 d64, a32;", {kNan}, kTop64},
      {"cvt.rn.satfinite.e4m3x2.f32 d16, a32, b32;", {kInfinity, kOne}, 0x7e38},
      {"atom.add.f32 t32, [row], b32; ld.u32 d32, [row];", {1, 1}, 0},
  });
}

TEST_P(Instructions, GuardsKeepTheOldValueAndSkipEffects) {
  expect({
      {"setp.ne.u32 p, a32, 0; mov.u32 d32, 7; @p add.u32 d32, d32, 1;", {0}, 7},
      {"setp.ne.u32 p, a32, 0; mov.u32 d32, 7; @p ld.u32 d32, [a64];", {0}, 7},
      {"setp.ne.u32 p, a32, 0; mov.u32 d32, 7; @!p ld.u32 d32, [row+8];", {0, 9}, 9},
      {"again: add.u32 d32, d32, a32; sub.u32 a32, a32, 1; setp.ne.u32 p, a32, 0; @p bra again;", {4}, 10},
      {"list: .branchtargets one, two; brx.idx a32, list; one: add.u32 d32, d32, 1; two: add.u32 d32, d32, 2;", {1}, 2},
  });
}

TEST_P(Instructions, ProductsFuseWherePtxasFusesThem) {
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term only a fused product keeps.
  constexpr Inputs kInputs = {0x3f800800, 0x3f800800, 0x3f801000};
  constexpr std::uint64_t kFused = 0x33800000;
  expect({
      {"mul.f32 t32, a32, b32; sub.f32 d32, t32, c32;", kInputs, kFused},
      {"mul.f32 t32, a32, b32; neg.f32 u32, t32; mov.b32 a32, 0; add.f32 d32, c32, u32;", kInputs, kTop | kFused},
      {"mul.rn.f32 t32, a32, b32; sub.f32 d32, t32, c32;", kInputs, 0},
      {"mul.ftz.f32 t32, a32, b32; sub.f32 d32, t32, c32;", kInputs, 0},
      {"mul.f32 t32, a32, b32; sub.f32 d32, t32, c32; st.f32 [row+8], t32;", kInputs, 0},
      {"mul.f32 t32, a32, b32; sub.f32 d32, t32, c32; @p bra end; st.f32 [row+8], t32; end:", kInputs, 0},
  });
}

TEST_P(Instructions, CollectivesSeeTheirMembers) {
  const std::vector<Inputs> rows = {{5}, {kOnes}, {5}, {8}};
  EXPECT_THAT(run("shfl.sync.up.b32 d32, a32, 1, 0, 15;", rows), ElementsAre(5, 5, kOnes, 5));
  EXPECT_THAT(run("match.any.sync.b32 d32, a32, 15;", rows), ElementsAre(5, 2, 5, 8));
  EXPECT_THAT(run("redux.sync.min.s32 d32, a32, 15;", rows), testing::Each(kOnes));
  EXPECT_THAT(run("setp.eq.u32 p, a32, 5; bar.red.popc.u32 d32, 0, !p;", rows), testing::Each(2));
}

constexpr std::string_view kFunctions = R"(
  .func (.reg .u32 sum) triangle(.reg .u32 n) {
    .local .u32 kept; .reg .pred last;
    st.local.u32 [kept], n;
    sub.u32 n, n, 1;
    setp.eq.u32 last, n, 0;
    @!last call (sum), triangle, (n);
    ld.local.u32 n, [kept];
    add.u32 sum, sum, n;
  }
  .global .u64 pointer = triangle;
  .extern .func missing();
)";

TEST_P(Instructions, CallsRecurseAndGoThroughPointers) {
  constexpr std::string_view kCall =
      "ld.global.u64 c64, [pointer]; signature: .callprototype (.reg .u32 _) _ (.reg .u32 _);"
      "call (d32), c64, (a32), signature;";
  EXPECT_THAT(run(kCall, {{1}, {4}, {10}}, kFunctions), ElementsAre(1, 10, 55));
}

TEST_P(Instructions, EndlessRecursionIsAStackError) {
  expect_error("call (d32), triangle, (0);", Code::kIllegalAddress, "stack overflow", kFunctions);
}

TEST_P(Instructions, ATrapFailsTheLaunch) { expect_error("trap;", Code::kLaunchFailed, "trap"); }

TEST_P(Instructions, AnUnsupportedInstructionIsRefusedWithItsPlace) {
  expect_error(".loc 1 42 0\ntxq.array_size.b32 d32, [a64];", Code::kNotSupported,
               "`txq.array_size.b32` in kernel 'snippet' (line 15 of snippet.ptx, from blend.cu:42)",
               ".file 1 \"blend.cu\"");
}

TEST_P(Instructions, ARefusedInstructionHasItsReason) {
  expect_error("txq.array_size.b32 d32, [a64];", Code::kNotSupported, "only to references");
  expect_error("st.bulk.weak [a64], 16, 0;", Code::kInvalidPtx, "it requires sm_100");
  expect_error("multimem.st.b32 [a64], b32;", Code::kNotSupported, "multicast memory");
}

TEST_P(Instructions, ABreakpointOrAMulticastAccessFailsOnlyIfItIsReached) {
  expect({
      {"setp.ne.u32 p, a32, 0; @p brkpt; mov.u32 d32, 7;", {0}, 7},
      {"setp.eq.u32 p, a32, 0; mov.u32 d32, 7; @p bra end; multimem.ld_reduce.add.u32 d32, [b64]; end:", {0}, 7},
      {"setp.ne.u32 p, a32, 0; mov.u32 d32, 7; @p multimem.ld_reduce.add.u32 d32, [b64];", {0}, 7},
  });
  expect_error("brkpt;", Code::kLaunchFailed, "brkpt");
}

TEST_P(Instructions, ABadVideoSelectorIsRefused) {
  expect_error("vadd.u32.u32.u32 d32, a32.b4, b32;", Code::kNotSupported, "selector .b4");
  expect_error("vadd4.u32.u32.u32 d32, a32.b10, b32, c32;", Code::kNotSupported, "must name 4 lanes");
  expect_error("vadd.u32.u32.u32.add d32, a32, b32;", Code::kNotSupported, "fourth operand");
}

TEST_P(Instructions, MovingRegistersBetweenWarpsChangesNoValue) {
  expect({{"setmaxnreg.dec.sync.aligned.u32 40; mov.u32 d32, a32; setmaxnreg.inc.sync.aligned.u32 64;", {7}, 7}});
}

TEST_P(Instructions, AnUnknownModifierIsRefused) {
  expect_error("ld.shared::galaxy.u32 d32, [a32];", Code::kNotSupported, "modifier .shared::galaxy");
}

TEST_P(Instructions, AnUnknownOperandShapeIsRefused) {
  expect_error("sub.s32 d32, a32, b32, c32;", Code::kNotSupported, "no form with 4 operands");
}

TEST_P(Instructions, ARegisterOfTheWrongWidthIsRefused) {
  expect_error("add.u32 d32, a64, b32;", Code::kInvalidPtx, "'a64' is a .b64 register, but .u32 is expected");
}

TEST_P(Instructions, AnUndefinedFunctionIsRefused) {
  expect_error("call missing, ();", Code::kNotSupported, "function 'missing'", kFunctions);
}

INSTANTIATE_TEST_SUITE_P(Lift, Instructions, kEachTier, schedule_name);

}  // namespace
}  // namespace twinwarp::sim
