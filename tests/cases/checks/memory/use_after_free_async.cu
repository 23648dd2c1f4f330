// A kernel is queued behind the cudaFreeAsync of its input.
// expect: use-after-free
#include "../../common/buffer.h"

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  // fault
}

int main() {
  Stream stream;
  Buffer<int> out(32);
  int* scratch;
  cudaMallocAsync(&scratch, out.bytes(), stream);
  cudaMemsetAsync(scratch, 0, out.bytes(), stream);
  cudaFreeAsync(scratch, stream);
  twice<<<1, 32, 0, stream>>>(scratch, out);
  cudaStreamSynchronize(stream);
  return 0;
}
