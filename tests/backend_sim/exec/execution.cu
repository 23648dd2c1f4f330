// Scenes of how threads take turns, wait and fail. `execution SCENE` prints what went wrong, or the error's name.
// Those that start with "spin" never end on a GPU.
#include <mma.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr unsigned kAll = ~0U;
constexpr int kThreads = 128, kWarps = kThreads / 32;

// A warp's matrix accesses come after its lanes' earlier accesses, and before their later ones.
__global__ void matrices(int* wrong) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) int tile[256];
  const int lane = threadIdx.x;
  const unsigned row = __cvta_generic_to_shared(tile + lane % 8 * 4);
  int value;
  tile[lane] = 100 + lane;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(value) : "r"(row) : "memory");
  int misses = value != 100 + lane;
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" : : "r"(row), "r"(200 + lane) : "memory");
  misses += tile[31 - lane] != 231 - lane;
  __syncwarp();

  fragment<accumulator, 16, 16, 16, int> sums;
  for (int i = lane; i < 256; i += 32) tile[i] = i;
  load_matrix_sync(sums, tile, 16, mem_row_major);
  for (int i = lane; i < 256; i += 32) tile[i] = -1;
  store_matrix_sync(tile, sums, 16, mem_col_major);
  for (int i = lane; i < 256; i += 32) misses += tile[i] != i % 16 * 16 + i / 16;
  atomicAdd(wrong, misses);
}

// Block sums with no barrier after their last read.
__device__ int warp_sum(int x) {
  for (int d = 16; d > 0; d /= 2) x += __shfl_xor_sync(kAll, x, d);
  return x;
}

template <int kLeader>
__device__ int sum_by_leader(int x) {
  __shared__ int slots[kWarps];
  x = warp_sum(x);
  if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = x;
  __syncthreads();
  if (threadIdx.x == kLeader) slots[kLeader / 32] = slots[0] + slots[1] + slots[2] + slots[3];
  __syncthreads();
  return slots[kLeader / 32];
}

__device__ __noinline__ int sum_by_each_warp(int x) {
  __shared__ int slots[32];
  const int lane = threadIdx.x % 32;
  x = warp_sum(x);
  if (lane == 0) slots[threadIdx.x / 32] = x;
  __syncthreads();
  return warp_sum(lane < kWarps ? slots[lane] : 0);
}

__device__ int sum_by_tree(int x) {
  extern __shared__ int part[];
  part[threadIdx.x] = x;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s /= 2) {
    if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s];
    __syncthreads();
  }
  return part[0];
}

// The work between two sums is longer in some warps than in others.
template <int (*kSum)(int)>
__global__ void reuse(int* wrong, int rounds) {
  int misses = 0;
  for (int round = 1; round <= rounds; ++round) {
    int total = kSum(round * threadIdx.x);
    for (int i = 0; i < 20 + threadIdx.x / 32 % 2 * 50; ++i) total = __shfl_xor_sync(kAll, total, 1);
    misses += total != round * kThreads * (kThreads - 1) / 2;
  }
  atomicAdd(wrong, misses);
}

// Each returns once the flags are set.
__device__ __noinline__ int peek(volatile int* flag) { return *flag; }

enum Form {
  kPlain,
  kVote,
  kBarrier,
  kSharedFlag,
  kFence,
  kFences,
  kUnrolled,
  kNested,
  kScan,
  kInTurn,
  kBackOff,
  kLock,
  kForms
};

__global__ void wait_for(int* flags, int form, int count, bool is_ever_set) {
  __shared__ int are_all_set;
  volatile int* flag = flags;
  if (blockIdx.x == gridDim.x - 1) {
    if (is_ever_set && threadIdx.x < count) atomicExch(flags + threadIdx.x, 1);
  } else if (form == kPlain) {
    while (peek(flag) == 0) continue;  // plain spin
  } else if (form == kVote) {
    while (__any_sync(kAll, *flag == 0)) continue;
  } else if (form == kBarrier) {
    while (__syncthreads_or(threadIdx.x == 0 && *flag == 0)) continue;
  } else if (form == kSharedFlag) {
    do {
      __syncthreads();
      if (threadIdx.x == 0) are_all_set = 1;
      __syncthreads();
      if (threadIdx.x == 40 && *flag == 0) are_all_set = 0;
      __syncthreads();
    } while (!are_all_set);
  } else if (form == kFence) {
    while (!flags[0]) __threadfence();
  } else if (form == kFences) {
    while (!(flags[0] || flags[1])) __threadfence();
  } else if (form == kUnrolled) {
#pragma unroll 4
    while (*flag == 0) __nanosleep(10);
  } else if (form == kNested) {
    for (int i = 0; i < count; ++i) {
      while (flag[i] == 0) continue;
    }
  } else if (form == kScan) {
    for (int set = 0; set != count;) {
      set = 0;
      for (int i = 0; i < count; ++i) set += flag[i];
    }
  } else if (form == kInTurn) {
    for (int i = 0; flag[i] == 0;) i = (i + 1) % count;
  } else if (form == kBackOff) {
    int tries = 0;
    for (unsigned sleep = 1; atomicAdd(flags, 0) == 0; sleep = min(2 * sleep, 256), ++tries) __nanosleep(sleep);
    flags[count] = tries;
  } else {
    for (bool is_done = false; !is_done;) {
      if (atomicCAS(flags, 1, 1) == 1) atomicAdd(flags + count, 1), is_done = true;
    }
  }
}

// Each looks like a spin for a long time, and ends by itself.
__global__ void look_alike(int* cells, int most) {
  __shared__ int count;
  volatile int *flag = cells + 1, *tries = cells + 2, own[2] = {};
  count = 0;
  __syncthreads();
  if (blockIdx.x == 0) {
    while (*flag == 0 && atomicAdd(cells + 3, 1) < most) continue;
  } else if (blockIdx.x == 1) {
    while (*flag == 0 && ++own[most % 2] < most) continue;
  } else if (blockIdx.x == 2) {
    while (__syncthreads_and(*flag == 0 && count < most)) {
      if (threadIdx.x == 0) ++count;
      __syncthreads();
    }
  } else if (blockIdx.x == 3) {
    for (int n = 0; !cells[1] && ++n != most;) __threadfence();
  } else if (threadIdx.x == 0) {
    for (unsigned n = 1; *tries == 0; n = n * 5 + 1) {
      if (n % 16384 == 0) *tries = 1;
    }
  }
}

__global__ void wait_with_tries(int* flag, int most) {
  if (blockIdx.x == gridDim.x - 1) return void(atomicExch(flag, 1));
  for (int n = 0; !flag[0] && ++n != most;) __threadfence();
}

// The last thread needs the lock to set the flag, which all the others keep taking to look at it.
__global__ void poll_under_lock(int* lock, volatile int* flag) {
  for (bool is_set = false; !is_set;) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1) *flag = 1;
    is_set = *flag;
    __threadfence();
    atomicExch(lock, 0);
  }
}

__global__ void count_for_ever(volatile int* cells) {
  while (cells[0] == 0) cells[1] = cells[1] + 1;  // long loop
}

__global__ void fail(int* cells, int form, long far) {
  __shared__ int tile[32];
  tile[threadIdx.x] = cells[threadIdx.x];
  __syncthreads();
  int value = cells[1];
  if (form == 0) value += cells[far + threadIdx.x];                      // fault 0
  if (form == 1) cells[far + threadIdx.x * threadIdx.x] = value;         // fault 1
  if (form == 2) value += tile[threadIdx.x + far];                       // fault 2
  if (form == 3) atomicAdd(reinterpret_cast<float*>(cells) + far, 1.F);  // fault 3
  if (form == 4) *(int*)((char*)cells + far % 3 + 1) = value;            // fault 4
  if (form == 5) asm volatile("trap;");                                  // fault 5
  if (form == 6) asm volatile("bar.sync 1, %0;" : : "r"(form));          // fault 6
  cells[threadIdx.x] = value * 3;
}

struct alignas(64) TensorMap {
  char bytes[128];
};

__global__ void copy_by_local_map(const TensorMap map) {
  __shared__ __align__(128) int tile[4];
  const unsigned from = __cvta_generic_to_shared(tile);
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" : : "l"(&map), "r"(from));
}

// The library's own shared memory is trusted, and its caller's is not.
namespace cub {
template <class Functor>
__global__ void for_each(int* out, Functor functor) {
  __shared__ int dump;
  dump = threadIdx.x;
  out[threadIdx.x] = functor(threadIdx.x) + dump;
}
}  // namespace cub

struct Racy {
  __device__ int operator()(int value) const {
    __shared__ int functors_own[2];
    functors_own[0] = value;
    return functors_own[value / 64];
  }
};

__global__ void add_slowly(int* cell, int rounds) {
  unsigned value = *cell;
  for (int i = 0; i < rounds; ++i) value = value * value + i;
  cell[1] = value, ++*cell;
}

__global__ void wait_for_host(volatile int* gate) {
  while (*gate == 0) continue;
}

int* cells;

// Its stack is far too small for a compiler.
void launch_from_small_stack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 48 << 10);
  pthread_t thread;
  pthread_create(&thread, &attributes, [](void*) -> void* { return matrices<<<1, 32>>>(cells), nullptr; }, nullptr);
  pthread_join(thread, nullptr);
}

// Gives the most launches that were ever unfinished.
int longest_queue(int launches) {
  volatile int* done = cells + 2;
  int longest = 0;
  for (int i = 0; i < launches; ++i) {
    add_slowly<<<1, 1>>>(cells + 2, 20000);
    longest = max(longest, i - *done);
  }
  return longest;
}

// A GPU takes a graph as one launch, however many nodes it has.
void launch_graph_behind_gate(int nodes) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  wait_for_host<<<1, 1, 0, stream>>>(cells + 1);
  for (int i = 0; i < nodes; ++i) add_slowly<<<1, 1, 0, stream>>>(cells + 2, 0);
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaGraphLaunch(ready, stream);
  *static_cast<volatile int*>(cells + 1) = 1;
  cudaStreamSynchronize(stream);
  cells[0] = cells[2] != nodes;
}

int main(int count, char** words) {
  const auto is = [&](const char* scene) { return strcmp(words[1], scene) == 0; };
  const int form = count > 2 ? atoi(words[2]) : 0;
  cudaMallocManaged(&cells, 1024);
  memset(cells, 0, 1024);
  if (is("matrices")) matrices<<<1, 32>>>(cells);
  if (is("reuse")) {
    for (auto kernel : {reuse<sum_by_leader<0>>, reuse<sum_by_leader<64>>, reuse<sum_by_each_warp>, reuse<sum_by_tree>})
      kernel<<<2, kThreads, kThreads * sizeof(int)>>>(cells, 3);
  }
  if (is("polls")) {
    for (int each = 0; each < kForms; ++each) wait_for<<<6, 64>>>(cells + 8 * (each + 1), each, 5, true);
    wait_with_tries<<<6, 64>>>(cells + 1, -1);
  }
  if (is("polls_under_lock")) {
    poll_under_lock<<<32, 1>>>(cells + 1, cells + 3);
    poll_under_lock<<<3, 33>>>(cells + 1, cells + 4);
  }
  if (is("look_alike")) look_alike<<<5, 4>>>(cells, 20000);
  if (is("spin")) wait_for<<<3, 64>>>(cells, form, 5, false);
  if (is("spin_and_count")) count_for_ever<<<1, 1>>>(cells);
  if (is("fault")) fail<<<1, 32>>>(cells, form, 1L << 26);
  if (is("local_map")) copy_by_local_map<<<1, 1>>>({});
  if (is("functor")) cub::for_each<<<1, 64>>>(cells + 1, Racy());
  if (is("small_stack")) launch_from_small_stack();
  if (is("queue")) cells[0] = longest_queue(12000) > 6000;
  if (is("gate")) launch_graph_behind_gate(5000);
  const cudaError_t error = cudaDeviceSynchronize();
  error == cudaSuccess ? printf("%d wrong\n", cells[0]) : puts(cudaGetErrorName(error));
  cudaFree(cells);
}
