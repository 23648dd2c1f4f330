// Correct: pointers to two shared arrays and to two allocations swap in a loop, and one is counted from 1.
// expect: none
#include "../../common/buffer.h"

__global__ void rotate(int* from, int* to, int steps) {
  __shared__ int ping[64], pong[64];
  int *source = ping, *target = pong;
  const int t = threadIdx.x;
  source[t] = 0;
  __syncthreads();
  for (int step = 0; step < steps; ++step) {
    target[t] = source[(t + 1) % 64] + 1;
    to[t] = from[(t + 1) % 64] + target[t];
    __syncthreads();
    int *old_source = source, *old_from = from;
    source = target, target = old_source, from = to, to = old_from;
  }
}

__global__ void negate(int* from_one) { from_one[threadIdx.x + 1] *= -1; }

int main() {
  Buffer<int> first(64, 0), second(64);
  rotate<<<1, 64>>>(first, second, 5);
  negate<<<1, 64>>>(second - 1);
  return second.differs_from([](int) { return -15; });
}
