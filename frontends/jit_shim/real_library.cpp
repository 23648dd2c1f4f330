// Finds NVIDIA's library where the program would have, had ours not been loaded under its name.
#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "core/raw/image.h"
#include "frontends/driver/common/forwards.h"
#include "frontends/driver/common/messages.h"

namespace twinwarp::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = TWINWARP_REAL_LIBRARY;

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(info->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

// The RPATH of a loaded file, LD_LIBRARY_PATH, its RUNPATH and the system's folders.
void add_search_path(const std::string& file, std::vector<fs::path>& paths) {
  void* object = dlopen(file.empty() ? nullptr : file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  Dl_serinfo size;
  if (object == nullptr) return;
  if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) == 0) {
    std::vector<Dl_serinfo> info(size.dls_size / sizeof size + 1, size);
    dlinfo(object, RTLD_DI_SERINFO, info.data());
    const Dl_serpath* folders = info[0].dls_serpath;
    for (unsigned i = 0; i < size.dls_cnt; ++i) paths.push_back(fs::path(folders[i].dls_name) / kName);
  }
  dlclose(object);
}

// One that is loaded already, then a Python wheel's, the loader's own choice, and the toolkit's.
std::vector<fs::path> candidates() {
  const std::vector<std::string> files = loaded_files();
  std::vector<fs::path> paths;
  for (const std::string& file : files) {
    if (fs::path(file).filename() == kName) paths.emplace_back(file);
  }
  for (const std::string& file : files) {
    constexpr std::string_view kPackages = "-packages/";
    if (const std::size_t at = file.rfind(kPackages); at != std::string::npos) {
      paths.push_back(fs::path(file.substr(0, at + kPackages.size())) / "nvidia/cu13/lib" / kName);
    }
  }
  for (const std::string& file : files) add_search_path(file, paths);
  if (auto path = internal::find_toolkit_library(kName)) paths.push_back(*std::move(path));
  return paths;
}

void* open_real_library() {
  for (const fs::path& path : candidates()) {
    std::error_code error;
    if (!fs::exists(path, error)) continue;
    // NVRTC opens its built-in functions by name, and has no path of its own to find them by.
    for (const auto& beside : fs::directory_iterator(path.parent_path(), error)) {
      const bool is_companion = beside.path().filename().string().starts_with("libnvrtc-builtins.so.");
      if (is_companion && std::string_view(kName).starts_with("libnvrtc")) dlopen(beside.path().c_str(), RTLD_LAZY);
    }
    if (void* library = dlopen(path.c_str(), RTLD_LAZY)) return library;
  }
  return nullptr;
}

}  // namespace

// Without twinwarp the loader would have ended the program too.
void* find_behind(const char* name) noexcept {
  static void* const library = open_real_library();
  if (void* function = library != nullptr ? dlsym(library, name) : nullptr) return function;
  say_once(std::string("the program calls ") + name + ", and no " + kName +
           " with it was found\nInstall it, and put its folder on LD_LIBRARY_PATH or set CUDA_HOME.");
  std::_Exit(EXIT_FAILURE);
}

}  // namespace twinwarp::cuda
