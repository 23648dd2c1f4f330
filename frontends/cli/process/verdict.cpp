#include "frontends/cli/process/verdict.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "core/backend_api/finding_kind.h"
#include "frontends/cli/options/device_flags.h"

namespace twinwarp::cli::process {
namespace {

// Unlike fmt::print, this does not throw: a closed standard error must not change the exit status.
void print_line(const std::string& line) { std::fprintf(stderr, "twinwarp: %s\n", line.c_str()); }

// On a GPU, the program would have hung in such a kernel.
bool is_unfinished_kernel(const Finding& finding) {
  const auto kind = backend::parse_finding_kind(finding.kind);
  return kind == backend::FindingKind::kDeadlock || kind == backend::FindingKind::kTimeout;
}

bool failed_by_itself(int status) {
  constexpr int kFaults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
  return WIFSIGNALED(status) ? std::ranges::count(kFaults, WTERMSIG(status)) != 0 : status != 0;
}

}  // namespace

Option VerdictFlags::min_launches_option() {
  return {"--min-launches", &min_launches, "Fail if fewer kernels ran, as when tests skip themselves", "N"};
}

Option VerdictFlags::allow_refusals_option() {
  return {"--allow-refusals", &allow_refusals, "List the work that twinwarp refused, and do not fail for it"};
}

Verdict::Verdict(const VerdictFlags& flags, Backend backend)
    : min_launches_(parse_count(flags.min_launches, "--min-launches", UINT64_MAX)),
      allows_refusals_(flags.allow_refusals),
      is_simulated_(backend == Backend::kSim) {}

int Verdict::announce(const internal::report::Report& report, int status) const {
  const bool was_checked = is_checking();
  const std::uint64_t launches = report.launches.total();
  for (const std::size_t index : was_checked ? report.hidden_findings : std::vector<std::size_t>())
    std::fprintf(stderr, "twinwarp: %s", to_string(report.findings[index]).c_str());
  const bool was_refused = repeat_refusals(report);
  bool has_failed = was_checked && !report.findings.empty();
  if (was_refused && !allows_refusals_) {
    if (status == 0) print_line("a refusal fails the run, unless it has --allow-refusals");
    has_failed = true;
  }
  if (const auto unfinished = std::ranges::find_if(report.findings, is_unfinished_kernel);
      !was_checked && status == 0 && unfinished != report.findings.end()) {
    print_line("a kernel that does not finish fails the run: " + unfinished->message);
    has_failed = true;
  }
  if (launches < min_launches_) {
    print_line(
        fmt::format("--min-launches asks for {}, and {} ran\nSee whether tests skipped themselves, or were started "
                    "with an environment that lacks LD_PRELOAD.",
                    min_launches_, launches));
    has_failed = true;
  }
  if (is_simulated_ && !is_debugged_ && !was_checked && !was_refused && launches != 0 && failed_by_itself(status)) {
    print_line(
        "the program failed; `twinwarp run --check` looks for data races and invalid memory accesses in its kernels");
  }
  if (was_checked || has_failed || was_refused || (launches == 0 && !is_debugged_) || needs_launches() ||
      internal::report::count_pytorch_operators(report) != 0) {
    print_line(internal::report::summary_of(report, was_checked));
  }
  return has_failed && status == 0 ? W_EXITCODE(kFailure, 0) : status;
}

bool repeat_refusals(const internal::report::Report& report) {
  std::fputs(internal::report::describe_refusals(report).c_str(), stderr);
  return !report.refusals.empty();
}

}  // namespace twinwarp::cli::process
