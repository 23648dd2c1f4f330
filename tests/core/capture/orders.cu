// Kernels whose results depend on order, as real programs' do. In each, `factor` changes something that does not.
// Every buffer starts as zeros, and has room for 64 bytes for each thread.
#include <cuda_fp16.h>

namespace {

__device__ unsigned index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned threads() { return gridDim.x * blockDim.x; }

__device__ unsigned hash(unsigned value) {
  value = (value + 1) * 0x9e3779b1;
  value = (value ^ value >> 15) * 0x85ebca6b;
  return value ^ value >> 13;
}

// From 0 to 1.
__device__ float noise(unsigned value) { return hash(value) / 4294967296.0F; }

__device__ bool is_last_block(unsigned* finished) {
  __shared__ bool is_last;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    is_last = atomicInc(finished, gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

}  // namespace

__global__ void sum(float* total, void*, int factor) {
  for (unsigned round = 0; round < 64; ++round) atomicAdd(total, noise(index() * 64 + round) * factor);
}

extern "C" __global__ void sum_of_both_signs(double* total, void*, int factor) {
  atomicAdd(total, (noise(index()) - 0.5) * factor / 3);
}

__global__ void sums_of_halves(__half2* totals, void*, int factor) {
  atomicAdd(&totals[hash(index()) % 1024], __floats2half2_rn(noise(index()), noise(~index()) * factor));
}

struct Statistics {
  float sum;
  int label;
};

__global__ void sums_beside_integers(Statistics* bins, void*, int factor) {
  atomicAdd(&bins[hash(index()) % 512].sum, noise(index()));
  if (index() == 7) bins[7].label = factor;
}

__global__ void histogram(float* bins, void*, int factor) {
  __shared__ float own[16];
  if (threadIdx.x < 16) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&own[hash(index()) % 16], noise(index()) * (index() == 99 ? factor : 1));
  __syncthreads();
  if (threadIdx.x < 16) bins[blockIdx.x * 16 + threadIdx.x] = own[threadIdx.x];
}

__global__ void normalise(float* values, unsigned* finished, int factor) {
  atomicAdd(&values[0], noise(index()));
  if (is_last_block(finished)) values[1 + threadIdx.x] = (noise(threadIdx.x) * factor) / sqrtf(values[0]);
}

__global__ void last_block_adds(int* parts, unsigned* finished, int factor) {
  if (threadIdx.x == 0) parts[2 + blockIdx.x] = blockIdx.x;
  if (!is_last_block(finished) || threadIdx.x != 0) return;
  int total = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) total += parts[2 + block];
  parts[0] = total + factor;
  parts[1] = blockIdx.x;
}

__global__ void sums_by_exchange(double* totals, void*, int factor) {
  auto* cell = reinterpret_cast<unsigned long long*>(&totals[hash(index()) % 2048]);
  const double addend = noise(index()) / 3.0 * (index() == 99 ? factor : 1);
  for (unsigned long long seen = *cell, assumed = ~seen; seen != assumed;) {
    assumed = seen;
    seen = atomicCAS(cell, assumed, __double_as_longlong(__longlong_as_double(assumed) + addend));
  }
}

__global__ void sum_under_a_lock(float* total, int* lock, int factor) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += noise(blockIdx.x) * factor;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void compact(float* kept, unsigned* count, int factor) {
  if (noise(index()) < 0.3F || index() == 99) kept[atomicAdd(count, 1)] = index() == 99 ? factor : noise(~index());
}

__global__ void compact_by_blocks(unsigned char* kept, unsigned* count, int factor) {
  __shared__ unsigned char own[1024];
  __shared__ unsigned own_count, start;
  if (threadIdx.x == 0) own_count = 0;
  __syncthreads();
  if (hash(index()) % 3 == 0) own[atomicAdd(&own_count, 1)] = index() % factor;
  __syncthreads();
  if (threadIdx.x == 0) start = atomicAdd(count, own_count);
  __syncthreads();
  if (threadIdx.x < own_count) kept[start + threadIdx.x] = own[threadIdx.x];
}

__global__ void tickets_beside_results(unsigned* words, unsigned* next, int factor) {
  words[2 * index()] = atomicAdd(next, 1);
  words[2 * index() + 1] = index() * factor;
}

__global__ void steal_work(unsigned* results, unsigned* owners, int factor) {
  for (unsigned item; (item = atomicAdd(&owners[0], 1)) < 2 * threads();) {
    results[item] = item == 99 ? factor : item;
    owners[1 + item] = index();
  }
}

__global__ void insert(unsigned* keys, void*, int factor) {
  const unsigned key = 1 + (index() == 99 ? factor << 20 : index()), slots = 2 * threads();
  for (unsigned slot = hash(key) % slots; atomicCAS(&keys[slot], 0, key) != 0;) slot = (slot + 1) % slots;
}

// Most vertices have one parent, and a few have two to choose from.
__global__ void choose_parents(unsigned* parents, unsigned* levels, int factor) {
  const unsigned vertex = hash(index()) % (8 * threads());
  if (parents[vertex] == 0 && atomicCAS(&parents[vertex], 0, 1 + index()) == 0) levels[vertex] = factor;
}

__global__ void find_any(unsigned* found, void*, int factor) {
  if (index() == 3 || index() == threads() - 3) atomicExch(found, index() + (factor << 20));
}

// In these, the other factor changes only values that order changes too.
__global__ void scaled_offsets(int* offsets, int* total, int factor) {
  offsets[index()] = atomicAdd(total, 1 + index() % 3) * (factor == 100 ? 1 : 4);
}

__global__ void link_lists(int* next, int* heads, int factor) {
  const int previous = atomicExch(&heads[index() % 16], index());
  next[index()] = factor == 100 ? previous : ~previous;
}

__global__ void keep_the_first(float* kept, int* count, int factor) {
  if (const int slot = atomicAdd(count, 1); slot < 100) kept[slot] = (factor == 100 ? 1.0F : -1.0F) * (1 + index());
}

__global__ void fill_buckets(int* buckets, int* counts, int factor) {
  const unsigned bucket = (index() + factor) % 16;
  buckets[bucket * threads() / 16 + atomicAdd(&counts[bucket], 1)] = index();
}

__global__ void append_to_a_table(int* table, int* count, int factor) {
  table[(index() + factor) % threads()] = index();
  if (index() % 1000 == 0) table[threads() + atomicAdd(count, 1)] = ~index();
}

struct Timing {
  long long start, cycles;
  float milliseconds;
  unsigned multiprocessor, warp;
  int result;
};

__global__ void time_itself(Timing* timings, void*, int factor) {
  Timing timing{.start = clock64()};
  timing.result = hash(index()) % factor;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(timing.multiprocessor));
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(timing.warp));
  timing.cycles = clock64() - timing.start;
  timing.milliseconds = timing.cycles / 1e6F;
  if (threadIdx.x == 0) timings[blockIdx.x] = timing;
}

// It lacks a barrier.
__global__ void race_beside_tickets(unsigned* sums, unsigned* tickets, int factor) {
  __shared__ unsigned values[1024];
  tickets[1 + index()] = atomicAdd(tickets, 1);
  values[threadIdx.x] = 0;
  __syncthreads();
  values[threadIdx.x] = factor;
  sums[index()] = factor + values[blockDim.x - 1 - threadIdx.x];
  if (index() == 0) printf("once\n");
}
