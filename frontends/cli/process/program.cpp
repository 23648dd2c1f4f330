// Finds the program.
#include "frontends/cli/process/program.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <sstream>

#include "core/system/elf_file.h"
#include "core/system/files.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::process {
namespace {

namespace fs = std::filesystem;

bool is_executable(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

fs::path search_path(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "/usr/local/bin:/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path file = fs::path(folder.empty() ? "." : folder) / name;
    if (is_executable(file)) return file;
  }
  throw Error({.code = Code::kFileNotFound,
               .cause = "there is no program '" + name + "' on the PATH",
               .remedy = "Give its path, as in './" + name + "'."});
}

bool needs_only_runtimes(const internal::system::ElfFile& elf) {
  constexpr std::string_view kRuntimes[] = {"ld-linux-x86-64", "libc",     "libcuda",  "libcudart",
                                            "libdl",           "libgcc_s", "libgomp",  "libm",
                                            "libpthread",      "librt",    "libstdc++"};
  const std::string_view entries = elf.contents(".dynamic"), names = elf.contents(".dynstr");
  for (std::size_t at = 0; at < entries.size(); at += sizeof(Elf64_Dyn)) {
    const auto entry = elf.read<Elf64_Dyn>(entries, at);
    if (entry.d_tag != DT_NEEDED) continue;
    const std::string_view name = names.substr(std::min<std::size_t>(entry.d_un.d_val, names.size()));
    if (std::ranges::count(kRuntimes, name.substr(0, name.find(".so"))) == 0) return false;
  }
  return !entries.empty();
}

// Empty for a fully static CUDA program. execv will report what is wrong with an unreadable or corrupt file.
std::optional<Linking> linking_of(const fs::path& path) try {
  const auto file = internal::system::SharedBytes::map(path);
  const internal::system::ElfFile elf(internal::text_of(file.bytes), path);
  if (elf.has_section(".interp")) return needs_only_runtimes(elf) ? Linking::kOnlyRuntimes : Linking::kOther;
  return elf.has_section(".nvFatBinSegment") ? std::nullopt : std::optional(Linking::kOther);
} catch (const Error&) {
  return Linking::kOther;
}

}  // namespace

Option program_option(std::vector<std::string>& words) {
  return {.names = "program",
          .value = &words,
          .help = "The program and its arguments",
          .placeholder = "PROGRAM ARG",
          .required = true,
          .ends_options = true};
}

std::vector<std::string> paths_named_by(const Program& program) {
  std::vector<std::string> paths = {program.file};
  for (const std::string& word : std::span(program.words).subspan(1)) {
    paths.push_back(word);
    if (const std::size_t equals = word.find('='); equals != std::string::npos)
      paths.push_back(word.substr(equals + 1));
  }
  return paths;
}

Program find_program(std::vector<std::string> words) {
  const std::string& name = words.at(0);
  fs::path file = name.find('/') == std::string::npos ? search_path(name) : fs::path(name);
  if (!is_executable(file)) {
    throw Error({.code = Code::kFileNotFound,
                 .cause = "'" + name + (access(file.c_str(), F_OK) == 0 ? "' is not executable" : "' does not exist"),
                 .remedy = "Give the path of a built program."});
  }
  return {std::move(file), std::move(words)};
}

Linking require_dynamic_linking(const Program& program) {
  if (const std::optional<Linking> linking = linking_of(program.file)) return *linking;
  throw Error(
      {.code = Code::kNotSupported,
       .cause = "'" + program.file.string() + "' has no dynamic loader, so its CUDA runtime cannot be redirected",
       .remedy = "Link it without `-static`."});
}

}  // namespace twinwarp::cli::process
