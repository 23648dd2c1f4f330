// A tile of 16 columns is stored with a stride of 24.
// expect: out-of-bounds
#include <mma.h>

#include "../../common/buffer.h"

using namespace nvcuda::wmma;

__global__ void clear(float* out, int stride) {
  fragment<accumulator, 16, 16, 16, float> tile;
  fill_fragment(tile, 0);
  store_matrix_sync(out, tile, stride, mem_row_major);  // fault
}

int main() {
  Buffer<float> out(256);
  clear<<<1, 32>>>(out, 24);
  return 0;
}
