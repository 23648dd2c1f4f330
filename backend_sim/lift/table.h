// The instruction table: a row gives a form as the ISA writes it, and the function that is its meaning.
//
// A form is an opcode, its modifiers and its operands: `add{.sat}.s32|u32 d, a, b`.
// - Braces make a modifier optional, `|` parts alternatives, and a name in capitals is one of abbreviations().
// Modifiers
//   match in any order, but for the types, which are called T and U.
// - `d` is a result, and `p` and `q` are predicate results. The second of `d|p` may be left out.
// - `a`, `b`, `c` and `e` are inputs. One that ends in `?` may be left out.
// - An operand has the type T, or the one after its colon: U, W (twice as wide as T), or a name such as u32.
// - `{d}` and `{b}` have as many elements as `.v2`, `.v4` or `.v8` says, or one. `[a]` is an address.
// - An operand with a longer name is left to the row's function, and so are all operands by `...`.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string_view>

#include "backend_sim/lift/ir/builder.h"
#include "backend_sim/lift/location.h"
#include "backend_sim/lift/refusal.h"
#include "backend_sim/lift/types.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim {

class Routine;

inline bool has_modifier(const ptx::Instruction& instruction, std::string_view modifier) {
  return std::ranges::find(instruction.modifiers, modifier) != instruction.modifiers.end();
}

struct Operands {
  const ptx::Instruction& instruction;
  Builder& builder;
  Routine& routine;
  Type type = {}, second_type = {};
  unsigned vector_size = 1;
  Value a = {}, b = {}, c = {}, e = {};
  Values elements = {};  // Of an input in braces.
  Location location = {};

  unsigned line() const { return instruction.position.line; }
  bool has(std::string_view modifier) const { return has_modifier(instruction, modifier); }
  // The entry of a table whose `name` is among the modifiers, or null.
  template <class Entry, std::size_t N>
  const Entry* find(const Entry (&table)[N]) const {
    const Entry* entry = std::ranges::find_if(table, [&](const Entry& each) { return has(each.name); });
    return entry == table + N ? nullptr : entry;
  }
};

// One value for each result of the form, or for each of its elements.
struct Results : Values {
  Results() = default;
  Results(Value only) : Values{only} {}
  Results(Values values) : Values(std::move(values)) {}
  Results(std::initializer_list<Value> values) : Values(values) {}
};

enum class Effect {
  kPure,  // It may run where its guard is false.
  kActs,
  kJumps,  // It ends the block.
};

enum class Fit {
  kExact,
  kWider,     // Registers may be wider than their types: inputs are chopped, and results extended.
  kEachHalf,  // The function sees one half of a packed type at a time.
};

struct Row {
  std::string_view form;
  Results (*lift)(const Operands& in);
  Effect effect = Effect::kPure;
  Fit fit = Fit::kExact;
};

struct Family {
  std::string_view title;
  std::span<const Row> rows;
};

Family integer_family();
Family logic_family();
Family float_family();
Family approximate_family();
Family comparison_family();
Family conversion_family();
Family memory_family();
Family atomic_family();
Family synchronization_family();
Family video_family();
Family matrix_family();
Family warpgroup_family();
Family mbarrier_family();
Family copy_family();
Family texture_family();
Family cluster_family();
Family control_family();

std::span<const Family> families();

struct Abbreviation {
  std::string_view name;
  std::string_view alternatives;
};

std::span<const Abbreviation> abbreviations();

}  // namespace twinwarp::sim
