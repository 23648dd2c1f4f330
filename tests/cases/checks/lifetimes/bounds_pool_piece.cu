// A pool tells tools of its pieces by NVTX. A kernel with no guard writes past the end of one, inside the pool.
// expect: out-of-bounds
#include <nvtx3/nvToolsExtMem.h>

__global__ void fill(int* data, int count) {
  data[threadIdx.x] = count;  // fault
}

int main() {
  int *pool, result;
  cudaMalloc(&pool, 4096);
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("pool");
  const nvtxMemVirtualRangeDesc_t whole = {4096, pool}, piece = {50 * sizeof(int), pool};
  const nvtxMemHeapDesc_t description = {NVTX_EXT_COMPATID_MEM, sizeof description, 0, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                         NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof whole, &whole};
  const nvtxMemHeapHandle_t heap = nvtxMemHeapRegister(domain, &description);
  const nvtxMemRegionsRegisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1,
                                               sizeof piece, &piece};
  nvtxMemRegionsRegister(domain, &batch);
  fill<<<1, 64>>>(pool, 50);
  cudaMemcpy(&result, pool + 49, sizeof result, cudaMemcpyDeviceToHost);
  nvtxMemHeapUnregister(domain, heap);
  cudaFree(pool);
  return 0;
}
