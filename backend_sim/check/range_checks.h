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
  // Reports a range that starts in a piece and leaves it. `what` names the access.
  void check_piece(Address start, std::uint64_t bytes, bool is_store, const std::function<std::string()>& what);
  // "the 400 bytes at 0x7f00", for the piece or else the object that holds the address.
  std::string name_at(const Object& object, Address address) const;
  // `object` may be null. Its history is that of its piece at `address`, if there is one.
  void report(FindingKind kind, const Record& own, const Object* object, Address address, const std::string& message,
              const Record* earlier = nullptr);

 private:
  void find_races(const Page& page, const Page::CopyAccess& own, const Object& object, Address address);
  void keep(Page& page, const Page::CopyAccess& own);

  Checker& checker_ = Checker::get();
  const Task& task_;
  Findings findings_;
  HappensBefore order_;
};

}  // namespace twinwarp::sim::check
