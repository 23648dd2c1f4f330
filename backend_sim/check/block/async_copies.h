// Checks a block's asynchronous copies. Each counts as an access from its issue until it is known to be complete.
#pragma once

#include <deque>

#include "backend_sim/check/block/cluster.h"
#include "backend_sim/check/block/values.h"

namespace twinwarp::sim::check {

// The ends of a queue's committed groups, as times.
class CommittedGroups {
 public:
  void commit(std::uint32_t end) {
    constexpr std::size_t kMaxInFlight = 256;
    if (ends_.size() == kMaxInFlight) ends_.pop_front();
    ends_.push_back(end);
  }
  // The operations before the result are complete if only so many groups are in flight.
  std::uint32_t end_with(std::uint32_t in_flight) const {
    return in_flight < ends_.size() ? ends_[ends_.size() - 1 - in_flight] : 0;
  }

 private:
  std::deque<std::uint32_t> ends_;
};

// Gathers the parts of one operation that lie in the same line.
class LineGatherer {
 public:
  explicit LineGatherer(BlockState& block) : block_(block) {}

  // With `initialises`, the bytes are also marked as set.
  void add(const Region& region, std::uint64_t offset, std::uint32_t bytes, const Touch& like, bool initialises);
  void flush() {
    if (touch_.bytes != 0) check();
  }

 private:
  void check();

  BlockState& block_;
  Region region_;
  Touch touch_{};
  ByteMask initialised_ = 0;
};

class AsyncCopies {
 public:
  AsyncCopies(BlockState& block, Bounds& bounds, UnsetValues& values)
      : block_(block), bounds_(bounds), values_(values) {}

  void start(ClusterChecks& cluster);
  // Call this before any other event.
  void flush() {
    if (std::exchange(is_issuing_, false)) end_instruction();
  }

  void note_anchors(std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t site,
                    const StrandOperands& operands);
  void issue(std::uint32_t thread, const observe::AsyncCopy& copy, const observe::Completion& completion);
  void use_map(std::uint32_t thread, const std::byte* map, const observe::Completion& completion);
  void complete(std::uint32_t thread, const observe::AsyncCopy& copy);
  void complete(const observe::Completion& completion);

  void commit_bulk(WarpLanes lanes);
  void wait_for_bulk(WarpLanes lanes, std::uint32_t in_flight, bool includes_writes);

 private:
  void end_instruction();
  Record record_of(std::uint32_t thread, const observe::Completion& completion);
  unsigned channel_of(observe::MbarrierId mbarrier);
  bool repeats_a_lane(std::uint32_t thread, const std::byte* to, const std::byte* from);
  struct End {
    Region region;
    std::uint64_t offset = 0;
  };
  End locate(std::uint32_t thread, const std::byte* start, std::uint32_t bytes, bool is_store, bool reports);
  void copy_unset(std::uint32_t thread, const End& to, const End& from, std::uint32_t bytes);

  BlockState& block_;
  Bounds& bounds_;
  UnsetValues& values_;
  ClusterChecks* cluster_ = nullptr;
  LineGatherer reads_{block_}, writes_{block_};
  bool is_issuing_ = false;

  std::uint32_t anchored_site_ = 0;
  std::array<std::array<std::uint64_t, 2>, kWarpSize> anchors_{};  // By lane: the source's, and the destination's.
  // The first chunk of the instruction's latest bulk copy, and whether the current thread's is the same.
  struct {
    std::uint32_t thread = ~0U;
    const std::byte *to = nullptr, *from = nullptr;
    bool is_repeated = false;
  } latest_;

  std::vector<observe::MbarrierId> channels_;
  std::vector<std::uint32_t> issue_times_;                // By transaction.
  std::map<std::uint32_t, CommittedGroups> bulk_groups_;  // By thread.
};

}  // namespace twinwarp::sim::check
