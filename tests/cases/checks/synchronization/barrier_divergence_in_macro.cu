// A macro gives each arm of a branch between warps a barrier of its own. Both are on the line that uses the macro.
// expect: barrier-divergence
#define LEADER_ONLY(before, after) if (threadIdx.x < 32) { before; __syncthreads(); after; } else { __syncthreads(); }

__global__ void reverse(int* out) {
  __shared__ int cells[32];
  const int t = threadIdx.x;
  LEADER_ONLY(cells[t] = t, out[t] = cells[31 - t])  // fault
}

int main() {
  int *out, result[32];
  cudaMalloc(&out, sizeof result);
  reverse<<<1, 64>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
