// Inputs, functors and comparisons for the cases that call Thrust's algorithms.
#pragma once

#include <thrust/device_vector.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;

// Several of any algorithm's tiles, and a partial one.
constexpr int kCount = 20011;

struct IsOdd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};

struct Triple {
  __host__ __device__ int operator()(int x) const { return 3 * x; }
};

// It branches, so that the checks see each value that the library gives it.
struct ByTensThenDescending {
  __host__ __device__ bool operator()(int a, int b) const {
    while (a >= 10 && b >= 10) a -= 10, b -= 10;
    return a < 10 && b < 10 ? a > b : a < b;
  }
};

inline Host scattered(int limit, int count = kCount) {
  Host values(count);
  for (int i = 0; i < count; ++i) values[i] = i * 2654435761U / 128 % limit;
  return values;
}

template <typename Less = std::less<int>>
Host sorted(Host values, Less less = {}) {
  std::stable_sort(values.begin(), values.end(), less);
  return values;
}

inline Host indices(int count = kCount) {
  Host values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

template <typename Function>
Host tabulated(Function value_at) {
  Host values = indices();
  std::transform(values.begin(), values.end(), values.begin(), value_at);
  return values;
}

template <typename Predicate>
Host where(const Host& values, Predicate keeps_index) {
  Host kept;
  for (int i = 0; i < int(values.size()); ++i) {
    if (keeps_index(i)) kept.push_back(values[i]);
  }
  return kept;
}

inline Host downloaded(const Device& values) {
  Host copy(values.size());
  thrust::copy(values.begin(), values.end(), copy.begin());
  return copy;
}

inline int failures = 0;

inline void expect(const char* algorithm, bool is_right) {
  if (is_right) return;
  std::printf("%s is wrong\n", algorithm);
  ++failures;
}

inline void expect(const char* algorithm, const Device& values, const Host& expected) {
  expect(algorithm, downloaded(values) == expected);
}

// For an algorithm that returns the end of its result.
inline void expect(const char* algorithm, const Device& values, Device::iterator end, const Host& expected) {
  Host result = downloaded(values);
  result.resize(Device::const_iterator(end) - values.begin());
  expect(algorithm, result == expected);
}
