// The full mask is written with four f's instead of eight, so lanes 16 to 31 vote under a mask that leaves them out.
// expect: bad-mask
constexpr int kCount = 64;
constexpr unsigned kAllLanes = 0xffff;

__global__ void packSigns(const int* in, unsigned* bits) {
  const bool negative = in[threadIdx.x] < 0;
  const unsigned word = __ballot_sync(kAllLanes, negative);  // fault
  if (threadIdx.x % 32 == 0) bits[threadIdx.x / 32] = word;
}

int main() {
  int host[kCount];
  for (int i = 0; i < kCount; ++i) host[i] = i % 3 - 1;
  int* in;
  unsigned* bits;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&bits, kCount / 32 * sizeof(unsigned));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  packSigns<<<1, kCount>>>(in, bits);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(bits);
  return 0;
}
