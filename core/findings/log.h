#pragma once

#include <map>
#include <mutex>

#include "core/backend_api/checks.h"
#include "core/findings/suppressions.h"
#include "core/report/report.h"

namespace twinwarp::internal::findings {

// Findings in the order of first occurrence, with repeats folded in.
class FoldedFindings {
 public:
  void add(const std::string& identity, const Finding& finding);
  const Finding* find(const std::string& identity) const;
  const std::vector<Finding>& all() const { return findings_; }

 private:
  std::vector<Finding> findings_;
  std::map<std::string, std::size_t> index_;
};

// One device's findings. It prints each once, and adds it to the SharedReport that the environment names.
class FindingLog {
 public:
  explicit FindingLog(CheckMode mode);

  bool is_checking() const { return is_checking_; }
  void add(Finding finding);
  // For the backend, which must not see an exception.
  void receive(const backend::Finding& found) noexcept;

  void fill(report::Report& report) const;
  std::vector<Finding> take();

 private:
  const bool is_checking_;
  const Suppressions suppressions_;
  mutable std::mutex mutex_;
  FoldedFindings all_, untaken_;
  std::uint64_t suppressed_ = 0;
};

}  // namespace twinwarp::internal::findings
