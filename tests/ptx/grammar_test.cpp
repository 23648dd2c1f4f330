// Initial bytes and folded constants are those that ptxas 13.0 puts into a cubin.
#include <gmock/gmock.h>

#include <bit>
#include <cstring>

#include "ptx/parser/header.h"
#include "ptx/parser/parse.h"
#include "tests/ptx/text.h"

namespace twinwarp::ptx {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::Pair;
using Kind = Operand::Kind;

Module module_of(std::string_view declarations) { return parse(module_text(declarations), "t.ptx"); }
Function kernel_of(std::string_view body) { return module_of(kernel_text(body)).functions.at(0); }
std::vector<Operand> operands_of(std::string_view instruction) { return kernel_of(instruction).body.at(0).operands; }

template <typename T>
std::vector<T> initial_of(std::string_view declaration) {
  const std::vector<std::uint8_t> bytes = module_of(declaration).variables.at(0).initial;
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

TEST(Ptx, AFamilySpecificTargetIsNotArchitectureSpecific) {
  constexpr std::string_view kText = "// .target sm_75\n  .version 8.8 /* sm_80 */ .target sm_100f";
  const Module module = parse(kText, "t.ptx");
  EXPECT_TRUE(module.family_specific);
  EXPECT_FALSE(module.architecture_specific);
  EXPECT_EQ(read_header(kText).version, 88);
  EXPECT_EQ(read_header(kText).target, parse_architecture("sm_100f"));
  EXPECT_THROW(parse(".version 8.8 .target sm_80f", "t.ptx"), ParseError);
}

TEST(Ptx, TheDirectivesOfTheNewestIsaAreRead) {
  const Module module = module_of(R"(
    .entry k() .language "cuda c++", 0x7 .minperctamemory 2048 { .loc 1 11 15 .loc_intermediate 2 137 23 ret; }
    .nv_intermediate_source_section { .code_block { .ir_name: "TileIR" .sourceFileName: 2
      .source_begin any # text ' { ; .source_end } }
    .entry after() {})");
  ASSERT_EQ(module.functions.size(), 2);
  EXPECT_EQ(module.functions[0].body.at(0).source.line, 11);
}

TEST(Ptx, AMalformedHeaderIsReadAsFarAsItGoes) {
  EXPECT_EQ(read_header(".version 10.0 .target").version, 100);
  EXPECT_EQ(read_header(".version 10.0 .target").target, std::nullopt);
  EXPECT_EQ(read_header("\x01").version, 0);
}

TEST(Ptx, HeaderGivesVersionAndTarget) {
  const Module module = parse(".version 8.7 .target sm_90a, debug, texmode_independent .address_size 64", "t.ptx");
  EXPECT_EQ(module.version, 87);
  EXPECT_EQ(module.architecture, 90);
  EXPECT_TRUE(module.architecture_specific);
  EXPECT_TRUE(module.debug);
  EXPECT_EQ(module.address_size, 64);
}

TEST(Ptx, PositionsSurviveCommentsCrlfAndAByteOrderMark) {
  std::string text =
      "\xef\xbb\xbf.version 9.0 // caf\xc3\xa9\r\n.target sm_90\r\n/* a\r\n b */ .entry k() {\r\n\tret;\r\n}\r\n";
  text.append(3, '\0');
  const Function kernel = parse(text, "t.ptx").functions.at(0);
  EXPECT_THAT(kernel.position, FieldsAre(4, 14));
  EXPECT_THAT(kernel.body.at(0).position, FieldsAre(5, 2));
}

TEST(Ptx, IntegerExpressionsFold) {
  const std::pair<std::string, std::int64_t> cases[] = {
      {"010 + 0b11 + 0xfF + 1U", 267},
      {"1 + 2 * 3 << 1 | 1", 15},
      {"10 - 3 - 2", 5},
      {"-7 / 2", -3},
      {"-7 % 3", 0},
      {"(5 % 3) - 3 < 0", 0},
      {"1 << 65", 2},
      {"-8 >> 65", -4},
      {"(.u64)-8 >> 61", 7},
      {"(.s64)~0 < 0", 1},
      {"~0 > 0", 1},
      {"0xffffffffffffffff >> 63", 1},
      {"(1 ? -1 : 0U) < 0", 1},
      {"0 ? 1 : 0 ? 2 : 3", 3},
      {"!5 || 2 && 1.5 < 2.", 1},
      {"6 & 3 ^ 1", 3},
      {"WARP_SZ / 2", 16},
  };
  for (const auto& [text, value] : cases) {
    EXPECT_THAT(initial_of<std::int64_t>(".global .s64 x = " + text + ";"), ElementsAre(value)) << text;
  }
}

TEST(Ptx, FloatsTakeTheVariablesWidth) {
  EXPECT_THAT(initial_of<std::uint32_t>(".const .f32 x[] = {0.1, 0f7fc00001, 0d3ff0000000000001, -1e+1 / 4.0};"),
              ElementsAre(0x3dcccccd, 0x7fc00001, 0x3f800000, 0xc0200000));
  EXPECT_THAT(initial_of<std::uint64_t>(".global .f64 x[] = {.5, 0f3f800000};"),
              ElementsAre(0x3fe0000000000000, 0x3f800000));
}

TEST(Ptx, ShortRowsArePackedAsPtxasPacksThem) {
  const std::string declaration = ".global .s32 x[][2] = {{1}, {3}, {5, 6}};";
  EXPECT_THAT(initial_of<int>(declaration), ElementsAre(1, 3, 5, 6));
  EXPECT_EQ(module_of(declaration).variables.at(0).size(), 24);
}

TEST(Ptx, AddressesInInitialValuesBecomeRelocations) {
  const Module module = module_of(R"(
      .global .u32 a[4];
      .global .u64 p[] = {7, generic(a) + 4, f};
      .global .u8 bytes[] = {0xff00(0x1234), 0xff0000(a - 8)};
      .func f() { ret; })");
  const Symbol a{Symbol::Kind::kVariable, 0};
  EXPECT_THAT(
      module.variables.at(1).relocations,
      ElementsAre(FieldsAre(8, 8, 0, a, 4, true), FieldsAre(16, 8, 0, Symbol{Symbol::Kind::kFunction, 0}, 0, false)));
  EXPECT_THAT(module.variables.at(2).initial, ElementsAre(0x12, 0));
  EXPECT_THAT(module.variables.at(2).relocations, ElementsAre(FieldsAre(1, 1, 16, a, -8, false)));
}

TEST(Ptx, VariablesKeepTheirSpecifiers) {
  const Module module = module_of(R"(
      .extern .shared .align 16 .b8 dynamic[];
      .extern .global .v4 .f32 twice[2][3];
      .visible .global .attribute(.managed) .v4 .f32 twice[2][3];
      .global .samplerref sampler = {filter_mode = nearest, force_unnormalized_coords = 1};)");
  ASSERT_EQ(module.variables.size(), 3);
  EXPECT_EQ(module.variables[0].elements, 0);
  EXPECT_EQ(module.variables[0].space, Space::kShared);
  EXPECT_EQ(module.variables[1].linkage, Linkage::kVisible);
  EXPECT_EQ(module.variables[1].size(), 96);
  EXPECT_EQ(module.variables[1].alignment, 16);
  EXPECT_TRUE(module.variables[1].managed);
}

TEST(Ptx, ParametersAreLaidOutByTheirOwnAlignment) {
  const Function kernel = module_of(R"(
      .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .u16 c, .param .align 16 .b8 d[20], .param .f32 e)
      .maxntid 128, 2 .pragma "nounroll"; .explicitcluster .maxnreg 40 { ret; })")
                              .functions.at(0);
  EXPECT_THAT(parameter_offsets(kernel), ElementsAre(0, 8, 16, 32, 52));
  EXPECT_TRUE(kernel.variables.at(1).is_pointer);
  EXPECT_THAT(kernel.directives, ElementsAre(Pair("explicitcluster", IsEmpty()), Pair("maxnreg", ElementsAre(40)),
                                             Pair("maxntid", ElementsAre(128, 2, 1))));
}

TEST(Ptx, ARangeCostsOnlyTheRegistersThatAreUsed) {
  const Function kernel = module_of(".entry k() { .reg .b32 r<16000000>; add.u32 r15999999, r1, r01; }").functions[0];
  EXPECT_EQ(kernel.variables.size(), 2);
  EXPECT_EQ(kernel.body.at(0).operands.at(1).symbol, kernel.body[0].operands.at(2).symbol);
}

TEST(Ptx, AnInnerScopeHidesARegister) {
  const Function kernel = kernel_of("not.b32 %r1, 0; { .reg .b16 %r1; not.b16 %r1, 0; } not.b32 %r1, 0;");
  const auto target = [&](int i) { return kernel.body.at(i).operands.at(0).symbol; };
  EXPECT_EQ(target(0), target(2));
  EXPECT_EQ(kernel.variables.at(target(1).index).type, Type::kB16);
}

TEST(Ptx, ABranchTakesTheNearestLabelEvenFurtherDown) {
  const Function kernel = kernel_of("L: bra END; { bra L; L: } { L: { bra L; } } bra L; END:");
  std::vector<std::uint32_t> targets;
  targets.reserve(kernel.body.size());
  for (const Instruction& branch : kernel.body) {
    targets.push_back(kernel.labels.at(branch.operands.at(0).symbol.index).instruction);
  }
  EXPECT_THAT(targets, ElementsAre(4, 2, 2, 0));
}

TEST(Ptx, ADeclaredRegisterHidesASpecialOne) {
  const auto operands = operands_of(".reg .b32 %clock; add.u32 %clock, %tid.y, %envreg31;");
  EXPECT_EQ(operands.at(0).kind, Kind::kSymbol);
  EXPECT_EQ(operands.at(1).kind, Kind::kSpecial);
  EXPECT_EQ(operands[1].name + "." + operands[1].selector, "tid.y");
  EXPECT_EQ(operands.at(2).name, "envreg31");
}

TEST(Ptx, ModifiersAreSplitAtDotsAlone) {
  const Instruction load = kernel_of("@!p ld.global.L2::128B.v2.b32 {%r1, _}, [%rd1+-8];").body.at(0);
  EXPECT_THAT(load.modifiers, ElementsAre("global", "L2::128B", "v2", "b32"));
  EXPECT_EQ(load.mnemonic(), "ld.global.L2::128B.v2.b32");
  EXPECT_TRUE(load.guard->negated);
  EXPECT_EQ(load.operands.at(0).items.at(1).kind, Kind::kSink);
  EXPECT_EQ(load.operands.at(1).kind, Kind::kAddress);
  EXPECT_EQ(load.operands[1].integer, -8);
}

TEST(Ptx, TextureOperandsHaveAPairAndCoordinates) {
  const Instruction fetch = kernel_of("tex.2d.v4.s32.s32 {%r0,%r1,%r2,%r3}|p, [%rd1, %rd2, {%r4, %r5}];").body.at(0);
  EXPECT_EQ(fetch.modifiers.at(0), "2d");
  EXPECT_EQ(fetch.operands.at(0).kind, Kind::kPair);
  EXPECT_EQ(fetch.operands[0].items.at(0).items.size(), 4);
  EXPECT_EQ(fetch.operands.at(1).items.at(2).kind, Kind::kVector);
}

TEST(Ptx, SignsBelongToNumbersAndMarkRegisters) {
  const auto operands = operands_of("op -%r1.b0, -1, !q, !0, (1 + 2) * 3, -1.5, 0f3f800000, [16];");
  EXPECT_TRUE(operands.at(0).negated);
  EXPECT_EQ(operands[0].selector, "b0");
  EXPECT_EQ(operands.at(1).integer, -1);
  EXPECT_FALSE(operands[1].negated);
  EXPECT_TRUE(operands.at(2).negated);
  EXPECT_EQ(operands.at(3).integer, 1);
  EXPECT_EQ(operands.at(4).integer, 9);
  EXPECT_EQ(std::bit_cast<double>(operands.at(5).integer), -1.5);
  EXPECT_EQ(operands.at(6).kind, Kind::kFloat32);
  EXPECT_THAT(operands.at(7).items, IsEmpty());
  EXPECT_EQ(operands[7].integer, 16);
}

TEST(Ptx, AnIndexCountsElements) {
  const auto operands = operands_of(".local .u64 a[4]; op a[3], a+3, a[%r1 + 2];");
  EXPECT_EQ(operands.at(0).integer, 24);
  EXPECT_TRUE(operands[0].indexed);
  EXPECT_EQ(operands.at(1).integer, 3);
  EXPECT_EQ(operands.at(2).kind, Kind::kElement);
  EXPECT_EQ(operands[2].integer, 16);
}

TEST(Ptx, CallsReachDefinitionsThroughDeclarationsAndAliases) {
  const Module module = module_of(R"(
      .func (.param .b32 r) f(.param .b32 a);
      .func (.param .b32 r) g(.param .b32 a);
      .entry k() { .param .b32 in; .param .b32 out; call.uni (out), g, (in); }
      .func (.param .b32 r) f(.param .b32 a) { ret; }
      .alias g, f;)");
  const auto& operands = module.find_function("k")->body.at(0).operands;
  EXPECT_EQ(operands.at(0).kind, Kind::kList);
  EXPECT_EQ(module.functions.at(operands.at(1).symbol.index).name, "f");
  EXPECT_TRUE(module.find_function("f")->is_defined);
}

TEST(Ptx, LabelsNameTargetListsAndPrototypes) {
  const Function kernel = kernel_of(R"(
      table: .branchtargets N<2>, last;
      shape: .callprototype (.param .b32 _) _ (.param .b64 _, .param .align 8 .b8 _[16]) .noreturn;
      callees: .calltargets k;
      N0: N1: last: ret;)");
  const auto label = [](std::uint32_t index) { return Symbol{Symbol::Kind::kLabel, index}; };
  EXPECT_THAT(kernel.labels.at(0).targets, ElementsAre(label(3), label(4), label(5)));
  EXPECT_EQ(kernel.labels.at(1).results.size(), 1);
  EXPECT_EQ(kernel.labels[1].parameters.at(1).size(), 16);
  EXPECT_THAT(kernel.labels.at(2).targets, ElementsAre(Symbol{Symbol::Kind::kFunction, 0}));
}

TEST(Ptx, DebugDirectivesPlaceInstructionsInTheSource) {
  const Module module = module_of(R"(
      .entry k() { ret;
        .loc 1 7 3
        ret;
        .loc 2 9 1, function_name $L__info_string0+4, inlined_at 1 7 3
        ret; }
      .file 1 "caf\303\251 \"x\".cu", 1700000000, 12
      .file 2 "/usr" "a.h"
      .section .debug_str { $L__info_string0: .b8 95, 0 .b32 .debug_abbrev+4 .b64 end-start })");
  const auto& body = module.functions.at(0).body;
  EXPECT_THAT(body.at(0).source, FieldsAre(0, 0, 0, 0));
  EXPECT_THAT(body.at(1).source, FieldsAre(1, 7, 3, 0));
  EXPECT_THAT(body.at(2).source, FieldsAre(2, 9, 1, 1));
  ASSERT_EQ(module.functions.at(0).inlined_calls.size(), 1U);
  const InlinedCall& call = module.functions.at(0).inlined_calls[0];
  EXPECT_THAT(static_cast<const SourceLocation&>(call), FieldsAre(1, 7, 3, 0));
  EXPECT_EQ(call.name_label, "$L__info_string0");
  EXPECT_EQ(call.name_offset, 4);
  EXPECT_THAT(module.files, ElementsAre(Pair(1, "caf\xc3\xa9 \"x\".cu"), Pair(2, "/usr/a.h")));
}

}  // namespace
}  // namespace twinwarp::ptx
