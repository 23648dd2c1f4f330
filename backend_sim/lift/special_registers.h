#pragma once

#include <span>
#include <string_view>

#include "backend_sim/layout/kernel_plan.h"
#include "backend_sim/lift/vocabulary.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim::lift {

struct SpecialRegister {
  std::string_view name;
  Value (*read)(Builder& builder, unsigned axis);
  bool has_axes = false;
};

std::span<const SpecialRegister> special_registers();

bool is_vector_register(const ptx::Operand& operand);  // For example `%tid`, with no axis.

// Throws Refusal.
Value read_special_register(Builder& builder, const model::DeviceModel& model, const layout::KernelFootprint& footprint,
                            const ptx::Operand& operand);

Value lane_id(Builder& builder);

}  // namespace twinwarp::sim::lift
