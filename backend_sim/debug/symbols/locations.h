// Translates the addresses and location expressions of a PTX debug unit into the puppet's.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "backend_sim/debug/symbols/placement.h"

namespace twinwarp::sim::debug {

class UnitLocations {
 public:
  struct Label {
    FunctionMap* function;
    SlotId slot;
    PtxPosition position;
  };

  UnitLocations(ProgramMap& program, std::size_t unit, const Placement& placement);

  // The section's bytes, with a made-up address for each symbol that it names.
  std::string relocate(const ptx::DebugSection& section);

  // Empty unless the address is a label in a function that the debugger sees.
  std::optional<Label> label_at(std::uint64_t address) const;
  // Gives each register and variable that the expression names a cell in the function's frame. The result is empty,
  // which means "optimised out", if the simulator lacks something that it names. `function` may be null.
  std::string translate(std::span<const std::uint8_t> expression, FunctionMap* function) const;

  // Whether the expression is just a register or a constant.
  static bool is_simple(std::span<const std::uint8_t> expression);
  // For a range of a list of simple expressions. `selector` starts as 0, and is shared by the list's ranges.
  static std::string translate_move(std::span<const std::uint8_t> expression, const Label& begin, const Label& end,
                                    std::uint32_t& selector);

 private:
  // Returns the symbol and the addend.
  std::pair<std::string_view, std::int32_t> symbol_at(std::uint64_t address) const;
  std::string address_of(std::uint64_t address, FunctionMap* function) const;

  Placement placement_;
  std::vector<std::string_view> symbols_;
  std::unordered_map<std::string_view, Label> labels_;
  std::unordered_map<std::string_view, std::size_t> statics_;
};

}  // namespace twinwarp::sim::debug
