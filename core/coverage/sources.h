// What the analysis of a module knows beyond its instructions.
#pragma once

#include <optional>

#include "core/counts/stored_module.h"
#include "core/coverage/source_outline.h"
#include "ptx/debug/units.h"

namespace twinwarp::internal::coverage {

// By path. It serves all modules.
using Outlines = std::map<std::string, SourceOutline>;

class Sources {
 public:
  Sources(const counts::StoredModule& module, std::string_view text, Outlines& outlines)
      : module_(module), text_(text), outlines_(outlines) {}

  const counts::StoredModule& module() const { return module_; }
  bool is_users(const ptx::SourceLocation& location) const;
  // Empty for Python, and for a file that cannot be read.
  const SourceOutline& outline_of(std::uint32_t file);
  // The symbol of the function that was inlined, or "".
  std::string_view callee_of(const ptx::Function& caller, const ptx::InlinedCall& call);

 private:
  const counts::StoredModule& module_;
  std::string_view text_;
  Outlines& outlines_;
  std::map<std::uint32_t, const SourceOutline*> by_file_;
  std::optional<std::vector<ptx::DebugUnit>> units_;
};

}  // namespace twinwarp::internal::coverage
