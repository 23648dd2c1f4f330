// A kernel's parameters: the layout comes from its PTX, and the types from its C++ symbol.
#pragma once

#include <span>
#include <string_view>

#include "core/symbols/demangle.h"
#include "ptx/syntax/module.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::signature {

KernelInfo describe_kernel(const ptx::Function& kernel);

// Adds the types from the C++ symbol, for a kernel of which only the parameter layout is known.
void add_types_of_symbol(KernelInfo& info);
// Sets the parameters' types. Does nothing unless there is one type for each parameter.
void apply_types(KernelInfo& kernel, std::span<const symbols::CppType> types);

// Whether a parameter's spelling has a type such as `Traits<T>::type`, which may be an alias of any other.
bool is_member_of_template(std::string_view spelling);

}  // namespace twinwarp::internal::signature
