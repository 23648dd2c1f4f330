#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <span>

#include "frontends/cli/commands/commands.h"

namespace twinwarp::cli {
namespace {

constexpr Command (*kCommands[])() = {
    commands::build_command,  commands::inspect_command, commands::launch_command,
    commands::run_command,    commands::debug_command,   commands::replay_command,
    commands::parity_command, commands::devices_command, commands::doctor_command,
};

// CLI11 would split "[1,2]" into a list, and parse "-.5" as an option. This prefix hides an argument from both rules.
constexpr char kEscapePrefix = '\x01';

std::string escape_argument(const std::string& word) {
  const bool is_special = word.starts_with('[') || word.starts_with(kEscapePrefix) || word.starts_with("-.") ||
                          word.starts_with("-inf") || word == "-nan" || word == "++";
  return is_special ? kEscapePrefix + word : word;
}

std::string unescape_argument(const std::string& word) {
  return word.starts_with(kEscapePrefix) ? word.substr(1) : word;
}

// An unset variable or a forgotten value must not turn an option off, or swallow the next one.
void require_value(const Option& option, const std::string& word) {
  if (!option.names.starts_with('-') || (!word.empty() && !word.starts_with("--"))) return;
  throw UsageError(fmt::format("{} takes {}, and got '{}'", option.names.substr(option.names.rfind(',') + 1),
                               option.placeholder.empty() ? "a value" : option.placeholder, word));
}

void add_option(CLI::App& parser, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.value)) {
    parser.add_flag(option.names, **flag, option.help);
    return;
  }
  const auto store = [&option, value = option.value](const CLI::results_t& words) {
    for (const std::string& word : words) {
      require_value(option, word);
      if (std::string* const* one = std::get_if<std::string*>(&value)) **one = unescape_argument(word);
      if (const auto* many = std::get_if<std::vector<std::string>*>(&value))
        (*many)->push_back(unescape_argument(word));
    }
    return true;
  };
  CLI::Option* added = parser.add_option(option.names, store, option.help);
  added->type_name(option.placeholder)->required(option.required);
  if (option.help.empty()) added->group("");  // That hides it.
  if (std::holds_alternative<std::vector<std::string>*>(option.value)) {
    added->take_all();
    if (added->get_positional()) added->expected(1, -1)->allow_extra_args();
  }
  if (option.ends_options) parser.positionals_at_end();
}

// Moves the words that are not the command's own to Command::other_options, and returns the rest.
std::vector<std::string> own_words(const Command& command, std::span<const std::string> words) {
  std::vector<std::string> own;
  auto word = words.begin();
  for (; command.other_options != nullptr && word != words.end() && *word != "--"; ++word) {
    const std::string name = word->substr(0, word->find('='));
    const auto option = std::ranges::find_if(command.options, [&](const Option& each) {
      return name.starts_with("--") && (each.names == name || each.names.ends_with("," + name));
    });
    const bool is_own = option != command.options.end();
    (is_own || name == "--help" || name == "-h" ? own : *command.other_options).push_back(*word);
    if (is_own && name == *word && !std::holds_alternative<bool*>(option->value) && word + 1 != words.end())
      own.push_back(*++word);
  }
  own.insert(own.end(), word, words.end());
  return own;
}

int execute(const Command& command, std::span<const std::string> all_words) {
  const std::vector<std::string> words = own_words(command, all_words);
  CLI::App parser(command.summary, "twinwarp " + command.name);
  for (const Option& option : command.options) add_option(parser, option);
  std::vector<std::string> last_first;
  std::transform(words.rbegin(), words.rend(), std::back_inserter(last_first), escape_argument);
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
    return kUsageError;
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
  return kUsageError;
}

}  // namespace
}  // namespace twinwarp::cli

int main(int argc, char** argv) {
  // Makes a write past `ulimit -f` fail with an error. A child program would inherit SIG_IGN, but not a handler.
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
