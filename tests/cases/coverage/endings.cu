// Runs `count` for 32 threads at a time, in the way that the first argument names.
// nvcc: -rdc=true -lcudadevrt
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

__global__ void count(int* out) {
  atomicAdd(out, 1);  // counted
}

__global__ void parent(int* out) { count<<<1, 32>>>(out); }

__global__ void fault(int* out, int* nowhere) {
  atomicAdd(out, 1);  // before the fault
  if (*static_cast<volatile int*>(nowhere) == 1)
    out[1] = 1;  // after the fault
}

__global__ void spin(volatile int* flag) {
  flag[0] = 1;  // before the spin
  while (flag[1] == 0) {
  }
}

int* run_once() {
  int* out = nullptr;
  cudaMallocManaged(&out, 8);
  out[0] = out[1] = 0;
  count<<<1, 32>>>(out);
  cudaDeviceSynchronize();
  return out;
}

int main(int, char** argv) {
  const std::string way = argv[1];
  if (way == "nothing") return 0;
  if (way == "children") {
    for (int child = 0; child < 3; ++child) {
      if (fork() != 0) continue;
      if (child == 2) execl(argv[0], argv[0], "return", nullptr);
      run_once();
      child == 0 ? _exit(0) : void(raise(SIGKILL));
    }
    while (wait(nullptr) > 0) {
    }
  }
  int* out = run_once();
  if (way == "devices") {
    cudaSetDevice(1);
    run_once();
  } else if (way == "reset") {
    cudaDeviceReset();
    run_once();
  } else if (way == "nested") {
    parent<<<1, 2>>>(out);
  } else if (way == "graph") {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    count<<<1, 32, 0, cudaStreamPerThread>>>(out);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&ready, graph);
    for (int i = 0; i < 3; ++i) cudaGraphLaunch(ready, cudaStreamPerThread);
  } else if (way == "fault") {
    fault<<<1, 1>>>(out, nullptr);
  } else if (way == "killed") {
    out[0] = 0;
    spin<<<1, 1>>>(out);
    while (*static_cast<volatile int*>(out) == 0) usleep(1000);
    raise(SIGKILL);
  } else if (way == "pending") {
    for (int i = 0; i < 500; ++i) count<<<1, 32>>>(out);
    return 0;
  } else if (way == "abandoned") {
    spin<<<1, 1>>>(out);
    _exit(0);
  } else if (way == "ignored_fault") {
    fault<<<1, 1>>>(out, nullptr);
    return 0;
  } else if (way == "library") {
    dlclose(dlopen(argv[2], RTLD_NOW));
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
