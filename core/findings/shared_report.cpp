// The report is a Ledger in inherited memory.
#include "core/findings/shared_report.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "core/backend_api/finding_kind.h"
#include "core/findings/json.h"
#include "core/findings/kernel_times.h"
#include "core/findings/ledger.h"
#include "core/system/descriptor.h"
#include "core/system/inherited_memory.h"

namespace twinwarp::internal::findings {
namespace {

namespace fs = std::filesystem;
using Kind = Ledger::Kind;

// The file is sparse, so only written pages take memory.
constexpr std::uint64_t kFileBytes = std::uint64_t{16} << 20;

constexpr const char* kTextIsLost = "the details did not fit in the report; see the standard error of the process";

// A key of a finding's JSON, for one that its process printed elsewhere than `run` would.
constexpr const char* kIsHidden = "is_hidden";
constexpr const char* kProgram = "program";

std::string own_program() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

std::array<std::uint64_t, 2> own_error_file() {
  struct stat status{};
  fstat(STDERR_FILENO, &status);
  return {status.st_dev, status.st_ino};
}

Ledger* open_ledger(std::string_view path) {
  const std::span<std::byte> memory = system::map_inherited_memory(path);
  void* const place = memory.empty() ? nullptr : std::malloc(sizeof(Ledger));
  return place != nullptr ? new (place) Ledger(memory) : nullptr;
}

struct Connection {
  std::string_view path;  // Ends in a NUL. Empty if there is no report.
  Ledger* ledger = nullptr;
};

// A program that clears its environment stays with the report that it had.
Connection connect() {
  static std::mutex mutex;
  static Connection latest;
  const std::lock_guard lock(mutex);
  const char* path = std::getenv(report::SharedReport::kVariable);
  if (path != nullptr && latest.path != path) latest = {strdup(path)};
  if (!latest.path.empty() && latest.ledger == nullptr) latest.ledger = open_ledger(latest.path);
  return latest;
}

// Connects before the program can close descriptors or change user. Like every constructor of ours, it must not call
// `operator new`.
[[gnu::constructor]] void connect_at_load() { connect(); }

void share_message(Kind kind, std::string_view message) {
  Ledger* ledger = shared_ledger();
  if (ledger == nullptr) return;
  const report::Report::Refusal refusal{std::string(message), own_program()};
  const std::string text = to_text(refusal, -1);
  ledger->add(kind, text, {}, [&] { return std::string(text); });
}

// The inner run has shown each finding on its own standard error.
void pass_on(const Ledger& inner, Ledger& outer) {
  outer.add(inner.totals());
  for (const Ledger::Entry& entry : inner.entries()) {
    outer.add(entry, [&] {
      Json json = entry.kind == Kind::kFinding ? Json::parse(entry.text, nullptr, false) : Json();
      if (!json.is_object()) return std::string(entry.text);
      json.erase(kIsHidden);
      if (outer.error_file() != own_error_file()) json[kIsHidden] = true;
      return to_text(json, -1);
    });
  }
}

}  // namespace

Ledger* shared_ledger() {
  const auto [path, ledger] = connect();
  if (path.empty() || ledger != nullptr) return ledger;
  std::fprintf(stderr,
               "twinwarp: this process cannot reach its `twinwarp run` at '%s', so its results would not count\n"
               "Let it inherit that descriptor, or see that path, with 16 MiB of address space to spare. If that "
               "command has ended, start it under another.\n",
               std::data(path));
  std::_Exit(EXIT_FAILURE);
}

bool share_finding(const std::string& identity, const Finding& finding) {
  Ledger* ledger = shared_ledger();
  return ledger == nullptr || ledger->add(Kind::kFinding, identity, {finding.count, finding.bytes}, [&] {
    Json json = json_of(finding);
    json[kProgram] = own_program();
    if (ledger->error_file() != own_error_file()) json[kIsHidden] = true;
    return to_text(json, -1);
  });
}

bool share_advice(std::string_view text) {
  Ledger* ledger = shared_ledger();
  return ledger == nullptr || ledger->add(Kind::kAdvice, text, {}, [] { return ""; });
}

void share_suppressed(std::uint64_t count) {
  if (Ledger* ledger = shared_ledger()) ledger->add({.suppressed = count});
}

void share_fallback(const report::Report::Fallback& fallback) {
  const std::string text = to_text(fallback, -1);
  if (Ledger* ledger = shared_ledger()) ledger->add(Kind::kFallback, text, {}, [&] { return std::string(text); });
}

void share_host_task(const std::string& name) {
  if (Ledger* ledger = shared_ledger()) ledger->add(Kind::kHostTask, name, {}, [&] { return name; });
}

void share_refusal(std::string_view message) { share_message(Kind::kRefusal, message); }
void share_probe(std::string_view message) { share_message(Kind::kProbe, message); }

}  // namespace twinwarp::internal::findings

namespace twinwarp::internal::report {

SharedReport::SharedReport()
    : outer_path_(findings::connect().path),
      descriptor_(system::create_inherited_memory("report", findings::Ledger::kMinBytes, findings::kFileBytes)),
      path_(system::path_for_other_processes(descriptor_)) {
  setenv(kVariable, path_.c_str(), 1);
  ledger_ = findings::connect().ledger;
  if (ledger_ == nullptr) system::throw_file_error("map", path_);
  ledger_->error_file() = findings::own_error_file();
}

SharedReport::~SharedReport() {
  close(descriptor_);
  setenv(kVariable, outer_path_.c_str(), 1);
  if (findings::Ledger* outer = findings::connect().ledger) findings::pass_on(*ledger_, *outer);
}

Report SharedReport::read() const {
  const findings::Ledger::Totals totals = ledger_->totals();
  Report report{.launches = totals.launches, .cache = totals.cache, .suppressed = totals.suppressed};
  std::vector<backend::KernelUse> uses;
  for (const auto& [kind, amount, text, key] : ledger_->entries()) {
    if (kind == findings::Kind::kKernel) {
      uses.push_back({text, amount.count, std::chrono::nanoseconds(amount.compile_nanoseconds),
                      std::chrono::nanoseconds(amount.run_nanoseconds)});
      continue;
    }
    const findings::Json json = findings::Json::parse(text, nullptr, false);
    if (kind == findings::Kind::kFinding) {
      Finding& finding = report.findings.emplace_back(
          json.is_object() ? findings::finding_of(json)
                           : Finding{.kind = std::string(to_string(backend::FindingKind::kFault)),
                                     .message = findings::kTextIsLost});
      finding.count = std::max<std::uint64_t>(amount.count, 1);  // See FindingLog::preview.
      finding.bytes = amount.bytes;
      if (json.contains(findings::kIsHidden)) report.hidden_findings.push_back(report.findings.size() - 1);
      if (json.contains(findings::kProgram))
        report.finding_programs[report.findings.size() - 1] = json[findings::kProgram];
    } else if (kind == findings::Kind::kRefusal || kind == findings::Kind::kProbe) {
      (kind == findings::Kind::kProbe ? report.probes : report.refusals)
          .emplace_back(json.is_object() ? json.get<Report::Refusal>() : Report::Refusal{findings::kTextIsLost})
          .count = amount.count;
    } else if (kind == findings::Kind::kFallback && json.is_object()) {
      report.fallbacks.push_back(json);
    } else if (kind == findings::Kind::kHostTask) {
      report.host_tasks[text.empty() ? "others" : std::string(text)] += amount.count;
    }
  }
  report.kernels = findings::list_kernels(uses);
  return report;
}

}  // namespace twinwarp::internal::report
