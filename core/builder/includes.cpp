#include "core/builder/includes.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>
#include <set>

#include "core/system/descriptor.h"
#include "core/tooling/includes.h"
#include "support/text.h"

namespace twinwarp::internal::builder {
namespace fs = std::filesystem;
namespace {

// Returns the text of each preprocessor directive, after its '#'.
std::vector<std::string> directives_of(std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  const std::string joined = replace_all(replace_all(replace_all(source, "\r\n", "\n"), "\r", "\n"), "\\\n", "");
  std::vector<std::string> directives;
  for (std::string_view line : split(joined, '\n')) {
    const std::size_t hash = line.find('#');
    if (hash == std::string_view::npos) continue;
    const std::string_view before = trim(line.substr(0, hash));
    if (before.empty() || before.ends_with("*/")) directives.emplace_back(trim(line.substr(hash + 1)));
  }
  return directives;
}

// Clears `is_complete` at a computed #include.
std::vector<std::string> included_names(std::string_view source, bool& is_complete) {
  std::vector<std::string> names;
  for (const std::string& directive : directives_of(source)) {
    const bool is_include = directive.starts_with("include") || directive.starts_with("/*");
    const std::string_view word = is_include ? "include" : "__has_include";
    for (std::size_t at = directive.find(word); at != std::string::npos; at = directive.find(word, at + 1)) {
      std::string_view rest = std::string_view(directive).substr(at + word.size());
      if (rest.starts_with("_next")) rest.remove_prefix(std::string_view("_next").size());
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t("), rest.size()));
      if (rest.starts_with('"') || rest.starts_with('<')) {
        names.emplace_back(rest.substr(1, rest.find(rest[0] == '"' ? '"' : '>', 1) - 1));
      } else if (is_include || (!rest.empty() && rest[0] != ')')) {
        is_complete = false;
      }
      if (is_include) break;
    }
  }
  return names;
}

// Where nvcc's host compiler also looks.
std::vector<fs::path> system_directories() {
  std::vector<fs::path> directories = {"/usr/local/include", "/usr/include"};
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* list = std::getenv(name);
    for (const std::string_view directory : split(list != nullptr ? list : "", ':'))
      directories.emplace_back(directory);
  }
  return directories;
}

// Returns the headers found, and adds to the key everything that determines them.
std::set<fs::path> follow_includes(cache::CacheKey& key, const Source& source,
                                   const std::vector<fs::path>& include_directories, bool& is_complete) {
  const fs::path source_folder = fs::path(source.name).parent_path();
  const std::vector<fs::path> system = system_directories();
  std::set<fs::path> seen;
  std::vector<Source> pending = {source};
  while (!pending.empty()) {
    const Source file = std::move(pending.back());
    pending.pop_back();

    std::vector<fs::path> folders = {fs::path(file.name).parent_path(), source_folder};
    folders.insert(folders.end(), include_directories.begin(), include_directories.end());
    for (const std::string& name : included_names(file.text, is_complete)) {
      for (const fs::path& folder : system) add_identity(key, folder / name);
      for (const fs::path& folder : folders) {
        std::error_code is_missing;
        const fs::path path = folder / name;
        const fs::path real = fs::canonical(path, is_missing);
        if (is_missing || !fs::is_regular_file(real, is_missing)) continue;
        key.add(real.string());
        if (!seen.insert(real).second) continue;
        key.add(pending.emplace_back(Source{path.string(), system::read_file(real)}).text);
      }
    }
  }
  return seen;
}

}  // namespace

void add_identity(cache::CacheKey& key, const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  key.add(fmt::format("{} {} {}.{}", path.string(), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

bool add_includes(cache::CacheKey& key, const Source& source, const std::vector<fs::path>& include_directories) {
  bool is_complete = true;
  follow_includes(key, source, include_directories, is_complete);
  return is_complete;
}

}  // namespace twinwarp::internal::builder

namespace twinwarp::internal::tooling {

std::vector<std::filesystem::path> included_files(const Source& source,
                                                  const std::vector<std::filesystem::path>& include_directories) {
  if (contains(source.text, std::string_view("\0", 1))) return {};
  cache::CacheKey unused;
  bool is_complete = true;
  const std::set<std::filesystem::path> files =
      builder::follow_includes(unused, source, include_directories, is_complete);
  return {files.begin(), files.end()};
}

}  // namespace twinwarp::internal::tooling
