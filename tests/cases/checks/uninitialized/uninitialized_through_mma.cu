// The rows of a tile past the sequence's end are never loaded. Their weights are 0, but 0 times a stale NaN is NaN.
// expect: uninitialized
#define PRODUCT "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#define BITS(x) "r"(__float_as_uint(x))

__global__ void attend(int queries, int length, float* out) {
  __shared__ float weights[16][8], values[8][8];
  const int t = threadIdx.x, row = t / 4, k = t % 4;
  for (int i = t; i < queries * 8; i += 32) weights[i / 8][i % 8] = i % 8 < length;
  for (int i = t; i < length * 8; i += 32) values[i / 8][i % 8] = 2;
  __syncwarp();
  const float a0 = weights[row][k], a1 = weights[row + 8][k], a2 = weights[row][k + 4], a3 = weights[row + 8][k + 4];
  const float b0 = values[k][row], b1 = values[k + 4][row];  // fault
  float d[4] = {};
  asm(PRODUCT : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : BITS(a0), BITS(a1), BITS(a2), BITS(a3), BITS(b0), BITS(b1));
  for (int i = 0; i < 4; ++i)
    if (row + i / 2 * 8 < queries) out[(row + i / 2 * 8) * 8 + 2 * k + i % 2] = d[i];  // fault
}

int main() {
  float *out, result[16 * 8];
  cudaMalloc(&out, sizeof result);
  attend<<<1, 32>>>(16, 5, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return 0;
}
