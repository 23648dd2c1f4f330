#include "core/tooling/arguments.h"

#include <fmt/format.h>

#include "twinwarp/error.h"

namespace twinwarp {
namespace {

using enum Type::Kind;

bool is_integer(Type type) { return type.kind == kSigned || type.kind == kUnsigned || type.kind == kInteger; }

// C++ has no 16-bit floats of its own, so CUDA's are structs.
bool is_wrapped_float(Type type) { return (type.kind == kFloat || type.kind == kBfloat) && type.size == 2; }

bool value_fits(Type wanted, Type given) {
  if (wanted.size != given.size) return false;
  if (wanted.kind == given.kind || wanted.kind == kUnknown || given.kind == kUnknown) return true;
  if (wanted.kind == kInteger && (given.kind == kPointer || given.kind == kBool)) return true;
  return (is_integer(wanted) && is_integer(given)) || (is_wrapped_float(wanted) && given.kind == kAggregate);
}

bool pointee_fits(Type wanted, Type given) {
  if (wanted.size == 0 || given.size == 0 || wanted == given) return true;
  if (given.kind == kAggregate) return given.size % wanted.size == 0;  // Such as float4.
  if (wanted.size != given.size) return false;
  if (wanted.kind == kBfloat) return given.kind == kUnsigned;  // NumPy has no bfloat16, so files hold its bits.
  return is_integer(wanted) && is_integer(given) && (wanted.kind == kInteger || given.kind == kInteger);
}

std::string describe(Type type, Type pointee) {
  if (type.kind != kPointer) return to_string(type);
  return pointee.size == 0 ? "a pointer" : "a pointer to " + to_string(pointee);
}

}  // namespace

std::string to_string(Type type) {
  constexpr std::pair<Type::Kind, std::string_view> kNumbers[] = {
      {kSigned, "int"}, {kUnsigned, "uint"}, {kInteger, "integer"}, {kFloat, "float"}, {kBfloat, "bfloat"}};
  for (const auto& [kind, name] : kNumbers) {
    if (type.kind == kind) return fmt::format("{}{}", name, type.size * 8);
  }
  if (type.kind == kBool) return "bool";
  if (type.kind == kPointer) return "pointer";
  const std::string_view name = type.kind == kAggregate ? "struct" : "untyped";
  return type.size == 0 ? std::string(name) : fmt::format("{}[{} bytes]", name, type.size);
}

void internal::tooling::throw_wrong_argument(const KernelInfo& kernel, const Parameter& parameter, std::size_t index,
                                             std::string_view given) {
  const bool has_shape = parameter.layout != ArrayLayout::kPointer;
  throw Error(
      {.code = Code::kInvalidValue,
       .cause = fmt::format("argument {} of kernel '{}' must be {}, and is {}", index + 1, kernel.name,
                            has_shape ? parameter.spelling : describe(parameter.type, parameter.pointee), given),
       .remedy = fmt::format("The kernel is {}.", kernel.signature())});
}

void internal::tooling::check_argument_count(const KernelInfo& kernel, std::size_t wanted, std::size_t count) {
  if (count == wanted) return;
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("kernel '{}' takes {} argument{}, and got {}", kernel.name, wanted,
                                    wanted == 1 ? "" : "s", count),
               .remedy = fmt::format("The kernel is {}.", kernel.signature())});
}

bool internal::tooling::fits(const Parameter& parameter, const Argument& argument) {
  return value_fits(parameter.type, argument.type) && pointee_fits(parameter.pointee, argument.pointee);
}

void internal::tooling::check_arguments(const KernelInfo& kernel, std::span<const Argument> arguments) {
  check_argument_count(kernel, kernel.parameters.size(), arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& given = arguments[index];
    if (!fits(kernel.parameters[index], given))
      throw_wrong_argument(kernel, kernel.parameters[index], index, describe(given.type, given.pointee));
  }
}

}  // namespace twinwarp
