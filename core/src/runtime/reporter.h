#pragma once

#include <memory>
#include <mutex>

#include "backend/backend.h"
#include "twinwarp/internal/report.h"

namespace twinwarp::internal {

// One device's part of a report.
class Reporter {
 public:
  explicit Reporter(const backend::Backend& backend);
  ~Reporter();

  // A kernel's fault becomes a finding, once.
  void note_error(const Error& error);
  Report report() const;

  // Adds what is new to the SharedReport that the environment names, if it names one.
  void share() {
    if (shared_) share_news();
  }

 private:
  class Shared;
  void share_news();

  const backend::Backend& backend_;
  std::unique_ptr<Shared> shared_;
  mutable std::mutex mutex_;
  std::vector<Report::Finding> findings_;
};

}  // namespace twinwarp::internal
