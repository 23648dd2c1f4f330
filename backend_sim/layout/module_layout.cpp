#include "backend_sim/layout/module_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backend_sim/layout/call_graph.h"
#include "support/round_up.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::layout {
namespace {

bool is_allocated(const ptx::Variable& variable) {
  return variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConst;
}

}  // namespace

ModuleLayout lay_out_module(const ptx::Module& module) {
  ModuleLayout layout;
  for (const ptx::Variable& variable : module.variables) {
    std::uint64_t offset = 0;
    if (is_allocated(variable)) {
      std::uint64_t& end = variable.space == ptx::Space::kGlobal ? layout.global_bytes : layout.constant_bytes;
      offset = round_up(end, variable.alignment);
      end = offset + variable.size();
    }
    layout.offsets.push_back(offset);
  }
  return layout;
}

void write_initial_values(const ptx::Module& module, const ModuleLayout& layout, Segment globals, Segment constants) {
  const auto address_of = [&](const ptx::Variable& holder, const ptx::Relocation& relocation) {
    const ptx::Symbol target = relocation.target;
    if (target.kind == ptx::Symbol::Kind::kFunction) return function_address(target.index);
    if (target.kind != ptx::Symbol::Kind::kVariable || !is_allocated(module.variables[target.index]) ||
        module.variables[target.index].linkage == ptx::Linkage::kExtern) {
      throw Error({.code = Code::kNotSupported,
                   .cause = fmt::format("the initial value of '{}' (line {} of {}) is the address of something that "
                                        "the module does not define in global or constant memory",
                                        holder.name, holder.position.line, module.name),
                   .remedy = "Define it in the same source file, or store the address from a kernel."});
    }
    const bool is_global = module.variables[target.index].space == ptx::Space::kGlobal;
    const std::uint64_t constant_base = relocation.generic ? constants.address : 0;
    return (is_global ? globals.address : constant_base) + layout.offsets[target.index];
  };

  for (std::size_t index = 0; index < module.variables.size(); ++index) {
    const ptx::Variable& variable = module.variables[index];
    if (!is_allocated(variable)) continue;
    const Segment& segment = variable.space == ptx::Space::kGlobal ? globals : constants;
    const std::span<std::byte> bytes = segment.bytes.subspan(layout.offsets[index], variable.size());
    std::ranges::copy(std::as_bytes(std::span(variable.initial)), bytes.begin());
    for (const ptx::Relocation& relocation : variable.relocations) {
      const std::uint64_t field = (address_of(variable, relocation) + relocation.addend) >> relocation.shift;
      std::memcpy(&bytes[relocation.offset], &field, relocation.size);
    }
  }
}

}  // namespace twinwarp::sim::layout
