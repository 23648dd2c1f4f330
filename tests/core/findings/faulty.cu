// Does each thing that its arguments name. The tests find a line by the comment at its end.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__device__ __forceinline__ void count(int* counter) {
  atomicAdd(counter, 1);  // counts
}

__global__ void overrun(int* counters) {
  count(counters + threadIdx.x);  // calls count
}

int* allocate(size_t bytes) {
  int* memory = nullptr;
  cudaMalloc(&memory, bytes);  // allocates
  cudaMemset(memory, 0, bytes);
  return memory;
}

struct FreedLast {
  ~FreedLast() { cudaFree(memory); }
  int* memory = nullptr;
} freed_last;

int* freed_by_handler = nullptr;

void act(const std::string& what) {
  if (what == "overrun") {
    int* counters = allocate(16);
    for (int launch = 0; launch < 2; ++launch) overrun<<<1, 5>>>(counters);  // launches
    cudaFree(counters);
  } else if (what == "pool_overrun" || what == "pool_stale") {
    int *counters = nullptr, *next = nullptr;
    cudaMallocAsync(&counters, 16, nullptr);
    cudaMemsetAsync(counters, 0, 16);
    if (what == "pool_overrun") overrun<<<1, 5>>>(counters);
    cudaFreeAsync(counters, nullptr);  // frees in order
    cudaMallocAsync(&next, 16, nullptr);
    if (what == "pool_stale") overrun<<<1, 4>>>(counters);
    cudaFreeAsync(next, nullptr);
  } else if (what == "wild") {
    overrun<<<1, 1>>>(nullptr);
    cudaDeviceSynchronize();
  } else if (what == "leak") {
    for (int step = 0; step < 3; ++step) allocate(100);
  } else if (what == "double_free") {
    int* memory = allocate(16);
    cudaFree(memory);                       // frees
    std::printf("%d\n", cudaFree(memory));  // frees again
  } else if (what == "double_free_queued") {
    int* memory = nullptr;
    cudaMallocAsync(&memory, 16, nullptr);
    cudaLaunchHostFunc(nullptr, [](void*) { usleep(200'000); }, nullptr);
    for (int time = 0; time < 2; ++time) cudaFreeAsync(memory, nullptr);
  } else if (what == "refused") {
    int* memory = allocate(16);
    std::printf("%d ", cudaMemset(memory, 0, 32));
    std::printf("%d\n", cudaFree(memory + 1));
    cudaFree(memory);
  } else if (what == "free_late") {
    std::atexit([] { cudaFree(freed_by_handler); });
    freed_by_handler = allocate(16);
    freed_last.memory = allocate(16);
  } else if (what == "fork") {
    int* memory = allocate(16);
    if (fork() == 0) std::exit(0);
    wait(nullptr);
    cudaFree(memory);
  } else if (what == "reset") {
    cudaDeviceReset();
  } else if (what == "abort") {
    std::abort();
  } else {
    std::exit(std::stoi(what));
  }
}

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) act(argv[index]);
}
