// A recorded device's memory and modules, as of the last record that was applied.
#pragma once

#include <set>

#include "core/backend_api/backend.h"
#include "core/capture_file/page_table.h"

namespace twinwarp::internal::replay {

// The pages of some regions, by the address of each region.
using PageSet = std::map<Address, std::set<std::uint32_t>>;
// Like PageSet, with each page's new content.
using PageWrites = std::map<Address, std::map<std::uint32_t, capture_file::Content>>;

struct RecordedState {
  struct Region : capture::RegionT {
    capture_file::PageTable pages;

    std::size_t size_of_page(std::size_t page) const {
      return std::min(capture_file::kPageBytes, bytes - page * capture_file::kPageBytes);
    }
  };

  explicit RecordedState(const capture_file::CaptureReader& file) : file(file), contents(file) {}

  // Each throws if the record is inconsistent.
  void apply(const capture::ModuleT& module);
  void apply_all_but_runs(const capture::ChangesT& changes);
  PageWrites writes_of(const std::vector<std::unique_ptr<capture::RunT>>& runs) const;
  void apply(const PageWrites& writes);

  const capture_file::CaptureReader& file;
  capture_file::ContentReader contents;
  std::map<Address, Region> regions;
  std::map<std::uint64_t, backend::Image> modules;
};

}  // namespace twinwarp::internal::replay
