// Finds the public functions of a statically linked CUDA runtime. No instruction is decoded.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/elf_file.h"
#include "core/system/loaded_file.h"

namespace twinwarp::hooks {

using internal::system::LoadedFile;

// The addresses of one runtime's functions, by name. A file that was linked in parts may have several copies.
using RuntimeCopy = std::map<std::string, std::uintptr_t, std::less<>>;

// cudaMalloc and __cudaRegisterVar have such names, and so may a program's own functions.
inline bool has_runtime_prefix(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  return name.size() > 4 && name.starts_with("cuda") && name[4] >= 'A' && name[4] <= 'Z' &&
         name.find('.') == std::string_view::npos;
}

// By the file's symbol table. Empty if it is stripped.
std::vector<RuntimeCopy> copies_by_symbols(const LoadedFile& file);
std::vector<RuntimeCopy> copies_by_symbols(const internal::system::ElfFile& elf, std::uintptr_t bias);

// By comparing the file's code with a libcudart_static.a. Empty unless that very release was linked.
std::vector<RuntimeCopy> copies_by_archive(const LoadedFile& file, const std::filesystem::path& archive);
// Throws if the archive is corrupt.
std::vector<RuntimeCopy> copies_by_archive(const std::vector<std::string_view>& code, std::string_view archive);

// Lists each libcudart_static.a on this machine that the file may have been linked with.
std::vector<std::filesystem::path> archives_for(const LoadedFile& file);

}  // namespace twinwarp::hooks
