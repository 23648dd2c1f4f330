#include "backend_sim/jit/digest.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace twinwarp::sim::jit {
namespace {

// Writes down all that the lifter can learn of a kernel. The structured bindings stop compiling when a struct gains a
// field, which must then be added or passed over here.
class Description {
 public:
  explicit Description(const KernelSource& source) : source_(source) {
    const auto& [name, version, architecture, is_specific, is_family, debug, address_size, files, variables,
                 functions] = source.module;
    add(version, architecture, is_specific, is_family, debug, address_size, files.empty());
    const auto& [global_bytes, constant_bytes, offsets, gpu_frame_bytes] = source.layout;
    add(constant_bytes);
    for (const auto& [function, bytes] : gpu_frame_bytes) add(function, bytes);
    const auto& [static_shared_bytes, dynamic_shared_offset, local_bytes, has_dynamic_stack] = source.footprint;
    add(static_shared_bytes, dynamic_shared_offset, local_bytes, has_dynamic_stack);

    // The thread schedule orders waits by their lines, and Executable::line_in finds a line's function.
    std::vector<const ptx::Function*> by_line = source.plan->functions;
    std::ranges::stable_sort(by_line, {}, [](const ptx::Function* function) { return function->position.line; });
    std::uint32_t end = 0;
    for (const ptx::Function* function : by_line) {
      add(function->name);
      depends_on_module_ |= function->position.line <= end;
      end = function->body.empty() ? function->position.line : function->body.back().position.line;
    }
    for (const ptx::Function* function : source.plan->functions) add_function(*function);
  }

  const std::string& bytes() const { return bytes_; }
  bool depends_on_module() const { return depends_on_module_; }

 private:
  template <class... Field>
  void add(const Field&... fields) {
    (add_field(fields), ...);
  }

  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void add_field(T number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  void add_field(const std::string& text) { bytes_.append(text.c_str(), text.size() + 1); }

  template <class T>
  void add_field(const std::vector<T>& items) {
    add(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) add(item);
  }

  // Initial values are written when the module loads.
  void add_field(const ptx::Variable& variable) {
    const auto& [name, position, space, linkage, type, vector, elements, alignment, is_array, is_pointer, managed,
                 initial, relocations] = variable;
    add(space, linkage, type, vector, elements, alignment, is_array, is_pointer, managed);
    if (space != ptx::Space::kShared) return;
    const auto address = source_.plan->shared_addresses.find(&variable);
    add(address != source_.plan->shared_addresses.end() ? address->second : 0);
  }

  void add_field(ptx::Symbol symbol) {
    add(symbol.kind);
    if (symbol.kind != ptx::Symbol::Kind::kVariable) return add(symbol.index);
    add(source_.module.variables[symbol.index], source_.layout.offsets[symbol.index]);
  }

  void add_field(const ptx::Operand& operand) {
    const auto& [kind, negated, indexed, symbol, integer, name, selector, items, position] = operand;
    add(kind, negated, indexed, integer, selector, items);
    if (&operand == callee_) return add_signature(source_.module.functions[symbol.index]);
    operand.names_symbol() ? add(symbol) : add(name);
  }

  void add_field(const ptx::Instruction& instruction) {
    const auto& [opcode, modifiers, guard, operands, position, source] = instruction;
    const std::optional<layout::CallSite> call = layout::call_site_of(instruction);
    callee_ = call && call->is_direct() ? call->callee : nullptr;
    // An indirect call may reach any function whose address the module takes.
    depends_on_module_ |= call && !call->is_direct();
    add(opcode, modifiers, guard.has_value(), operands, position.line - first_line_);
    if (guard) add(*guard);
  }

  void add_field(const ptx::Label& label) {
    const auto& [name, kind, instruction, targets, results, parameters, forbids_unrolling] = label;
    add(kind, instruction, targets, results, parameters, forbids_unrolling);
  }

  void add_signature(const ptx::Function& function) {
    add(function.name, function.is_kernel, function.is_defined, function.no_return);
    if (function.is_kernel) return;  // Another thread may be parsing it.
    for (const auto* indices : {&function.results, &function.parameters}) {
      add(*indices);
      for (const std::uint32_t index : *indices) add(function.variables[index]);
    }
  }

  void add_function(const ptx::Function& function) {
    const auto& [name, position, linkage, is_kernel, is_defined, no_return, variables, results, parameters, labels,
                 body, inlined_calls, directives, optimization] = function;
    const auto& [contracts, folds, unrolls, max_registers] = optimization;
    first_line_ = position.line;
    add(name, is_kernel, no_return, variables, results, parameters, labels, body, contracts, folds, unrolls,
        max_registers);
    for (const auto& [directive, values] : directives) add(directive, values);
  }

  const KernelSource& source_;
  std::string bytes_;
  std::uint32_t first_line_ = 0;
  const ptx::Operand* callee_ = nullptr;
  bool depends_on_module_ = false;
};

}  // namespace

std::string digest_of(std::string_view text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digest_of(const KernelSource& source, std::string_view module_digest) {
  const Description description(source);
  // An observer knows code by its lines in the module.
  const bool needs_module = description.depends_on_module() || !source.instrumenters.empty();
  return digest_of(description.bytes()) + (needs_module ? fmt::format("{} {}", module_digest, source.module.name) : "");
}

}  // namespace twinwarp::sim::jit
