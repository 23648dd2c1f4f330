// Correct: a producer warp and a consumer warp pass a buffer back and forth with bar.arrive and bar.sync.
// expect: none
#include "../../common/buffer.h"

__global__ void pipe(int rounds, int* out) {
  __shared__ int slots[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    for (int round = 0; round < rounds; ++round) {
      slots[lane] = lane + round;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    }
    return;
  }
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    sum += slots[31 - lane];
    asm volatile("bar.arrive 2, 64;" ::: "memory");
  }
  out[31 - lane] = sum;
}

int main() {
  Buffer<int> out(32);
  pipe<<<1, 64>>>(4, out);
  return out.differs_from([](int i) { return 4 * i + 6; });
}
