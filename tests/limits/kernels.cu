#include <cuda/std/chrono>

// So that a broken watchdog cannot leave a GPU hung.
struct Patience {
  __device__ bool lasts() const { return Clock::now() - start < cuda::std::chrono::seconds(20); }

  using Clock = cuda::std::chrono::system_clock;
  Clock::time_point start = Clock::now();
};

__global__ void count(unsigned* out) { out[threadIdx.x] = threadIdx.x; }

__global__ void endless(unsigned* out) {
  for (const Patience patience; patience.lasts();) out[out[threadIdx.x] % 32] += 1;
}

__global__ void endless_with_barrier(unsigned* out) {
  for (const Patience patience; __syncthreads_and(patience.lasts());) atomicAdd(out, 1);
}
