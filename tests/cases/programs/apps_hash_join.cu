// A database query: an open-addressing hash table built with compare-and-swap, a group-by, and a join that probes by warp.
#include <map>

#include "../common/case.h"

using Key = unsigned long long;
constexpr int kOrders = 12007, kCustomers = 3001, kProbes = 1500, kSlots = 4096;
constexpr Key kEmpty = ~0ull;

struct Table {
  Key* keys;
  int *counts, *totals;
};

__host__ __device__ Key customerKey(int customer) { return Key(customer) * 0x100000193ull + 17; }

__device__ unsigned homeSlot(Key key) {
  key = (key ^ key >> 31) * 0x9e3779b97f4a7c15ull;
  return (key >> 40) % kSlots;
}

// Lanes that hold the same key add up first, and their leader inserts for all.
__global__ void groupBy(const Key* keys, const int* amounts, Table table) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned live = __ballot_sync(kFullWarp, i < kOrders);
  if (i >= kOrders) return;
  const unsigned peers = __match_any_sync(live, keys[i]);
  const int total = __reduce_add_sync(peers, amounts[i]);
  if (threadIdx.x % 32 != __ffs(peers) - 1) return;
  for (unsigned slot = homeSlot(keys[i]);; slot = (slot + 1) % kSlots) {
    const Key seen = atomicCAS(&table.keys[slot], kEmpty, keys[i]);
    if (seen != kEmpty && seen != keys[i]) continue;
    atomicAdd(&table.counts[slot], __popc(peers));
    atomicAdd(&table.totals[slot], total);
    return;
  }
}

// A warp looks at 32 slots at once for one key.
__global__ void join(const Key* probes, Table table, int2* found) {
  const int probe = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (probe >= kProbes) return;
  for (unsigned slot = (homeSlot(probes[probe]) + lane) % kSlots;; slot = (slot + 32) % kSlots) {
    const Key key = table.keys[slot];
    if (key == probes[probe]) found[probe] = {table.counts[slot], table.totals[slot]};
    if (__any_sync(kFullWarp, key == probes[probe] || key == kEmpty)) return;
  }
}

int main() {
  Random random(16);
  std::vector<Key> keys(kOrders), probes(kProbes);
  for (Key& key : keys) key = customerKey(random.below(4) ? random.below(kCustomers) : random.below(5));
  for (Key& key : probes) key = customerKey(random.below(2 * kCustomers));
  const auto amounts = random.integers<int>(kOrders, -100, 900);
  DeviceArray<Key> dKeys(keys), dProbes(probes), slots(kSlots);
  DeviceArray<int> dAmounts(amounts), counts(kSlots), totals(kSlots), found(2 * kProbes);
  slots.fillBytes(0xff);
  for (auto* array : {&counts, &totals, &found}) array->fillBytes(0);
  const Table table{slots, counts, totals};
  groupBy<<<ceilDiv(kOrders, 192), 192>>>(dKeys, dAmounts, table);
  join<<<ceilDiv(kProbes * 32, 256), 256>>>(dProbes, table, reinterpret_cast<int2*>(found.get()));
  finishKernels();

  std::map<Key, int2> groups;
  for (int i = 0; i < kOrders; ++i) ++groups[keys[i]].x, groups[keys[i]].y += amounts[i];
  std::vector<Key> stored = slots.host(), distinct;
  std::sort(stored.begin(), stored.end());
  stored.erase(std::find(stored.begin(), stored.end(), kEmpty), stored.end());
  for (const auto& group : groups) distinct.push_back(group.first);
  reportValue("groups", stored.size(), groups.size());
  reportEqual("keys", stored, distinct);
  std::vector<int> want;
  for (Key key : probes) want.insert(want.end(), {groups[key].x, groups[key].y});
  reportEqual("join", found.host(), want);
  return exitStatus();
}
