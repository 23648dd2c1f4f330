#include "core/signature/signature.h"

#include <fmt/format.h>

#include "core/signature/array_type.h"
#include "core/signature/scalar_types.h"
#include "core/symbols/demangle.h"
#include "ptx/analysis/facts.h"
#include "support/text.h"

namespace twinwarp::internal::signature {
namespace {

using enum Type::Kind;

// The scalar that an array of `type` holds, as a file or a buffer would store it.
Type element_of(const symbols::CppType& type) {
  if (type.kind == symbols::CppType::Kind::kPointer) return {};
  const bool is_complex =
      type.kind == symbols::CppType::Kind::kTemplate && type.name.ends_with("::complex") && !type.children.empty();
  if (is_complex || type.kind == symbols::CppType::Kind::kArray) return element_of(type.children[0]);
  if (type.kind != symbols::CppType::Kind::kOther) return {.kind = kAggregate};
  if (const auto scalar = scalar_named(type.name)) return *scalar;
  return vector_element(type.name).value_or(Type{.kind = kAggregate});
}

bool is_data_pointer(const symbols::CppType& type) {
  if (type.kind != symbols::CppType::Kind::kPointer) return false;
  const symbols::CppType& pointee = type.children[0];
  return pointee.kind == symbols::CppType::Kind::kPointer ? is_data_pointer(pointee)
                                                          : pointee.kind != symbols::CppType::Kind::kFunction;
}

// The size and the offset stay those of the PTX.
void apply_type(Parameter& parameter, const symbols::CppType& type) {
  const bool is_scalar_in_ptx = parameter.type.kind != kUnknown && parameter.type.kind != kAggregate;
  parameter.spelling = type.spelling;
  const auto scalar = scalar_named(unqualified(type.spelling));
  const bool may_be_array = type.kind == symbols::CppType::Kind::kTemplate && !type.children.empty();
  if (parameter.type.size == sizeof(Address) && is_data_pointer(type)) {
    parameter.type.kind = kPointer;
    parameter.pointee = element_of(type.children[0]);
  } else if (const auto array = may_be_array ? ArrayType::parse(type.spelling) : std::nullopt) {
    parameter.type.kind = kAggregate;
    parameter.pointee = element_of(type.children[0]);
    parameter.layout = array->layout;
    parameter.rank = array->extents.size();
  } else if (scalar && scalar->size == parameter.type.size) {
    parameter.type = *scalar;
  } else if (!is_scalar_in_ptx && !is_member_of_template(type.spelling)) {
    parameter.type.kind = kAggregate;
  }
}

// Compilers write `.u32` for signed integers too.
Parameter parameter_of(const ptx::Variable& variable, std::uint32_t offset) {
  const std::string_view name = ptx::name_of(variable.type);
  Parameter parameter{.spelling = fmt::format(".{}", name),
                      .type = {.size = static_cast<std::uint32_t>(variable.size())},
                      .offset = offset};
  if (variable.is_array || variable.vector != 1) {
    parameter.spelling += fmt::format("[{}]", variable.elements * variable.vector);
  } else if (variable.is_pointer) {
    parameter.type.kind = kPointer;
  } else if (name.starts_with('u') || name.starts_with('s')) {
    parameter.type.kind = kInteger;
  } else if (name.starts_with('f') && !name.ends_with("x2")) {
    parameter.type.kind = kFloat;
  }
  return parameter;
}

}  // namespace

bool is_member_of_template(std::string_view spelling) { return contains(spelling, ">::"); }

void apply_types(KernelInfo& kernel, std::span<const symbols::CppType> types) {
  if (types.size() != kernel.parameters.size()) return;
  for (std::size_t index = 0; index < types.size(); ++index) apply_type(kernel.parameters[index], types[index]);
}

KernelInfo describe_kernel(const ptx::Function& kernel) {
  KernelInfo info{.name = symbols::demangled_name(kernel.name), .symbol = kernel.name};
  if (const auto shape = ptx::shape_of(kernel, "reqntid")) info.required_block = std::make_from_tuple<Dim3>(*shape);
  info.max_threads_per_block = ptx::max_threads_per_block(kernel);
  const std::vector<std::uint32_t> offsets = ptx::parameter_offsets(kernel);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    info.parameters.push_back(parameter_of(kernel.variables[kernel.parameters[index]], offsets[index]));
  }
  add_types_of_symbol(info);
  return info;
}

void add_types_of_symbol(KernelInfo& info) {
  if (const auto declaration = symbols::parse_function_symbol(info.symbol)) apply_types(info, declaration->parameters);
}

}  // namespace twinwarp::internal::signature
