// Two simulated devices, through our driver. What is expected is what the CUDA Driver API's reference says.
#include <cuda.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <future>

namespace twinwarp::test {
namespace {

#define ASSERT_OK(call) ASSERT_EQ(call, CUDA_SUCCESS)

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr CUmemAccessDesc kSecondMayWrite{{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

constexpr const char* kIncrement = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry increment(.param .u64 values) {
  .reg .b32 thread, value;
  .reg .b64 address;
  ld.param.u64 address, [values];
  mov.u32 thread, %tid.x;
  mad.wide.u32 address, thread, 4, address;
  ld.global.u32 value, [address];
  add.u32 value, value, 1;
  st.global.u32 [address], value;
  ret;
})";

// Each test starts in a new context of device 0. A device has 256 MiB.
class Devices : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    setenv("TWINWARP_ENABLE_CUDASIM", "1", 1);
    setenv("TWINWARP_SIM_DEVICES", "2", 1);
    setenv("TWINWARP_SIM_MEMORY_MB", "256", 1);
    setenv("TWINWARP_SCHEDULE", GetParam(), 1);
    ASSERT_OK(cuInit(0));
    ASSERT_OK(cuCtxCreate(&second_, nullptr, 0, 1));
    ASSERT_OK(cuCtxCreate(&first_, nullptr, 0, 0));
  }

  void TearDown() override {
    cuCtxDestroy(first_);
    cuCtxDestroy(second_);
    for (const char* name : {"TWINWARP_SIM_DEVICES", "TWINWARP_SIM_MEMORY_MB"}) unsetenv(name);
  }

  static CUdeviceptr holding(unsigned value) {
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, 128), CUDA_SUCCESS);
    EXPECT_EQ(cuMemsetD32(address, value, 32), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
    return address;
  }

  static unsigned read(CUdeviceptr address) {
    unsigned value = 0;
    EXPECT_EQ(cuMemcpyDtoH(&value, address, sizeof value), CUDA_SUCCESS);
    return value;
  }

  // Leaves the context current.
  static CUresult increment_in(CUcontext context, CUdeviceptr address, CUresult of_launch = CUDA_SUCCESS) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    std::array<void*, 1> parameters = {&address};
    cuCtxSetCurrent(context);
    EXPECT_EQ(cuModuleLoadData(&module, kIncrement), CUDA_SUCCESS);
    EXPECT_EQ(cuModuleGetFunction(&function, module, "increment"), CUDA_SUCCESS);
    EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, parameters.data(), nullptr), of_launch);
    return cuCtxSynchronize();
  }

  CUcontext first_ = nullptr, second_ = nullptr;
};

TEST_P(Devices, CopiesAndAttributesNeedNoPeerAccess) {
  const CUdeviceptr from = holding(7);
  ASSERT_OK(cuCtxSetCurrent(second_));
  const CUdeviceptr to = holding(0);
  ASSERT_OK(cuMemcpyPeer(to, second_, from, first_, 128));
  EXPECT_EQ(read(to), 7);
  for (const auto& [address, expected] : {std::pair(from, 0), std::pair(to, 1)}) {
    int ordinal = -1;
    ASSERT_OK(cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address));
    EXPECT_EQ(ordinal, expected);
  }
}

TEST_P(Devices, AKernelReachesAPeerOnlyWhileAccessIsEnabled) {
  const CUdeviceptr values = holding(7);
  ASSERT_OK(cuCtxSetCurrent(second_));
  ASSERT_OK(cuCtxEnablePeerAccess(first_, 0));
  EXPECT_EQ(cuCtxEnablePeerAccess(first_, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  ASSERT_OK(increment_in(second_, values));
  ASSERT_OK(cuCtxDisablePeerAccess(first_));
  EXPECT_EQ(increment_in(second_, values), CUDA_ERROR_ILLEGAL_ADDRESS);
  ASSERT_OK(cuCtxSetCurrent(first_));
  EXPECT_EQ(read(values + 124), 8);
}

TEST_P(Devices, PeerAccessGoesOneWay) {
  ASSERT_OK(cuCtxSetCurrent(second_));
  ASSERT_OK(cuCtxEnablePeerAccess(first_, 0));
  EXPECT_EQ(increment_in(first_, holding(7)), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_P(Devices, EveryDeviceReachesPinnedManagedAndRegisteredMemory) {
  void* pinned = nullptr;
  CUdeviceptr managed = 0;
  std::array<unsigned, 32> registered{};
  ASSERT_OK(cuMemAllocHost(&pinned, 128));
  ASSERT_OK(cuMemAllocManaged(&managed, 128, CU_MEM_ATTACH_GLOBAL));
  ASSERT_OK(cuMemHostRegister(registered.data(), sizeof registered, CU_MEMHOSTREGISTER_PORTABLE));
  for (unsigned* values : {static_cast<unsigned*>(pinned), reinterpret_cast<unsigned*>(managed), registered.data()}) {
    values[31] = 4;
    ASSERT_OK(increment_in(second_, reinterpret_cast<CUdeviceptr>(values)));
    EXPECT_EQ(values[31], 5);
  }
  ASSERT_OK(cuMemHostUnregister(registered.data()));
  EXPECT_EQ(increment_in(second_, reinterpret_cast<CUdeviceptr>(registered.data())), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_P(Devices, APoolsAccessStandsInForPeerAccess) {
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemoryPool pool = nullptr;
  CUdeviceptr open = 0;
  CUdeviceptr closed = 0;
  ASSERT_OK(cuMemPoolCreate(&pool, &properties));
  ASSERT_OK(cuMemAllocFromPoolAsync(&open, 128, pool, nullptr));
  ASSERT_OK(cuMemAllocAsync(&closed, 128, nullptr));
  ASSERT_OK(cuMemPoolSetAccess(pool, &kSecondMayWrite, 1));
  EXPECT_EQ(increment_in(second_, open), CUDA_SUCCESS);
  ASSERT_OK(cuCtxEnablePeerAccess(first_, 0));
  EXPECT_EQ(increment_in(second_, closed), CUDA_ERROR_ILLEGAL_ADDRESS);
  ASSERT_OK(cuCtxSetCurrent(first_));
  for (const CUdeviceptr address : {open, closed}) ASSERT_OK(cuMemFree(address));
}

TEST_P(Devices, AMappingIsOnlyForTheDevicesThatHaveAccess) {
  for (const CUmemLocationType place : {CU_MEM_LOCATION_TYPE_HOST_NUMA, CU_MEM_LOCATION_TYPE_DEVICE}) {
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {place, 0}};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr address = 0;
    ASSERT_OK(cuMemAddressReserve(&address, 2 * kMiB, 0, 0, 0));
    ASSERT_OK(cuMemCreate(&memory, 2 * kMiB, &properties, 0));
    ASSERT_OK(cuMemMap(address, 2 * kMiB, 0, memory, 0));
    ASSERT_OK(cuMemSetAccess(address, 2 * kMiB, &kSecondMayWrite, 1));
    ASSERT_OK(increment_in(second_, address));
    if (place == CU_MEM_LOCATION_TYPE_HOST_NUMA) {
      const CUmemAccessDesc host{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
      ASSERT_OK(cuMemSetAccess(address, 2 * kMiB, &host, 1));
      *reinterpret_cast<unsigned*>(address) = 9;
      EXPECT_EQ(read(address), 9);
    } else {
      EXPECT_EQ(increment_in(first_, address), CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    ASSERT_OK(cuMemUnmap(address, 2 * kMiB));
    ASSERT_OK(cuMemRelease(memory));
  }
}

// Without access, an H200 gives CUDA_ERROR_ILLEGAL_ADDRESS.
TEST_P(Devices, AHostPoolIsOnlyForTheDevicesThatHaveAccess) {
  for (const CUmemLocationType place : {CU_MEM_LOCATION_TYPE_HOST_NUMA, CU_MEM_LOCATION_TYPE_HOST}) {
    const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {place, 0}};
    CUmemoryPool pool = nullptr;
    CUdeviceptr address = 0;
    ASSERT_OK(cuMemPoolCreate(&pool, &properties));
    ASSERT_OK(cuMemAllocFromPoolAsync(&address, 256, pool, nullptr));
    ASSERT_OK(cuMemsetD32(address, 8, 64));
    ASSERT_OK(increment_in(second_, address + 128, CUDA_ERROR_NOT_SUPPORTED));
    ASSERT_OK(cuMemPoolSetAccess(pool, &kSecondMayWrite, 1));
    ASSERT_OK(increment_in(second_, address));
    ASSERT_OK(increment_in(first_, address, CUDA_ERROR_NOT_SUPPORTED));
    EXPECT_EQ(read(address), 9);
    ASSERT_OK(cuMemFree(address));
  }
}

TEST_P(Devices, WaitingForAnotherDevicesEventAndFreeingInOrderDoNotBlockTheHost) {
  std::promise<void> gate;
  CUevent event = nullptr;
  CUdeviceptr pooled = 0;
  ASSERT_OK(cuEventCreate(&event, 0));
  ASSERT_OK(cuMemAllocAsync(&pooled, kMiB, nullptr));
  ASSERT_OK(cuLaunchHostFunc(
      nullptr, [](void* data) { static_cast<std::promise<void>*>(data)->get_future().wait(); }, &gate));
  EXPECT_EQ(cuMemFreeAsync(pooled, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cuEventRecord(event, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cuCtxSetCurrent(second_), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamWaitEvent(nullptr, event, 0), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
  gate.set_value();
  ASSERT_OK(cuCtxSynchronize());
  EXPECT_EQ(cuEventQuery(event), CUDA_SUCCESS);
}

TEST_P(Devices, ContextsShareTheirDevicesMemorySize) {
  CUdeviceptr address = 0;
  void* pinned = nullptr;
  CUcontext sibling = nullptr;
  ASSERT_OK(cuMemAlloc(&address, 200 * kMiB));
  ASSERT_OK(cuCtxCreate(&sibling, nullptr, 0, 0));
  EXPECT_EQ(cuMemAlloc(&address, 200 * kMiB), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemAllocHost(&pinned, 300 * kMiB), CUDA_SUCCESS);
  ASSERT_OK(cuCtxDestroy(sibling));
  ASSERT_OK(cuCtxSetCurrent(second_));
  EXPECT_EQ(cuMemAlloc(&address, 200 * kMiB), CUDA_SUCCESS);
}

TEST_P(Devices, WhatPoolsKeepIsTakenBackBeforeMemoryRunsOut) {
  CUdeviceptr address = 0;
  ASSERT_OK(cuMemAllocAsync(&address, 200 * kMiB, nullptr));
  ASSERT_OK(cuMemFreeAsync(address, nullptr));
  EXPECT_EQ(cuMemAlloc(&address, 200 * kMiB), CUDA_SUCCESS);
}

// NVIDIA's sample streamOrderedAllocationIPC finds each pointer's pool by trying them all.
TEST_P(Devices, APointerIsImportedOnlyIntoItsOwnPool) {
  constexpr auto kFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, kFile, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  std::array<CUmemoryPool, 2> made{};
  std::array<CUmemoryPool, 2> imported{};
  for (const int i : {0, 1}) {
    int file = -1;
    ASSERT_OK(cuMemPoolCreate(&made[i], &properties));
    ASSERT_OK(cuMemPoolExportToShareableHandle(&file, made[i], kFile, 0));
    ASSERT_OK(cuMemPoolImportFromShareableHandle(&imported[i], reinterpret_cast<void*>(std::intptr_t{file}), kFile, 0));
  }
  CUdeviceptr original = 0;
  CUdeviceptr alias = 0;
  CUmemPoolPtrExportData data{};
  ASSERT_OK(cuMemAllocFromPoolAsync(&original, 128, made[1], nullptr));
  ASSERT_OK(cuMemsetD32(original, 7, 32));
  ASSERT_OK(cuMemPoolExportPointer(&data, original));
  EXPECT_NE(cuMemPoolImportPointer(&alias, imported[0], &data), CUDA_SUCCESS);
  ASSERT_OK(cuMemPoolImportPointer(&alias, imported[1], &data));
  ASSERT_OK(increment_in(first_, alias));
  EXPECT_EQ(read(original), 8);
}

INSTANTIATE_TEST_SUITE_P(Sim, Devices, testing::Values("thread", "warp"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace twinwarp::test
