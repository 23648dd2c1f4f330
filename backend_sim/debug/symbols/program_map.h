// A module as a debugger sees it: each function is a row of slots, and each slot is a piece of one source line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/debug/units.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim::debug {

using SlotId = std::uint32_t;
constexpr SlotId kNoSlot = ~SlotId{0};

// The slots that every module starts with. A thread that is being stepped ends in the function at kExitEntry. gdb
// never has a breakpoint in kSpareSlot.
constexpr SlotId kAdvanceSlot = 0, kEnterSlot = 1, kExitEntry = 2, kSpareSlot = 4, kFirstFreeSlot = 5;

using PtxPosition = std::pair<std::uint32_t, std::uint32_t>;  // An instruction's line and column.

inline PtxPosition position_of(const ptx::Instruction& instruction) {
  return {instruction.position.line, instruction.position.column};
}

struct SourceLine {
  std::uint32_t file = 0, line = 0;  // In ProgramMap::files, from 1. Line 0 is none.

  friend auto operator<=>(const SourceLine&, const SourceLine&) = default;
};

struct Slot {
  SourceLine source;

  bool starts_row = false;     // Of the line table.
  SlotId call_site = kNoSlot;  // For inlined code: the line that calls it.
  bool is_statement = true;    // If not, a breakpoint on its line lies in another slot.
};

struct InlinedCopy {
  std::string symbol;
  SourceLine call;
  SlotId begin = 0, end = 0;
  std::vector<InlinedCopy> inner;
};

// Each call of a function has a frame of data, which generated code fills in for the debugger.
struct FrameLayout {
  // A word that is set once the debugger has changed the frame, and then the function's result.
  static constexpr std::uint32_t kIsChanged = 0, kResult = 16;

  std::uint32_t result_bytes = 0;
  // By index in Function::variables. The cell of a register or a call's parameter has its value, and that of any other
  // variable its generic address.
  std::map<std::uint32_t, std::uint32_t> cells;
  std::uint32_t bytes = kResult;

  // A variable may move between registers. Its location list follows the PTX's text, and not the path that a thread
  // has taken. So it has a selector, which gets a register's cell at the start of each range that names the register,
  // and at each write of the register in that range.
  struct Move {
    PtxPosition end;
    std::uint32_t selector;
    std::optional<std::uint32_t> variable;  // The register. Without one, the selector's second word gets `constant`.
    std::uint64_t constant = 0;
  };
  std::multimap<PtxPosition, Move> moves;  // By the range's start.
};

struct FunctionMap {
  // kNoSlot for an instruction with no line of its own.
  SlotId slot_of(const ptx::Instruction& instruction) const;
  SlotId slot_at(std::uint32_t ptx_line) const;
  SlotId prologue() const { return entry + 1; }

  std::string symbol;
  bool is_kernel = false;
  SlotId entry = 0, body = 0, end = 0;  // With no source lines, `body` is `end`.
  std::map<PtxPosition, SlotId> slots;
  FrameLayout frame;

  // If a debug unit describes the function, its slots follow the PTX, and these name what the unit refers to.
  std::optional<std::size_t> unit;
  std::map<std::string, std::pair<SlotId, PtxPosition>, std::less<>> labels;
  std::vector<ptx::Variable> variables;

  // Otherwise it is optimised, and each line has one slot in each inlined copy, so that no breakpoint is bypassed.
  // `body` is then a slot of its own, which each call passes once.
  std::vector<InlinedCopy> inlined;
};

// A variable that lies in no frame: one of the module's, or a function's shared memory.
struct StaticVariable {
  std::string name;
  std::optional<std::uint32_t> function;  // In Module::functions.
  std::uint32_t index = 0;                // In the function's variables, or else the module's.
};

struct ProgramMap {
  // Throws ptx::ParseError. It recurses as the parser does.
  explicit ProgramMap(std::string_view text);

  // Adds the path if it is new.
  std::uint32_t file_number(std::string_view path);
  bool is_builtin(std::uint32_t file) const;

  std::vector<std::string> files;
  std::vector<Slot> slots;
  // By index in Module::functions. The debugger sees through a function that is missing here: one that has no source
  // lines, or only those of CUDA's built-in functions.
  std::map<std::uint32_t, FunctionMap> functions;
  std::vector<StaticVariable> statics;
  std::vector<ptx::DebugUnit> units;
};

}  // namespace twinwarp::sim::debug
