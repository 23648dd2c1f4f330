// Functors race inside Thrust's algorithms: on a shared variable of their own, and on global memory.
// expect: race
// nvcc: -std=c++17
#include <thrust/device_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/unique.h>

#include <vector>

struct EqualThroughSharedMemory {
  __device__ bool operator()(int a, int b) const {
    __shared__ int seen[32];
    return (seen[threadIdx.x % 32] = a) == b || (b < 0 && seen[a % 32] < 0);  // fault
  }
};

struct EqualAndCounted {
  __device__ bool operator()(int a, int b) const {
    ++*comparisons;  // fault
    return a == b;
  }
  int* comparisons;
};

struct RememberLatest {
  __device__ int operator()(int x) const { return *latest = x; }  // fault
  int* latest;
};

int main() {
  std::vector<int> input(8000);
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = i - i / 3;
  thrust::device_vector<int> values = input, results(input.size()), cell(1);
  thrust::unique(values.begin(), values.end(), EqualThroughSharedMemory());
  values = input;
  thrust::unique(values.begin(), values.end(), EqualAndCounted{cell.data().get()});
  const auto remembered = thrust::make_transform_iterator(values.begin(), RememberLatest{cell.data().get()});
  thrust::unique_copy(remembered, remembered + input.size(), results.begin());
  return 0;
}
