// A sales report with Thrust: sorts, reduce_by_key, scans, compaction, searches and fancy iterators.
// nvcc: --extended-lambda
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <map>
#include <numeric>

#include "../common/case.h"

constexpr int kSales = 6007, kShops = 211;

template <class T>
std::vector<T> toHost(const thrust::device_vector<T>& device) {
  std::vector<T> host(device.size());
  thrust::copy(device.begin(), device.end(), host.begin());
  return host;
}

struct ByLastDigits {
  __host__ __device__ bool operator()(int a, int b) const { return a % 100 > b % 100; }
};

int main() {
  Random random(41);
  const auto shops = random.integers<int>(kSales, 0, kShops - 1), prices = random.integers<int>(kSales, 1, 5000);
  const auto units = random.integers<int>(kSales, 1, 9);
  thrust::device_vector<int> dShops(shops), dPrices(prices), dUnits(units), amounts(kSales);
  const auto sales = thrust::make_zip_iterator(dPrices.begin(), dUnits.begin());
  thrust::transform(sales, sales + kSales, amounts.begin(), [] __host__ __device__(thrust::tuple<int, int> sale) {
    return thrust::get<0>(sale) * thrust::get<1>(sale);
  });
  thrust::stable_sort_by_key(dShops.begin(), dShops.end(), amounts.begin());

  std::map<int, std::vector<int>> byShop;
  for (int i = 0; i < kSales; ++i) byShop[shops[i]].push_back(prices[i] * units[i]);
  std::vector<int> sorted, running, totals, starts;
  for (const auto& [shop, list] : byShop) {
    starts.push_back(sorted.size());
    sorted.insert(sorted.end(), list.begin(), list.end());
    std::partial_sum(list.begin(), list.end(), std::back_inserter(running));
    totals.push_back(running.back());
  }
  reportEqual("sort_by_key", toHost(amounts), sorted);

  thrust::device_vector<int> keys(kShops), dTotals(kShops), dStarts(kShops), dRunning(kSales);
  const auto ends = thrust::reduce_by_key(dShops.begin(), dShops.end(), amounts.begin(), keys.begin(), dTotals.begin());
  reportValue("shops", ends.first - keys.begin(), byShop.size());
  reportEqual("reduce_by_key", toHost(dTotals), totals);
  thrust::inclusive_scan_by_key(dShops.begin(), dShops.end(), amounts.begin(), dRunning.begin());
  reportEqual("scan_by_key", toHost(dRunning), running);
  const thrust::counting_iterator<int> zero(0);
  thrust::lower_bound(dShops.begin(), dShops.end(), zero, zero + kShops, dStarts.begin());
  reportEqual("lower_bound", toHost(dStarts), starts);
  reportValue("best_shop", thrust::max_element(dTotals.begin(), dTotals.end()) - dTotals.begin(),
              std::max_element(totals.begin(), totals.end()) - totals.begin());

  const auto isLarge = [] __host__ __device__(int amount) { return amount > 20000; };
  thrust::device_vector<int> large(kSales);
  large.erase(thrust::copy_if(amounts.begin(), amounts.end(), large.begin(), isLarge), large.end());
  thrust::stable_sort(large.begin(), large.end(), ByLastDigits());
  std::vector<int> wantLarge;
  std::copy_if(sorted.begin(), sorted.end(), std::back_inserter(wantLarge), isLarge);
  std::stable_sort(wantLarge.begin(), wantLarge.end(), ByLastDigits());
  reportEqual("copy_if_then_merge_sort", toHost(large), wantLarge);

  const auto root = [] __host__ __device__(int amount) { return sqrt(double(amount)); };
  const double roots = thrust::transform_reduce(amounts.begin(), amounts.end(), root, 0.0, cuda::std::plus<double>());
  const double wantRoots = std::transform_reduce(sorted.begin(), sorted.end(), 0.0, std::plus<double>(), root);
  reportNear("transform_reduce", std::vector<double>{roots}, {wantRoots}, 1e-12, Bits::kOrderDependent);

  dTotals[3] = -1;  // one element at a time, through a reference
  thrust::exclusive_scan(dTotals.begin(), dTotals.end(), dTotals.begin(), 10);
  totals[3] = -1;
  reportValue("exclusive_scan", dTotals.back(), std::accumulate(totals.begin(), totals.end() - 1, 10));
  return exitStatus();
}
