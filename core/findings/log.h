#pragma once

#include <map>
#include <mutex>
#include <set>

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

  bool is_checking() const { return mode_ != CheckMode::kOff; }
  // `object` is that of a backend::Finding.
  void add(Finding finding, std::uint64_t object = 0);
  // For the backend, which must not see an exception.
  void receive(const backend::Finding& found) noexcept;

  // See backend::CheckOptions. The user may quit at that stop, so the SharedReport gets the finding now, with a count
  // of 0.
  std::string preview(const backend::Finding& found) noexcept;

  void fill(report::Report& report) const;
  std::vector<Finding> take();

 private:
  bool has_shown_race(std::uint64_t object) const;
  // The caller of these two holds the mutex.
  void count_suppressed(std::uint64_t count);
  std::string shown_identity(const Finding& finding, std::uint64_t object);

  const CheckMode mode_;
  const Suppressions suppressions_;
  mutable std::mutex mutex_;
  FoldedFindings all_, untaken_;
  // For each identity and each subject so far, the identity of the finding that it is folded into.
  std::map<std::string, std::string> shown_as_;
  std::set<std::string> first_shared_by_preview_;
  std::set<std::uint64_t> raced_objects_;
  std::uint64_t suppressed_ = 0;
};

}  // namespace twinwarp::internal::findings
