#include "backend_sim/debug/symbols/locations.h"

#include <llvm/DebugInfo/DWARF/LowLevel/DWARFExpression.h>

#include <algorithm>
#include <utility>

#include "backend_sim/debug/symbols/byte_writer.h"
#include "support/round_up.h"

namespace twinwarp::sim::debug {
namespace {

using namespace llvm::dwarf;

constexpr unsigned kAddendBits = 32;
constexpr std::uint64_t kMaxCopiedBytes = 1 << 16, kMaxFrameBytes = 1 << 24;
constexpr std::size_t kMaxExpressionBytes = 0xffff;

// The operations that mean the same on any machine, and do not branch.
bool is_portable(unsigned code) {
  constexpr unsigned kOthers[] = {DW_OP_deref,       DW_OP_deref_size,     DW_OP_piece, DW_OP_bit_piece,
                                  DW_OP_stack_value, DW_OP_implicit_value, DW_OP_nop};
  const bool is_arithmetic = code >= DW_OP_const1u && code <= DW_OP_lit31;
  return (is_arithmetic && code != DW_OP_bra && code != DW_OP_skip) || std::ranges::count(kOthers, code) != 0;
}

// A register's number is its name: the last letter is the lowest byte.
std::string register_name(std::uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

// It starts from the stack pointer, since gdb computes no CFA for an outermost frame.
ByteWriter& push_in_frame(ByteWriter& out, std::uint32_t offset) {
  constexpr std::int64_t kToFrameData = sizeof(void*) + kFrameDataDistance;
  out.u8(DW_OP_breg0 + cpu::puppet::kStackPointerColumn).sleb(kToFrameData).u8(DW_OP_deref);
  return out.u8(DW_OP_plus_uconst).uleb(offset);
}

struct Simple {
  bool is_register;
  std::uint64_t number;
};

std::optional<Simple> read_simple(std::span<const std::uint8_t> expression) {
  const llvm::DataExtractor data({expression.data(), expression.size()}, true, sizeof(std::uint64_t));
  std::uint64_t offset = 0;
  const unsigned code = data.getU8(&offset);
  const bool is_literal = code >= DW_OP_lit0 && code <= DW_OP_lit31;
  if (!is_literal && code != DW_OP_regx && code != DW_OP_constu && code != DW_OP_consts) return std::nullopt;
  const std::uint64_t number = is_literal             ? code - DW_OP_lit0
                               : code == DW_OP_consts ? data.getSLEB128(&offset)
                                                      : data.getULEB128(&offset);
  if (code != DW_OP_regx && data.getU8(&offset) != DW_OP_stack_value) return std::nullopt;
  return offset == expression.size() ? std::optional(Simple{code == DW_OP_regx, number}) : std::nullopt;
}

struct Cell {
  std::uint32_t offset;
  std::uint32_t variable;
  bool has_value;  // And not the address.
};

std::optional<Cell> cell_for(FunctionMap* function, std::string_view name, bool is_register) {
  if (function == nullptr) return std::nullopt;
  const auto variable = std::ranges::find(function->variables, name, &ptx::Variable::name);
  if (variable == function->variables.end() || (variable->space == ptx::Space::kReg) != is_register)
    return std::nullopt;
  const bool is_copied = variable->space == ptx::Space::kParam && !function->is_kernel;
  const bool has_address = variable->space == ptx::Space::kLocal || variable->space == ptx::Space::kParam;
  if (is_register ? variable->vector != 1 || variable->is_array : !has_address) return std::nullopt;
  FrameLayout& frame = function->frame;
  if ((is_copied && variable->size() > kMaxCopiedBytes) || frame.bytes > kMaxFrameBytes) return std::nullopt;
  const auto [cell, is_new] = frame.cells.try_emplace(variable - function->variables.begin(), frame.bytes);
  if (is_new) frame.bytes += is_copied ? round_up(variable->size() + 1, 16) : 16;
  return Cell{cell->second, cell->first, is_register || is_copied};
}

}  // namespace

UnitLocations::UnitLocations(ProgramMap& program, std::size_t unit, const Placement& placement)
    : placement_(placement) {
  for (auto& [index, function] : program.functions) {
    if (function.unit != unit) continue;
    for (const auto& [name, place] : function.labels)
      labels_.emplace(name, Label{&function, place.first, place.second});
  }
  for (std::size_t index = 0; index < program.statics.size(); ++index)
    statics_.emplace(program.statics[index].name, index);
}

std::string UnitLocations::relocate(const ptx::DebugSection& section) {
  std::string bytes = section.bytes;
  for (const auto& [offset, size, symbol] : section.references) {
    if (size != sizeof(std::uint64_t)) continue;
    symbols_.emplace_back(symbol);
    const std::uint32_t number = symbols_.size();
    std::memcpy(&bytes[offset + kAddendBits / 8], &number, sizeof number);
  }
  return bytes;
}

std::pair<std::string_view, std::int32_t> UnitLocations::symbol_at(std::uint64_t address) const {
  const std::uint64_t index = (address >> kAddendBits) - 1;
  return {index < symbols_.size() ? symbols_[index] : "", static_cast<std::int32_t>(address)};
}

std::optional<UnitLocations::Label> UnitLocations::label_at(std::uint64_t address) const {
  const auto found = labels_.find(symbol_at(address).first);
  return found != labels_.end() ? std::optional(found->second) : std::nullopt;
}

std::string UnitLocations::address_of(std::uint64_t address, FunctionMap* function) const {
  const auto [symbol, addend] = symbol_at(address);
  ByteWriter out;
  if (const std::optional<Cell> cell = cell_for(function, symbol, /*is_register=*/false)) {
    push_in_frame(out, cell->offset);
    if (!cell->has_value) out.u8(DW_OP_deref);
  } else if (const auto found = statics_.find(symbol); found != statics_.end()) {
    out.u8(DW_OP_addr).fixed(placement_.of_static(found->second), 8).u8(DW_OP_deref);
  } else {
    return "";
  }
  return out.u8(DW_OP_consts).sleb(addend).u8(DW_OP_plus).bytes;
}

std::string UnitLocations::translate(std::span<const std::uint8_t> expression, FunctionMap* function) const {
  const llvm::DataExtractor data({expression.data(), expression.size()}, true, sizeof(std::uint64_t));
  ByteWriter out;
  std::uint64_t start = 0;
  for (const llvm::DWARFExpression::Operation& operation : llvm::DWARFExpression(data, 8, DWARF32)) {
    if (operation.isError() || operation.getEndOffset() <= start || operation.getEndOffset() > expression.size())
      return "";
    const unsigned code = operation.getCode();
    if (code == DW_OP_regx || code == DW_OP_bregx) {
      const auto cell = cell_for(function, register_name(operation.getRawOperand(0)), /*is_register=*/true);
      if (!cell) return "";
      push_in_frame(out, cell->offset);
      if (code == DW_OP_bregx) {
        out.u8(DW_OP_deref).u8(DW_OP_consts).sleb(static_cast<std::int64_t>(operation.getRawOperand(1))).u8(DW_OP_plus);
      }
    } else if (code == DW_OP_addr) {
      const std::string address = address_of(operation.getRawOperand(0), function);
      if (address.empty()) return "";
      out.raw(address);
    } else if (code == DW_OP_xderef) {
      // LLVM names a variable's state space this way. Our addresses are generic, so it is dropped.
      out.u8(DW_OP_swap).u8(DW_OP_drop);
    } else if (is_portable(code)) {
      out.raw(expression.subspan(start, operation.getEndOffset() - start));
    } else {
      return "";
    }
    start = operation.getEndOffset();
  }
  return out.bytes.size() <= kMaxExpressionBytes ? out.bytes : "";
}

bool UnitLocations::is_simple(std::span<const std::uint8_t> expression) { return read_simple(expression).has_value(); }

std::string UnitLocations::translate_move(std::span<const std::uint8_t> expression, const Label& begin,
                                          const Label& end, std::uint32_t& selector) {
  const Simple simple = read_simple(expression).value_or(Simple{true, 0});
  const auto cell = simple.is_register ? cell_for(begin.function, register_name(simple.number), true) : std::nullopt;
  FrameLayout& frame = begin.function->frame;
  if ((simple.is_register && !cell) || frame.bytes > kMaxFrameBytes) return "";
  if (selector == 0) selector = std::exchange(frame.bytes, frame.bytes + 16);
  frame.moves.emplace(
      begin.position,
      FrameLayout::Move{end.position, selector, cell ? std::optional(cell->variable) : std::nullopt, simple.number});
  ByteWriter out;
  push_in_frame(out, selector).u8(DW_OP_deref);
  return push_in_frame(out, 0).u8(DW_OP_plus).bytes;
}

}  // namespace twinwarp::sim::debug
