// Finds the program, and looks at how it was linked.
#include "frontends/cli/process/program.h"

#include <elf.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <span>
#include <sstream>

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

// A damaged or non-ELF file has no sections, and execv will report what is wrong with it.
class Sections {
 public:
  explicit Sections(const fs::path& path) : file_(path, std::ios::binary), size_(fs::file_size(path)) {
    const auto header = read_as<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return;
    const auto section = [&](std::size_t i) { return read_as<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr)); };
    const std::string names = contents(section(header.e_shstrndx));
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
      const Elf64_Shdr found = section(i);
      if (found.sh_name < names.size()) by_name_[&names[found.sh_name]] = found;
    }
  }

  bool has(const std::string& name) const { return by_name_.contains(name); }
  std::string contents(const std::string& name) { return has(name) ? contents(by_name_.at(name)) : ""; }

 private:
  std::string contents(const Elf64_Shdr& section) { return read(section.sh_offset, section.sh_size); }

  std::string read(std::uint64_t offset, std::uint64_t count) {
    if (offset > size_ || count > size_ - offset) return "";
    std::string bytes(count, '\0');
    file_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(count));
    return bytes;
  }

  template <typename T>
  T read_as(std::uint64_t offset) {
    T value{};
    const std::string bytes = read(offset, sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::ifstream file_;
  std::uint64_t size_;
  std::map<std::string, Elf64_Shdr> by_name_;
};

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
  Sections sections(file);
  if (!sections.has(".nvFatBinSegment")) return;
  const std::string imports = sections.contents(".dynstr");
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
