// Arithmetic alone. Its one store never happens, but the compiler cannot know.
__global__ void churn(float* out, int rounds) {
  float x = blockIdx.x + threadIdx.x * 0.25F;
  for (int i = 0; i < rounds; ++i) x = rsqrtf(x * x + 1.5F) + x * 0.5F;
  if (x < 0) *out = x;
}
