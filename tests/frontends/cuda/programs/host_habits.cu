// What programs do around their kernels: libraries, threads, processes, destructors and signal handlers.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "scenes.h"

// What `signal` means in strict ISO C.
extern "C" sighandler_t __sysv_signal(int, sighandler_t) noexcept;

__global__ void twice(int* value) { *value *= 2; }

void compute() {
  int value = 21;
  int* device;
  CHECK(cudaMalloc(&device, sizeof value));
  CHECK(cudaMemcpyAsync(device, &value, sizeof value, cudaMemcpyDefault, cudaStreamPerThread));
  twice<<<1, 1, 0, cudaStreamPerThread>>>(device);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDefault));
  CHECK(cudaFree(device));
  EXPECT(value == 42);
}

void plugin() {
  size_t first = 0, free = 0, total = 0;
  for (int round = 0; round < 5; ++round) {
    void* library = dlopen(arguments[2], RTLD_NOW);
    EXPECT(library != nullptr);
    const auto count = reinterpret_cast<int (*)()>(dlsym(library, "plugin_count"));
    CHECK(count() - 101);
    CHECK(count() - 203);
    CHECK(cudaMemGetInfo(round == 0 ? &first : &free, &total));
    CHECK(dlclose(library));
  }
  EXPECT(free == first);
  compute();
}

void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 32; ++i) {
    all.emplace_back([] {
      for (int round = 0; round < 10; ++round) compute();
    });
  }
  for (std::thread& thread : all) thread.join();
}

template <typename Body>
void in_child(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body();
    std::exit(0);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child);
  CHECK(status);
}

void children() {
  in_child(compute);
  compute();
  in_child([] { CHECK(execl(arguments[0], arguments[0], "compute", nullptr)); });
  CHECK(std::system(("'" + std::string(arguments[0]) + "' compute").c_str()));
  compute();
}

// CUDA does not survive a fork: the child gets an error, and must still be able to end.
void fork_after_use() {
  compute();
  in_child([] {});
  in_child([] {
    void* memory;
    CHECK(cudaMalloc(&memory, 4) - cudaErrorInitializationError);
  });
  compute();
}

struct Late {
  ~Late() {
    if (memory == nullptr) return;
    const cudaError_t error = cudaFree(memory);
    EXPECT(error == cudaSuccess || error == cudaErrorCudartUnloading);
    if (error == cudaSuccess) compute();
  }
  void* memory = nullptr;
} late;

void destructors() {
  CHECK(cudaMalloc(&late.memory, 4));
  CHECK(std::atexit(compute));
  compute();
}

void first_launch_at_exit() { CHECK(cudaMalloc(&late.memory, 4)); }

sigjmp_buf recovery;
void recover(int) { siglongjmp(recovery, 1); }

void own_fault() {
  static int* volatile nowhere = nullptr;
  if (sigsetjmp(recovery, 1) != 0) return;
  *nowhere = 1;
  EXPECT(false);
}

void kernel_fault() {
  int* device;
  CHECK(cudaMalloc(&device, 4));
  twice<<<1, 1>>>(device + (1 << 28));
  CHECK(cudaDeviceSynchronize() - cudaErrorIllegalAddress);
}

void handler_before() {
  signal(SIGSEGV, recover);
  compute();
  own_fault();
  kernel_fault();
  own_fault();
}

void handler_after() {
  compute();
  struct sigaction action = {};
  action.sa_handler = recover;
  CHECK(sigaction(SIGSEGV, &action, nullptr));
  own_fault();
  EXPECT(signal(SIGSEGV, SIG_IGN) == recover);
  raise(SIGSEGV);
  EXPECT(__sysv_signal(SIGSEGV, recover) == SIG_IGN);
  kernel_fault();
  own_fault();
}

void no_handler() {
  compute();
  own_fault();
}

void overflow() {
  compute();
  int* volatile few = new int[2];
  few[2] = 1;
}

int main(int, char** argv) {
  run_scene(argv, {{"compute", compute},
                   {"plugin", plugin},
                   {"threads", threads},
                   {"children", children},
                   {"fork_after_use", fork_after_use},
                   {"destructors", destructors},
                   {"first_launch_at_exit", first_launch_at_exit},
                   {"handler_before", handler_before},
                   {"handler_after", handler_after},
                   {"no_handler", no_handler},
                   {"kernel_fault", kernel_fault},
                   {"overflow", overflow}});
}
