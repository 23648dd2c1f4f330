#include "ptx/edit/link.h"

#include <gmock/gmock.h>

#include "ptx/parser/parse.h"

namespace twinwarp::ptx {
namespace {

using testing::ElementsAre;
using testing::Pair;

Linked link_all(std::vector<std::string> modules, const std::set<std::string>& absent = {}) {
  for (std::string& text : modules) text.insert(0, ".version 8.0\n.target sm_80\n.address_size 64\n");
  rename_apart(modules, absent);
  return link(modules, absent);
}

TEST(Link, AStrongDefinitionBeatsAWeakOneAndComesBeforeItsUse) {
  const Module module = parse(
      link_all({".weak .global .u32 x = 1; .global .u64 p = x, q;", ".global .u32 p; .visible .global .u32 x = 2;"})
          .text,
      "linked");
  std::vector<std::string> names;
  names.reserve(module.variables.size());
  for (const Variable& variable : module.variables) names.push_back(variable.name);
  EXPECT_THAT(names, ElementsAre("x", "p", "q", "p$1"));
  EXPECT_EQ(module.variables[0].initial.at(0), 2);
}

TEST(Link, LinesKeepTheirFiles) {
  const Module module = parse(link_all({".entry a() {\n.loc 1 5 0\nret; }\n.file 1 \"a.cu\"\n",
                                        ".entry b() {\n.loc 1 6 0\nret; }\n.file 1 \"b.cu\"\n"})
                                  .text,
                              "linked");
  for (const Function& kernel : module.functions)
    EXPECT_EQ(module.files.at(kernel.body.at(0).source.file), kernel.name + ".cu");
}

TEST(Link, WhatReachesAnAbsentSymbolIsLeftOut) {
  const Linked linked =
      link_all({".extern .func f(); .extern .func g(); .entry a() { call f; } .entry b() { call g; }",
                ".extern .func lost(); .func own() { call lost; } .visible .func f(); .alias f, own;"},
               {"lost"});
  EXPECT_THAT(linked.left_out, ElementsAre(Pair("a", "lost")));
  EXPECT_THAT(linked.needed, ElementsAre(Pair("g", 0U)));
  EXPECT_EQ(parse(linked.text, "linked").find_function("a"), nullptr);
}

}  // namespace
}  // namespace twinwarp::ptx
