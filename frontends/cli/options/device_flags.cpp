#include "frontends/cli/options/device_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/raw/checks.h"
#include "core/report/counting.h"
#include "core/system/status_line.h"
#include "core/tooling/environment.h"
#include "support/text.h"

namespace twinwarp::cli {
namespace {

DeviceOptions simulator_settings() { return internal::tooling::with_environment({.backend = Backend::kSim}); }

std::optional<Backend> backend_named(const std::string& name) {
  for (const Backend named : {Backend::kSim, Backend::kCuda}) {
    if (internal::to_lower(name) == to_string(named)) return named;
  }
  if (name.empty() || internal::to_lower(name) == "auto") return std::nullopt;
  throw UsageError(fmt::format("--backend takes sim, cuda or auto, and got '{}'", name));
}

}  // namespace

bool is_checking() { return simulator_settings().check.value_or(CheckMode::kOff) != CheckMode::kOff; }

Option DeviceFlags::report_option() {
  return {"--report", &report, "Write findings and launch counts as JSON", "FILE"};
}

Option DeviceFlags::timeout_option() {
  return {"--timeout", &timeout, "Abort a kernel that runs longer than this, and print where it was", "SECONDS"};
}

Option DeviceFlags::model_option() {
  return {"--model", &model, "The simulated GPU; it overrides TWINWARP_SIM_MODEL", "auto|h100|a100|l4|t4|rtx5090|gb10"};
}

std::vector<Option> DeviceFlags::options_after(std::vector<Option> first) {
  first.insert(first.end(),
               {{"--backend", &backend, "Where kernels run; it overrides TWINWARP_ENABLE_CUDASIM", "sim|cuda|auto"},
                model_option(),
                {"--check", &check, "Detect data races, invalid memory accesses and other bugs, on the simulator"},
                {"--check-strict", &check_strict,
                 "Like --check, and also report undefined behaviour that current GPUs tolerate"},
                {"--shake", &shake, "Simulate in a random legal execution order, reproducible by its seed", "SEED"},
                {"--suppress", &suppress, "Suppress the findings that match this file's rules", "FILE"},
                {"--sarif", &sarif, "Write findings as SARIF, for code review", "FILE"}});
  return first;
}

void DeviceFlags::apply_timeout() const {
  if (internal::system::can_show_status()) setenv(internal::system::kProgressVariable, "1", 1);
  if (timeout.empty()) return;
  if (!internal::tooling::to_seconds(timeout))
    throw UsageError(fmt::format("--timeout takes a number of seconds, such as 60 or 0.5, and got '{}'", timeout));
  setenv("TWINWARP_TIMEOUT", timeout.c_str(), 1);
}

bool DeviceFlags::apply_model() const {
  if (model.empty()) return false;
  const std::string id = internal::to_lower(model);
  const std::vector<std::string> ids = internal::tooling::simulated_models();
  if (id != "auto" && std::ranges::count(ids, id) == 0)
    throw UsageError(fmt::format("--model takes auto or one of {}, and got '{}'", fmt::join(ids, ", "), model));
  setenv("TWINWARP_SIM_MODEL", id.c_str(), 1);
  return id != "auto";
}

Backend DeviceFlags::apply() const {
  apply_timeout();
  const bool names_model = apply_model();
  const std::optional<Backend> named = backend_named(backend);
  if (check || check_strict) setenv("TWINWARP_CHECK", check_strict ? "strict" : "1", 1);
  if (!shake.empty()) setenv("TWINWARP_SHAKE", std::to_string(parse_count(shake, "--shake", UINT64_MAX)).c_str(), 1);
  if (!suppress.empty() && !is_checking()) throw UsageError("--suppress filters findings, so it needs --check");
  const char* inherited = std::getenv(internal::raw::kSuppressVariable);
  const std::string rules = suppress.empty() && inherited != nullptr ? inherited : suppress;
  // The program may change directory.
  if (!rules.empty()) setenv(internal::raw::kSuppressVariable, std::filesystem::absolute(rules).c_str(), 1);
  if (is_checking()) internal::raw::require_valid_suppressions();

  if (named == Backend::kCuda && (is_checking() || simulator_settings().shake_seed)) {
    throw UsageError("only the simulator can check or shake kernels, so --backend cannot be cuda");
  }
  if (named == Backend::kCuda && internal::report::is_counting())
    throw UsageError("only the simulator can count for --coverage or --profile, so --backend cannot be cuda");
  if (named == Backend::kCuda && names_model)
    throw UsageError("--model chooses a simulated GPU, so --backend cannot be cuda");
  if (named) return *named;
  if (names_model || check || check_strict || !shake.empty() || internal::report::is_counting()) return Backend::kSim;
  if (backend.empty()) {
    if (const auto from_environment = internal::tooling::with_environment({}).backend) return *from_environment;
  }
  return is_checking() || simulator_settings().shake_seed ? Backend::kSim : internal::tooling::automatic_backend();
}

std::vector<std::string> DeviceFlags::outputs() const {
  std::vector<std::string> paths = {report, sarif};
  std::erase(paths, "");
  return paths;
}

void DeviceFlags::require_writable_outputs(std::vector<std::string> taken) const {
  taken.push_back(suppress);
  std::erase(taken, "");
  for (const std::string& path : outputs()) claim_output(path, taken);
}

bool DeviceFlags::needs_report() const { return !outputs().empty() || is_checking(); }

void DeviceFlags::write_outputs(const internal::report::Report& gathered) const {
  if (!report.empty()) internal::report::write_report(gathered, report);
  if (!sarif.empty()) internal::report::write_sarif(gathered, sarif);
}

bool DeviceFlags::publish(const internal::report::Report& gathered) const {
  write_outputs(gathered);
  if (!is_checking()) return false;
  fmt::print(stderr, "twinwarp: {}\n", internal::report::summary_of(gathered, /*was_checked=*/true));
  return !gathered.findings.empty();
}

}  // namespace twinwarp::cli
