#include "frontends/cli/process/debugger.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "core/tooling/environment.h"
#include "frontends/cli/options/command.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::process {
namespace {

// gdb starts only machine code. For a script such as `pytest`, this returns the words of its `#!` line, as Linux does.
std::vector<std::string> interpreter_of(const std::filesystem::path& file) {
  constexpr std::size_t kMaxLine = 256;
  std::string start(kMaxLine, '\n');
  std::ifstream(file).read(start.data(), kMaxLine);
  if (!start.starts_with("#!")) return {};
  const std::string_view line = internal::trim(std::string_view(start).substr(2, start.find('\n') - 2));
  const std::size_t blank = line.find_first_of(" \t");
  if (blank == std::string_view::npos) return {std::string(line)};
  return {std::string(line.substr(0, blank)), std::string(internal::trim(line.substr(blank)))};
}

bool is_program(const std::string& word) try {
  find_program({word});
  return true;
} catch (const Error&) {
  return false;
}

// gdb would take the program's argument as its own option, as a core file, or as a process to attach to.
void refuse_stray_arguments(const std::vector<std::string>& options) {
  for (std::size_t at = 0; at + 1 < options.size() && options[at] != "--args" && options[at] != "-args"; ++at) {
    const bool is_command = at != 0 && options[at - 1].starts_with('-') && options[at - 1].ends_with("ex");
    if (!is_command && !options[at].starts_with('-') && is_program(options[at]))
      throw UsageError(
          fmt::format("put `--` before the program '{}', or gdb takes the words after it as its own", options[at]));
  }
}

}  // namespace

std::vector<std::string> gdb_command(std::vector<std::string> options, const std::vector<std::string>& program) {
  try {
    find_program({"gdb"});
  } catch (const Error&) {
    throw Error({.code = Code::kFileNotFound,
                 .cause = "there is no gdb on the PATH",
                 .remedy = "Install gdb 13 or later, with its Python support: on Debian, `apt-get install gdb`."});
  }
  if (program.empty()) refuse_stray_arguments(options);
  options.insert(options.begin(), "gdb");
  if (program.empty()) return options;
  const Program found = find_program(program);
  require_dynamic_linking(found);
  options.emplace_back("--args");
  std::ranges::copy(interpreter_of(found.file), std::back_inserter(options));
  options.push_back(found.file);
  options.insert(options.end(), program.begin() + 1, program.end());
  return options;
}

bool prepare_if_gdb(Program& program) {
  if (program.file.filename() != "gdb" && program.file.filename() != "gdb-multiarch") return false;
  program.words.insert(program.words.begin() + 1, {"-ix", internal::tooling::plugin_directory() / "gdb" / "start.py"});
  setenv("TWINWARP_DEBUG", "1", 1);
  setenv("TWINWARP_COMMAND", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  return true;
}

}  // namespace twinwarp::cli::process
