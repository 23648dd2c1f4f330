#pragma once

#include <span>
#include <string_view>

#include "lift/ir/builder.h"
#include "ptx/module.h"

namespace twinwarp::sim {

struct SpecialRegister {
  std::string_view name;
  Value (*read)(Builder& builder, unsigned axis);
  bool has_axes = false;
};

std::span<const SpecialRegister> special_registers();

// Throws Refusal.
Value read_special_register(Builder& builder, const ptx::Operand& operand);

Value lane_id(Builder& builder);

}  // namespace twinwarp::sim
