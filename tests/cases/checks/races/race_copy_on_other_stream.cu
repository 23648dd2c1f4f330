// A result is copied out on one stream while another still computes it.
// expect: race
#include "../../common/buffer.h"

__global__ void produce(int* data) {
  data[threadIdx.x] = threadIdx.x + 1;  // fault
}

int main() {
  Stream compute, transfer;
  Buffer<int> data(64, 0);
  int* pinned;
  cudaMallocHost(&pinned, data.bytes());
  produce<<<1, 64, 0, compute>>>(data);
  cudaMemcpyAsync(pinned, data, data.bytes(), cudaMemcpyDeviceToHost, transfer);
  cudaDeviceSynchronize();
  cudaFreeHost(pinned);
  return 0;
}
