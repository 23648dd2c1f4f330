// The path for a full list returns without releasing the lock, so every later block spins for ever. Hangs a GPU.
// expect: deadlock
constexpr int kCapacity = 2;

struct List {
  int lock, size, items[kCapacity];
};

__global__ void append(List* list) {
  while (atomicCAS(&list->lock, 0, 1) != 0) continue;  // fault
  __threadfence();
  if (list->size == kCapacity) return;
  list->items[list->size++] = blockIdx.x;
  __threadfence();
  atomicExch(&list->lock, 0);
}

int main() {
  List* list;
  cudaMalloc(&list, sizeof(List));
  cudaMemset(list, 0, sizeof(List));
  append<<<6, 1>>>(list);
  cudaDeviceSynchronize();
  cudaFree(list);
  return 0;
}
