#include "frontends/cli/commands/counting.h"

#include <fmt/core.h>

#include <cmath>

#include "core/system/files.h"
#include "core/tooling/environment.h"
#include "frontends/cli/formats/profile.h"
#include "support/text.h"

namespace twinwarp::cli::commands {
namespace {

double parse_percent(std::string_view text) {
  const std::string_view number = internal::trim(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  const double percent = internal::to_number<double>(number).value_or(-1);
  if (std::isfinite(percent) && percent >= 0) return percent;
  throw UsageError(fmt::format("--max-growth takes a percentage, such as 5% or 0.5%, and got '{}'", text));
}

}  // namespace

Option CountingFlags::page_option() { return {"-o,--output", &page, "Write the profile as a page", "F.html"}; }

std::vector<Option> CountingFlags::options_after(std::vector<Option> first) {
  first.insert(first.end(),
               {{"--coverage", &coverage, "Write the kernels' coverage as LCOV, on the simulator", "F.info"},
                {"--profile", &profile, "Count memory traffic, divergence and instructions, on the simulator"},
                {"--baseline", &baseline, "Profile, and fail if a counter is above this stored report's", "F.json"},
                {"--max-growth", &max_growth, "How far above the baseline a counter may be (default: 0%)", "PERCENT"}});
  return first;
}

Counting::Counting(CountingFlags flags, const DeviceFlags& device) : flags_(std::move(flags)) {
  flags_.profile |= !flags_.baseline.empty();
  if (!flags_.page.empty() && !flags_.profile) throw UsageError("-o writes the profile's page, so it needs --profile");
  if (flags_.page.ends_with(".json")) throw UsageError("-o writes the profile as HTML. For JSON, use --report.");
  if (!flags_.max_growth.empty() && flags_.baseline.empty()) throw UsageError("--max-growth needs --baseline");
  if (!flags_.max_growth.empty()) max_percent_ = parse_percent(flags_.max_growth);
  if (flags_.profile &&
      (!device.shake.empty() || internal::tooling::with_environment({.backend = Backend::kSim}).shake_seed))
    throw UsageError("--profile counts whole warps and shaking runs each thread alone, so they cannot be combined");
  if (!flags_.baseline.empty()) baseline_.emplace(flags_.baseline);
  if (flags_.profile || !flags_.coverage.empty())
    session_.emplace(internal::report::CountingSession::Wanted{!flags_.coverage.empty(), flags_.profile});
}

void Counting::claim(std::vector<std::string>& taken) const {
  if (baseline_) taken.push_back(flags_.baseline);
  for (const std::string& path : {flags_.coverage, flags_.page}) {
    if (!path.empty()) claim_output(path, taken);
  }
  if (!flags_.coverage.empty()) internal::report::require_no_other_file(flags_.coverage);
}

void Counting::add_input(const std::filesystem::path& file) {
  if (session_) session_->add_source_folder(file.parent_path());
}

// Unlike fmt::print, fputs does not throw: a closed standard error must not change the exit status.
bool Counting::publish(internal::report::Report& report, std::string_view subject) const {
  if (!session_) return false;
  if (!flags_.coverage.empty()) {
    for (const std::string& notice : session_->write_coverage(flags_.coverage))
      std::fputs(fmt::format("twinwarp: {}\n", notice).c_str(), stderr);
  }
  if (!flags_.profile) return false;
  session_->add_profile(report);
  std::fputs(formats::profile_as_text(report).c_str(), stderr);
  if (!flags_.page.empty())
    internal::system::write_file(flags_.page, internal::bytes_of(formats::profile_as_html(report, subject)));
  if (!baseline_) return false;
  const auto [text, fails] = baseline_->compare(report, max_percent_);
  std::fputs(text.c_str(), stderr);
  return fails;
}

}  // namespace twinwarp::cli::commands
