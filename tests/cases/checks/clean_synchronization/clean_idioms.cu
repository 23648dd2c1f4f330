// Correct by custom: the ways in which programs fence, guess, and store one value from many threads.
// expect: none
#include "../../common/buffer.h"

// A barrier lies between each fence and the atomic.
__global__ void last_block(int* values, int* finished, int* out) {
  __shared__ bool is_last;
  values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(finished, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  out[threadIdx.x] = values[threadIdx.x] + values[blockDim.x + threadIdx.x];
}

__global__ void last_warp(int* values, int* finished, int* out) {
  values[blockIdx.x * 32 + threadIdx.x] = 1;
  __threadfence();
  __syncwarp();
  const int ticket = __shfl_sync(0xffffffff, threadIdx.x == 0 ? atomicAdd(finished, 1) : 0, 0);
  __syncwarp();
  if (ticket != gridDim.x - 1) return;
  __threadfence();
  out[threadIdx.x] = values[threadIdx.x] + values[32 + threadIdx.x];
}

__global__ void insert(int* keys) {
  const int key = threadIdx.x % 50 + 1;
  for (int slot = key * 7 % 64;; slot = (slot + 1) % 64) {
    int found = keys[slot];
    if (found == key) break;
    if (found == 0 && ((found = atomicCAS(keys + slot, 0, key)) == 0 || found == key)) break;
  }
}

__global__ void visit(int* visited, int* largest) {
  if (!visited[threadIdx.x % 4] && !atomicExch(visited + threadIdx.x % 4, 1) && threadIdx.x > *largest)
    atomicMax(largest, threadIdx.x);
}

// Each thread reads the value after its own store of it.
__global__ void broadcast(int value, int* out) {
  __shared__ int slot[2];
  slot[value % 2] = value;
  out[threadIdx.x] = __shfl_xor_sync(0xffffffff, value, 1) + slot[(value + out[threadIdx.x] * 2) % 2];
}

// As cuda::atomic_ref does it. The word runs past the end, and holds a byte that another thread stores.
__global__ void count_in_byte(unsigned char* bytes) {
  if (threadIdx.x == 0) return void(bytes[5] = 7);
  const auto address = reinterpret_cast<size_t>(bytes + 4);
  auto* word = reinterpret_cast<unsigned*>(address & ~size_t{3});
  unsigned old = *static_cast<volatile unsigned*>(word), assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, assumed + (1U << address % 4 * 8));
  } while (old != assumed);
}

int main() {
  Buffer<int> values(128), out(64, 0), blocks(1, 0), warps(1, 0), keys(64, 0), visited(4, 0), largest(1, 0);
  Buffer<unsigned char> bytes(6, 0);
  last_block<<<2, 64>>>(values, blocks, out);
  last_warp<<<2, 32>>>(values, warps, out);
  insert<<<2, 64>>>(keys);
  visit<<<2, 64>>>(visited, largest);
  broadcast<<<1, 64>>>(5, out);
  count_in_byte<<<1, 32>>>(bytes);
  return out.differs_from([](int) { return 10; }) ||
         bytes.differs_from([](int i) { return i == 4 ? 31 : i == 5 ? 7 : 0; });
}
