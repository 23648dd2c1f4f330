// A program to record: 10,000 launches that each change one word of 1 GiB of noise. docs/performance.md has the
// commands.
constexpr unsigned kWords = 1U << 28, kLaunches = 10'000, kThreads = 256;

__host__ __device__ unsigned noise(unsigned long long seed) {
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9ULL;
  seed = (seed ^ seed >> 27) * 0x94d049bb133111ebULL;
  return seed >> 32;
}

__global__ void fill(unsigned* words) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  words[i] = noise(i);
}

__global__ void poke(unsigned* words, unsigned index) { ++words[index]; }

int main() {
  unsigned* words = nullptr;
  cudaMalloc(&words, kWords * sizeof *words);
  fill<<<kWords / kThreads, kThreads>>>(words);
  for (unsigned i = 1; i < kLaunches; ++i) poke<<<1, 1>>>(words, noise(i) % kWords);
  return cudaDeviceSynchronize();
}
