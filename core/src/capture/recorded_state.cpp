#include "capture/recorded_state.h"

#include <deque>

#include "twinwarp/internal/text.h"

namespace twinwarp::internal {

void RecordedState::apply(const capture::ModuleT& module) {
  std::size_t room = kMostCodeBytes;
  const auto codes = std::make_shared<std::deque<std::string>>();
  backend::Image image{.name = module.name, .owner = codes};
  for (const auto& code : module.codes) {
    image.forms.push_back({code->is_cubin ? backend::Form::Kind::kCubin : backend::Form::Kind::kPtx, code->architecture,
                           code->is_architecture_specific,
                           bytes_of(codes->emplace_back(file.decompress(code->zstd, room)))});
    room -= codes->back().size();
  }
  file.require(modules.emplace(module.id, std::move(image)).second, "two modules have one number");
}

void RecordedState::apply(const capture::ChangesT& changes, PageSet& changed) {
  for (const Address address : changes.freed) {
    regions.erase(address);
    changed.erase(address);
  }
  for (const std::uint64_t id : changes.unloaded) modules.erase(id);
  for (const auto& region : changes.regions) {
    const auto next = regions.lower_bound(region->address);
    const bool ends_in_time = next == regions.end() || region->address + region->bytes <= next->first;
    const bool starts_in_time =
        next == regions.begin() || std::prev(next)->first + std::prev(next)->second.bytes <= region->address;
    file.require(ends_in_time && starts_in_time, "two allocations overlap");
    regions[region->address] = {*region, ++regions_made, std::vector<Content>(pages_in(region->bytes))};
  }
  apply(changes.runs, changed);
}

void RecordedState::apply(const std::vector<std::unique_ptr<capture::RunT>>& runs, PageSet& changed) {
  for (const auto& run : runs) {
    const auto region = regions.find(run->region);
    file.require(region != regions.end() && std::size_t{run->first_page} + run->pages <= region->second.pages.size(),
                 "some pages lie in no allocation");
    std::set<std::uint32_t>& pages = changed[run->region];
    for (std::uint32_t index = 0; index < run->pages; ++index) {
      region->second.pages[run->first_page + index] = run->content + (run->is_one_content ? 0 : index);
      pages.insert(pages.end(), run->first_page + index);
    }
  }
}

}  // namespace twinwarp::internal
