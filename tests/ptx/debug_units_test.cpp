#include <gmock/gmock.h>

#include "ptx/debug/units.h"
#include "ptx/edit/link.h"
#include "ptx/parser/parse.h"

namespace twinwarp::ptx {
namespace {

using namespace std::string_literals;

constexpr const char* kDebugHeader = ".version 8.0\n.target sm_80, debug\n.address_size 64\n";

TEST(DebugUnit, FieldsAreLittleEndianSumsOfNumbersAndLabels) {
  const DebugUnit unit = read_own_debug_unit(R"(
      .entry k() { .b8 1 }
      .section .debug_loc { .b8 1, -1 start: .b16 0x0302 end: }
      .section .debug_info { .b32 .debug_loc+4 .b8 end-start, start+1 .b64 $L__tmp0+8 })");
  EXPECT_EQ(unit.sections.at(".debug_loc").bytes, "\x01\xff\x02\x03");
  const DebugSection& info = unit.sections.at(".debug_info");
  EXPECT_EQ(info.bytes, "\x04\0\0\0\x02\x03\x08\0\0\0\0\0\0\0"s);
  EXPECT_THAT(info.references, testing::ElementsAre(testing::FieldsAre(6, 8, "$L__tmp0")));
}

TEST(DebugUnit, NamesAnInlinedFunction) {
  const DebugUnit unit = read_own_debug_unit(".section .debug_str { .b8 97, 0 name: .b8 98, 99, 0 }");
  EXPECT_EQ(unit.name_of({{}, "name", 1}), "c");
  EXPECT_EQ(unit.name_of({{}, ".debug_str", 2}), "bc");
  EXPECT_EQ(unit.name_of({{}, "name", 3}), "");
  EXPECT_EQ(unit.name_of({{}, "other", 0}), "");
}

TEST(DebugUnit, SurvivesTwoLinksWithTheFunctionsThatDo) {
  const auto module = [](const std::string& name, const std::string& code) {
    return kDebugHeader + code + "\n.file 1 \"" + name + ".cu\"\n.section .debug_info { .b8 " +
           std::to_string(name[0]) + " }\n";
  };
  const std::string once =
      link({module("a", ".visible .entry a() { ret; } .func unused() { ret; }"), module("b", ".func b() { ret; }")}, {})
          .text;
  const std::string twice = link({module("c", ".visible .entry c() { ret; }"), once}, {}).text;

  const std::vector<DebugUnit> units = read_linked_debug_units(twice);
  ASSERT_EQ(units.size(), 2U);
  for (const auto& [unit, name] : {std::pair(&units[0], "c"s), std::pair(&units[1], "a"s)}) {
    EXPECT_THAT(unit->functions, testing::Optional(testing::ElementsAre(name)));
    EXPECT_EQ(unit->files.at(1), name + ".cu");
    EXPECT_EQ(unit->sections.at(".debug_info").bytes, name);
  }
  EXPECT_EQ(parse(twice, "linked").functions.size(), 2U);
}

}  // namespace
}  // namespace twinwarp::ptx
