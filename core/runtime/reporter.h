#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "core/backend_api/backend.h"
#include "core/report/report.h"

namespace twinwarp::internal {

class FindingLog;

// One device's part of a report.
class Reporter {
 public:
  // `log` gets the findings of the backend's checks, if it has any.
  Reporter(const backend::Backend& backend, std::shared_ptr<FindingLog> log);

  // A kernel's fault becomes a finding, once, unless the checks have made it one. A refusal is counted.
  void note_error(const Error& error);
  void count_refusals(bool counts) { counts_refusals_ = counts; }
  Report report() const;
  FindingLog& log() const { return *log_; }

  // Adds what is new to the SharedReport that the environment names, if it names one.
  void share() {
    if (ledger_ != nullptr) share_news();
  }

 private:
  void share_news();

  const backend::Backend& backend_;
  Ledger* const ledger_;
  std::shared_ptr<FindingLog> log_;
  std::once_flag has_faulted_;
  std::atomic<bool> counts_refusals_ = false;

  mutable std::mutex mutex_;
  Report::Launches shared_launches_;
  std::size_t shared_fallbacks_ = 0;
  std::vector<Report::Refusal> refusals_;
};

}  // namespace twinwarp::internal
