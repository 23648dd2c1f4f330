// Checks the accesses of a task that has no threads, and touches whole ranges: a copy, a memset or a host task.
#pragma once

#include "backend_sim/check/races/races.h"

namespace twinwarp::sim::check {

// The findings are reported when it is destroyed.
class RangeChecks {
 public:
  RangeChecks(const Task& task, const backend::CheckOptions& options);

  Record record(bool is_store) const { return Record{.is_store = is_store, .block = task_.first_block}; }
  std::string name_of_access(bool is_store) const { return name_of(record(is_store), &task_); }
  bool is_strict() const { return findings_.is_strict(); }
  // Reports the races of an access inside a live object, and records it for later ones.
  void access(Object& object, Address address, std::uint64_t bytes, bool is_store);
  // Reports the races of a free with the object's allocation and its uses.
  void free(Object& object);
  // Reports a range that starts in a piece and leaves it, or whose piece is freed. `what` names the access.
  void check_piece(Address start, std::uint64_t bytes, bool is_store, const std::function<std::string()>& what);
  Subject subject_at(const Object& object, Address address) const;
  void report(FindingKind kind, bool is_store, const Subject& subject, const std::string& message);

 private:
  const Task& task_;
  Findings findings_;
  HappensBefore order_{Checker::get().timeline};
  Races races_{order_};
};

}  // namespace twinwarp::sim::check
