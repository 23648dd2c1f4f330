#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "core/backend_api/backend.h"
#include "core/findings/ledger.h"
#include "core/findings/log.h"
#include "core/report/report.h"

namespace twinwarp::internal::runtime {

// One device's part of a report.
class Reporter {
 public:
  // `log` gets the findings of the backend's checks, if it has any.
  Reporter(backend::Backend& backend, std::shared_ptr<findings::FindingLog> log);

  // Records a kernel's fault as a finding, once, unless the checks already have. Counts a refusal.
  void note_error(const Error& error);
  void count_refusals(bool counts) { counts_refusals_ = counts; }
  report::Report report() const;
  findings::FindingLog& log() const { return *log_; }

  // Adds the new launch counts to the SharedReport that the environment names, if any.
  void share() {
    if (ledger_ != nullptr) share_new_counts();
  }

 private:
  void share_new_counts();

  backend::Backend& backend_;
  findings::Ledger* const ledger_;
  std::shared_ptr<findings::FindingLog> log_;
  std::once_flag has_faulted_;
  std::atomic<bool> counts_refusals_ = false;

  mutable std::mutex mutex_;
  report::Report::Launches shared_launches_;
  report::Report::Cache shared_cache_;
  std::size_t shared_fallbacks_ = 0;
  std::vector<report::Report::Refusal> refusals_;
};

}  // namespace twinwarp::internal::runtime
