// gdb never sees a kernel's real code. It sees a puppet: a few instructions for each source line, with symbols, which
// do nothing but go where the simulator sends them. A breakpoint is a changed byte in that code.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backend_sim/debug/symbols/placement.h"
#include "backend_sim/host/mapping.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::debug {

class Puppet {
 public:
  // Each PTX has one, which is registered with gdb and lives as long as the process. So a breakpoint outlasts its
  // module. Throws if the debug sections cannot be parsed.
  static const Puppet& of(std::string_view ptx, std::string_view name);

  const ProgramMap& map() const { return map_; }
  std::uint64_t address(SlotId slot, std::size_t place) const { return placement_.of_slot(slot) + place; }
  bool has_breakpoint(SlotId slot, std::size_t place) const {
    const std::size_t offset = slot * cpu::puppet::kSlotBytes + place;
    return reinterpret_cast<const volatile char*>(code_.data())[offset] != original_code_[offset];
  }
  bool has_breakpoint_at_entry(SlotId entry) const;

  BuiltinVariables& builtins() const { return *reinterpret_cast<BuiltinVariables*>(placement_.data); }
  std::uint64_t& static_address(std::size_t index) const {
    return *reinterpret_cast<std::uint64_t*>(placement_.of_static(index));
  }

 private:
  Puppet(std::string_view ptx, const std::string& id);

  ProgramMap map_;
  host::Mapping code_, data_;
  Placement placement_;
  std::string original_code_, symbol_file_;
};

// The same symbols at addresses that no process has. Empty if the PTX has no source lines.
std::optional<backend::DebugSymbols> preview_symbols(std::string_view ptx);

}  // namespace twinwarp::sim::debug
