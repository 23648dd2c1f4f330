#include "core/coverage/sources.h"

#include <fstream>
#include <sstream>

#include "ptx/parser/parse.h"

namespace twinwarp::internal::coverage {

bool Sources::is_users(const ptx::SourceLocation& location) const {
  const counts::SourceFile* file = module_.file_of(location);
  return file != nullptr && !file->is_library;
}

const SourceOutline& Sources::outline_of(std::uint32_t file) {
  const SourceOutline*& known = by_file_[file];
  if (known != nullptr) return *known;
  const counts::SourceFile* source = module_.file_of({.file = file, .line = 1});
  const bool is_cpp = source != nullptr && source->exists && !source->path.ends_with(".py");
  const std::string path = is_cpp ? source->path : "";
  std::ostringstream text;
  if (is_cpp && !outlines_.contains(path)) text << std::ifstream(path).rdbuf();
  known = &outlines_.try_emplace(path, text.view()).first->second;
  return *known;
}

std::string_view Sources::callee_of(const ptx::Function& caller, const ptx::InlinedCall& call) {
  try {
    if (!units_) {
      units_.emplace() = ptx::read_linked_debug_units(text_);
      units_->push_back(ptx::read_own_debug_unit(text_));
    }
  } catch (const ptx::ParseError&) {
    if (!units_) units_.emplace();  // The simulator runs such a module too.
  }
  for (const ptx::DebugUnit& unit : *units_) {
    if (unit.functions && !unit.functions->contains(caller.name)) continue;
    if (const std::string_view name = unit.name_of(call); !name.empty()) return name;
  }
  return "";
}

}  // namespace twinwarp::internal::coverage
