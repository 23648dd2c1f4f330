// How a subcommand declares its options. Only main.cpp sees CLI11, which parses them.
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
constexpr int kUsageError = 2;

// Exits with kUsageError. Any other exception exits with kFailure.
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
  std::function<int()> run;  // Returns the exit status. The function owns what the options point to.
  // If set, it receives each word before `--` that is not one of the long options above, for another program.
  std::vector<std::string>* other_options = nullptr;
};

// Parses a decimal integer, or throws a UsageError that names `what`.
std::uint64_t parse_count(std::string_view text, std::string_view what, std::uint64_t max = UINT32_MAX);
// Parses integers separated by a comma or an `x`.
std::vector<std::uint64_t> parse_counts(std::string_view text, std::string_view what, std::uint64_t max = UINT32_MAX);

// Throws a UsageError if writing `output` would overwrite `input`.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);
// Throws unless `output` can be written and is none of `taken`, to which it is then added.
void claim_output(const std::string& output, std::vector<std::string>& taken);

}  // namespace twinwarp::cli
