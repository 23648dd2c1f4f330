// Checks the accesses of a task that has no threads, and touches whole ranges: a copy, a memset or a host task.
#pragma once

#include "backend_sim/check/findings.h"
#include "backend_sim/check/happens_before.h"

namespace twinwarp::sim::check {

// The caller holds the checker's lock for every call.
class RangeChecks {
 public:
  RangeChecks(const Task& task, const backend::CheckOptions& options);

  Record record(bool is_store) const { return {.block = task_.first_block, .is_store = is_store}; }
  bool is_strict() const { return findings_.is_strict(); }
  // Reports the races of an access inside a live object, and records it for later ones.
  void access(Object& object, Address address, std::uint64_t bytes, bool is_store);
  // `object` may be null.
  void report(FindingKind kind, const Record& own, const Object* object, const std::string& message,
              const Record* earlier = nullptr);

 private:
  void find_races(const Page& page, const Page::CopyAccess& own, const Object& object);
  void keep(Page& page, const Page::CopyAccess& own);

  Checker& checker_ = Checker::get();
  const Task& task_;
  Findings findings_;
  HappensBefore order_;
};

}  // namespace twinwarp::sim::check
