#include "capture/replay_device.h"

#include <cstring>
#include <ranges>

#include "runtime/module_state.h"
#include "twinwarp/internal/raw.h"

namespace twinwarp::internal {
namespace {

Dim3 dim3_of(const capture::ShapeT& shape) { return {shape.x, shape.y, shape.z}; }

}  // namespace

LaunchConfig config_of(const capture::LaunchT& launch) {
  LaunchConfig config{dim3_of(*launch.grid), dim3_of(*launch.block), launch.shared_bytes, launch.is_cooperative};
  if (launch.cluster) config.cluster = dim3_of(*launch.cluster);
  return config;
}

ReplayDevice::ReplayDevice(RecordedState& state, const DeviceOptions& options, std::vector<backend::Range> addresses)
    : state_(state),
      device_(open_device(options, std::move(addresses))),
      snapshots_(Access::state(device_)->backend->create_snapshots()) {}

const Module& ReplayDevice::module(std::uint64_t id) {
  if (const auto known = modules_.find(id); known != modules_.end()) return known->second;
  auto loaded = std::make_shared<ModuleState>(Access::state(device_), std::vector{state_.modules.at(id)}, std::nullopt);
  return modules_.emplace(id, Access::make<Module>(std::move(loaded))).first->second;
}

void ReplayDevice::drop_what_is_gone() {
  std::erase_if(copies_, [&](const auto& entry) {
    const auto& [recorded, copy] = entry;
    const auto region = state_.regions.find(recorded);
    if (region != state_.regions.end() && region->second.serial == copy.serial) return false;
    if (copy.address != 0) snapshots_->forget(copy.address);
    recorded_at_.erase(copy.address);
    variables_.erase(recorded);
    return true;
  });
  std::erase_if(modules_, [&](const auto& entry) { return !state_.modules.contains(entry.first); });
}

// A variable that this backend's code lacks has no copy.
void ReplayDevice::add(const RecordedState::Region& region) {
  Copy copy{region.serial, region.address};
  if (region.module_id == 0) {
    copy.allocation = snapshots_->place({region.address, region.bytes});
  } else {
    state_.file.require(state_.modules.contains(region.module_id), "a variable has no module");
    try {
      const Memory variable = module(region.module_id).variable(region.symbol);
      copy.address = variable.size() == region.bytes ? variable.address() : 0;
    } catch (const Error&) {
      copy.address = 0;
    }
    if (copy.address != 0) variables_[region.address] = {copy.address, region.bytes};
  }
  if (copy.address != 0) {
    snapshots_->watch({copy.address, region.bytes, MemoryKind::kDevice});
    recorded_at_[copy.address] = region.address;
  }
  copies_[region.address] = std::move(copy);
}

void ReplayDevice::translate(std::span<std::byte> bytes, Address recorded_at) const {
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

void ReplayDevice::expect(const RecordedState::Region& region, std::size_t first_page, std::span<std::byte> bytes) {
  for (std::size_t page = first_page, at = 0; at < bytes.size(); ++page, at += kPageBytes) {
    state_.contents.read(region.pages[page], bytes.subspan(at, region.size_of_page(page)));
  }
  translate(bytes, region.address);
}

template <typename Pages, typename Visit>
void ReplayDevice::in_stretches(const RecordedState::Region& region, const Pages& pages, Visit visit) {
  constexpr std::size_t kMostPages = 256;
  for (auto page = pages.begin(); page != pages.end();) {
    const std::size_t first = *page;
    std::size_t count = 0;
    for (; page != pages.end() && *page == first + count && count < kMostPages; ++page) ++count;
    expected_.resize((count - 1) * kPageBytes + region.size_of_page(first + count - 1));
    expect(region, first, expected_);
    visit(first, std::span(expected_));
  }
}

void ReplayDevice::catch_up(const PageSet& stale) {
  drop_what_is_gone();
  // Every variable has its place before any word is translated.
  for (const auto& [address, region] : state_.regions) {
    if (copies_.contains(address)) continue;
    add(region);
    unwritten_.insert(region.serial);
  }
  for (const auto& [address, region] : state_.regions) {
    const Address start = copies_.at(address).address;
    const auto write = [&](std::size_t page, Bytes bytes) { snapshots_->write(start + page * kPageBytes, bytes); };
    if (unwritten_.erase(region.serial) != 0 && start != 0) {
      in_stretches(region, std::views::iota(std::size_t{0}, region.pages.size()), write);
    } else if (const auto pages = stale.find(address); pages != stale.end() && start != 0) {
      in_stretches(region, pages->second, write);
    }
  }
  snapshots_->take_changes();
}

void ReplayDevice::launch(const capture::LaunchT& launch) {
  for (const auto& [which, value] : {std::pair(backend::Limit::kStackBytes, launch.stack_bytes),
                                     std::pair(backend::Limit::kPendingLaunches, launch.pending_launches)}) {
    const auto number = static_cast<unsigned>(which);
    if (limit(device_, number) < value) set_limit(device_, number, value);
  }
  const Kernel kernel = module(launch.module_id).kernel(launch.symbol);
  const LaunchConfig config = config_of(launch);
  if (config.shared_bytes > kernel.resources().max_dynamic_shared_bytes)
    kernel.allow_dynamic_shared(config.shared_bytes);
  if (config.cluster) allow_large_clusters(kernel, true);
  std::vector<std::uint8_t> arguments = launch.arguments;
  translate(std::as_writable_bytes(std::span(arguments)), 0);
  launch_packed(kernel, device_.default_stream(), config, std::as_bytes(std::span(arguments)));
}

PageSet ReplayDevice::compare(PageSet written, Comparison& comparison) {
  for (const backend::Range& range : snapshots_->take_changes()) {
    const auto& [start, recorded] = *std::prev(recorded_at_.upper_bound(range.start));
    std::set<std::uint32_t>& pages = written[recorded];
    for (std::size_t page = (range.start - start) / kPageBytes; page < pages_in(range.start - start + range.bytes);
         ++page) {
      pages.insert(pages.end(), page);
    }
  }
  PageSet different;
  for (const auto& [address, pages] : written) {
    const RecordedState::Region& region = state_.regions.at(address);
    const Address start = copies_.at(address).address;
    if (start == 0) continue;
    in_stretches(region, pages, [&](std::size_t first, Bytes expected) {
      actual_.resize(expected.size());
      snapshots_->read(start + first * kPageBytes, actual_);
      for (std::size_t page = first, at = 0; at < expected.size(); ++page, at += kPageBytes) {
        const std::size_t size = region.size_of_page(page);
        if (std::memcmp(&expected[at], &actual_[at], size) == 0) continue;
        comparison.add(region, page * kPageBytes, expected.subspan(at, size), Bytes(actual_).subspan(at, size));
        different[region.address].insert(page);
      }
    });
  }
  return different;
}

}  // namespace twinwarp::internal
