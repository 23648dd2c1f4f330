#pragma once

#include <memory>
#include <mutex>

#include "backend/backend.h"
#include "twinwarp/internal/report.h"

namespace twinwarp::internal {

class FindingLog;

// One device's part of a report.
class Reporter {
 public:
  // `log` gets the findings of the backend's checks, if it has any.
  Reporter(const backend::Backend& backend, std::shared_ptr<FindingLog> log);
  ~Reporter();

  // A kernel's fault becomes a finding, once, unless the checks have made it one.
  void note_error(const Error& error);
  Report report() const;
  FindingLog& log() const { return *log_; }

  // Adds what is new to the SharedReport that the environment names, if it names one.
  void share() {
    if (shared_) share_news();
  }

 private:
  class Shared;
  void share_news();

  const backend::Backend& backend_;
  std::unique_ptr<Shared> shared_;
  std::shared_ptr<FindingLog> log_;
  std::once_flag has_faulted_;
};

}  // namespace twinwarp::internal
