// How a race is described, and how it is usually fixed.
#pragma once

#include "backend_sim/check/report/names.h"

namespace twinwarp::sim::check {

struct RaceWords {
  std::string clause, fix;
};

// Two accesses to one byte of a line, each narrowed to one thread.
class RacingPair {
 public:
  // `other` is the earlier access's task, and may be null.
  RacingPair(const Record& access, const Record& earlier, const Task& task, const Task* other, unsigned byte);

  // The further apart two accesses are, the more synchronisation it takes to order them.
  int distance() const;
  std::vector<backend::Place> places() const;

  RaceWords as_unordered() const;
  RaceWords as_read_only() const;
  RaceWords as_unfenced(Proxy proxy) const;

 private:
  std::string_view relation() const;
  std::string_view fix_in_launch() const;
  std::string_view fix_across_tasks() const;

  Record access_, earlier_;
  const Task& task_;
  const Task* other_;
};

}  // namespace twinwarp::sim::check
