// A library that endings.cu loads and never uses.
__global__ void in_unused_library(int* out) {
  out[threadIdx.x] = 1;  // unused
}
