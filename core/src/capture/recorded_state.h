// A recorded device's memory and modules, as of the last record that was applied.
#pragma once

#include <set>

#include "backend/backend.h"
#include "capture/contents.h"

namespace twinwarp::internal {

// The pages of some regions, by the address of each region.
using PageSet = std::map<Address, std::set<std::uint32_t>>;

struct RecordedState {
  struct Region : capture::RegionT {
    std::uint64_t serial;  // An address may be used again.
    std::vector<Content> pages;

    std::size_t size_of_page(std::size_t page) const { return std::min(kPageBytes, bytes - page * kPageBytes); }
  };

  explicit RecordedState(const CaptureReader& file) : file(file), contents(file) {}

  // Each throws if the record makes no sense, and adds the pages that it sets to `changed`.
  void apply(const capture::ModuleT& module);
  void apply(const capture::ChangesT& changes, PageSet& changed);
  void apply(const std::vector<std::unique_ptr<capture::RunT>>& runs, PageSet& changed);

  const CaptureReader& file;
  ContentReader contents;
  std::map<Address, Region> regions;
  std::map<std::uint64_t, backend::Image> modules;
  std::uint64_t regions_made = 0;
};

}  // namespace twinwarp::internal
