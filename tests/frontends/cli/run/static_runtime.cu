// nvcc: -cudart static
#include <cuda_runtime.h>

int main() { return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3; }
