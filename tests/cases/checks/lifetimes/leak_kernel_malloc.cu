// Threads take scratch memory from the device's heap, and those that return early do not free it.
// expect: leak
__global__ void firstMultiple(int count, int* out) {
  int* const scratch = static_cast<int*>(malloc(count * sizeof(int)));  // fault
  for (int i = 0; i < count; ++i) scratch[i] = threadIdx.x + i + 1;
  out[threadIdx.x] = 0;
  for (int i = 0; i < count; ++i) {
    if (scratch[i] % 7 != 0) continue;
    out[threadIdx.x] = scratch[i];
    return;
  }
  free(scratch);
}

int main() {
  int *out, result[16];
  cudaMalloc(&out, sizeof result);
  firstMultiple<<<1, 16>>>(3, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
