// Correct: the host fills a buffer that queued work reads, and only then opens the gate ahead of that work.
// expect: none
#include <atomic>

#include "../../common/buffer.h"

__global__ void await(volatile int* flag) {
  while (*flag == 0) continue;
  __threadfence_system();
}

std::atomic<bool> is_open;

int main() {
  int *source, *flag;
  cudaMallocHost(&source, 64 * sizeof(int));
  cudaMallocHost(&flag, sizeof(int));
  Buffer<int> target(64);
  Stream stream(cudaStreamNonBlocking);
  int wrong = 0;
  for (int round = 0; round < 2; ++round) {
    *flag = 0;
    if (round == 0) await<<<1, 1, 0, stream>>>(flag);
    if (round == 1) cudaLaunchHostFunc(stream, [](void*) { while (!is_open) continue; }, nullptr);
    cudaMemcpyAsync(target, source, target.bytes(), cudaMemcpyDefault, stream);
    for (int i = 0; i < 64; ++i) source[i] = i + round;
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    is_open = round == 1;
    wrong += target.differs_from([=](int i) { return i + round; });
  }
  return wrong;
}
