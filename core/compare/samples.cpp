#include "core/compare/samples.h"

#include <algorithm>

#include "core/compare/variation.h"

namespace twinwarp::internal::compare {

Samples::Page& Samples::page_at(const capture::RegionT& region, std::size_t offset, Bytes recorded) {
  const auto [entry, is_new] = pages_.try_emplace(region.address + offset);
  if (is_new) {
    const auto version = std::make_shared<const std::vector<std::byte>>(recorded.begin(), recorded.end());
    entry->second = {&region, offset, version, version};
  }
  return entry->second;
}

void Samples::add_replayed(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes replayed) {
  page_at(region, offset, recorded).replayed =
      std::make_shared<const std::vector<std::byte>>(replayed.begin(), replayed.end());
}

// A page that differs in the same way in consecutive trials is stored once.
void Samples::add_to_trial(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes found) {
  Page& page = page_at(region, offset, recorded);
  page.trials.resize(trials_, page.recorded);
  const Version last = page.trials.empty() ? page.replayed : page.trials.back();
  page.trials.push_back(std::ranges::equal(*last, found)
                            ? last
                            : std::make_shared<const std::vector<std::byte>>(found.begin(), found.end()));
}

void Samples::forget_trials() {
  std::erase_if(pages_, [](const auto& entry) { return entry.second.replayed == entry.second.recorded; });
  for (auto& [address, page] : pages_) page.trials.clear();
  trials_ = 0;
}

std::vector<Difference> Samples::judge(const VariationRule& rule) {
  Comparison comparison(launch_, behaviour_, tolerance_);
  std::map<Address, std::vector<std::byte>> excused;  // The replayed pages, with the explained differences removed.
  std::map<Address, SampledArray> arrays;
  for (auto& [address, page] : pages_) {
    page.trials.resize(trials_, page.recorded);
    std::vector<std::byte>& replayed = excused[address] = *page.replayed;
    SampledArray::Piece piece{.recorded = *page.recorded, .replayed = replayed};
    for (const Version& trial : page.trials) piece.trials.push_back(trial->data());
    for (; piece.from < replayed.size(); piece.from = piece.to) {
      const Comparison::Extent extent = comparison.extent_at(*page.region, address + piece.from);
      piece.to = std::min<std::size_t>(replayed.size(), extent.end - address);
      if (explained_.contains(extent.start)) {
        piece.take_recorded(piece.from, piece.to - piece.from);
      } else {
        arrays[extent.start].type = extent.type;
        arrays[extent.start].pieces.push_back(piece);
      }
    }
  }
  for (const auto& [start, array] : arrays) {
    if (!array.is_as_recorded()) excuse(array, behaviour_, rule);
    if (array.is_as_recorded()) explained_.insert(start);
  }
  for (const auto& [address, page] : pages_) {
    const std::vector<std::byte>& replayed = excused.at(address);
    if (replayed != *page.recorded) comparison.add(*page.region, page.offset, *page.recorded, replayed);
  }
  return comparison.take_differences();
}

}  // namespace twinwarp::internal::compare
