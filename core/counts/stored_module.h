// A module of the store, as the process that reads the counts sees it.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "core/counts/store.h"
#include "ptx/parser/lazy_module.h"

namespace twinwarp::internal::counts {

struct SourceFile {
  std::string path;  // Absolute, if the file was found.
  bool exists = false;
  bool is_library = false;  // Of the toolkit, or of a client such as Numba or Triton.
};

class StoredModule {
 public:
  // Throws ptx::ParseError. A relative path is looked for in the module's working directory, and then in `folders`.
  StoredModule(const Store::Module& stored, const std::vector<std::filesystem::path>& folders);

  const ptx::Module& ptx() const { return parsed_.module(); }
  // Returns a copy with its body, which the module does not keep.
  ptx::Function function(std::uint32_t index);
  // Null if the location has no line, or no known file.
  const SourceFile* file_of(const ptx::SourceLocation& location) const;
  bool has_users_files() const;
  // One line of the PTX, from 1.
  std::string_view line(std::uint32_t number) const { return lines_.at(number - 1); }

 private:
  ptx::LazyModule parsed_;
  std::vector<std::string_view> lines_;
  std::map<std::uint32_t, SourceFile> files_;
};

}  // namespace twinwarp::internal::counts
