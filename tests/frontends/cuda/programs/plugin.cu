// A shared library with a kernel, and variables that show whether it was loaded afresh.
__device__ int calls = 100;
__device__ char ballast[8 << 20];
__managed__ int answer = 0;

__global__ void count() {
  for (int i = 0; i < sizeof ballast; i += 4096) ++ballast[i];
  answer += ++calls;
}

extern "C" int plugin_count() {
  count<<<1, 1>>>();
  if (const cudaError_t error = cudaGetLastError()) return -error;
  if (const cudaError_t error = cudaDeviceSynchronize()) return -error;
  return answer;
}
