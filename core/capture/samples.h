// Several results of one launch: the recorded one, the replayed one, and those of trials in other orders. A difference
// between the first two is excused only as far as the trials differ among themselves.
#pragma once

#include "core/capture/compare.h"

namespace twinwarp::internal {

class Samples {
 public:
  // What the trials are evidence of.
  struct Rule {
    // Floats may differ by so many times the range that they have in the trials. 0: not at all.
    double range_factor = 0;
    bool allows_permutation = false;  // An array's elements may change places.
    bool allows_any_variation = false;
  };

  Samples(const capture::LaunchT& launch, const ptx::Behaviour& behaviour, const Tolerance& tolerance)
      : launch_(launch), behaviour_(behaviour), tolerance_(tolerance) {}

  // Each takes a page that is not as recorded. The region must outlive this.
  void add_replayed(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes replayed);
  void add_to_trial(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes found);
  void end_trial() { ++trials_; }

  // The differences that the trials do not explain. An array that they do explain is not looked at again.
  std::vector<Difference> judge(const Rule& rule);
  void forget_trials();

 private:
  using Version = std::shared_ptr<const std::vector<std::byte>>;

  struct Page {
    const capture::RegionT* region;
    std::size_t offset;
    Version recorded, replayed;
    std::vector<Version> trials;  // Those that are missing at its end are as recorded.
  };

  Page& page_at(const capture::RegionT& region, std::size_t offset, Bytes recorded);

  const capture::LaunchT& launch_;
  const ptx::Behaviour& behaviour_;
  Tolerance tolerance_;
  std::map<Address, Page> pages_;
  std::size_t trials_ = 0;
  std::set<Address> explained_;  // Arrays, by their starts.
};

}  // namespace twinwarp::internal
