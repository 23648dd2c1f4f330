// Correct: a block's cuda::pipeline of two stages, and cuda::memcpy_async behind a cuda::barrier.
// expect: none
#include <cooperative_groups.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "../../common/buffer.h"

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void column_sums(const int* in, int tiles, int* out) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ int stages[2][64];
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int k = 0, fetched = 0; k < tiles; ++k) {
    for (; fetched < tiles && fetched < k + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 64 * fetched, sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += stages[k % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void reverse(int* data) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int tile[64];
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  block.sync();
  cuda::memcpy_async(block, tile, data, sizeof tile, barrier);
  barrier.arrive_and_wait();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
  Buffer<int> in(5 * 64, 0, 1), out(64);
  column_sums<<<1, 64>>>(in, 5, out);
  reverse<<<1, 64>>>(out);
  return out.differs_from([](int i) { return 5 * i + 10 * 64; });
}
