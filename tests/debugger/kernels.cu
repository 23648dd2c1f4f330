// The tests find a line by the word after its `@`.
#include <cooperative_groups.h>

#include <cassert>

struct Point {
  float x;
  int y[2];
};
enum class Colour { kRed, kGreen };

__constant__ int table[4] = {10, 20, 30, 40};
__device__ int counter = 7;

__device__ __forceinline__ int twice(int value) {
  const int doubled = value * 2;  // @twice
  return doubled;
}

__device__ __noinline__ float weigh(Point point, const Point* other, double scale) {
  const float sum = point.x + other->y[1];      // @weigh
  return sum + twice(static_cast<int>(scale));  // @weigh_return
}

// Thread t of block b writes 2 * (31 - t) + 1.5 + 3 + 2 * count + 100 * b.
template <class T>
__global__ void mix(T* out, Point given, int count) {
  __shared__ int tile[32];
  extern __shared__ float extra[];
  int own[3] = {1, 2, count};  // @first
  Point point = given;
  const Colour colour = Colour::kGreen;
  int* in_shared = &tile[1];
  const int* in_constant = table;
  int* in_local = &own[1];
  extra[threadIdx.x] = 100.0F * blockIdx.x;
  tile[threadIdx.x] = twice(threadIdx.x);                                       // @fill
  __syncthreads();                                                              // @barrier
  int mirrored = tile[31 - threadIdx.x];                                        // @read
  const float weight = weigh(point, &point, count);                             // @call
  out[blockIdx.x * 32 + threadIdx.x] = mirrored + weight + extra[threadIdx.x];  // @store
  if (count < 0) out[0] = *in_shared + *in_constant + in_local[count] + counter + static_cast<int>(colour);
}  // @end

// It has the name of a method of the simulator's.
__global__ void step(int* out, int rounds) {
  int sum = 0;
  for (int i = 0; i < rounds; ++i) {
    sum += i * threadIdx.x + out[32 + i];  // @loop
  }
  out[threadIdx.x] = sum;
}

__device__ __noinline__ int factorial(int n) {
  if (n <= 1) return 1 + counter - 7;  // @base
  return n * factorial(n - 1) + counter - 7;
}

__global__ void recurse(int* out, int n) { out[0] = factorial(n); }  // @recurse

__global__ void split(int* out) {
  if (threadIdx.y == 1 && threadIdx.x >= 8) return;
  if (threadIdx.y == 2) {
    out[1] = __shfl_sync(~0U >> 16, threadIdx.x, 0);  // @shuffle
  }
  __syncthreads();  // @split_barrier
  out[0] = 1;
}

__global__ void wild(int* out, long at) {
  __syncthreads();
  if (threadIdx.x == 5) atomicAdd(&out[at], 1);  // @wild
}

__global__ void insist(int limit) {
  const int own = threadIdx.x;
  assert(own < limit);  // @assert
}

__global__ void pause(int* out) {
  if (threadIdx.x == 2) __brkpt();  // @brkpt
  out[threadIdx.x] = 42;
}

__global__ void overrun(int* out) {
  out[threadIdx.x + 1] = 1;  // @overrun
}

__global__ void race(int* out) {
  __shared__ int slots[64];
  slots[threadIdx.x] = 1;                      // @race_write
  out[threadIdx.x] = slots[63 - threadIdx.x];  // @race_read
}

__global__ void deadlock(int* out) {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;");  // @first_barrier
  } else {
    asm volatile("bar.sync 2, 64;");  // @second_barrier
  }
  out[0] = 1;
}

// The compiler's location lists and line table are right here only for the path that comes first in the text.
__global__ void paths(int* out, int rounds) {
  int sum = 100;
  for (int i = 0; i < rounds; ++i) {
    if (i == 2) continue;
    out[i] = sum;  // @after_continue
    sum += 7;
  }
  int x = rounds;
  if (rounds > 50) {
    x = 1;
  } else {
    out[5] = x;  // @otherwise
  }
  switch (threadIdx.x) {
    case 0:
      x += 2;
      [[fallthrough]];
    case 1:
      x += 3;  // @fallen
  }
  out[6] = x;
}

__global__ void meet(int* out) {
  cooperative_groups::this_grid().sync();  // @meet
  out[blockIdx.x] = 1;                     // @met
}

__global__ void spin(volatile int* flag) {
  flag[1] = 1;
  while (flag[0] == 0) {  // @spin
  }
}
