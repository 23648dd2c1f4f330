// Correct: a padded struct is returned by a function that is not inlined, and passes through shared memory whole.
// expect: none
#include "../../common/buffer.h"

struct alignas(16) Hit {
  bool is_found;
  double distance;
};

__device__ __noinline__ Hit trace(int ray) {
  Hit hit;
  hit.is_found = ray % 2 == 0;
  if (hit.is_found) hit.distance = ray;
  return hit;
}

__global__ void render(Hit* hits) {
  __shared__ Hit staged[32];
  staged[threadIdx.x] = trace(threadIdx.x);
  __syncthreads();
  hits[threadIdx.x] = staged[threadIdx.x ^ 1];
}

__global__ void shade(const Hit* hits, int* out) {
  const Hit hit = hits[threadIdx.x];
  out[threadIdx.x] = hit.is_found ? static_cast<int>(hit.distance) + 1 : -1;
}

int main() {
  Buffer<Hit> hits(32);
  Buffer<int> out(32);
  render<<<1, 32>>>(hits);
  shade<<<1, 32>>>(hits, out);
  return out.differs_from([](int i) { return i % 2 ? i : -1; });
}
