// Correct: bulk copies fill two stages by turns, behind `full` and `empty` mbarriers, and one stores the result.
// expect: none
#include "../../common/buffer.h"
#include "../../common/mbarrier.h"

__global__ void column_sums(const int* in, int tiles, int* out) {
  __shared__ Barrier full[2], empty[2];
  __shared__ alignas(16) int stages[2][32], sums[32];
  const int t = threadIdx.x;
  if (t < 2) init(&full[t], 1), init(&empty[t], 32);
  fence_for_bulk_copies();
  __syncthreads();
  if (t == 32) {
    for (int k = 0; k < tiles; ++k) {
      if (k >= 2) wait(&empty[k % 2], (k / 2 - 1) % 2);
      bulk_load(stages[k % 2], in + 32 * k, sizeof stages[0], &full[k % 2]);
    }
  } else if (t < 32) {
    int sum = 0;
    for (int k = 0; k < tiles; ++k) {
      wait(&full[k % 2], k / 2 % 2);
      sum += stages[k % 2][t];
      arrive(&empty[k % 2]);
    }
    sums[t] = sum;
    fence_for_bulk_copies();
    __syncwarp();
    if (t == 0) bulk_store(out, sums, sizeof sums), wait_for_bulk_stores();
  }
}

__global__ void increment(int* data) { ++data[threadIdx.x]; }

int main() {
  Buffer<int> in(6 * 32, 0, 1), out(32);
  column_sums<<<1, 64>>>(in, 6, out);
  increment<<<1, 32>>>(out);
  return out.differs_from([](int i) { return 6 * i + 15 * 32 + 1; });
}
