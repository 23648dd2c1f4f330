// Correct: a debug build, with structs by value, references to locals, recursion, shuffles, shared memory and a guess.
// expect: none
// nvcc: -G -Xptxas -suppress-stack-size-warning
#include "../../common/buffer.h"

struct Sum {
  char is_set;
  int value;
};

__device__ void add(Sum& sum, Sum other) { sum.value += other.is_set ? other.value : 0; }

__device__ int triangle(int n) { return n == 0 ? 0 : n + triangle(n - 1); }

__device__ void add_atomically(int* total, int value) {
  int old = *total, assumed;
  do {
    assumed = old;
    old = atomicCAS(total, assumed, assumed + value);
  } while (old != assumed);
}

__global__ void total(int* out) {
  __shared__ Sum partial[2];
  Sum sum;
  sum.is_set = 1;
  sum.value = triangle(threadIdx.x % 4);
  for (int offset = 16; offset > 0; offset /= 2) add(sum, {1, __shfl_down_sync(0xffffffff, sum.value, offset)});
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  add(sum, partial[1]);
  add_atomically(out, sum.value);
}

int main() {
  Buffer<int> out(1, 0);
  total<<<2, 64>>>(out);
  return out.differs_from([](int) { return 320; });
}
