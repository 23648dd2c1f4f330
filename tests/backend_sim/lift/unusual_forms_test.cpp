// Valid forms that nvcc 13 never emits. The expected values follow from the ISA's text.
#include "tests/backend_sim/lift/snippet.h"

namespace twinwarp::sim {
namespace {

using testing::ElementsAre;

class UnusualForms : public Snippet {};

TEST_P(UnusualForms, AFunctionsVariablesOutliveItsCalls) {
  constexpr std::string_view kDeclarations = R"(
    .global .u32 table[2] = {1, 2};
    .func (.reg .u32 old) count() { .global .u32 calls = 100; atom.global.add.u32 old, [calls], 1; })";
  expect(
      {{".global .u32 table[2] = {5, 7}; ld.global.u32 d32, [table+4];", {}, 7},
       {"{ .global .u32 table = 9; } ld.global.u32 d32, [table];", {}, 1},
       {".const .u32 primes[2] = {2, 3}; .global .u64 pointer = generic(primes) + 4;"
        "ld.global.u64 a64, [pointer]; ld.u32 d32, [a64];",
        {},
        3},
       {".global .u32 cell<2>; st.global.u32 [cell1], 4; st.global.u32 [cell0], 5; ld.global.u32 d32, [cell1];", {}, 4},
       {"call (t32), count; call (d32), count;", {}, 101}},
      kDeclarations);
}

TEST_P(UnusualForms, VectorRegistersArePassedAndReturned) {
  constexpr std::string_view kTurn = R"(
    .func (.reg .v4 .u32 turned) turn(.reg .u32 first, .reg .v2 .u64 pair, .reg .v4 .u32 four) {
      cvt.u32.u64 turned.x, pair.y; mov.u32 turned.y, four.w; mov.u32 turned.z, first; cvt.u32.u64 turned.w, pair.x;
    })";
  expect({{".reg .v2 .u64 pair; .reg .v4 .u32 four; mov.v2.u64 pair, {a64, b64}; mov.v4.u32 four, {0, 0, 0, c32};"
           "call (four), turn, (4, pair, four);"
           "mad.lo.u32 d32, four.x, 10, four.y; mad.lo.u32 d32, d32, 10, four.z; mad.lo.u32 d32, d32, 10, four.w;",
           {1, 2, 3},
           2341}},
         kTurn);
}

TEST_P(UnusualForms, ARegisterIndexesAnArray) {
  constexpr std::string_view kArrays = R"(
    .const .u32 primes[4] = {2, 3, 5, 7};
    .global .u16 halves[4] = {10, 20, 30, 40};
    .func (.reg .u32 picked) pick(.param .align 4 .u32 choices[2], .reg .u32 index) { ld.param.u32 picked, choices[index]; })";
  expect(
      {{"ld.const.u32 d32, primes[a32];", {2}, 5},
       {"ld.u16 d16, halves[a64+1];", {2}, 40},
       // ptxas's machine code adds the constant in 32 bits.
       {"mov.u64 b64, halves[a32+2]; ld.global.u16 d16, [b64];", {0xffffffff}, 20},
       {".shared .u32 tile[4]; st.shared.u32 tile[a32], b32; ld.shared.u32 d32, [tile+12];", {3, 9}, 9},
       {".local .u32 own[4]; st.local.u32 own[a32], b32; ld.local.u32 d32, [own+4];", {1, 9}, 9},
       {".param .align 4 .u32 two[2]; st.param.u32 [two], 11; st.param.u32 [two+4], 12; call (d32), pick, (two, a32);",
        {1},
        12}},
      kArrays);
}

TEST_P(UnusualForms, CollectivesWithoutSyncTakeTheActiveLanes) {
  use("h100", "8.0", "sm_50");
  const std::vector<Inputs> rows = {{5}, {6}, {5}, {8}};
  EXPECT_THAT(run("shfl.bfly.b32 d32, a32, 1, 31;", rows), ElementsAre(6, 5, 8, 5));
  EXPECT_THAT(run("shfl.down.b32 d32|p, a32, 1, 3; selp.u32 d32, d32, 0, p;", rows), ElementsAre(6, 5, 8, 0));
  EXPECT_THAT(run("setp.eq.u32 p, a32, 5; vote.ballot.b32 d32, !p;", rows), testing::Each(10));
  EXPECT_THAT(run("setp.eq.u32 p, a32, 5; @p bra end; vote.ballot.b32 d32, !p; end:", rows), ElementsAre(0, 10, 0, 10));
  EXPECT_THAT(run("setp.eq.u32 p, a32, 5; @!p bra end; vote.all.pred q, p; selp.u32 d32, 1, 2, q; end:", rows),
              ElementsAre(1, 0, 1, 0));
  use("h100", "8.0", "sm_70");
  expect_error("vote.any.pred p, q;", Code::kInvalidPtx, "requires .sync");
}

INSTANTIATE_TEST_SUITE_P(Lift, UnusualForms, kEachTier, schedule_name);

}  // namespace
}  // namespace twinwarp::sim
