// Correct: Thrust's transformations, reductions, searches and scans, in place wherever they may be.
// expect: none
// nvcc: -std=c++17
// slow: it has many kernels
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/uninitialized_fill.h>

#include "thrust_inputs.h"

struct Increment {
  __device__ void operator()(int& x) const { ++x; }
};

struct Seven {
  __device__ int operator()() const { return 7; }
};

const Host input = scattered(100);

void fill_and_copy() {
  const Device in = input;
  Device a(kCount), b(kCount);
  thrust::fill(a.begin(), a.end(), 1);
  expect("fill", a, Host(kCount, 1));
  thrust::fill_n(a.begin(), kCount, 2);
  expect("fill_n", a, Host(kCount, 2));
  thrust::uninitialized_fill(a.begin(), a.end(), 3);
  expect("uninitialized_fill", a, Host(kCount, 3));
  thrust::uninitialized_fill_n(a.begin(), kCount, 4);
  expect("uninitialized_fill_n", a, Host(kCount, 4));
  thrust::generate(a.begin(), a.end(), Seven());
  expect("generate", a, Host(kCount, 7));
  thrust::generate_n(b.begin(), kCount, Seven());
  expect("generate_n", b, Host(kCount, 7));
  thrust::sequence(a.begin(), a.end());
  expect("sequence", a, indices());
  thrust::uninitialized_copy(a.begin(), a.end(), b.begin());
  expect("uninitialized_copy", b, indices());
  thrust::copy_n(in.begin(), kCount, b.begin());
  expect("copy_n", b, input);
  thrust::swap_ranges(a.begin(), a.end(), b.begin());
  expect("swap_ranges", a, input);
  thrust::uninitialized_copy_n(in.begin(), kCount, b.begin());
  expect("uninitialized_copy_n", b, input);
  thrust::tabulate(a.begin(), a.end(), Triple());
  expect("tabulate", a, tabulated(Triple()));
}

void permute() {
  const Host backwards(input.rbegin(), input.rend());
  const Device in = input, map = tabulated([](int i) { return kCount - 1 - i; });
  Device a = input;
  thrust::reverse(a.begin(), a.end());
  expect("reverse", a, backwards);
  thrust::reverse_copy(map.begin(), map.end(), a.begin());
  expect("reverse_copy", a, indices());
  thrust::gather(map.begin(), map.end(), in.begin(), a.begin());
  expect("gather", a, backwards);
  a = input;
  thrust::scatter(in.begin(), in.end(), map.begin(), a.begin());
  expect("scatter", a, backwards);
  a = input;
  thrust::gather_if(map.begin(), map.end(), in.begin(), in.begin(), a.begin(), IsOdd());
  expect("gather_if", a, tabulated([&](int i) { return IsOdd()(input[i]) ? backwards[i] : input[i]; }));
  a = input;
  thrust::scatter_if(in.begin(), in.end(), map.begin(), in.begin(), a.begin(), IsOdd());
  expect("scatter_if", a, tabulated([&](int i) { return IsOdd()(backwards[i]) ? backwards[i] : input[i]; }));
}

void transform() {
  const Device in = input;
  Device a = input;
  thrust::for_each(a.begin(), a.end(), Increment());
  thrust::for_each_n(a.begin(), kCount, Increment());
  expect("for_each", a, tabulated([](int i) { return input[i] + 2; }));
  a = input;
  thrust::transform(a.begin(), a.end(), a.begin(), Triple());
  thrust::transform(a.begin(), a.end(), in.begin(), a.begin(), cuda::std::plus<int>());
  expect("transform", a, tabulated([](int i) { return 4 * input[i]; }));
  a = input;
  thrust::transform_if(a.begin(), a.end(), a.begin(), Triple(), IsOdd());
  expect("transform_if", a, tabulated([](int i) { return IsOdd()(input[i]) ? 3 * input[i] : input[i]; }));

  Host expected = input;
  std::replace(expected.begin(), expected.end(), 5, -2);
  thrust::replace_copy(in.begin(), in.end(), a.begin(), 5, -2);
  expect("replace_copy", a, expected);
  a = input;
  thrust::replace(a.begin(), a.end(), 5, -2);
  expect("replace", a, expected);
  std::replace_copy_if(input.begin(), input.end(), expected.begin(), IsOdd(), 0);
  thrust::replace_copy_if(in.begin(), in.end(), a.begin(), IsOdd(), 0);
  expect("replace_copy_if", a, expected);
  a = input;
  thrust::replace_if(a.begin(), a.end(), IsOdd(), 0);
  expect("replace_if", a, expected);

  std::adjacent_difference(input.begin(), input.end(), expected.begin());
  thrust::adjacent_difference(in.begin(), in.end(), a.begin());
  expect("adjacent_difference", a, expected);
  a = input;
  thrust::adjacent_difference(a.begin(), a.end(), a.begin());
  expect("adjacent_difference in place", a, expected);
}

void reduce() {
  const Device in = input;
  const auto first = in.begin(), last = in.end();
  const int sum = std::accumulate(input.begin(), input.end(), 0);
  expect("reduce", thrust::reduce(first, last) == sum);
  expect("transform_reduce", thrust::transform_reduce(first, last, Triple(), 0, cuda::std::plus<int>()) == 3 * sum);
  expect("inner_product", thrust::inner_product(first, last, first, 0) ==
                              std::inner_product(input.begin(), input.end(), input.begin(), 0));
  expect("count", thrust::count(first, last, 5) == std::count(input.begin(), input.end(), 5));
  expect("count_if", thrust::count_if(first, last, IsOdd()) == std::count_if(input.begin(), input.end(), IsOdd()));
  const auto least = std::min_element(input.begin(), input.end()) - input.begin();
  const auto greatest = std::max_element(input.begin(), input.end()) - input.begin();
  expect("min_element", thrust::min_element(first, last) == first + least);
  expect("max_element", thrust::max_element(first, last) == first + greatest);
  const auto both = thrust::minmax_element(first, last);
  expect("minmax_element", *both.first == input[least] && *both.second == input[greatest]);
}

void search() {
  const Device in = input, ordered = sorted(input);
  const auto first = in.begin(), last = in.end();
  const auto odd = std::find_if(input.begin(), input.end(), IsOdd()) - input.begin();
  expect("find", thrust::find(first, last, -1) == last);
  expect("find_if", thrust::find_if(first, last, IsOdd()) == first + odd);
  expect("find_if_not", thrust::find_if_not(first, last, IsOdd()) == first);
  expect("all_of", !thrust::all_of(first, last, IsOdd()));
  expect("any_of", thrust::any_of(first, last, IsOdd()));
  expect("none_of", !thrust::none_of(first, last, IsOdd()));
  expect("equal", thrust::equal(first, last, first));
  expect("mismatch", thrust::mismatch(first, last, first).first == last);
  expect("is_sorted", thrust::is_sorted(ordered.begin(), ordered.end()));
  expect("is_sorted_until", thrust::is_sorted_until(first, last) - first ==
                                std::is_sorted_until(input.begin(), input.end()) - input.begin());
  expect("is_partitioned", !thrust::is_partitioned(first, last, IsOdd()));
  expect("partition_point", thrust::partition_point(ordered.begin(), ordered.end(), IsOdd()) == ordered.begin());

  const Host all = sorted(input);
  const auto below = [&](int x) { return int(std::lower_bound(all.begin(), all.end(), x) - all.begin()); };
  Device found(kCount);
  thrust::lower_bound(ordered.begin(), ordered.end(), first, last, found.begin());
  expect("lower_bound", found, tabulated([&](int i) { return below(input[i]); }));
  thrust::upper_bound(ordered.begin(), ordered.end(), first, last, found.begin());
  expect("upper_bound", found, tabulated([&](int i) { return below(input[i] + 1); }));
  thrust::binary_search(ordered.begin(), ordered.end(), first, last, found.begin());
  expect("binary_search", found, Host(kCount, 1));
  const auto fives = thrust::equal_range(ordered.begin(), ordered.end(), 5);
  expect("equal_range", fives.first - ordered.begin() == below(5) && fives.second - ordered.begin() == below(6));
}

void scan() {
  Host sums(kCount);
  std::partial_sum(input.begin(), input.end(), sums.begin());
  Device a = input;
  thrust::inclusive_scan(a.begin(), a.end(), a.begin());
  expect("inclusive_scan", a, sums);
  a = input;
  thrust::exclusive_scan(a.begin(), a.end(), a.begin());
  expect("exclusive_scan", a, tabulated([&](int i) { return sums[i] - input[i]; }));
  a = input;
  thrust::transform_inclusive_scan(a.begin(), a.end(), a.begin(), Triple(), cuda::std::plus<int>());
  expect("transform_inclusive_scan", a, tabulated([&](int i) { return 3 * sums[i]; }));
  a = input;
  thrust::transform_exclusive_scan(a.begin(), a.end(), a.begin(), Triple(), 0, cuda::std::plus<int>());
  expect("transform_exclusive_scan", a, tabulated([&](int i) { return 3 * (sums[i] - input[i]); }));
}

void scan_by_key() {
  const Host keys = sorted(scattered(300));
  Host inclusive = input;
  for (int i = 1; i < kCount; ++i) inclusive[i] += keys[i] == keys[i - 1] ? inclusive[i - 1] : 0;
  const Host exclusive = tabulated([&](int i) { return inclusive[i] - input[i]; });
  for (const bool overwrites_keys : {false, true}) {
    Device k = keys, v = input;
    Device& out = overwrites_keys ? k : v;
    thrust::inclusive_scan_by_key(k.begin(), k.end(), v.begin(), out.begin());
    expect("inclusive_scan_by_key", out, inclusive);
    k = keys, v = input;
    thrust::exclusive_scan_by_key(k.begin(), k.end(), v.begin(), out.begin());
    expect("exclusive_scan_by_key", out, exclusive);
  }

  const auto ends_run = [&](int i) { return i + 1 == kCount || keys[i] != keys[i + 1]; };
  Device k = keys, v = input, runs(kCount), totals(kCount);
  const auto ends = thrust::reduce_by_key(k.begin(), k.end(), v.begin(), runs.begin(), totals.begin());
  expect("reduce_by_key's keys", runs, ends.first, where(keys, ends_run));
  expect("reduce_by_key", totals, ends.second, where(inclusive, ends_run));
}

int main() {
  fill_and_copy();
  permute();
  transform();
  reduce();
  search();
  scan();
  scan_by_key();
  return failures;
}
