#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "ptx/parser/parse.h"
#include "tests/ptx/text.h"

namespace twinwarp::ptx {
namespace {

using testing::HasSubstr;

std::string error_of(std::string_view text) {
  try {
    parse(text, "t.ptx");
    return "";
  } catch (const ParseError& error) {
    return error.what();
  }
}

TEST(BadPtx, AnErrorHasNameLineAndColumn) {
  EXPECT_EQ(error_of(module_text(kernel_text("  mov.b32 %r1, %r8;"))), "t.ptx:5:16: '%r8' is not declared");
  EXPECT_EQ(error_of(""), "t.ptx:1:1: expected '.version', with which PTX starts, found the end of the file");
}

TEST(BadPtx, EachMistakeIsNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"/* open", "no closing '*/'"},
      {".file 1 \"open\n", "no closing quote"},
      {"\x7f", "unexpected byte 0x7f"},
      {".target sm_", "a target such as sm_90"},
      {".address_size 48", "32 or 64"},
      {".global .u33 x;", "expected a type, found '.u33'"},
      {".global .align 3 .u32 x;", "power of two"},
      {".global .u32 x; .const .u32 x;", "'x' is already declared"},
      {".global .u32 x[-1];", "2^40 bytes"},
      {".global .u64 x[4294967296][4294967296];", "2^40 bytes"},
      {".global .u32 x<4000000000>;", "too many names"},
      {".global .u32 x[1] = {1, 2};", "more than 1 initial values"},
      {".global .f32 x = 1;", "is not valid for the type .f32"},
      {".global .u32 x = 1 / 0;", "division by zero"},
      {".global .f64 x = 1.0 + 1;", "mixes an integer and a float"},
      {".global .u64 x = 18446744073709551616;", "not a number that fits"},
      {".global .u32 x = 09;", "not a number that fits"},
      {".global .u8 x = 0xf0(1);", "select one byte"},
      {".global .u64 x = nowhere;", "'nowhere' is not declared"},
      {".shared .u32 x = 1;", "only .global and .const"},
      {".entry k(.param .b8 a[2000000000]) {}", "more than 2^20 bytes"},
      {".func f() {} .func f() {}", "defined twice"},
      {".func f(.param .b32 a); .func f() {}", "does not match its declaration"},
      {".func f(); .alias f, f;", "its target must have one"},
      {kernel_text("{ L: } bra L;"), "'L' is not declared"},
      {kernel_text("L: L:"), "'L' is already declared"},
      {kernel_text(".reg .b32 %r1;"), "'%r1' is already declared"},
      {kernel_text("mov.b32 %r1, %nonsense;"), "'%nonsense' is not declared"},
      {kernel_text("@%r1 ret;"), "not a predicate"},
      {kernel_text("add.u32 %r1, , 1;"), "expected an operand"},
      {kernel_text("mov.b32 %r1, 1 ret;"), "expected ';', found 'ret'"},
      {".entry k() { ret;", "found the end of the file"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(error_of(module_text(text)), HasSubstr(cause)) << text;
}

TEST(BadPtx, DeepNestingIsRefusedBeforeTheStackRunsOut) {
  for (const char* start : {".entry k() ", ".entry k() { op ", ".global .u32 x = "}) {
    const std::string openers = std::string_view(start).ends_with("= ") ? "(-~!" : "{";
    for (const char opener : openers) {
      EXPECT_THAT(error_of(module_text(start + std::string(1'000'000, opener))), HasSubstr("levels deep"));
    }
  }
}

TEST(BadPtx, TheLeastIntegerOverMinusOneDoesNotTrap) {
  EXPECT_EQ(error_of(module_text(".global .s64 x = (1 << 63) / -1;")), "");
}

// Whatever parses must be safe to walk: every symbol is in its table.
void check_symbols(const Module& module, const Function& function, const Operand& operand) {
  const std::size_t sizes[] = {function.variables.size(), module.variables.size(), module.functions.size(),
                               function.labels.size()};
  if (operand.kind == Operand::Kind::kSymbol) RC_ASSERT(operand.symbol.index < sizes[std::size_t(operand.symbol.kind)]);
  for (const Operand& item : operand.items) check_symbols(module, function, item);
}

void parse_or_refuse(const std::string& text) {
  try {
    const Module module = parse(text, "t.ptx");
    for (const Function& function : module.functions) {
      for (const Instruction& instruction : function.body) {
        for (const Operand& operand : instruction.operands) check_symbols(module, function, operand);
      }
    }
  } catch (const ParseError& error) {
    RC_ASSERT(error.position().line <= std::ranges::count(text, '\n') + 1U);
  }
}

TEST(BadPtx, SplicedTextParsesOrIsRefused) {
  const std::string whole = module_text(R"(.global .u64 a[][2] = {{1 << 2, generic(a) + 8}}; .func f();
      .entry k(.param .u64 .ptr in) .maxntid 32 { .reg .b64 %rd<3>; .reg .pred p; /* c */
      .loc 1 2 3
      T: .branchtargets L; L: @!p ld.param.u64 %rd1, [in+0]; { L: bra L; } call (), f, (%rd2, -1.5e3);
      mov.b64 {%rd0, _}|p, a[1]; } .file 1 "a\101.cu")");
  ASSERT_EQ(error_of(whole), "");
  setenv("RC_PARAMS", "seed=1 max_success=3000", 0);
  EXPECT_TRUE(rc::check([&] {
    const auto place = rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, whole.size()));
    const std::size_t cut = *place;
    const std::string inserted = whole.substr(*place, *rc::gen::inRange(0, 12));
    parse_or_refuse(whole.substr(0, cut));
    parse_or_refuse(std::string(whole).replace(cut, *rc::gen::inRange(0, 12), inserted));
    parse_or_refuse(std::string(whole).insert(cut, 1, *rc::gen::arbitrary<char>()));
  }));
}

}  // namespace
}  // namespace twinwarp::ptx
