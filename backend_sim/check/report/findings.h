// The findings of one task. They are held until it ends, so that what is shown does not depend on which worker was
// first.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>

#include "backend_sim/check/report/checker.h"

namespace twinwarp::sim::check {

// Of the occurrences that have the same first four fields but for their source lines' copies, the one with the greatest
// distance and then the lowest block is described, and the others are counted.
struct Occurrence {
  static constexpr int kNotARace = 9;

  FindingKind kind;
  std::uint64_t object = 0;  // As backend::Finding's.
  std::uint32_t site = 0, other_site = 0;
  std::uint64_t block = 0;
  int distance = kNotARace;
  std::uint64_t count = 1;
  Address if_used = 0;  // If set, it counts only once `note_used` has named this pointer.
};

// Thread-safe.
class Findings {
 public:
  explicit Findings(const backend::CheckOptions& options) : options_(options) {}
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings() { report(); }

  bool is_strict() const { return options_.strict; }

  void note_launch(std::string kernel, backend::HostStack stack) {
    launch_ = {.role = Role::kLaunched, .kernel = std::move(kernel), .host = std::move(stack)};
  }

  // `describe` returns all but the kind, the object and the count.
  void add(const Occurrence& occurrence, const std::function<backend::Finding()>& describe);
  void note_used(Address pointer);

  // The caller must hold no page's lock.
  void report();
  // A long kernel's findings must not wait for its end, which the process may not live to see.
  void report_if_overdue() {
    if (has_news_.load(std::memory_order_relaxed) && is_overdue()) report();
  }

 private:
  struct Known {
    Occurrence first;
    backend::Finding finding;
  };

  bool is_overdue();
  bool comes_from_race(const Occurrence& use) const;

  const backend::CheckOptions& options_;
  backend::Place launch_;
  std::mutex mutex_;
  std::map<std::tuple<FindingKind, std::uint64_t, std::uint32_t, std::uint32_t, Address>, Known> known_;
  std::set<Address> used_;
  std::atomic<bool> has_news_ = false;
  std::chrono::steady_clock::time_point oldest_news_;
};

}  // namespace twinwarp::sim::check
