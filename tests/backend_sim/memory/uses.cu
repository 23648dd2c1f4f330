// Uses memory in the way that its argument names.
#include <cstdio>
#include <string>
#include <vector>

constexpr size_t kMiB = 1 << 20;

__global__ void touch(char* bytes, size_t step) { bytes[threadIdx.x * step] = 1; }

__global__ void count(const char* bytes, size_t step, int* total) { atomicAdd(total, bytes[threadIdx.x * step]); }

void say(const char* what, cudaError_t result) { std::printf("%s: %s\n", what, cudaGetErrorName(result)); }

void launch_one() {
  char* byte = nullptr;
  say("allocation", cudaMalloc(&byte, 1));
  cudaGetLastError();
  touch<<<1, 1>>>(byte, 0);
  say("launch", cudaGetLastError());
  say("wait", cudaDeviceSynchronize());
}

// 256 bytes of a gigabyte are set, cleared and set again.
void use_sparsely(bool is_managed) {
  char* pool;
  int* total;
  is_managed ? cudaMallocManaged(&pool, 1024 * kMiB) : cudaMalloc(&pool, 1024 * kMiB);
  cudaMallocManaged(&total, sizeof(int));
  *total = 0;
  touch<<<1, 256>>>(pool, 4 * kMiB);
  cudaMemset(pool + 1, 0, 1020 * kMiB - 1);  // All but the first and the last.
  count<<<1, 256>>>(pool, 4 * kMiB, total);
  touch<<<1, 256>>>(pool, 4 * kMiB);
  cudaDeviceSynchronize();
  std::printf("%d left\n", *total);
}

int main(int, char** argv) {
  const std::string use = argv[1];
  if (use == "device" || use == "managed") use_sparsely(use == "managed");
  if (use == "until_full") {
    std::vector<void*> chunks;
    chunks.reserve(50000);
    for (void* chunk; cudaMalloc(&chunk, 2 * kMiB) == cudaSuccess;) chunks.push_back(chunk);
    say("full", cudaGetLastError());
    touch<<<1, 1>>>(static_cast<char*>(chunks.back()), 0);
    say("launch when full", cudaGetLastError());
    for (void* chunk : chunks) cudaFree(chunk);
    launch_one();
  }
  if (use == "what_is_free") {
    size_t free, total;
    void* memory;
    cudaMemGetInfo(&free, &total);
    say("half", cudaMalloc(&memory, free / 2));
    say("too much", cudaMalloc(&memory, 16384 * kMiB));
    launch_one();
  }
  if (use == "pinned") {
    void* memory;
    say("pinned", cudaMallocHost(&memory, 64 * kMiB));
    launch_one();
  }
}
