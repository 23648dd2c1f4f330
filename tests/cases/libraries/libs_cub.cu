// CUB's device-wide algorithms on enough data for many blocks: look-back scans, radix sort, selection and a histogram.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>

#include "../common/case.h"

constexpr int kCount = 50021, kSorted = 20011;

// Calls once for the size of the workspace and once to run.
template <class Call>
void withWorkspace(Call call) {
  size_t bytes = 0;
  CHECK(call(nullptr, bytes));
  DeviceArray<char> workspace(bytes);
  workspace.fillBytes(0x5a);
  CHECK(call(workspace.get(), bytes));
  finishKernels();
}

// The map x -> scale * x + shift. Composing is associative but not commutative.
struct Affine {
  unsigned long long scale, shift;
  bool operator==(const Affine& other) const { return scale == other.scale && shift == other.shift; }
};

struct Compose {
  __host__ __device__ Affine operator()(Affine f, Affine g) const {
    return {g.scale * f.scale, g.scale * f.shift + g.shift};
  }
};

struct MultipleOfSeven {
  __host__ __device__ bool operator()(int value) const { return value % 7 == 0; }
};

void scans(const std::vector<int>& values, const int* in) {
  DeviceArray<int> out(kCount);
  withWorkspace([&](void* w, size_t& n) { return cub::DeviceScan::ExclusiveSum(w, n, in, out.get(), kCount); });
  std::vector<int> sums(kCount);
  std::exclusive_scan(values.begin(), values.end(), sums.begin(), 0);
  reportEqual("exclusive_sum", out.host(), sums);

  std::vector<Affine> maps;
  for (int i = 0; i < 9001; ++i) maps.push_back({2ull * values[i] + 1, 1ull * i});
  DeviceArray<Affine> dMaps(maps), composed(maps.size());
  withWorkspace([&](void* w, size_t& n) {
    return cub::DeviceScan::InclusiveScan(w, n, dMaps.get(), composed.get(), Compose(), 9001);
  });
  std::partial_sum(maps.begin(), maps.end(), maps.begin(), Compose());
  reportEqual("affine_scan", composed.host(), maps);
}

void radixSort(Random& random) {
  const auto keys = random.integers<short>(kSorted, -20000, 20000);
  std::vector<int> order(kSorted);
  std::iota(order.begin(), order.end(), 0);
  DeviceArray<short> dKeys(keys), sortedKeys(kSorted);
  DeviceArray<int> dOrder(order), sortedOrder(kSorted);
  withWorkspace([&](void* w, size_t& n) {
    return cub::DeviceRadixSort::SortPairs(w, n, dKeys.get(), sortedKeys.get(), dOrder.get(), sortedOrder.get(), kSorted);
  });
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  reportEqual("radix_sort", sortedOrder.host(), order);
}

int main() {
  Random random(42);
  const auto values = random.integers<int>(kCount, 0, 9999);
  DeviceArray<int> in(values), out(kCount), scalar(1), bins(100);
  scans(values, in);
  radixSort(random);

  withWorkspace([&](void* w, size_t& n) { return cub::DeviceReduce::Sum(w, n, in.get(), scalar.get(), kCount); });
  reportValue("sum", scalar.at(0), std::accumulate(values.begin(), values.end(), 0));

  withWorkspace([&](void* w, size_t& n) {
    return cub::DeviceSelect::If(w, n, in.get(), out.get(), scalar.get(), kCount, MultipleOfSeven());
  });
  std::vector<int> selected;
  std::copy_if(values.begin(), values.end(), std::back_inserter(selected), MultipleOfSeven());
  reportEqual("select", download(out.get(), scalar.at(0)), selected);

  withWorkspace([&](void* w, size_t& n) {
    return cub::DeviceHistogram::HistogramEven(w, n, in.get(), bins.get(), 101, 0, 10000, kCount);
  });
  std::vector<int> counts(100);
  for (int value : values) ++counts[value / 100];
  reportEqual("histogram", bins.host(), counts);
  return exitStatus();
}
