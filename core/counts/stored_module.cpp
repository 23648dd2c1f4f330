#include "core/counts/stored_module.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/findings/describe.h"
#include "core/tooling/environment.h"
#include "support/text.h"

namespace twinwarp::internal::counts {
namespace {

namespace fs = std::filesystem;

// A user's own package may be installed too, so only these count as a client's.
constexpr std::string_view kClients[] = {"numba", "numba_cuda", "triton", "torch",  "cupy", "cupyx", "cupy_backends",
                                         "warp",  "jax",        "jaxlib", "nvidia", "cuda", "pycuda"};

bool is_of_client(const std::string& path) {
  return std::ranges::any_of(kClients,
                             [&](std::string_view name) { return contains(path, fmt::format("-packages/{}/", name)); });
}

SourceFile find_source(std::string name, std::string_view working_directory, const std::vector<fs::path>& folders) {
  if (const std::string own = std::string(tooling::kWorkingDirectory) + "/"; name.starts_with(own))
    name.erase(0, own.size());
  std::vector<fs::path> candidates = {working_directory / fs::path(name), name};
  for (const fs::path& folder : folders) candidates.push_back(folder / name);
  std::error_code unknown;
  const auto found =
      std::ranges::find_if(candidates, [&](const fs::path& each) { return is_regular_file(each, unknown); });
  SourceFile file{.path = name, .exists = found != candidates.end()};
  if (file.exists) {
    // gcov's tools keep links too, and records merge only if their paths are equal.
    const fs::path plain = absolute(*found, unknown).lexically_normal();
    file.path = equivalent(plain, *found, unknown) ? plain : canonical(*found, unknown);
  }
  file.is_library = findings::is_library_header(file.path) || is_of_client(file.path);
  return file;
}

}  // namespace

StoredModule::StoredModule(const Store::Module& stored, const std::vector<fs::path>& folders)
    : parsed_(stored.ptx, std::string(stored.name), ptx::LazyModule::Bodies::kMayWait),
      lines_(split(stored.ptx, '\n')) {
  for (const auto& [number, name] : ptx().files) files_[number] = find_source(name, stored.working_directory, folders);
}

ptx::Function StoredModule::function(std::uint32_t index) {
  ptx::Function copy;
  parsed_.inspect(ptx().functions.at(index), [&](const ptx::Function& whole) { copy = whole; });
  return copy;
}

const SourceFile* StoredModule::file_of(const ptx::SourceLocation& location) const {
  const auto found = files_.find(location.file);
  return found != files_.end() && location.line != 0 ? &found->second : nullptr;
}

bool StoredModule::has_users_files() const {
  return std::ranges::any_of(files_, [](const auto& entry) { return !entry.second.is_library; });
}

}  // namespace twinwarp::internal::counts
