// Correct: lanes group by key, and each group reduces, shuffles and synchronises under its own mask.
// expect: none
#include "../../common/buffer.h"

__global__ void group_sums(int* out) {
  __shared__ int slots[3];
  const int lane = threadIdx.x, key = lane % 3;
  const unsigned peers = __match_any_sync(0xffffffff, key);
  const int leader = __ffs(peers) - 1, sum = __reduce_add_sync(peers, lane);
  if (lane == leader) slots[key] = sum;
  __syncwarp(peers);
  out[lane] = slots[key] + __shfl_sync(peers, lane, leader);
}

int main() {
  Buffer<int> out(32);
  group_sums<<<1, 32>>>(out);
  return out.differs_from([](int i) { return i % 3 == 0 ? 165 : i % 3 == 1 ? 177 : 157; });
}
