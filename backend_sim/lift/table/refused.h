// The instructions of the ISA that the simulator does not run, and why.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::sim::lift::table {

struct RefusedGroup {
  std::string_view reason;
  std::string_view names;  // Space-separated. `st.bulk` means every `st` with that modifier.
};

std::span<const RefusedGroup> refused_groups();

std::optional<std::string_view> reason_to_refuse(const ptx::Instruction& instruction);

}  // namespace twinwarp::sim::lift::table
