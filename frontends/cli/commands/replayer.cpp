#include "frontends/cli/commands/replayer.h"

#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdlib>

#include "core/report/report.h"
#include "core/system/files.h"
#include "core/system/status_line.h"
#include "support/text.h"

namespace twinwarp::cli::commands {
namespace {

struct Format {
  const char* name;
  const char* extension;
  std::string (*write)(const formats::Outcome&);
};

constexpr Format kFormats[] = {
    {"text", ".txt", formats::as_text},  {"json", ".json", formats::as_json}, {"junit", ".xml", formats::as_junit},
    {"html", ".html", formats::as_html}, {"html", ".htm", formats::as_html},
};

const Format& chosen_format(const ReplayFlags& flags) {
  const std::string extension = std::filesystem::path(flags.output).extension();
  for (const Format& format : kFormats) {
    if (flags.format.empty() ? strcasecmp(extension.c_str(), format.extension) == 0 : flags.format == format.name)
      return format;
  }
  if (flags.format.empty()) return kFormats[0];
  throw UsageError(fmt::format("--format takes text, json, junit or html, and got '{}'", flags.format));
}

double parse_tolerance(std::string_view text, std::string_view option) {
  const double value = internal::to_number<double>(text).value_or(-1);
  if (!std::isfinite(value) || value < 0) {
    throw UsageError(fmt::format("{} takes a finite non-negative number, such as 1e-6, and got '{}'", option, text));
  }
  return value;
}

bool is_standard_output(const std::string& path) {
  struct stat named{}, ours{};
  return path == "-" || (stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &ours) == 0 &&
                         named.st_dev == ours.st_dev && named.st_ino == ours.st_ino);
}

// Redirects standard output to standard error, so that kernels' printf output stays out of the result.
class StdoutRedirect {
 public:
  StdoutRedirect() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  StdoutRedirect(const StdoutRedirect&) = delete;
  StdoutRedirect& operator=(const StdoutRedirect&) = delete;
  ~StdoutRedirect() {
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

 private:
  int saved_ = dup(STDOUT_FILENO);
};

// A progress line on the terminal, erased at the end.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { internal::system::show_status(""); }

  void show(std::size_t done, std::size_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_ < std::chrono::milliseconds(100)) return;
    shown_ = now;
    internal::system::show_status(fmt::format("replayed {} of {} launches", done, total));
  }

 private:
  std::chrono::steady_clock::time_point shown_;
};

Replay replay_with_progress(const std::filesystem::path& capture, ReplayOptions options) {
  const StdoutRedirect redirect;
  Progress progress;
  options.on_progress = [&](std::size_t done, std::size_t total) { progress.show(done, total); };
  return replay(capture, options);
}

}  // namespace

bool ReplayFlags::writes_page() const { return format.empty() && chosen_format(*this).write == formats::as_html; }

std::vector<Option> ReplayFlags::options_after(std::vector<Option> first) {
  first.insert(
      first.end(),
      {{"--ulps", &ulps, "Floating-point values may differ by this many units in the last place (ULPs)", "N"},
       {"--abs", &absolute, "Absolute tolerance; a value may meet any one tolerance", "X"},
       {"--rel", &relative, "Relative tolerance, as a fraction of the recorded value", "X"},
       {"--strict", &strict, "Also fail on differences that execution order can explain"},
       {"--allow-refusals", &allows_refusals, "List the launches that cannot be replayed, and do not fail on them"},
       {"--format", &format, "Output format (default: by the extension of -o, else text)", "text|json|junit|html"},
       {"-o,--output", &output, "Write the result to a file, and print its summary", "FILE"},
       device.report_option(),
       device.timeout_option()});
  return first;
}

Replayer::Replayer(const ReplayFlags& flags, std::vector<std::string> inputs)
    : tolerance_{parse_count(flags.ulps, "--ulps", UINT64_MAX), parse_tolerance(flags.absolute, "--abs"),
                 parse_tolerance(flags.relative, "--rel")},
      is_strict_(flags.strict),
      allows_refusals_(flags.allows_refusals),
      write_(chosen_format(flags).write),
      output_(is_standard_output(flags.output) ? "" : flags.output),
      device_(flags.device) {
  if (!output_.empty()) {
    for (const std::string& other : inputs) require_distinct(output_, other);
    internal::system::require_writable(output_);
  }
  inputs.push_back(output_);
  device_.require_writable_outputs(inputs);
}

int Replayer::run(const std::filesystem::path& capture, Backend backend, std::string subject,
                  std::string program_failure, const Counting* counting) const {
  // The replay opens its own devices, so they report as a child process's devices do.
  std::optional<internal::report::SharedReport> report;
  if (device_.needs_report() || (counting != nullptr && counting->is_on())) report.emplace();
  Replay result = replay_with_progress(capture, {.device = {.backend = backend}, .tolerance = tolerance_});
  internal::report::Report gathered = report ? report->read() : internal::report::Report();
  const bool has_grown = counting != nullptr && counting->publish(gathered, subject);
  const bool has_findings = report && device_.publish(gathered);
  const formats::Outcome outcome{std::move(subject),         std::move(result), tolerance_,   is_strict_,
                                 std::move(program_failure), allows_refusals_,  has_findings, has_grown};
  const std::string written = write_(outcome);
  fmt::print("{}", output_.empty() ? written : formats::as_text(outcome));
  if (!output_.empty()) internal::system::write_file(output_, std::as_bytes(std::span(written)));
  return outcome.passed() ? kSuccess : kFailure;
}

}  // namespace twinwarp::cli::commands
