__device__ int helper(int value);
__device__ int from_library(int value);

__global__ void kernel(int* out) { *out = helper(from_library(*out)); }
