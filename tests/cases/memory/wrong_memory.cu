// Invalid calls of each memory family, in both APIs.
// nvcc: -lcuda
// check-finds: double-free leak uninitialized
#include "memory.h"

__device__ int table[4];
alignas(4096) char plain[16384];
char *device, *pinned, *managed, *freed;
void* p;
CUdeviceptr a;
size_t n;
unsigned u;
int i;
cudaStream_t s;

void prepare() {
  if (device) return;
  cudaMalloc(&device, 4096), cudaMallocHost(&pinned, 4096), cudaMallocManaged(&managed, 16384);
  cudaStreamCreate(&s);
  add<<<1, 1>>>(device, 1);
}

void allocation() {
  prepare();
  SHOW(cuMemAlloc(nullptr, 4));
  SHOW(cuMemAlloc(&a, 0));
  SHOW(cuMemAlloc(&a, 1ull << 45));
  SHOW(cuMemAlloc(&a, SIZE_MAX));
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaMalloc(&p, SIZE_MAX));
  SHOW(cuMemAllocPitch(&a, &n, 0, 4, 4));
  SHOW(cuMemAllocPitch(&a, &n, 4, 4, 3));
  SHOW(cuMemAllocPitch(&a, nullptr, 4, 4, 4));
  SHOW(cudaMallocPitch(&p, nullptr, 0, 4));
  SHOW(cudaMallocPitch(&p, &n, 1ull << 40, 4));
  SHOW(cudaMallocPitch(&p, &n, 1 << 20, 1 << 30));
  SHOW(cuMemAllocManaged(&a, 0, 1));
  SHOW(cuMemAllocManaged(&a, 4, 4));
  SHOW(cudaMallocManaged(&p, 0));
  SHOW(cudaMallocManaged(&p, 4, 0));
  SHOW(cuMemHostAlloc(&p, 0, 0));
  SHOW(cuMemHostAlloc(&p, 4, 8));
  SHOW(cudaHostAlloc(&p, 4, 16));
  SHOW(cudaMallocHost(nullptr, 4));
  SHOW(cuMemFree(0));
  SHOW(cudaFree(device + 4));
  SHOW(cudaFree(pinned));
  SHOW(cudaFree(plain));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(managed));
  SHOW(cudaFreeHost(plain));
  SHOW(cudaFreeHost(pinned + 4));
  SHOW(cuMemFreeHost(nullptr));
  cudaMalloc(&freed, 8 * kMiB), cudaFree(freed);
  SHOW(cudaFree(freed));
  SHOW(cudaMemset(freed, 0, 4));
  SHOW(cudaMemcpy(freed, plain, 4, cudaMemcpyHostToDevice));
  SHOW(cuMemGetAddressRange(&a, &n, at(plain)));
  SHOW(cuMemGetAddressRange(&a, &n, 0));
  SHOW(cuMemGetInfo(nullptr, nullptr));
  SHOW(cudaHostRegister(nullptr, 4, 0));
  SHOW(cudaHostRegister(plain, 0, 0));
  SHOW(cudaHostRegister(plain, 4, 16));
  SHOW(cudaHostRegister(device, 4, 0));
  SHOW(cudaHostRegister(pinned, 4, 0));
  SHOW(cudaHostRegister(managed, 4, 0));
  SHOW(cudaHostRegister(ptr(4096), 4096, 0));
  SHOW(cudaHostRegister(plain, 100, 0));
  SHOW(cudaHostRegister(plain, 100, 0));
  SHOW(cudaHostRegister(plain + 50, 100, 0));
  SHOW(cudaHostRegister(plain + 200, 100, 0));
  SHOW(cudaHostUnregister(plain + 200));
  SHOW(cudaMemcpy(device, plain, 200, cudaMemcpyDefault));
  SHOW(cudaFreeHost(plain));
  SHOW(cudaHostUnregister(plain + 4));
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostUnregister(nullptr));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaHostUnregister(device));
  SHOW(cudaHostGetFlags(&u, plain));
  SHOW(cudaHostGetFlags(&u, device));
  SHOW(cudaHostGetFlags(&u, managed));
  SHOW(cudaHostGetFlags(nullptr, pinned));
  SHOW(cudaHostGetDevicePointer(&p, plain, 0));
  SHOW(cudaHostGetDevicePointer(&p, device, 0));
  SHOW(cudaHostGetDevicePointer(&p, managed, 0));
  SHOW(cudaHostGetDevicePointer(&p, pinned, 1));
  SHOW(cudaPointerGetAttributes(nullptr, device));
  SHOW(cuPointerGetAttribute(&n, CUpointer_attribute(99), at(device)));
  SHOW(cuPointerGetAttribute(nullptr, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, at(device)));
  SHOW(cuPointerGetAttributes(0, nullptr, nullptr, at(device)));
  SHOW(cuPointerSetAttribute(&u, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, at(device)));
  SHOW(cuPointerSetAttribute(&u, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, at(plain)));
}

void hints() {
  prepare();
  const CUdeviceptr m = at(managed);
  SHOW(cuMemPrefetchAsync(m, 0, kGpu, 0, s));
  SHOW(cuMemPrefetchAsync(m, 16385, kGpu, 0, s));
  SHOW(cuMemPrefetchAsync(m, 4, kGpu, 1, s));
  SHOW(cuMemPrefetchAsync(m, 4, kNoSuchGpu, 0, s));
  SHOW(cuMemPrefetchAsync(m, 4, kNowhere, 0, s));
  SHOW(cuMemPrefetchAsync(at(device), 4, kGpu, 0, s));
  SHOW(cuMemPrefetchAsync(at(pinned), 4, kGpu, 0, s));
  SHOW(cuMemPrefetchAsync(0, 4, kGpu, 0, s));
  SHOW(cuMemAdvise(m, 4, CUmem_advise(9), kGpu));
  SHOW(cuMemAdvise(m, 0, CU_MEM_ADVISE_SET_READ_MOSTLY, kGpu));
  SHOW(cuMemAdvise(at(device), 4, CU_MEM_ADVISE_SET_READ_MOSTLY, kGpu));
  for (int advice = 1; advice <= 6; ++advice) {
    for (auto place : {kNoSuchGpu, kNowhere, kNode}) SHOW(cuMemAdvise(m, 4, CUmem_advise(advice), place));
  }
  SHOW(cuMemRangeGetAttribute(&n, 8, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, m, 4));
  SHOW(cuMemRangeGetAttribute(&n, 6, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, m, 4));
  SHOW(cuMemRangeGetAttribute(&i, 4, CUmem_range_attribute(9), m, 4));
  SHOW(cuMemRangeGetAttribute(&i, 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, at(device), 4));
  SHOW(cudaStreamAttachMemAsync(s, device));
  SHOW(cudaStreamAttachMemAsync(s, managed + 4));
  SHOW(cudaStreamAttachMemAsync(s, managed, 4));
  SHOW(cudaStreamAttachMemAsync(s, managed, 0, 3));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed));
  SHOW(cudaStreamAttachMemAsync(s, managed, 16384));
  CUdeviceptr list[] = {m};
  size_t sizes[] = {4096}, zero[] = {0}, one[] = {1};
  CUmemLocation places[] = {kGpu};
  SHOW(cuMemPrefetchBatchAsync(list, sizes, 1, places, zero, 1, 0, s));
  SHOW(cuMemPrefetchBatchAsync(list, sizes, 1, places, zero, 1, 0, nullptr));
  SHOW(cuMemPrefetchBatchAsync(list, sizes, 1, places, one, 1, 0, s));
  SHOW(cuMemPrefetchBatchAsync(list, sizes, 0, places, zero, 1, 0, s));
  SHOW(cuMemDiscardBatchAsync(list, sizes, 1, 0, s));
  SHOW(cuMemDiscardBatchAsync(list, sizes, 1, 1, s));
  SHOW(cuMemDiscardAndPrefetchBatchAsync(list, sizes, 1, places, zero, 1, 0, s));
}

void copies() {
  prepare();
  const auto toDevice = cudaMemcpyHostToDevice, toHost = cudaMemcpyDeviceToHost, onDevice = cudaMemcpyDeviceToDevice;
  SHOW(cudaMemcpy(nullptr, plain, 4, toDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, toDevice));
  SHOW(cudaMemcpy(device, plain, 4097, toDevice));
  SHOW(cudaMemcpy(device, plain, 4, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(device, plain, 0, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(device, plain, 4, toHost));
  SHOW(cudaMemcpy(plain, device, 4, toDevice));
  SHOW(cudaMemcpy(device, plain, 4, onDevice));
  SHOW(cudaMemcpy(device, device + 8, 4, toDevice));
  SHOW(cudaMemcpy(device, device + 8, 4, toHost));
  SHOW(cudaMemcpy(device, pinned, 4, toHost));
  SHOW(cudaMemcpy(device, plain, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(plain, plain + 8, 4, toDevice));
  SHOW(cudaMemcpy(plain, pinned, 4097, cudaMemcpyDefault));
  SHOW(cuMemcpyHtoD(at(device), device + 8, 4));
  SHOW(cuMemcpyDtoH(device, at(device + 8), 4));
  SHOW(cuMemcpyDtoD(at(device), at(plain), 4));
  SHOW(cudaMemcpy2D(device, 8, plain, 16, 16, 2, toDevice));
  SHOW(cudaMemcpy2D(device, 8, plain, 16, 16, 1, toDevice));
  SHOW(cudaMemcpy2D(device, 8, plain, 16, 16, 0, toDevice));
  SHOW(cudaMemcpy2D(device, 512, plain, 16, 16, 9, toDevice));
  SHOW(cudaMemcpy2D(device, 1ull << 32, plain, 16, 16, 1, toDevice));
  SHOW(cudaMemcpy3D(nullptr));
  SHOW(cuMemcpy2D(nullptr));
  SHOW(cuMemcpy3D(nullptr));
  const cudaMemcpy3DParms good{nullptr, {}, {plain, 16, 16, 4}, nullptr, {}, {device, 16, 16, 4}, {16, 4, 2}, toDevice};
  cudaMemcpy3DParms box;
  SHOW(box = good, box.extent.width = 17, cudaMemcpy3D(&box));
  SHOW(box = good, box.extent.height = 5, cudaMemcpy3D(&box));
  SHOW(box = good, box.dstPos.x = 1, cudaMemcpy3D(&box));
  SHOW(box = good, box.dstPos.y = 1, cudaMemcpy3D(&box));
  SHOW(box = good, box.srcPtr.ptr = nullptr, cudaMemcpy3D(&box));
  SHOW(box = good, box.dstPtr.ysize = 0, cudaMemcpy3D(&box));
  SHOW(box = {}, cudaMemcpy3D(&box));
  const CUDA_MEMCPY2D rows{0,  0, CU_MEMORYTYPE_HOST,   plain,   0,          nullptr, 16,
                           0,  0, CU_MEMORYTYPE_DEVICE, nullptr, at(device), nullptr, 16,
                           16, 2};
  CUDA_MEMCPY2D r;
  SHOW(r = rows, r.dstPitch = 8, cuMemcpy2D(&r));
  SHOW(r = rows, r.dstPitch = 0, cuMemcpy2D(&r));
  SHOW(r = rows, r.dstPitch = 8, r.Height = 1, cuMemcpy2D(&r));
  SHOW(r = rows, r.dstXInBytes = 4, cuMemcpy2D(&r));
  SHOW(r = rows, r.srcMemoryType = CUmemorytype(0), cuMemcpy2D(&r));
  SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(plain, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(device, 0, 4097));
  SHOW(cudaMemset2D(device, 8, 0, 16, 2));
  SHOW(cudaMemset2D(device, 8, 0, 16, 1));
  SHOW(cudaMemset2D(device, 512, 0, 16, 9));
  SHOW(cudaMemset3D({device, 16, 16, 4}, 0, {16, 5, 2}));
  SHOW(cudaMemset3D({device, 16, 16, 4}, 0, {17, 4, 2}));
  SHOW(cudaMemset3D({device, 16, 16, 4}, 0, {16, 4, 65}));
  SHOW(cuMemsetD32(at(device + 2), 0, 1));
  SHOW(cuMemsetD16(at(device + 1), 0, 1));
  SHOW(cuMemsetD2D32(at(device), 18, 0, 1, 2));
  SHOW(cuMemsetD2D32(at(device), 18, 0, 1, 1));
  SHOW(cudaMemcpyToSymbol(table, plain, 17));
  SHOW(cudaMemcpyToSymbol(table, plain, 4, 16));
  SHOW(cudaMemcpyToSymbol(table, plain, 0, 20));
  SHOW(cudaMemcpyToSymbol(table, plain, 4, 0, toHost));
  SHOW(cudaMemcpyFromSymbol(plain, table, 4, 0, toDevice));
  SHOW(cudaMemcpyToSymbol(plain, plain, 4));
  SHOW(cudaMemcpyToSymbol(plain, plain, 0));
  SHOW(cudaMemcpyToSymbol(table, nullptr, 4));
  SHOW(cudaGetSymbolAddress(&p, plain));
  SHOW(cudaGetSymbolSize(&n, plain));
  SHOW(cudaGetSymbolAddress(&p, table), cudaFree(p));
  SHOW(cudaMemcpyPeer(device, 0, device + 8, 0, 4));
  SHOW(cudaMemcpyPeer(device, 99, device + 8, 0, 4));
  SHOW(cudaMemcpyPeer(device, 0, nullptr, 0, 4));
  SHOW(cuMemcpyPeer(at(device), nullptr, at(device + 8), nullptr, 4));
  CUdeviceptr to[] = {at(device)}, from[] = {at(plain)};
  size_t sizes[] = {4}, zero[] = {0}, one[] = {1};
  CUmemcpyAttributes ordered{CU_MEMCPY_SRC_ACCESS_ORDER_STREAM}, unset{};
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 1, &ordered, zero, 1, s));
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 1, &ordered, zero, 1, nullptr));
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 0, &ordered, zero, 1, s));
  SHOW(cuMemcpyBatchAsync(to, from, zero, 1, &ordered, zero, 1, s));
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 1, &unset, zero, 1, s));
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 1, &ordered, one, 1, s));
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 1, &ordered, zero, 0, s));
  SHOW(cuMemcpy3DBatchAsync(0, nullptr, 0, s));
  SHOW(cuStreamWriteValue32(s, 0, 1, 0));
  SHOW(cuStreamWriteValue32(s, at(device + 2), 1, 0));
  SHOW(cuStreamWriteValue64(s, at(device + 4), 1, 0));
  SHOW(cuStreamWriteValue32(s, at(plain), 1, 0));
  SHOW(cuStreamWriteValue32(s, at(device), 1, 8));
  SHOW(cuStreamWriteValue32(s, at(managed), 1, 0));
  CUstreamBatchMemOpParams operation{};
  SHOW(cuStreamBatchMemOp(s, 1, &operation, 0));
  SHOW(cuStreamBatchMemOp(s, 0, &operation, 0));
  SHOW(operation.operation = CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, cuStreamBatchMemOp(s, 1, &operation, 0));
  SHOW(cudaDeviceSynchronize());
}

void pools() {
  prepare();
  CUmemoryPool pool, made;
  SHOW(cuDeviceGetDefaultMemPool(&pool, 99));
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 99));
  SHOW(cudaDeviceGetMemPool(&pool, 99));
  SHOW(cuDeviceGetDefaultMemPool(nullptr, 0));
  SHOW(cuDeviceGetDefaultMemPool(&pool, 0));
  SHOW(cuDeviceSetMemPool(0, nullptr));
  SHOW(cudaDeviceSetMemPool(99, pool));
  SHOW(cuMemPoolDestroy(pool));
  SHOW(cuMemPoolDestroy(nullptr));
  SHOW(cuMemPoolTrimTo(nullptr, 0));
  SHOW(cuMemAllocAsync(&a, 0, s));
  SHOW(cuMemAllocAsync(nullptr, 4, s));
  SHOW(cuMemAllocAsync(&a, 1ull << 45, s));
  SHOW(cudaMallocAsync(&p, 0, s));
  SHOW(cuMemAllocFromPoolAsync(&a, 4, nullptr, s));
  SHOW(cudaFreeAsync(nullptr, s));
  SHOW(cuMemFreeAsync(0, s));
  SHOW(cudaFreeAsync(plain, s));
  SHOW(cudaMallocHost(&p, 4), cudaFreeAsync(p, s));
  SHOW(cudaMallocManaged(&p, 4), cudaFreeAsync(p, s));
  SHOW(cudaMalloc(&p, 4), cudaFreeAsync(p, s));
  SHOW(cuMemAllocAsync(&a, 64, s), cuMemFreeAsync(a + 4, s));
  CUmemPoolPtrExportData data{};
  CUipcMemHandle handle;
  SHOW(cuMemPoolExportPointer(&data, a));
  SHOW(cuMemPoolExportPointer(&data, at(device)));
  SHOW(cuIpcGetMemHandle(&handle, a));
  SHOW(cuMemFreeAsync(a, s));
  SHOW(cudaStreamSynchronize(s));
  SHOW(cuMemFreeAsync(a, s));
  for (int attribute = 0; attribute <= 9; ++attribute)
    SHOW(n = 1, cuMemPoolSetAttribute(pool, CUmemPool_attribute(attribute), &n));
  SHOW(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, nullptr));
  CUmemAccessDesc access;
  for (auto place : {kGpu, kNoSuchGpu, kNowhere, kHost}) {
    for (int flags : {0, 1, 3}) SHOW(access = {place, CUmemAccess_flags(flags)}, cuMemPoolSetAccess(pool, &access, 1));
    SHOW(cuMemPoolGetAccess(&access.flags, pool, &place));
    for (int type : {0, 1, 2}) {
      CUmemPoolProps props{CUmemAllocationType(type), CU_MEM_HANDLE_TYPE_NONE, place};
      SHOW(cuMemPoolCreate(&made, &props));
      SHOW(cuMemGetDefaultMemPool(&made, &place, props.allocType));
    }
  }
  CUmemPoolProps props{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_WIN32, kGpu};
  SHOW(cuMemPoolCreate(&made, &props));
  SHOW(cuMemPoolCreate(&made, nullptr));
  SHOW(cuMemPoolExportToShareableHandle(&i, pool, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  SHOW(cuMemPoolImportFromShareableHandle(&made, ptr(900), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
}

void mappings() {
  prepare();
  CUmemGenericAllocationHandle h, other;
  CUmemAllocationProp prop{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kGpu}, bad{};
  SHOW(cuMemGetAllocationGranularity(&n, &bad, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  SHOW(cuMemGetAllocationGranularity(&n, &prop, CUmemAllocationGranularity_flags(2)));
  SHOW(cuMemAddressReserve(&a, 0, 0, 0, 0));
  SHOW(cuMemAddressReserve(&a, 4096, 0, 0, 0));
  SHOW(cuMemAddressReserve(&a, kPage, 3, 0, 0));
  SHOW(cuMemAddressReserve(&a, kPage, 0, 0, 1));
  SHOW(cuMemAddressReserve(&a, kPage, 0, 4, 0));
  SHOW(cuMemAddressReserve(&a, 1ull << 60, 0, 0, 0));
  SHOW(cuMemCreate(&h, 0, &prop, 0));
  SHOW(cuMemCreate(&h, 4096, &prop, 0));
  SHOW(cuMemCreate(&h, kPage, &bad, 0));
  SHOW(cuMemCreate(&h, kPage, &prop, 1));
  SHOW(cuMemCreate(&h, 1ull << 45, &prop, 0));
  SHOW(bad = prop, bad.location = kNoSuchGpu, cuMemCreate(&h, kPage, &bad, 0));
  SHOW(cuMemAddressReserve(&a, 4 * kPage, 0, 0, 0));
  SHOW(cuMemCreate(&h, 2 * kPage, &prop, 0));
  SHOW(cuMemMap(a, 3 * kPage, 0, h, 0));
  SHOW(cuMemMap(a, kPage, kPage, h, 0));
  SHOW(cuMemMap(a, kPage, 0, h, 0));
  SHOW(cuMemUnmap(a, kPage));
  SHOW(cuMemMap(a + 4096, 2 * kPage, 0, h, 0));
  SHOW(cuMemMap(a, 2 * kPage, 0, 0, 0));
  CUmemAccessDesc access{kGpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, wrong{kNoSuchGpu, access.flags};
  unsigned long long flags;
  SHOW(cuMemSetAccess(a, 2 * kPage, &access, 1));
  SHOW(cuMemGetAccess(&flags, &kGpu, a));
  SHOW(cuMemRetainAllocationHandle(&other, ptr(a)));
  SHOW(cuMemMap(a, 2 * kPage, 0, h, 0));
  SHOW(cuMemMap(a, 2 * kPage, 0, h, 0));
  SHOW(cuMemcpyHtoD(a, plain, 4));
  SHOW(cuMemsetD8(a, 0, 4));
  SHOW(cuMemSetAccess(a, kPage, &access, 1));
  SHOW(cuMemSetAccess(a, 3 * kPage, &access, 1));
  SHOW(cuMemSetAccess(a, 2 * kPage, &wrong, 1));
  SHOW(wrong.location = kNode, cuMemSetAccess(a, 2 * kPage, &wrong, 1));
  SHOW(cuMemSetAccess(a, 2 * kPage, &access, 0));
  SHOW(cuMemExportToShareableHandle(&i, h, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  SHOW(cuMemImportFromShareableHandle(&other, ptr(900), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
  SHOW(cuMemRetainAllocationHandle(&other, device));
  SHOW(cuMemFree(a));
  SHOW(cuMemAddressFree(a, 4 * kPage));
  SHOW(cuMemUnmap(a, kPage));
  SHOW(cuMemUnmap(a, 2 * kPage));
  SHOW(cuMemUnmap(a, 2 * kPage));
  SHOW(cuMemUnmap(at(device), kPage));
  SHOW(cuMemRelease(h));
  SHOW(cuMemRelease(0));
  SHOW(cuMemAddressFree(a, kPage));
  SHOW(cuMemAddressFree(a, 4 * kPage));
  SHOW(cuMemAddressFree(a, 4 * kPage));
}

void sharing() {
  prepare();
  cudaIpcMemHandle_t handle{};
  cudaIpcEventHandle_t shared{};
  cudaEvent_t event, opened;
  SHOW(cudaIpcOpenMemHandle(&p, handle, 1));
  SHOW(cudaIpcOpenEventHandle(&opened, shared));
  SHOW(cudaIpcGetMemHandle(&handle, nullptr));
  SHOW(cudaIpcGetMemHandle(&handle, plain));
  SHOW(cudaIpcGetMemHandle(&handle, pinned));
  SHOW(cudaIpcGetMemHandle(&handle, managed));
  SHOW(cudaIpcGetMemHandle(&handle, device + 4));
  SHOW(cudaIpcOpenMemHandle(&p, handle, 1));
  SHOW(cudaIpcOpenMemHandle(&p, handle, 2));
  SHOW(cudaIpcCloseMemHandle(device));
  SHOW(cudaIpcCloseMemHandle(nullptr));
  SHOW(cudaEventCreate(&event), cudaIpcGetEventHandle(&shared, event));
  SHOW(cudaIpcGetEventHandle(&shared, nullptr));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming),
       cudaIpcGetEventHandle(&shared, event));
  SHOW(cudaIpcOpenEventHandle(&opened, shared));
  SHOW(i = 7, cudaDeviceCanAccessPeer(&i, 0, 0));
  SHOW(i);
  SHOW(cudaDeviceCanAccessPeer(&i, 0, 99));
  SHOW(cuDeviceCanAccessPeer(nullptr, 0, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceEnablePeerAccess(99, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 1));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaDeviceDisablePeerAccess(99));
  SHOW(cudaDeviceGetP2PAttribute(&i, cudaDevP2PAttrAccessSupported, 0, 0));
  SHOW(cuDeviceGetP2PAttribute(&i, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 99));
  CUcontext primary, second;
  cuCtxGetCurrent(&primary), cuCtxCreate(&second, nullptr, 0, 0);
  SHOW(cuCtxEnablePeerAccess(nullptr, 0));
  SHOW(cuCtxEnablePeerAccess(second, 0));
  SHOW(cuCtxEnablePeerAccess(primary, 0));
  SHOW(cuCtxDisablePeerAccess(primary));
  SHOW(cuMemsetD8(at(device), 0, 4));
  SHOW(add<<<1, 1>>>(device, 5), cudaDeviceSynchronize());
  SHOW(first(device));
  SHOW(cudaFree(device));
}

int main(int argc, char** argv) {
  return runSections(argc, argv, {allocation, hints, copies, pools, mappings, sharing});
}
