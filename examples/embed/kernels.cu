#include "power.cuh"

__global__ void square(int* values) { values[threadIdx.x] = power(values[threadIdx.x]); }
