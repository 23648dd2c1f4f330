// Correct: a warp multiplies tiles from shared memory, stores the product there, and reads it back.
// expect: none
#include <mma.h>

#include "../../common/buffer.h"

using namespace nvcuda::wmma;

__global__ void multiply(float* out) {
  __shared__ alignas(32) half left[256], right[256];
  __shared__ alignas(32) float product[256];
  for (int i = threadIdx.x; i < 256; i += 32) left[i] = i / 16, right[i] = i % 16;
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, left, 16);
  load_matrix_sync(b, right, 16);
  mma_sync(c, a, b, c);
  store_matrix_sync(product, c, 16, mem_row_major);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += 32) out[i] = product[i] + 1;
}

int main() {
  Buffer<float> out(256);
  multiply<<<1, 32>>>(out);
  return out.differs_from([](int i) { return 16 * (i / 16) * (i % 16) + 1; });
}
