// A kernel's parameters: the layout comes from its PTX, and the types from its C++ symbol.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/compile/compiler.h"
#include "ptx/syntax/module.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

// These spell types as the demangler does.
std::optional<Type> scalar_named(std::string_view name);
std::string_view scalar_name(Type type);  // Empty if it is no scalar.
std::string_view unqualified(std::string_view type);

KernelInfo describe_kernel(const ptx::Function& kernel);

// For a kernel of which only the layout is known: adds the types that its C++ symbol gives.
void add_types_of_symbol(KernelInfo& info);

// The symbol of an `extern "C"` kernel has no types, and that of a template may leave `Traits<T>::type` unresolved.
// This asks the compiler for them. Kernels that it cannot name keep what they had.
void resolve_types(std::vector<KernelInfo>& kernels, const Compiler& compiler, const Unit& unit);

}  // namespace twinwarp::internal
