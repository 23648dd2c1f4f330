// Several results of one launch: the recorded one, the replayed one, and those of trials in other orders. A difference
// between the first two is excused only as far as the trials differ among themselves.
#pragma once

#include "core/compare/compare.h"
#include "core/compare/variation.h"

namespace twinwarp::internal::compare {

class Samples {
 public:
  Samples(const capture::LaunchT& launch, const ptx::Behaviour& behaviour, const Tolerance& tolerance)
      : launch_(launch), behaviour_(behaviour), tolerance_(tolerance) {}

  // Each adds a page that differs from the recording. The region must outlive this object.
  void add_replayed(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes replayed);
  void add_to_trial(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes found);
  void end_trial() { ++trials_; }

  // Returns the differences that the trials do not explain. An array that they explain is not examined again.
  std::vector<Difference> judge(const VariationRule& rule);
  void forget_trials();

 private:
  using Version = std::shared_ptr<const std::vector<std::byte>>;

  struct Page {
    const capture::RegionT* region;
    std::size_t offset;
    Version recorded, replayed;
    std::vector<Version> trials;  // Missing trailing versions equal the recording.
  };

  Page& page_at(const capture::RegionT& region, std::size_t offset, Bytes recorded);

  const capture::LaunchT& launch_;
  const ptx::Behaviour& behaviour_;
  Tolerance tolerance_;
  std::map<Address, Page> pages_;
  std::size_t trials_ = 0;
  std::set<Address> explained_;  // Arrays, by their starts.
};

}  // namespace twinwarp::internal::compare
