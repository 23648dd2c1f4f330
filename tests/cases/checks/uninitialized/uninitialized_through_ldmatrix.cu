// The last row of a tile is never written. Transposed, it reaches the upper halves of every fourth lane.
// expect: uninitialized
#include "../../common/buffer.h"

__device__ unsigned fragment() {
  __shared__ alignas(16) unsigned short tile[8][8];
  for (int i = threadIdx.x; i < 56; i += 32) tile[i / 8][i % 8] = i;
  __syncwarp();
  unsigned word;
  const unsigned row = __cvta_generic_to_shared(tile[threadIdx.x % 8]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];" : "=r"(word) : "r"(row) : "memory");
  return word;
}

__global__ void set_part(unsigned* out) {
  const unsigned word = fragment();
  out[threadIdx.x] = (threadIdx.x % 4 == 3 ? word & 0xffff : word) + 1;
}

__global__ void whole(unsigned* out) {
  out[threadIdx.x] = fragment() + 1;  // fault
}

int main() {
  Buffer<unsigned> out(32);
  set_part<<<1, 32>>>(out);
  whole<<<1, 32>>>(out);
  return 0;
}
