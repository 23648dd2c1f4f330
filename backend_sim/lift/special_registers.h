#pragma once

#include <span>
#include <string_view>

#include "backend_sim/lift/ir/builder.h"
#include "backend_sim/lift/layout.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim {

struct SpecialRegister {
  std::string_view name;
  Value (*read)(Builder& builder, unsigned axis);
  bool has_axes = false;
};

std::span<const SpecialRegister> special_registers();

bool is_vector_register(const ptx::Operand& operand);  // `%tid`, with no axis.

// Throws Refusal.
Value read_special_register(Builder& builder, const KernelFootprint& footprint, const ptx::Operand& operand);

Value lane_id(Builder& builder);

}  // namespace twinwarp::sim
