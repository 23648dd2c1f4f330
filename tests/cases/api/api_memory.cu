// Each kind of memory: pinned, mapped, registered, managed, pooled, pitched, and variables reached by symbol.
#include "../common/case.h"

constexpr int kCount = 1024;
constexpr size_t kBytes = kCount * sizeof(int);

__constant__ int coefficients[4] = {1, 2, 3, 4};
__device__ int offsets[3] = {100, 200, 300};
__device__ int* chosenOffset = &offsets[1];
__managed__ int visits = 5;

__global__ void transform(int* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = data[i] * coefficients[i % 4] + *chosenOffset;
  if (threadIdx.x == 0) atomicAdd(&visits, 1);
}

__global__ void addCoordinates(cudaPitchedPtr box, int height) {
  auto* row = reinterpret_cast<short*>(static_cast<char*>(box.ptr) + (blockIdx.y * height + blockIdx.x) * box.pitch);
  row[threadIdx.x] += threadIdx.x + 20 * blockIdx.x + 400 * blockIdx.y;
}

void exercise(const std::string& label, int* memory, const std::vector<int>& start, cudaStream_t stream) {
  cudaPointerAttributes attributes;
  CHECK(cudaPointerGetAttributes(&attributes, memory + 3));
  printExact(label + ".type", attributes.type);
  printExact(label + ".host_can_reach", attributes.hostPointer == memory + 3);
  std::vector<int> got(kCount), want = start;
  CHECK(cudaMemcpyAsync(memory, start.data(), kBytes, cudaMemcpyDefault, stream));
  transform<<<kCount / 256, 256, 0, stream>>>(static_cast<int*>(attributes.devicePointer) - 3);
  CHECK(cudaMemcpyAsync(got.data(), memory, kBytes, cudaMemcpyDefault, stream));
  CHECK(cudaStreamSynchronize(stream));
  for (int i = 0; i < kCount; ++i) want[i] = want[i] * (i % 4 == 2 ? -9 : i % 4 + 1) + 777;
  reportEqual(label, got, want);
  if (attributes.hostPointer) verify(label + ".read_in_place", std::equal(want.begin(), want.end(), memory));
}

void pitched(Random& random) {
  constexpr int kWidth = 19, kHeight = 7, kDepth = 5, kRow = kWidth * sizeof(short);
  auto want = random.integers<short>(kWidth * kHeight * kDepth, -999, 999);
  cudaPitchedPtr box;
  cudaMemcpy3DParms copy{};
  copy.extent = make_cudaExtent(kRow, kHeight, kDepth);
  CHECK(cudaMalloc3D(&box, copy.extent));
  printExact("pitch", box.pitch);
  copy.srcPtr = make_cudaPitchedPtr(want.data(), kRow, kWidth, kHeight);
  copy.dstPtr = box;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
  CHECK(cudaMemset2D(static_cast<char*>(box.ptr) + 2 * box.pitch + 6, box.pitch, 1, 8, 3));
  addCoordinates<<<dim3(kHeight, kDepth), kWidth>>>(box, kHeight);
  std::vector<short> got(want.size());
  CHECK(cudaMemcpy2D(got.data(), kRow, box.ptr, box.pitch, kRow, kHeight * kDepth, cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < want.size(); ++i) {
    const int x = i % kWidth, row = i / kWidth;
    if (row >= 2 && row < 5 && x >= 3 && x < 7) want[i] = 0x0101;
    want[i] += x + 20 * (row % kHeight) + 400 * (row / kHeight);
  }
  reportEqual("pitched", got, want);
  CHECK(cudaFree(box.ptr));
}

int main() {
  Random random(23);
  const auto start = random.integers<int>(kCount, -5000, 5000);
  const int coefficient = -9, offset = 777;
  int *address, copied[4];
  size_t size;
  CHECK(cudaMemcpyToSymbol(coefficients, &coefficient, sizeof(int), 2 * sizeof(int)));
  CHECK(cudaMemcpyFromSymbol(copied, coefficients, sizeof copied));
  reportEqual("symbol.constant", std::vector<int>(copied, copied + 4), {1, 2, -9, 4});
  CHECK(cudaGetSymbolSize(&size, offsets));
  reportValue("symbol.size", size, 3 * sizeof(int));
  CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), offsets));
  CHECK(cudaMemcpy(address + 1, &offset, sizeof(int), cudaMemcpyHostToDevice));
  visits += 1000;

  cudaStream_t stream;
  int *device, *pinned, *managed, *pooled, *mapped;
  alignas(4096) static int registered[kCount];
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMalloc(&device, kBytes));
  CHECK(cudaHostAlloc(&pinned, kBytes, cudaHostAllocMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  verify("mapped.same_address", mapped == pinned);
  CHECK(cudaHostRegister(registered, kBytes, cudaHostRegisterMapped));
  CHECK(cudaMallocManaged(&managed, kBytes));
  CHECK(cudaMemPrefetchAsync(managed, kBytes, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0, stream));
  CHECK(cudaMallocAsync(&pooled, kBytes, stream));
  verify("aligned_to_256", (reinterpret_cast<uintptr_t>(device) | reinterpret_cast<uintptr_t>(pooled)) % 256 == 0);
  exercise("device", device, start, stream);
  exercise("pinned", pinned, start, stream);
  exercise("registered", registered, start, stream);
  exercise("managed", managed, start, stream);
  exercise("pooled", pooled, start, stream);
  reportValue("managed_variable", visits, 1005 + 5 * kCount / 256);

  cudaMemPool_t pool;
  uint64_t used;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  printExact("pool.used", used);
  CHECK(cudaFreeAsync(pooled, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  printExact("pool.used_after_free", used);

  cudaPointerAttributes attributes;
  CHECK(cudaHostUnregister(registered));
  CHECK(cudaPointerGetAttributes(&attributes, registered));
  printExact("plain_host.type", attributes.type);
  pitched(random);
  CHECK(cudaFreeHost(pinned));
  for (int* memory : {device, managed}) CHECK(cudaFree(memory));
  CHECK(cudaStreamDestroy(stream));
  return exitStatus();
}
