// Puts the strands of a warp together again, where the simulator runs them apart and a GPU would not. The lanes that
// reach an instruction for the nth time count as one warp. That is exact if they would all get there in step.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>

#include "backend_sim/profile/events.h"

namespace twinwarp::sim::profile {

class Regrouping {
 public:
  struct Visit {
    std::uint32_t lanes = 0;
    std::array<std::uint64_t, kWarpSize> values{};
  };
  using Count = std::function<void(std::uint32_t word, Event event, const Visit& visit)>;

  explicit Regrouping(Count count) : count_(std::move(count)) {}

  // `strand` has its lanes at their places in the warp.
  void add(unsigned warp, std::uint32_t word, Event event, const Visit& strand);
  // Counts the visits that some lanes have not joined.
  void flush();

 private:
  struct Site {
    std::array<std::uint32_t, kWarpSize> joined{};  // By lane: how many of the open visits it is in.
    std::deque<Visit> open;
  };

  Count count_;
  std::map<std::array<std::uint32_t, 3>, Site> sites_;  // By warp, word and event.
  std::size_t open_visits_ = 0;
};

}  // namespace twinwarp::sim::profile
