// Compiled by nvcc into each kind of link input.
__device__ int factor = 3;

extern "C" __device__ int triple(int x) { return factor * x; }

__global__ void __launch_bounds__(64) fill(int* values, char, double value) { *values = static_cast<int>(value); }
