// Correct: while a kernel reads the start of a pinned buffer, a thread with no signals and a read() use the rest.
// expect: none
#include <signal.h>
#include <unistd.h>

#include <thread>

#include "../../common/buffer.h"

__global__ void fetch(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }

int main() {
  int *pinned, ends[2];
  cudaMallocHost(&pinned, 4096 * sizeof(int));
  for (int i = 0; i < 64; ++i) pinned[i] = i;
  Buffer<int> out(64);
  if (pipe(ends) != 0) return 1;
  ssize_t got = 0;
  std::thread loader([&] { got = read(ends[0], pinned + 2048, sizeof(int)); });
  usleep(50000);  // The loader is most likely in its read by now.
  fetch<<<1, 64>>>(pinned, out);
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pinned[3072] = 1;
  }).join();
  const ssize_t sent = write(ends[1], ends, sizeof(int));
  loader.join();
  return got != sent || out.differs_from([](int i) { return i; });
}
