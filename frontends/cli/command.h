// A command is a file with one `Command` in it, and a row in main.cpp's table. Only main.cpp sees the parsing library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "twinwarp/device.h"

namespace twinwarp::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kWrongCall = 2;

// A wrong call. Any other exception is a failure.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string names;  // "-o,--output"; a name with no dash is positional.
  // A bool is a flag. A vector is an option that may be repeated, or the positional words that remain.
  std::variant<bool*, std::string*, std::vector<std::string>*> value;
  std::string help;
  std::string placeholder;  // "FILE"
  bool required = false;
  bool ends_options = false;  // Once this positional word is seen, the words after it are never taken as options.
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<int()> run;  // Gives the exit status. It owns what the options point to.
};

// A whole number in decimal. Anything else is a wrong call, whose message names `what`.
std::uint64_t parse_count(std::string_view text, std::string_view what, std::uint64_t most = UINT32_MAX);
// Counts with a comma or an `x` between them.
std::vector<std::uint64_t> parse_counts(std::string_view text, std::string_view what, std::uint64_t most = UINT32_MAX);

// A wrong call if writing `output` would replace `input`.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);

Command build_command();
Command inspect_command();
Command launch_command();
Command run_command();
Command replay_command();
Command parity_command();
Command devices_command();
Command doctor_command();

}  // namespace twinwarp::cli
