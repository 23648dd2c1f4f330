// residents FACTOR: all blocks wait for each other, and there are so many times as many as the device holds.
// With a factor above 1 it hangs a GPU.
#include <cstdio>
#include <cstdlib>

__global__ void meet(unsigned* arrived, volatile float* data) {
  float values[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) values[i] = data[i];
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (*static_cast<volatile unsigned*>(arrived) < gridDim.x) continue;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 100; ++i) data[100 + i] = values[i];
}

int main(int /*argc*/, char** argv) {
  float* data;
  cudaMalloc(&data, 804);
  cudaMemset(data, 0, 804);
  int blocks = 0, multiprocessors = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, meet, 256, 0);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  meet<<<std::atoi(argv[1]) * blocks * multiprocessors, 256>>>(reinterpret_cast<unsigned*>(data + 200), data);
  std::printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
}
