// Finds the program, and looks at how it was linked.
#include "frontends/cli/process/program.h"

#include <unistd.h>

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

// Returns the names that a program with device code imports, or nothing for any other file. execv will report what is
// wrong with an unreadable or corrupt one.
std::optional<std::string> imports_of_cuda_program(const fs::path& path) try {
  const auto file = internal::system::SharedBytes::map(path);
  const internal::system::ElfFile elf(internal::text_of(file.bytes), path);
  if (!elf.has_section(".nvFatBinSegment")) return std::nullopt;
  return std::string(elf.contents(".dynstr"));
} catch (const Error&) {
  return std::nullopt;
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

// A program with device code must register it with a runtime. If it imports no shared runtime, it has a static one.
void require_shared_runtime(const fs::path& file) {
  const std::optional<std::string> found = imports_of_cuda_program(file);
  if (!found) return;
  const std::string& imports = *found;
  if (imports.find("libcudart.so.13") != std::string::npos || imports.find("libcudart.so.12") != std::string::npos)
    return;
  if (imports.find("libcudart.so") != std::string::npos) {
    throw Error({.code = Code::kNotSupported,
                 .cause = "'" + file.string() + "' needs a CUDA runtime other than version 12 or 13",
                 .remedy = "Rebuild it with the CUDA 13 toolkit."});
  }
  throw Error({.code = Code::kNotSupported,
               .cause = "'" + file.string() + "' has the CUDA runtime linked statically, so it needs NVIDIA's driver",
               .remedy = "Rebuild it with `nvcc -cudart shared`, with NVCC_APPEND_FLAGS='-cudart shared' in the "
                         "environment, or with CMake's -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared."});
}

}  // namespace twinwarp::cli::process
