// Correct even for the strict option: the tile's padding is never read, and no two threads store to one place.
// expect: none
// flags: --check-strict
#include "../../common/buffer.h"

__global__ void transpose(const int* in, int* out) {
  __shared__ int tile[8][9];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[8 * y + x];
  __syncthreads();
  out[8 * y + x] = tile[x][y];
}

int main() {
  Buffer<int> in(64, 0, 1), out(64);
  transpose<<<1, dim3(8, 8)>>>(in, out);
  return out.differs_from([](int i) { return i % 8 * 8 + i / 8; });
}
