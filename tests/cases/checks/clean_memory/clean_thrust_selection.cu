// Correct: Thrust's algorithms that select, remove and partition, in place wherever they may be, and CUB's runs.
// expect: none
// nvcc: -std=c++17
// slow: it has many kernels
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/shuffle.h>
#include <thrust/unique.h>

#include <cub/device/device_run_length_encode.cuh>
#include <random>

#include "thrust_inputs.h"

const Host input = scattered(100);
const Host odd = where(input, [](int i) { return IsOdd()(input[i]); });
const Host even = where(input, [](int i) { return !IsOdd()(input[i]); });

void copy_and_remove() {
  Device in = input, a(kCount);
  expect("copy_if", a, thrust::copy_if(in.begin(), in.end(), a.begin(), IsOdd()), odd);
  expect("remove_copy_if", a, thrust::remove_copy_if(in.begin(), in.end(), a.begin(), IsOdd()), even);
  a = input;
  expect("remove_if", a, thrust::remove_if(a.begin(), a.end(), IsOdd()), even);
  a = indices();
  expect("remove_if by a stencil", a, thrust::remove_if(a.begin(), a.end(), in.begin(), IsOdd()),
         where(indices(), [](int i) { return !IsOdd()(input[i]); }));

  const Host no_fives = where(input, [](int i) { return input[i] != 5; });
  expect("remove_copy", a, thrust::remove_copy(in.begin(), in.end(), a.begin(), 5), no_fives);
  a = input;
  expect("remove", a, thrust::remove(a.begin(), a.end(), 5), no_fives);
}

void unique(const Host& keys) {
  const auto starts_run = [&](int i) { return i == 0 || keys[i] != keys[i - 1]; };
  const Host runs = where(keys, starts_run), firsts = where(input, starts_run);
  Device k = keys, v = input, a(kCount), b(kCount);
  expect("unique_count", thrust::unique_count(k.begin(), k.end()) == int(runs.size()));
  expect("unique_copy", a, thrust::unique_copy(k.begin(), k.end(), a.begin()), runs);
  expect("unique_by_key_copy", b,
         thrust::unique_by_key_copy(k.begin(), k.end(), v.begin(), a.begin(), b.begin()).second, firsts);
  expect("unique", k, thrust::unique(k.begin(), k.end()), runs);
  k = keys;
  const auto ends = thrust::unique_by_key(k.begin(), k.end(), v.begin());
  expect("unique_by_key's keys", k, ends.first, runs);
  expect("unique_by_key", v, ends.second, firsts);
}

void partition() {
  Host both = input;
  std::stable_partition(both.begin(), both.end(), IsOdd());
  Device in = input, a = input, b(kCount);
  thrust::stable_partition(a.begin(), a.end(), IsOdd());
  expect("stable_partition", a, both);
  a = input;
  const auto middle = thrust::partition(a.begin(), a.end(), in.begin(), IsOdd());
  const Host result = downloaded(a);
  expect("partition", middle - a.begin() == int(odd.size()) && sorted(result) == sorted(input) &&
                          std::is_partitioned(result.begin(), result.end(), IsOdd()));
  expect("stable_partition_copy", b,
         thrust::stable_partition_copy(in.begin(), in.end(), a.begin(), b.begin(), IsOdd()).second, even);
  const auto ends = thrust::partition_copy(in.begin(), in.end(), a.begin(), b.begin(), IsOdd());
  a.erase(ends.first, a.end());
  expect("partition_copy", sorted(downloaded(a)) == sorted(odd));
}

void shuffle() {
  Device a = indices(), b(kCount);
  std::minstd_rand generator;
  thrust::shuffle_copy(a.begin(), a.end(), b.begin(), generator);
  expect("shuffle_copy", downloaded(b) != indices() && sorted(downloaded(b)) == indices());
  thrust::shuffle(a.begin(), a.end(), generator);
  expect("shuffle", downloaded(a) != indices() && sorted(downloaded(a)) == indices());
}

void find_runs() {
  const Host keys = tabulated([](int i) { return i - i / 3; });
  Device in = keys, offsets(kCount), lengths(kCount), count(1);
  std::size_t bytes = 0;
  const auto encode = [&](void* storage) {
    cub::DeviceRunLengthEncode::NonTrivialRuns(storage, bytes, in.data().get(), offsets.data().get(),
                                               lengths.data().get(), count.data().get(), kCount);
  };
  encode(nullptr);
  encode(thrust::device_vector<char>(bytes).data().get());
  expect("NonTrivialRuns", offsets, offsets.begin() + count[0],
         where(indices(), [&](int i) { return i + 1 < kCount && keys[i] == keys[i + 1]; }));
}

int main() {
  copy_and_remove();
  unique(sorted(scattered(300)));
  unique(tabulated([](int i) { return i - i / 1000; }));  // A tile's output overlaps the input of the one before.
  unique(indices());
  partition();
  shuffle();
  find_runs();
  return failures;
}
