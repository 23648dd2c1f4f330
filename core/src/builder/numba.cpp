#include "twinwarp/internal/numba.h"

#include <fmt/format.h>

#include "bundle/merge.h"
#include "bundle/names.h"
#include "compile/array_type.h"
#include "compile/signature.h"
#include "link/cubin.h"
#include "link/link.h"
#include "ptx/facts.h"
#include "twinwarp/error.h"
#include "twinwarp/internal/image.h"
#include "twinwarp/internal/text.h"

namespace twinwarp::internal {
namespace {

using enum Type::Kind;
using Form = NumbaArgument::Form;

struct Element {
  std::string spelling;
  Type type;           // Of a complex number, one part's.
  unsigned parts = 1;  // Numba passes each as a parameter.
};

Element element_of(const NumbaArgument& argument) {
  const std::uint32_t bytes = argument.element_bytes;
  if (argument.element.starts_with("complex")) {
    const Type part{kFloat, bytes / 2};
    return {fmt::format("cuda::std::complex<{}>", scalar_name(part)), part, 2};
  }
  for (const Type::Kind kind : {kBool, kSigned, kUnsigned, kFloat, kBfloat}) {
    const Type type{kind, bytes};
    if (to_string(type) == argument.element) return {std::string(scalar_name(type)), type};
  }
  return {argument.element, {kAggregate, bytes}};
}

// The parameters that Numba makes of an argument. The first stands for them all, and the others have no spelling.
std::vector<Parameter> parameters_of(const NumbaArgument& argument) {
  const Element element = element_of(argument);
  const std::string qualified = element.spelling + (argument.is_const ? " const" : "");
  if (argument.form == Form::kPointer) return {{qualified + "*", type_of<void*>(), element.type}};
  if (argument.form == Form::kValue) {
    std::vector<Parameter> parts(element.parts, {.type = element.type});
    parts[0].spelling = element.spelling;
    return parts;
  }
  ArrayType array = ArrayType::numba(qualified, argument.rank);
  array.order = argument.order == 'C' ? Order::kRight : argument.order == 'F' ? Order::kLeft : Order::kStrided;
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
    std::ranges::move(portable_code_of(source, capability).ptx, std::back_inserter(texts));
  ptx::rename_apart(texts, {});
  return ptx::link(texts, {});
}

Bundle bundle_one(const std::string& name, const NumbaOverload& overload) {
  const CubinFile cubin(overload.cubin.text, overload.cubin.name);
  const ptx::Linked linked = link_ptx(overload.sources, cubin.architecture());
  const ptx::Module module = parse_ptx(linked.text, "the PTX of " + name);
  const ptx::Function* function = module.find_function(overload.symbol);
  const auto resources = cubin.resources();
  if (function == nullptr || !resources.contains(overload.symbol)) {
    throw Error({.code = Code::kNotFound, .cause = fmt::format("Numba's code lacks kernel '{}'", name)});
  }
  const std::string architecture = Architecture{cubin.architecture(), module.architecture_specific ? 'a' : '\0'}.name();
  const std::string target = Architecture::of_ptx(linked.text)->name();

  KernelInfo kernel = describe_kernel(*function);
  kernel.name = name;
  kernel.cooperative = ptx::syncs_grid(module, *function);
  kernel.resources[architecture] = resources.at(overload.symbol);
  for (const auto& [symbol, user] : linked.needed) {
    if (!is_supplied_at_load(symbol))
      kernel.gpu_only = fmt::format("'{}' is in a linked file that has no PTX", readable(symbol));
  }
  describe(kernel, overload);
  return seal({.modules = {{.name = name,
                            .ptx = linked.text,
                            .ptx_architecture = target,
                            .cubins = {{architecture, bytes_of(overload.cubin.text)}},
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
  return seal(merge_bundles(bundles));
}

}  // namespace twinwarp::internal
