// Correct: Thrust's sorts, merges and set operations, with a comparator of the program's own.
// expect: none
// nvcc: -std=c++17
// slow: it has many kernels
#include <thrust/merge.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>

#include "thrust_inputs.h"

constexpr ByTensThenDescending kLess;

template <typename Less>
Host order_of(const Host& keys, Less less) {
  return sorted(indices(keys.size()), [&](int i, int j) { return less(keys[i], keys[j]); });
}

// With the default comparator these are radix sorts, and with any other they are merge sorts.
template <typename Less>
void sort(int count, Less less) {
  const Host input = scattered(100, count), ordered = sorted(input, less);
  Device keys = input, values = indices(count);
  thrust::sort(keys.begin(), keys.end(), less);
  expect("sort", keys, ordered);
  keys = input;
  thrust::stable_sort(keys.begin(), keys.end(), less);
  expect("stable_sort", keys, ordered);
  keys = input;
  thrust::stable_sort_by_key(keys.begin(), keys.end(), values.begin(), less);
  expect("stable_sort_by_key", values, order_of(input, less));
  keys = input, values = input;
  thrust::sort_by_key(keys.begin(), keys.end(), values.begin(), less);
  expect("sort_by_key", values, ordered);
}

const Host left = sorted(scattered(100), kLess), right = sorted(scattered(130, kCount / 3), kLess);

// Each value is its key, so both outputs must equal the result of the host's algorithm.
template <typename OnHost, typename OfKeys, typename ByKey>
void combine(const char* algorithm, OnHost on_host, OfKeys of_keys, ByKey by_key) {
  Host expected;
  on_host(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(expected), kLess);
  Device a = left, b = right, keys(2 * kCount), values(2 * kCount);
  expect(algorithm, keys, of_keys(a.begin(), a.end(), b.begin(), b.end(), keys.begin(), kLess), expected);
  const auto ends =
      by_key(a.begin(), a.end(), b.begin(), b.end(), a.begin(), b.begin(), keys.begin(), values.begin(), kLess);
  expect(algorithm, keys, ends.first, expected);
  expect(algorithm, values, ends.second, expected);
}

#define OVERLOADS(function) [](auto... arguments) { return function(arguments...); }
#define COMBINE(name) combine(#name, OVERLOADS(std::name), OVERLOADS(thrust::name), OVERLOADS(thrust::name##_by_key))

int main() {
  for (const int count : {kCount, 1001}) {
    sort(count, cuda::std::less<int>());
    sort(count, kLess);
  }
  COMBINE(merge);
  COMBINE(set_union);
  COMBINE(set_difference);
  COMBINE(set_symmetric_difference);
  combine("set_intersection", OVERLOADS(std::set_intersection), OVERLOADS(thrust::set_intersection),
          [](auto a, auto a_end, auto b, auto b_end, auto a_values, auto /*b_values*/, auto... rest) {
            return thrust::set_intersection_by_key(a, a_end, b, b_end, a_values, rest...);
          });
  return failures;
}
