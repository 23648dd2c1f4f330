// Parses Itanium C++ symbols. Types are spelled as GCC's tools spell them, since bundles store those spellings. ABI
// tags and the scopes that a compiler gives to internal linkage are left out, since no source can name them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace twinwarp::internal::symbols {

// A type, or a template's non-type argument.
struct CppType {
  enum class Kind {
    kOther,
    kPointer,   // `children` has the pointee.
    kArray,     // `children` has the element.
    kFunction,  // `children` has the parameters.
    kTemplate,  // `children` has the template arguments.
  };

  Kind kind = Kind::kOther;
  std::string spelling;  // "float const* restrict"
  std::string name;      // With namespaces, and with no cv-qualifiers or template arguments: "cuda::std::complex".
  std::vector<CppType> children;  // Parameter packs are expanded.
};

struct Declaration {
  std::string template_name;  // Empty unless it is a function template's instance.
  std::vector<CppType> template_arguments;
  std::vector<CppType> parameters;
};

// Returns nothing for a variable, and for a symbol that is not mangled.
std::optional<Declaration> parse_function_symbol(const std::string& symbol);

// With namespaces and template arguments, and no parameter list: "blas::scale<float>".
std::string demangled_name(const std::string& symbol);

// With the parameter list, as messages show it: "scale(float*, int)".
std::string demangled_signature(const std::string& symbol);

}  // namespace twinwarp::internal::symbols
