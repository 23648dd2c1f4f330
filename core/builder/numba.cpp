#include "core/tooling/numba.h"

#include <fmt/format.h>

#include "core/binary/cubin.h"
#include "core/bundle/merge.h"
#include "core/link/link.h"
#include "core/raw/image.h"
#include "core/signature/array_type.h"
#include "core/signature/scalar_types.h"
#include "core/signature/signature.h"
#include "core/symbols/demangle.h"
#include "ptx/analysis/facts.h"
#include "ptx/parser/header.h"
#include "ptx/parser/optimization.h"
#include "ptx/ptxas/contraction.h"
#include "ptx/ptxas/unlocks.h"
#include "support/round_up.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::tooling {
namespace {

using enum Type::Kind;
using Form = NumbaArgument::Form;

struct Element {
  std::string spelling;
  Type type;           // For a complex number, the type of one part.
  unsigned parts = 1;  // Numba passes each as a parameter.
};

Element element_of(const NumbaArgument& argument) {
  const std::uint32_t bytes = argument.element_bytes;
  if (argument.element.starts_with("complex")) {
    const Type part{kFloat, bytes / 2};
    return {fmt::format("cuda::std::complex<{}>", signature::scalar_name(part)), part, 2};
  }
  for (const Type::Kind kind : {kBool, kSigned, kUnsigned, kFloat, kBfloat}) {
    const Type type{kind, bytes};
    if (to_string(type) == argument.element) return {std::string(signature::scalar_name(type)), type};
  }
  return {argument.element, {kAggregate, bytes}};
}

// Returns the parameters that Numba expands an argument into. Only the first has a spelling, and it describes them all.
std::vector<Parameter> parameters_of(const NumbaArgument& argument) {
  const Element element = element_of(argument);
  const std::string qualified = element.spelling + (argument.is_const ? " const" : "");
  if (argument.form == Form::kPointer) return {{qualified + "*", type_of<void*>(), element.type}};
  if (argument.form == Form::kValue) {
    std::vector<Parameter> parts(element.parts, {.type = element.type});
    parts[0].spelling = element.spelling;
    return parts;
  }
  signature::ArrayType array = signature::ArrayType::numba(qualified, argument.rank);
  array.order = argument.order == 'C'   ? signature::Order::kRight
                : argument.order == 'F' ? signature::Order::kLeft
                                        : signature::Order::kStrided;
  std::vector<Parameter> words(array.bytes() / sizeof(Address), {.type = type_of<std::int64_t>()});
  words[0] = {array.in_numba_notation(), type_of<void*>(), element.type, 0, ArrayLayout::kNumba, argument.rank};
  return words;
}

void describe(KernelInfo& kernel, const NumbaOverload& overload) {
  std::vector<Parameter> typed;
  for (const NumbaArgument& argument : overload.arguments) {
    std::ranges::move(parameters_of(argument), std::back_inserter(typed));
  }
  const auto size = [](const Parameter& parameter) { return parameter.type.size; };
  if (!std::ranges::equal(typed, kernel.parameters, {}, size, size)) {
    throw Error(
        {.code = Code::kNotSupported,
         .cause = fmt::format("Numba passes the arguments of '{}' in a way that twinwarp does not know", kernel.name),
         .remedy = "Use numba-cuda 0.30."});
  }
  for (std::size_t index = 0; index < typed.size(); ++index) typed[index].offset = kernel.parameters[index].offset;
  kernel.parameters = std::move(typed);
  kernel.error_messages = overload.exceptions;
}

ptx::Linked link_ptx(const std::vector<Source>& sources, int capability) {
  std::vector<std::string> texts;
  for (const Source& source : sources)
    std::ranges::move(raw::portable_code_of(source, ptx::Architecture{capability, 'a'}.name()).ptx,
                      std::back_inserter(texts));
  ptx::rename_apart(texts, {});
  return ptx::link(texts, {});
}

// If ptxas has choices in Numba's PTX that change results, takes them away and links a cubin from the result.
std::string settle_choices(ptx::Linked& linked, const NumbaOverload& overload) {
  const binary::CubinFile cubin(overload.cubin.text, overload.cubin.name);
  const ptx::Optimization optimization = cubin.optimization();
  linked.text =
      raw::with_ptxas_options(linked.text, fmt::format("{}", fmt::join(ptx::ptxas_options(optimization), " ")));
  const ptx::Module module = link::parse_ptx(linked.text, overload.cubin.name);
  const auto resources = cubin.resources();
  const bool is_whole =
      std::ranges::all_of(linked.needed, [](const auto& entry) { return link::is_supplied_at_load(entry.first); });
  const std::string ordered = ptx::with_unlocks_kept_in_place(linked.text);
  const bool has_choices = ordered != linked.text || std::ranges::any_of(module.functions, ptx::may_contract);
  if (!is_whole || !resources.contains(overload.symbol) || !has_choices) return overload.cubin.text;
  // With no more registers than before, the new cubin allows the same block sizes.
  constexpr std::uint32_t kMinRegisters = 32, kMaxRegisters = 255;
  const auto registers = static_cast<std::uint32_t>(round_up(resources.at(overload.symbol).registers, 8));
  linked.text = ptx::with_explicit_contraction(ordered);
  return overload.link(linked.text, std::clamp(registers, kMinRegisters, kMaxRegisters)).text;
}

Bundle bundle_one(const std::string& name, const NumbaOverload& overload) {
  ptx::Linked linked =
      link_ptx(overload.sources, binary::CubinFile(overload.cubin.text, overload.cubin.name).architecture());
  const std::string machine_code = settle_choices(linked, overload);
  const binary::CubinFile cubin(machine_code, overload.cubin.name);
  const ptx::Module module = link::parse_ptx(linked.text, "the PTX of " + name);
  const ptx::Function* function = module.find_function(overload.symbol);
  const auto resources = cubin.resources();
  if (function == nullptr || !resources.contains(overload.symbol)) {
    throw Error({.code = Code::kNotFound, .cause = fmt::format("Numba's code lacks kernel '{}'", name)});
  }
  const std::string architecture =
      ptx::Architecture{cubin.architecture(), module.architecture_specific || module.family_specific ? 'a' : '\0'}
          .name();
  const std::string target = ptx::read_header(linked.text).target->name();

  KernelInfo kernel = signature::describe_kernel(*function);
  kernel.name = name;
  kernel.cooperative = ptx::syncs_grid(module, *function);
  kernel.resources[architecture] = resources.at(overload.symbol);
  for (const auto& [symbol, user] : linked.needed) {
    if (!link::is_supplied_at_load(symbol))
      kernel.gpu_only = fmt::format("'{}' is in a linked file that has no PTX", symbols::demangled_signature(symbol));
  }
  describe(kernel, overload);
  return bundle::encode_bundle({.modules = {{.name = name,
                                             .ptx = linked.text,
                                             .ptx_architecture = target,
                                             .cubins = {{architecture, bytes_of(machine_code)}},
                                             .debug = !overload.exceptions.empty()}},
                                .kernels = {kernel},
                                .tools = {"Numba"},
                                .callbacks = {overload.callbacks.begin(), overload.callbacks.end()}});
}

}  // namespace

Bundle bundle_numba(const std::string& name, const std::vector<NumbaOverload>& overloads) {
  std::vector<Bundle> bundles;
  bundles.reserve(overloads.size());
  for (const NumbaOverload& overload : overloads) bundles.push_back(bundle_one(name, overload));
  return bundle::encode_bundle(bundle::merge_bundles(bundles));
}

}  // namespace twinwarp::internal::tooling
