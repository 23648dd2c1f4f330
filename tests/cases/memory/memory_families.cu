// Valid calls of each memory family: what pointers, ranges and pools say of themselves, and the data that arrives.
// nvcc: -lcuda
// check-finds: out-of-bounds
// check-changes-results: with checks on, pools do not reuse memory
#include <sys/wait.h>
#include <unistd.h>

#include "memory.h"

__device__ int variable[64];
alignas(4096) int registered[2048];
constexpr auto kFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
const CUmemAccessDesc kWritable{kGpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

void describe(const char* name, const void* start) {
  startResult(name), std::printf("attributes");
  for (int key : {1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 17}) {
    auto attribute = CUpointer_attribute(key);
    long long alone = 0, listed = 0;
    void* to = &listed;
    const int code = cuPointerGetAttribute(&alone, attribute, at(start) + 8);
    const int listCode = cuPointerGetAttributes(1, &attribute, &to, at(start) + 8);
    const auto stable = [&](long long value) {
      if (key == 1 || key == 7 || key == 17) return int(value != 0);
      return int(value != 0 && (key == 3 || key == 4 || key == 11) ? value - at(start) + 1000 : value);
    };
    std::printf(" %d=%d/%d,%d/%d", key, code, stable(alone), listCode, stable(listed));
  }
  unsigned flags = 0;
  const int code = cuMemHostGetFlags(&flags, const_cast<void*>(start));
  std::printf(" flags=%d/%u\n", code, flags);
}

void pointers() {
  void* p;
  cudaMalloc(&p, 1000), describe("device", p);
  cudaMallocHost(&p, 1000), describe("pinned", p);
  cudaHostAlloc(&p, 1000, 5), describe("combined", p);
  cudaMallocManaged(&p, 1000), describe("managed", p);
  cudaMallocAsync(&p, 1000, nullptr), describe("pooled", p);
  cudaGetSymbolAddress(&p, variable), describe("variable", p);
  describe("plain", registered);
  cudaHostRegister(registered, 5000, 1), describe("registered", registered);
  add<<<1, 1024>>>(registered, 3);
  SHOW(cudaHostUnregister(registered));
  SHOW(cudaDeviceSynchronize(), registered[1023]);
}

void ranges() {
  CUdeviceptr m;
  cuMemAllocManaged(&m, kPage, CU_MEM_ATTACH_GLOBAL);
  const auto print = [&](size_t bytes) {
    startResult("range");
    for (int key = 1; key <= 8; ++key) {
      int values[2] = {77, 77};
      const int code = cuMemRangeGetAttribute(values, key == 3 ? 8 : 4, CUmem_range_attribute(key), m, bytes);
      std::printf("%d/%d,%d%c", code, values[0], values[1], key == 8 ? '\n' : ' ');
    }
  };
  print(kPage);
  for (auto place : {kGpu, kHost}) {
    for (int advice : {1, 3, 5}) cuMemAdvise(m, 100, CUmem_advise(advice), place);
    cuMemPrefetchAsync(m, 100, place, 0, nullptr), cuCtxSynchronize();
    print(4096), print(kPage);
  }
  for (int advice : {2, 4, 6}) cuMemAdvise(m, kPage, CUmem_advise(advice), kGpu);
  print(4096);
}

void pools() {
  CUmemoryPool pool, current;
  CUmemPoolProps props{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kGpu, nullptr, 64 * kMiB};
  SHOW(cuMemPoolCreate(&pool, &props));
  const auto print = [&] {
    startResult("pool");
    for (int key = 1; key <= 8; ++key) {
      long long value = 0;
      cuMemPoolGetAttribute(pool, CUmemPool_attribute(key), &value);
      std::printf("%lld%c", value, key == 8 ? '\n' : ' ');
    }
  };
  CUdeviceptr a, b, c;
  uint64_t all = UINT64_MAX, zero = 0;
  cuDeviceSetMemPool(0, pool), print();
  cuMemAllocAsync(&a, 1000, nullptr), cuMemAllocAsync(&b, 40 * kMiB, nullptr), print();
  SHOW(cuMemAllocAsync(&c, 100 * kMiB, nullptr));
  cuMemFreeAsync(b, nullptr), print();
  SHOW(cuMemAllocAsync(&c, 40 * kMiB, nullptr), b == c);
  cuMemFreeAsync(c, nullptr), cuCtxSynchronize(), print();
  cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &all), cuMemFreeAsync(a, nullptr), cuCtxSynchronize(),
      print();
  cuMemPoolTrimTo(pool, 0), cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero), print();
  SHOW(cuMemAllocAsync(&a, 4, nullptr), cuMemFree(a));
  SHOW(cuMemPoolDestroy(pool), cuDeviceGetMemPool(&current, 0), cuDeviceGetDefaultMemPool(&pool, 0), current == pool);
}

void mappings() {
  CUmemAllocationProp prop{CU_MEM_ALLOCATION_TYPE_PINNED, kFile, kGpu}, got;
  CUmemGenericAllocationHandle made, imported, retained;
  CUdeviceptr a;
  size_t grain;
  unsigned long long flags;
  int file;
  SHOW(cuMemGetAllocationGranularity(&grain, &prop, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED), grain);
  SHOW(cuMemAddressReserve(&a, 3 * kPage, 0, 0, 0));
  SHOW(cuMemCreate(&made, kPage, &prop, 0));
  describe("reserved", ptr(a));
  SHOW(cuMemExportToShareableHandle(&file, made, kFile, 0));
  SHOW(cuMemImportFromShareableHandle(&imported, ptr(file), kFile));
  SHOW(cuMemGetAllocationPropertiesFromHandle(&got, imported), got.location.type);
  SHOW(cuMemMap(a, kPage, 0, made, 0));
  SHOW(cuMemMap(a + kPage, kPage, 0, imported, 0));
  SHOW(cuMemGetAccess(&flags, &kGpu, a), flags);
  SHOW(cuMemSetAccess(a, 2 * kPage, &kWritable, 1));
  SHOW(cuMemGetAccess(&flags, &kGpu, a + kPage), flags);
  describe("mapped", ptr(a + kPage));
  SHOW(cuMemRetainAllocationHandle(&retained, ptr(a + 8)), retained == made);
  SHOW(cuMemRelease(retained));
  SHOW(cuMemRelease(made));
  SHOW(cuMemRelease(imported));
  SHOW(cuMemsetD32(a, 5, kPage / 2));
  SHOW(add<<<1, 64>>>(ptr(a + kPage - 128), 2), first(ptr(a)));
  SHOW(cuMemUnmap(a, 2 * kPage));
  SHOW(cuMemAddressFree(a, 3 * kPage));
}

void batches() {
  cudaStream_t waiter, writer;
  int *device, *host;
  cudaStreamCreateWithFlags(&waiter, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&writer, cudaStreamNonBlocking);
  cudaMalloc(&device, 4096), cudaMallocHost(&host, 4096);
  for (int i = 0; i < 1024; ++i) host[i] = i;
  void* to[] = {device, device + 512};
  const void* from[] = {host + 512, host};
  size_t sizes[] = {2048, 2048}, start = 0;
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  SHOW(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, writer));
  cudaMemcpy3DBatchOp box{
      {cudaMemcpyOperandTypePointer}, {cudaMemcpyOperandTypePointer}, {8, 2, 2}, cudaMemcpySrcAccessOrderStream};
  box.src.op.ptr = {device, 64, 4}, box.dst.op.ptr = {host};
  SHOW(cudaStreamSynchronize(writer), cudaMemcpy3DBatchAsync(1, &box, 0, writer));
  SHOW(cudaStreamSynchronize(writer), host[7]);
  cudaMemcpy3DPeerParms peer{nullptr, {4, 1, 0}, {device, 64, 64, 4}, 0, nullptr, {}, {device + 900, 8, 8, 2},
                             0,       {8, 2, 2}};
  SHOW(cudaMemcpy3DPeer(&peer));
  SHOW(first(device + 907));
  SHOW(cuStreamWaitValue32(waiter, at(host), 600, CU_STREAM_WAIT_VALUE_GEQ));
  SHOW(cuStreamWriteValue64(waiter, at(device), 41, 0));
  SHOW(cudaStreamQuery(waiter));
  *static_cast<volatile int*>(host) = 601;
  SHOW(cudaStreamSynchronize(waiter), first(device));
}

struct Shared {
  cudaIpcMemHandle_t memory;
  cudaIpcEventHandle_t event;
  cudaMemPoolPtrExportData pooled;
  int pool;
};

int child() {
  Shared shared;
  void *memory, *again, *pooled;
  cudaEvent_t event;
  cudaMemPool_t pool;
  if (read(0, &shared, sizeof shared) != sizeof shared) return 1;
  SHOW(cudaIpcOpenMemHandle(&memory, shared.memory, 1));
  SHOW(cudaIpcOpenMemHandle(&again, shared.memory, 1), again == memory);
  SHOW(cudaIpcOpenEventHandle(&event, shared.event));
  SHOW(cudaStreamWaitEvent(nullptr, event));
  SHOW(cudaMemPoolImportFromShareableHandle(&pool, ptr(shared.pool), cudaMemHandleTypePosixFileDescriptor, 0));
  SHOW(cuMemPoolSetAccess(pool, &kWritable, 1));
  SHOW(cudaMemPoolImportPointer(&pooled, pool, &shared.pooled));
  SHOW(cudaMallocFromPoolAsync(&again, 4, pool, nullptr));
  describe("opened", memory);
  add<<<1, 32>>>(memory, 10), add<<<1, 32>>>(pooled, 20);
  SHOW(cudaEventRecord(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaFree(pooled));
  for (int i = 0; i < 3; ++i) SHOW(cudaIpcCloseMemHandle(memory));
  return 0;
}

void processes() {
  Shared shared;
  void *memory, *pooled;
  cudaEvent_t event;
  CUmemoryPool pool;
  CUmemPoolProps props{CU_MEM_ALLOCATION_TYPE_PINNED, kFile, kGpu};
  cudaMalloc(&memory, 128), cudaMemset(memory, 0, 128), add<<<1, 32>>>(memory, 1);
  cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming);
  cuMemPoolCreate(&pool, &props), cudaMallocFromPoolAsync(&pooled, 128, pool, nullptr), cudaMemset(pooled, 0, 128);
  SHOW(cudaIpcGetMemHandle(&shared.memory, memory));
  SHOW(cudaIpcGetEventHandle(&shared.event, event));
  SHOW(cuMemPoolExportToShareableHandle(&shared.pool, pool, kFile, 0));
  SHOW(cudaMemPoolExportPointer(&shared.pooled, pooled));
  shared.pool = dup(shared.pool);
  cudaEventRecord(event);
  int ends[2], status;
  if (pipe(ends) != 0 || write(ends[1], &shared, sizeof shared) != sizeof shared) return;
  if (fork() == 0) dup2(ends[0], 0), execl("/proc/self/exe", "child", "child", nullptr), _exit(1);
  SHOW(wait(&status), status);
  SHOW(cudaEventQuery(event));
  SHOW(first(memory));
  SHOW(first(pooled));
}

// It ends in a fault, so it comes last.
void readOnly() {
  CUmemAllocationProp prop{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kGpu};
  const CUmemAccessDesc readable{kGpu, CU_MEM_ACCESS_FLAGS_PROT_READ};
  CUmemGenericAllocationHandle made;
  CUdeviceptr a;
  cuMemAddressReserve(&a, kPage, 0, 0, 0), cuMemCreate(&made, kPage, &prop, 0), cuMemMap(a, kPage, 0, made, 0);
  cuMemSetAccess(a, kPage, &kWritable, 1), cuMemsetD32(a, 9, 1), cuCtxSynchronize();
  SHOW(cuMemSetAccess(a, kPage, &readable, 1));
  SHOW(first(ptr(a)));
  SHOW(add<<<1, 32>>>(ptr(a), 1), cudaDeviceSynchronize());
  void* p;
  size_t bytes;
  cudaPointerAttributes attributes;
  SHOW(cudaMalloc(&p, 4));
  SHOW(cudaMallocAsync(&p, 4, nullptr));
  SHOW(cudaMallocHost(&p, 4));
  SHOW(cudaFree(nullptr));
  SHOW(cudaMemGetInfo(&bytes, &bytes));
  SHOW(cudaPointerGetAttributes(&attributes, ptr(a)));
  SHOW(cuMemUnmap(a, kPage));
  SHOW(cuMemRelease(made));
}

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], "child") == 0) return labelPrefix = "child.", child();
  return runSections(argc, argv, {pointers, ranges, pools, mappings, batches, processes, readOnly});
}
