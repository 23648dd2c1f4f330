#include "backend_sim/lift/routine.h"

#include <fmt/format.h>

#include <bit>
#include <cstddef>

#include <algorithm>
#include "backend_sim/lift/faults.h"

namespace twinwarp::sim::lift {
namespace {

using SymbolKind = ptx::Symbol::Kind;

// The widest pieces, up to 32 bits, in which a parameter can be copied.
Scalar piece_of(const ptx::Variable& parameter) {
  return unsigned_of(8U << std::countr_zero(parameter.size() | parameter.alignment | 4));
}

// ptxas folds approximate instructions exactly if their input is a constant, wherever that is defined.
bool has_approximations(const ptx::Function& function) {
  return std::ranges::any_of(function.body, [](const auto& each) { return each.has("approx") || each.has("full"); });
}

}  // namespace

Scalar scalar_of(const ptx::Variable& variable) {
  if (variable.type == ptx::Type::kPred) return kBool;
  const unsigned bits = 8 * ptx::size_of(variable.type);
  return variable.type == ptx::Type::kF32 || variable.type == ptx::Type::kF64 ? kF32.with_bits(bits)
                                                                              : unsigned_of(bits);
}

Routine::Routine(const Program& program, const ptx::Function& source)
    : program_(program),
      source_(source),
      frame_(program.plan.frames.at(&source)),
      registers_(program.builder),
      contraction_(source, registers_),
      carry_(registers_.add(1)),
      stack_top_(registers_.add(1)) {
  for (const ptx::Variable& variable : source.variables) first_register_.push_back(registers_.add(variable.vector));
  if (has_approximations(source)) {
    const ptx::DataFlow& flow = this->flow();
    std::vector<unsigned> writers(source.variables.size());
    for (std::uint32_t index = 0; index < source.body.size(); ++index) {
      for (const std::uint32_t variable : flow.writes(index)) ++writers[variable];
    }
    for (std::uint32_t variable = 0; variable < writers.size(); ++variable) {
      if (writers[variable] == 1 && std::ranges::count(source.parameters, variable) == 0)
        registers_.keep_constant(register_of(variable));
    }
  }
  if (!source.is_kernel) return;
  const std::vector<std::uint32_t> offsets = ptx::parameter_offsets(source);
  for (std::size_t i = 0; i < source.parameters.size(); ++i) kernel_offsets_[source.parameters[i]] = offsets[i];
}

const ptx::DataFlow& Routine::flow() {
  if (!flow_) flow_.emplace(source_);
  return *flow_;
}

void Routine::enter(const Values& arguments, const std::set<std::uint32_t>& branch_targets) {
  opaque_ = arguments[0];
  open_frame(source_.is_kernel ? builder().u64(0) : arguments[1]);
  if (!source_.is_kernel) receive_parameters({arguments.begin() + 2, arguments.end()});
  registers_.commit();
  for (const std::uint32_t target : branch_targets) blocks_[target] = builder().new_block();
}

void Routine::finish(const std::function<void()>& before_leaving) {
  if (builder().is_open() || blocks_.contains(source_.body.size())) {
    begin_instruction(source_.body.size());
    before_leaving();
    leave();
  }
  registers_.finish();
}

void Routine::open_frame(Value stack) {
  const bool is_overaligned = frame_.alignment > layout::kStackStep;
  frame_start_ = is_overaligned ? (stack + (frame_.alignment - 1)) & -std::int64_t{frame_.alignment} : stack;
  const std::uint64_t min_bytes = program_.plan.footprint.has_dynamic_stack ? layout::kStackStep : 0;
  const auto on_gpu = program_.layout.gpu_frame_bytes.find(source_.name);
  const std::uint64_t scaled =
      on_gpu == program_.layout.gpu_frame_bytes.end() ? 0 : layout::kStackScale * on_gpu->second;
  set_stack_top(frame_start_ + round_up(std::max({frame_.bytes, min_bytes, scaled}), layout::kStackStep),
                source_.position.line);
}

void Routine::set_stack_top(Value top, unsigned line) {
  registers_.write(stack_top_, top);
  if (!program_.plan.footprint.has_dynamic_stack) return;
  const Value limit = builder().context_field(kU32, offsetof(BlockContext, local_bytes));
  builder().when(top > limit, [&] { raise(builder(), FaultKind::kStackOverflow, line); });
}

void Routine::receive_parameters(const Values& cells) {
  auto cell = cells.begin();
  for (const std::uint32_t result : source_.results) cells_[result] = *cell++;
  for (const std::uint32_t parameter : source_.parameters) {
    cells_[parameter] = *cell++;
    const ptx::Variable& variable = source_.variables[parameter];
    if (frame_.offsets.contains(parameter)) copy_with_frame(parameter, true);
    for (unsigned i = 0; variable.space == ptx::Space::kReg && i < variable.vector; ++i) {
      const Value value = builder().read_cell(cells_[parameter], scalar_of(variable), i * ptx::size_of(variable.type));
      registers_.write(register_of(parameter) + i, value);
    }
  }
}

void Routine::leave() {
  for (const std::uint32_t result : source_.results) {
    const ptx::Variable& variable = source_.variables[result];
    if (frame_.offsets.contains(result)) copy_with_frame(result, false);
    for (unsigned i = 0; variable.space == ptx::Space::kReg && i < variable.vector; ++i) {
      const Value value = registers_.read(register_of(result) + i, scalar_of(variable));
      builder().write_cell(cells_[result], value, i * ptx::size_of(variable.type));
    }
  }
  builder().leave();
}

void Routine::copy_with_frame(std::uint32_t parameter, bool to_frame) {
  const ptx::Variable& variable = source_.variables[parameter];
  const Scalar piece = piece_of(variable);
  for (std::uint64_t offset = 0; offset < variable.size(); offset += piece.bits / 8) {
    const Value address = frame_start_ + (frame_.offsets.at(parameter) + offset);
    if (to_frame) {
      builder().store({Space::kLocal}, address, {builder().read_cell(cells_[parameter], piece, offset)});
    } else {
      builder().write_cell(cells_[parameter], builder().load({Space::kLocal}, address, piece, 1)[0], offset);
    }
  }
}

void Routine::call(const ptx::Function& callee, const Values& cells) {
  Values arguments = {opaque_, stack_top()};
  arguments.insert(arguments.end(), cells.begin(), cells.end());
  builder().call(program_.functions.at(&callee), arguments);
}

void Routine::begin_instruction(std::uint32_t index) {
  const auto labelled = blocks_.find(index);
  if (labelled == blocks_.end() && builder().is_open()) return;
  const BlockRef block = labelled == blocks_.end() ? builder().new_block() : labelled->second;
  if (builder().is_open()) {
    registers_.leave_block();
    builder().jump(block);
  }
  builder().enter(block);
  registers_.enter_label();
}

const ptx::Variable* Routine::variable_of(const ptx::Operand& operand) const {
  if (!operand.names_symbol()) return nullptr;
  if (operand.symbol.kind == SymbolKind::kLocal) return &source_.variables[operand.symbol.index];
  return operand.symbol.kind == SymbolKind::kVariable ? &program_.module.variables[operand.symbol.index] : nullptr;
}

Value Routine::address_of(ptx::Symbol symbol) {
  if (symbol.kind == SymbolKind::kFunction) return builder().u64(layout::function_address(symbol.index));
  if (symbol.kind == SymbolKind::kLabel) throw Refusal("a label has no address");
  const bool is_own = symbol.kind == SymbolKind::kLocal;
  const ptx::Variable& variable = (is_own ? source_.variables : program_.module.variables)[symbol.index];
  if (variable.space == ptx::Space::kShared) return builder().u64(program_.plan.shared_addresses.at(&variable));
  if (is_own && frame_.offsets.contains(symbol.index)) return frame_start_ + frame_.offsets.at(symbol.index);
  if (is_own && kernel_offsets_.contains(symbol.index)) return builder().u64(kernel_offsets_.at(symbol.index));
  if (is_own && layout::is_unsized(variable) && cells_.contains(symbol.index)) {
    return builder().read_cell(cells_.at(symbol.index), kU64);
  }

  if (variable.linkage == ptx::Linkage::kExtern)
    throw Refusal(fmt::format("the module does not define '{}'", variable.name));
  const bool is_global = variable.space == ptx::Space::kGlobal;
  if (is_own || variable.type >= ptx::Type::kTexref || (!is_global && variable.space != ptx::Space::kConst)) {
    throw Refusal(fmt::format("the address of '{}' is not supported", variable.name));
  }
  const Value offset = builder().u64(program_.layout.offsets[symbol.index]);
  return is_global ? builder().context_field(kU64, offsetof(BlockContext, globals)) + offset : offset;
}

std::optional<Location> Routine::parameter_location(std::uint32_t variable, std::int64_t offset) {
  if (frame_.offsets.contains(variable) || layout::is_unsized(source_.variables[variable])) return std::nullopt;
  const std::uint64_t size = source_.variables[variable].size();
  const auto start = static_cast<std::uint64_t>(offset);
  const std::uint64_t bytes_left = start < size ? size - start : 0;
  const auto in_launch = kernel_offsets_.find(variable);
  if (in_launch == kernel_offsets_.end())
    return Location{Location::Kind::kCell, {}, cell_of(variable), start, bytes_left};
  return Location{Location::Kind::kKernelParameter, Space::kParam, {}, in_launch->second + start, bytes_left};
}

Value Routine::cell_of(std::uint32_t parameter) {
  const ptx::Variable& variable = source_.variables[parameter];
  if (kernel_offsets_.contains(parameter) || frame_.offsets.contains(parameter) || layout::is_unsized(variable)) {
    throw Refusal(fmt::format("passing the parameter '{}' directly to a call is not supported", variable.name));
  }
  Value& cell = cells_[parameter];
  if (!cell.exists()) {
    const Scalar piece = variable.is_array ? piece_of(variable) : scalar_of(variable);
    cell = new_parameter_cell(piece, variable.size());
  }
  return cell;
}

Value Routine::new_parameter_cell(Scalar piece, std::size_t bytes) {
  if (program_.parameter_shadow_scale == 0) return builder().new_cell(piece, 8 * bytes / piece.bits);
  return builder().new_cell(kU64, (1 + program_.parameter_shadow_scale) * round_up(bytes, 8) / 8);
}

BlockRef Routine::block_of(ptx::Symbol label) {
  if (label.kind != SymbolKind::kLabel || source_.labels[label.index].kind != ptx::Label::Kind::kCode) {
    throw Refusal("the branch target is not a label");
  }
  return blocks_.at(source_.labels[label.index].instruction);
}

}  // namespace twinwarp::sim::lift
