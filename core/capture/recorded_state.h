// A recorded device's memory and modules, as of the last record that was applied.
#pragma once

#include <set>

#include "core/backend_api/backend.h"
#include "core/capture/page_table.h"

namespace twinwarp::internal {

// The pages of some regions, by the address of each region.
using PageSet = std::map<Address, std::set<std::uint32_t>>;
// The same, with their new contents.
using PageWrites = std::map<Address, std::map<std::uint32_t, Content>>;

struct RecordedState {
  struct Region : capture::RegionT {
    PageTable pages;

    std::size_t size_of_page(std::size_t page) const { return std::min(kPageBytes, bytes - page * kPageBytes); }
  };

  explicit RecordedState(const CaptureReader& file) : file(file), contents(file) {}

  // Each throws if the record makes no sense.
  void apply(const capture::ModuleT& module);
  void apply_all_but_runs(const capture::ChangesT& changes);
  PageWrites writes_of(const std::vector<std::unique_ptr<capture::RunT>>& runs) const;
  void apply(const PageWrites& writes);

  const CaptureReader& file;
  ContentReader contents;
  std::map<Address, Region> regions;
  std::map<std::uint64_t, backend::Image> modules;
};

}  // namespace twinwarp::internal
