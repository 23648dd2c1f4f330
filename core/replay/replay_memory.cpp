#include "core/replay/replay_memory.h"

#include <cstring>

namespace twinwarp::internal::replay {

ReplayMemory::ReplayMemory(RecordedState& state, backend::Backend& device, FindVariable find_variable)
    : state_(state), find_variable_(std::move(find_variable)), snapshots_(device.create_snapshots()) {
  for (const auto& [address, region] : state.regions) missing_.insert(missing_.end(), address);
}

void ReplayMemory::note(const capture::ChangesT& changes) {
  for (const Address address : changes.freed) drop(address);
  for (const auto& region : changes.regions) missing_.insert(region->address);
}

void ReplayMemory::note(const PageWrites& writes) {
  for (const auto& [address, contents] : writes) {
    if (missing_.contains(address)) continue;
    std::set<std::uint32_t>& pages = stale_[address];
    for (const auto& [page, content] : contents) pages.insert(pages.end(), page);
  }
}

void ReplayMemory::drop(Address recorded) {
  missing_.erase(recorded);
  stale_.erase(recorded);
  variables_.erase(recorded);
  const auto copy = copies_.extract(recorded);
  if (!copy) return;
  snapshots_->forget(copy.mapped().address);
  recorded_at_.erase(copy.mapped().address);
}

// A variable that this backend's code lacks has no copy.
void ReplayMemory::add(const RecordedState::Region& region) {
  Copy copy{region.address};
  std::set<std::uint32_t> pages;
  if (region.module_id == 0) {
    copy.allocation = snapshots_->place({region.address, region.bytes});
    for (const std::uint32_t page : region.pages.pages_with_data()) pages.insert(pages.end(), page);
  } else {
    state_.file.require(state_.modules.contains(region.module_id), "a variable has no module");
    const auto variable = find_variable_(region.module_id, region.symbol);
    if (!variable || variable->bytes != region.bytes) return;
    copy.address = variable->address;
    variables_[region.address] = {copy.address, region.bytes};
    for (std::uint32_t page = 0; page < capture_file::pages_in(region.bytes); ++page) pages.insert(pages.end(), page);
  }
  snapshots_->watch({copy.address, region.bytes, MemoryKind::kDevice});
  recorded_at_[copy.address] = region.address;
  copies_[region.address] = std::move(copy);
  if (!pages.empty()) stale_[region.address] = std::move(pages);
}

void ReplayMemory::translate(std::span<std::byte> bytes, Address recorded_at) const {
  if (variables_.empty()) return;
  const Address lowest = variables_.begin()->first;
  const Address span = variables_.rbegin()->first + variables_.rbegin()->second.bytes - lowest;
  for (std::size_t at = -recorded_at % sizeof(Address); at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - lowest >= span) continue;
    const auto& [recorded, here] = *std::prev(variables_.upper_bound(word));
    if (word - recorded >= here.bytes) continue;
    word += here.start - recorded;
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

template <typename Pages, typename Visitor>
void ReplayMemory::for_each_page_run(const RecordedState::Region& region, const Pages& pages, const PageWrites& writes,
                                     Visitor visit) {
  constexpr std::size_t kMaxPages = 1024;  // Enough for a write to be worth huge pages.
  const auto written = writes.find(region.address);
  const auto content_of = [&](std::uint32_t page) {
    if (written == writes.end()) return region.pages[page];
    const auto found = written->second.find(page);
    return found != written->second.end() ? found->second : region.pages[page];
  };
  for (auto page = pages.begin(); page != pages.end();) {
    const std::size_t first = *page;
    std::size_t count = 0;
    for (; page != pages.end() && *page == first + count && count < kMaxPages; ++page) ++count;
    expected_.resize((count - 1) * capture_file::kPageBytes + region.size_of_page(first + count - 1));
    for (std::size_t index = 0; index < count; ++index) {
      state_.contents.read(content_of(first + index), std::span(expected_).subspan(index * capture_file::kPageBytes,
                                                                                   region.size_of_page(first + index)));
    }
    translate(expected_, region.address);
    visit(first, Bytes(expected_));
  }
}

void ReplayMemory::catch_up() {
  // Every variable must have its address before any pointer is translated.
  for (; !missing_.empty(); missing_.erase(missing_.begin())) add(state_.regions.at(*missing_.begin()));
  for (const auto& [address, pages] : stale_) {
    const auto copy = copies_.find(address);
    if (copy == copies_.end()) continue;
    for_each_page_run(state_.regions.at(address), pages, {}, [&](std::size_t page, Bytes bytes) {
      snapshots_->write(copy->second.address + page * capture_file::kPageBytes, bytes);
    });
  }
  stale_.clear();
  snapshots_->take_changes();
}

std::vector<std::byte> ReplayMemory::arguments_of(const capture::LaunchT& launch) const {
  const Bytes recorded = std::as_bytes(std::span(launch.arguments));
  std::vector arguments(recorded.begin(), recorded.end());
  translate(arguments, 0);
  return arguments;
}

void ReplayMemory::compare(const PageWrites& writes, const Visit& visit) {
  note(writes);
  for (const backend::Range& range : snapshots_->take_changes()) {
    const auto& [start, recorded] = *std::prev(recorded_at_.upper_bound(range.start));
    std::set<std::uint32_t>& pages = stale_[recorded];
    for (std::size_t page = (range.start - start) / capture_file::kPageBytes;
         page < capture_file::pages_in(range.start - start + range.bytes); ++page) {
      pages.insert(pages.end(), page);
    }
  }
  different_.clear();
  for (const auto& [address, pages] : stale_) {
    const auto copy = copies_.find(address);
    if (copy == copies_.end()) continue;
    const RecordedState::Region& region = state_.regions.at(address);
    for_each_page_run(region, pages, writes, [&](std::size_t first, Bytes expected) {
      actual_.resize(expected.size());
      snapshots_->read(copy->second.address + first * capture_file::kPageBytes, actual_);
      for (std::size_t page = first, at = 0; at < expected.size(); ++page, at += capture_file::kPageBytes) {
        const std::size_t size = region.size_of_page(page);
        if (std::memcmp(&expected[at], &actual_[at], size) == 0) continue;
        visit(region, page * capture_file::kPageBytes, expected.subspan(at, size), Bytes(actual_).subspan(at, size));
        different_[region.address].insert(page);
      }
    });
  }
}

}  // namespace twinwarp::internal::replay
