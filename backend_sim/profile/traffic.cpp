#include "backend_sim/profile/traffic.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim::profile {
namespace {

constexpr unsigned kBanks = 32;

// Whether each active lane's partner is idle, or has the same address.
bool agrees_in_pairs(const Request& request, unsigned distance) {
  for (std::uint32_t rest = request.lanes; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest), partner = lane ^ distance;
    if ((request.lanes >> partner & 1) != 0 && request.addresses[lane] != request.addresses[partner]) return false;
  }
  return true;
}

// The most distinct words in one bank, or for an atomic the most lanes. An access is aligned to its size, so its first
// word stands for all.
unsigned wavefronts_of_group(const Request& request, std::uint32_t lanes) {
  std::array<std::uint8_t, kBanks> depths{};
  std::uint32_t words[kBanks][kWarpSize];
  unsigned deepest = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const auto word = static_cast<std::uint32_t>(request.addresses[std::countr_zero(lanes)] / kBankBytes);
    std::uint32_t* bank = words[word % kBanks];
    std::uint8_t& depth = depths[word % kBanks];
    if (request.pattern != Pattern::kAtomic && std::find(bank, bank + depth, word) != bank + depth) continue;
    bank[depth++] = word;
    deepest = std::max<unsigned>(deepest, depth);
  }
  return deepest;
}

}  // namespace

// An atomic takes a sector once for each lane on its busiest address.
Cost count_sectors(const Request& request) {
  std::array<std::uint64_t, kWarpSize> sorted;
  unsigned count = 0;
  for (std::uint32_t rest = request.lanes; rest != 0; rest &= rest - 1)
    sorted[count++] = request.addresses[std::countr_zero(rest)];
  if (!std::is_sorted(sorted.begin(), sorted.begin() + count)) std::sort(sorted.begin(), sorted.begin() + count);

  const bool is_atomic = request.pattern == Pattern::kAtomic;
  unsigned sectors = 0, distinct = 0, on_address = 0, on_sector = 0;
  for (unsigned i = 0; i < count; ++i) {
    const bool is_repeat = i != 0 && sorted[i] == sorted[i - 1];
    if (i == 0 || sorted[i] / kSectorBytes != sorted[i - 1] / kSectorBytes) on_sector = 0;
    on_address = is_repeat && is_atomic ? on_address + 1 : 1;
    distinct += !is_repeat || is_atomic ? 1 : 0;
    if (on_address <= on_sector) continue;
    ++on_sector;
    ++sectors;
  }
  const unsigned needed = (distinct * request.bytes + kSectorBytes - 1) / kSectorBytes;
  return {sectors, sectors - std::min(needed, sectors)};
}

// A wavefront moves 128 bytes, so a wide access serves the warp in groups of lanes.
Cost count_wavefronts(const Request& request) {
  unsigned group = kBanks * kBankBytes / std::max(request.bytes, kBankBytes);
  if (group < kWarpSize && request.pattern == Pattern::kLoad &&
      (agrees_in_pairs(request, 1) || agrees_in_pairs(request, 2)))
    group *= 2;
  Cost cost;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    const std::uint32_t lanes = request.lanes & ~0U >> (kWarpSize - group) << first;
    if (lanes == 0) continue;
    const unsigned wavefronts = wavefronts_of_group(request, lanes);
    cost.units += wavefronts;
    cost.excess += wavefronts - 1;
  }
  return cost;
}

}  // namespace twinwarp::sim::profile
