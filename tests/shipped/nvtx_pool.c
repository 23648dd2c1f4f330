// Describes a pool through NVIDIA's own headers. With SHOW_CALLS, it stands in for our driver, and prints what that is
// told.
#include <nvtx3/nvToolsExtMem.h>
#include <stdio.h>

static char pool[256];

#ifdef SHOW_CALLS
void twinwarp_add_region(char* start, size_t bytes) { printf("add %td+%zu\n", start - pool, bytes); }
void twinwarp_free_region(char* start) { printf("free %td\n", start - pool); }
void twinwarp_remove_regions(char* start, size_t bytes) { printf("remove %td+%zu\n", start - pool, bytes); }
#endif

static nvtxMemHeapHandle_t add_heap(uint32_t usage, size_t offset, size_t bytes) {
  const nvtxMemVirtualRangeDesc_t range = {bytes, pool + offset};
  const nvtxMemHeapDesc_t heap = {NVTX_EXT_COMPATID_MEM,         sizeof heap,  0,     usage,
                                  NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof range, &range};
  return nvtxMemHeapRegister(NULL, &heap);
}

// Returns the handle of the second.
static nvtxMemRegionHandle_t add_two_regions(nvtxMemHeapHandle_t heap, size_t offset) {
  const nvtxMemVirtualRangeDesc_t ranges[] = {{8, pool + offset}, {4, pool + offset + 16}};
  nvtxMemRegionHandle_t handles[2] = {NULL, NULL};
  const nvtxMemRegionsRegisterBatch_t batch = {
      NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 2, sizeof *ranges, ranges, handles};
  nvtxMemRegionsRegister(NULL, &batch);
  return handles[1];
}

static void resize_region(size_t offset, size_t bytes) {
  const nvtxMemVirtualRangeDesc_t range = {bytes, pool + offset};
  const nvtxMemRegionsResizeBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1,
                                             sizeof range,          &range};
  nvtxMemRegionsResize(NULL, &batch);
}

static void free_region(uint32_t type, nvtxMemRegionRef_t region) {
  const nvtxMemRegionsUnregisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, type, 1, sizeof region, &region};
  nvtxMemRegionsUnregister(NULL, &batch);
}

int main(void) {
  const nvtxMemHeapHandle_t heap = add_heap(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, 0, 64);
  const nvtxMemRegionHandle_t second = add_two_regions(heap, 0);
  resize_region(0, 12);
  free_region(NVTX_MEM_REGION_REF_TYPE_POINTER, (nvtxMemRegionRef_t){.pointer = pool});
  free_region(NVTX_MEM_REGION_REF_TYPE_HANDLE, (nvtxMemRegionRef_t){.handle = second});
  nvtxMemHeapReset(NULL, heap);
  nvtxMemHeapUnregister(NULL, heap);

  add_two_regions(add_heap(NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT, 64, 64), 64);

  add_two_regions(NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE, 128);
  nvtxMemHeapReset(NULL, NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE);

  const int level = nvtxRangePushA("range");
  printf("others %d %d %p %p\n", level, nvtxRangePop(), (void*)nvtxDomainCreateA("domain"),
         (void*)nvtxMemPermissionsCreate(NULL, 0));
  return 0;
}
