// Relocatable device code that calls out: printf, malloc and free, assert, and function pointers fetched by the host.
// nvcc: -rdc=true
#include <cassert>

#include "../common/case.h"

constexpr int kThreads = 96;

__global__ void formats(int number, double real, const char* text) {
  printf("exact printf.plain no arguments\n");
  printf("exact printf.integers %d %u %x %#o [%6d] [%-6d] [%+06d]\n", -number, -number, number, number, number, number,
         number);
  printf("exact printf.wide %lld %llx %hd %c\n", -(1ll << 40) * number, ~0ull / number, short(-7), 'a' + number % 26);
  printf("exact printf.reals %f %.2e %g [%9.3f] %f\n", real, real, real * 1e-9, float(real),
         real / (number - number % 1000));
  printf("exact printf.text %s [%8s] [%.3s] 100%%\n", text, "right", "truncated");
  const int returned = printf("exact printf.mixed %c %f %d %lld\n", 'x', 0.5f, 7, 8ll);
  printf("exact printf.returns %d\n", returned);
}

__global__ void greet() {
  if (threadIdx.x % 32 == 5) printf("exact printf.block%d.thread%d %d\n", blockIdx.x, threadIdx.x, blockDim.x * gridDim.x);
}

struct Node {
  Node* next;
  int value;
};

// The lists outlive the kernel that makes them.
__global__ void buildLists(Node** heads) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  Node* head = nullptr;
  for (int i = 0; i <= t % 5; ++i) {
    Node* node = static_cast<Node*>(malloc(sizeof(Node) + 8 * i));
    assert(node != nullptr && reinterpret_cast<uintptr_t>(node) % 16 == 0);
    *node = {head, t * 3 + i};
    head = node;
  }
  heads[t] = head;
}

using Fold = int (*)(int, int);
__host__ __device__ int horner(int total, int value) { return total * 7 % 1000 + value; }
__host__ __device__ int alternate(int total, int value) { return value - total; }
__device__ Fold folds[] = {horner, alternate};

__global__ void foldLists(Node* const* heads, Fold fold, int* out) {
  int total = 0;
  for (const Node* node = heads[threadIdx.x]; node; node = node->next) total = fold(total, node->value);
  out[threadIdx.x] = total;
}

__global__ void freeLists(Node** heads) {
  for (Node* node = heads[kThreads - 1 - threadIdx.x]; node;) {
    Node* next = node->next;
    free(node);
    node = next;
  }
}

__global__ void askTooMuch(size_t bytes, void** result) { *result = malloc(bytes); }

int main() {
  size_t heap;
  CHECK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  printExact("heap.default", heap);
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  CHECK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  printExact("heap.raised", heap);

  DeviceArray<char> text(std::vector<char>{'d', 'e', 'v', 'i', 'c', 'e', 0});
  DeviceArray<Node*> heads(kThreads);
  buildLists<<<3, kThreads / 3>>>(heads);
  formats<<<1, 1>>>(421, 1234.5678, text);
  greet<<<2, 64>>>();
  finishKernels();

  Fold onDevice[2];
  const Fold onHost[] = {horner, alternate};
  CHECK(cudaMemcpyFromSymbol(onDevice, folds, sizeof onDevice));
  DeviceArray<int> out(kThreads);
  for (int f = 0; f < 2; ++f) {
    foldLists<<<1, kThreads>>>(heads, onDevice[f], out);
    finishKernels();
    std::vector<int> want(kThreads);
    for (int t = 0; t < kThreads; ++t)
      for (int i = t % 5; i >= 0; --i) want[t] = onHost[f](want[t], t * 3 + i);
    reportEqual("fold" + std::to_string(f), out.host(), want);
  }
  freeLists<<<1, kThreads>>>(heads);

  DeviceArray<void*> result(1);
  askTooMuch<<<1, 1>>>(4 * heap, result);
  finishKernels();
  verify("heap.exhausted_gives_null", result.at(0) == nullptr);
  return exitStatus();
}
