#include "core/toolkit/toolkit_library.h"

#include <dlfcn.h>
#include <link.h>

#include "core/raw/image.h"
#include "core/toolkit/toolkit.h"

namespace twinwarp::internal::toolkit {
namespace fs = std::filesystem;
namespace {

void* open_library(const std::string& name, std::string_view companions) {
  if (const auto path = raw::find_toolkit_library(name)) {
    for (const auto& entry : fs::directory_iterator(path->parent_path())) {
      if (!companions.empty() && entry.path().filename().string().starts_with(companions))
        dlopen(entry.path().c_str(), RTLD_LAZY);
    }
    if (void* library = dlopen(path->c_str(), RTLD_LAZY)) return library;
  }
  if (void* library = dlopen(name.c_str(), RTLD_LAZY)) return library;
  throw missing_from_toolkit(name);
}

}  // namespace

ToolkitLibrary::ToolkitLibrary(const std::string& name, std::string_view companions)
    : handle_(open_library(name, companions)) {}

void* ToolkitLibrary::find(const char* symbol) const {
  if (void* function = dlsym(handle_, symbol)) return function;
  throw missing_from_toolkit(symbol);
}

std::string ToolkitLibrary::path() const {
  link_map* loaded = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 ? loaded->l_name : "";
}

}  // namespace twinwarp::internal::toolkit

namespace twinwarp::internal::raw {

std::optional<std::filesystem::path> find_toolkit_library(const std::string& name) {
  for (const char* folder : {"lib64", "lib", "nvvm/lib64"}) {
    if (auto path = toolkit::find_in_toolkit(std::filesystem::path(folder) / name)) return path;
  }
  return std::nullopt;
}

}  // namespace twinwarp::internal::raw
