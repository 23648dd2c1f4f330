// Threads that wait for one another through memory. Each needs the others to run while it spins.
#include "../common/forms.h"

static __device__ u32 load_acquire(const u32* p) {
  u32 value;
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(p) : "memory");
  return value;
}
static __device__ void store_release(u32* p, u32 value) {
  asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(p), "r"(value) : "memory");
}
template <int N>
static __device__ u32* zeroed_shared() {
  __shared__ u32 words[N];
  for (u32 i = threadIdx.x; i < N; i += blockDim.x) words[i] = 0;
  __syncthreads();
  return words;
}

// The holder of the lock is a neighbour of the lanes that spin on it.
static __device__ void add_under_lock(u32* lock, volatile u32* total, u32 value) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *total = *total + value;
  __threadfence();
  atomicExch(lock, 0);
}
CASE(Form(Exact, "lock/shared").launch(2, 64).in(I32).out(I32)) {
  u32* words = zeroed_shared<2>();
  add_under_lock(words, words + 1, in[0]);
  __syncthreads();
  out[0] = words[1];
}
CASE(Form(Exact, "lock/global").launch(3, 48).in(I32, 2).common(2)) {
  for (u32 i = 0; i < in[1] % 3; i++) add_under_lock(common, common + 1, in[0] + i);
}
CASE(Form(Exact, "lock/ticket").launch(2, 40).in(I32).common(3)) {
  const u32 ticket = atomicAdd(common, 1);
  while (load_acquire(common + 1) != ticket) __nanosleep(20);
  common[2] += u32(in[0]);
  store_release(common + 1, ticket + 1);
}

// The last thread goes first, so no fixed order of lanes or warps gets through without switching.
CASE(Form(Exact, "handoff/descending").launch(2, 64).in(I32).out(I32)) {
  volatile u32* words = zeroed_shared<2>();
  const u32 place = blockDim.x - 1 - threadIdx.x;
  while (words[0] != place) {}
  __threadfence_block();
  const u32 x = stir(words[1], in[0]);
  words[1] = x;
  __threadfence_block();
  words[0] = place + 1;
  out[0] = x;
}

// Neighbouring lanes take turns from two different loops.
CASE(Form(Exact, "handoff/ping-pong").launch(2, 32).in(I32).out(I32)) {
  u32* turn = zeroed_shared<32>() + (threadIdx.x & ~1);
  u32* ball = turn + 1;
  u32 x = in[0];
  if (lane() % 2) {
    for (u32 round = 0; round < 8; round++) {
      while (load_acquire(turn) != 2 * round) {}
      *ball = x = stir(x, *ball);
      store_release(turn, 2 * round + 1);
    }
  } else {
    for (u32 next = 1; next < 16; next += 2) {
      while (load_acquire(turn) != next) {}
      x += *ball;
      *ball = ~x;
      store_release(turn, next + 1);
    }
  }
  out[0] = x;
}

// The second warp feeds the first through a ring that is shorter than the stream.
CASE(Form(Exact, "queue/between-warps").launch(2, 64).in(I32).out(I32)) {
  __shared__ u32 ring[3][32];
  u32 *written = zeroed_shared<2>(), *read = written + 1, x = in[0];
  for (u32 item = 0; item < 20; item++) {
    if (warp() == 1) {
      while (item - load_acquire(read) >= 3) {}
      ring[item % 3][lane()] = x = stir(x, item);
    } else {
      while (load_acquire(written) <= item) {}
      x = stir(x, ring[item % 3][x % 32]);
    }
    __syncwarp();
    if (lane() == 0) store_release(warp() == 1 ? written : read, item + 1);
  }
  out[0] = x;
}

// A block's place in the chain is its order of arrival, so it waits only for one that has started.
CASE(Form(Exact, "chain/between-blocks").launch(24, 32).in(I32).common(2 + 25 * 32)) {
  const u32 place = __shfl_sync(kAllLanes, lane() == 0 ? atomicAdd(common, 1) : 0, 0);
  const u32 value = (in - thread_in_grid())[32 * place + lane()];
  u32* row = common + 2 + 32 * place;
  while (load_acquire(common + 1) != place) {}
  row[32 + lane()] = stir(row[31 - lane()], value);
  __syncwarp();
  if (lane() == 0) store_release(common + 1, place + 1);
}
