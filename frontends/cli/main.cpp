#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <span>

#include "frontends/cli/command.h"

namespace twinwarp::cli {
namespace {

constexpr Command (*kCommands[])() = {
    build_command,  inspect_command, launch_command,  run_command,
    replay_command, parity_command,  devices_command, doctor_command,
};

// CLI11 would split "[1,2]" into a list, and take "-.5" for an option. It leaves alone a word that starts with this.
constexpr char kShield = '\x01';

std::string shielded(const std::string& word) {
  const bool is_special = word.starts_with('[') || word.starts_with(kShield) || word.starts_with("-.") ||
                          word.starts_with("-inf") || word == "-nan" || word == "++";
  return is_special ? kShield + word : word;
}

std::string unshielded(const std::string& word) { return word.starts_with(kShield) ? word.substr(1) : word; }

void add_option(CLI::App& parser, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.value)) {
    parser.add_flag(option.names, **flag, option.help);
    return;
  }
  const auto store = [value = option.value](const CLI::results_t& words) {
    for (const std::string& word : words) {
      if (std::string* const* one = std::get_if<std::string*>(&value)) **one = unshielded(word);
      if (const auto* many = std::get_if<std::vector<std::string>*>(&value)) (*many)->push_back(unshielded(word));
    }
    return true;
  };
  CLI::Option* added = parser.add_option(option.names, store, option.help);
  added->type_name(option.placeholder)->required(option.required);
  if (std::holds_alternative<std::vector<std::string>*>(option.value)) {
    added->take_all();
    if (added->get_positional()) added->expected(1, -1)->allow_extra_args();
  }
  if (option.ends_options) parser.positionals_at_end();
}

int execute(const Command& command, std::span<const std::string> words) {
  CLI::App parser(command.summary, "twinwarp " + command.name);
  for (const Option& option : command.options) add_option(parser, option);
  std::vector<std::string> last_first;
  std::transform(words.rbegin(), words.rend(), std::back_inserter(last_first), shielded);
  try {
    try {
      parser.parse(last_first);
    } catch (const CLI::CallForHelp&) {
      fmt::print("{}", parser.help());
      return kSuccess;
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
    return command.run();
  } catch (const UsageError& error) {
    fmt::print(stderr, "twinwarp: {}\nSee `twinwarp {} --help`.\n", error.what(), command.name);
    return kWrongCall;
  }
}

void print_overview(std::FILE* to) {
  fmt::print(to,
             "Builds CUDA kernels once, and runs them on a GPU or on the CPU.\n"
             "Usage: twinwarp COMMAND [--help] ...\n       twinwarp --version\n\n");
  for (const auto make : kCommands) {
    const Command command = make();
    fmt::print(to, "  {:<9}{}\n", command.name, command.summary);
  }
}

int dispatch(std::span<const std::string> words) {
  const std::string first = words.empty() ? "" : words.front();
  for (const auto make : kCommands) {
    if (const Command command = make(); command.name == first) return execute(command, words.subspan(1));
  }
  if (first == "--version") {
    fmt::print("twinwarp {}\n", TWINWARP_VERSION);
    return kSuccess;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    print_overview(stdout);
    return kSuccess;
  }
  if (!first.empty()) fmt::print(stderr, "twinwarp: there is no command '{}'\n\n", first);
  print_overview(stderr);
  return kWrongCall;
}

}  // namespace
}  // namespace twinwarp::cli

int main(int argc, char** argv) {
  // A write past `ulimit -f` then fails with a message. A program that we start would inherit SIG_IGN, but not this.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = twinwarp::cli::dispatch(std::vector<std::string>(argv + 1, argv + argc));
    if (std::fflush(stdout) == 0) return status;
    std::perror("twinwarp: cannot write to standard output");
  } catch (const std::bad_alloc&) {
    std::fputs("twinwarp: out of memory\nUse less, or raise the process's limits (`ulimit -v`).\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinwarp: %s\n", error.what());
  }
  return twinwarp::cli::kFailure;
}
