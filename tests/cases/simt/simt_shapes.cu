// Blocks and grids of awkward shapes: how threads fall into warps, and warps that are not full.
#include "../common/forms.h"

static __device__ u32 block_size() { return blockDim.x * blockDim.y * blockDim.z; }
static __device__ u32 lanes_present() {
  const u32 left = block_size() - 32 * warp();
  return left >= 32 ? kAllLanes : (1u << left) - 1;
}
static __device__ u64 packed(uint3 v) { return u64(v.z) << 48 | u64(v.y) << 32 | v.x; }

static __device__ void indices(u64* out) {
  u32 lane_register;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane_register));
  out[0] = packed(threadIdx), out[1] = packed(blockDim), out[2] = packed(blockIdx), out[3] = packed(gridDim);
  out[4] = lane_register;
}

static __device__ void collectives(u32 x, u64* out) {
  const u32 mask = lanes_present();
  out[0] = __shfl_sync(mask, packed(threadIdx), x % __popc(mask));
  out[1] = __match_any_sync(mask, threadIdx.y);
  out[2] = __reduce_add_sync(mask, x);
  out[3] = __ballot_sync(mask, x & 1);
  out[4] = __all_sync(mask, threadIdx.z == 0);
}

// A transposition through shared memory, and branches on each coordinate.
static __device__ void barriers(u32 x, u64* out) {
  __shared__ u32 slots[1024];
  if (threadIdx.y % 2) x = stir(x, threadIdx.z);
  for (u32 i = 0; i < threadIdx.z % 4; i++) x = stir(x, threadIdx.x);
  slots[(threadIdx.x * blockDim.y + threadIdx.y) * blockDim.z + threadIdx.z] = x;
  out[0] = __syncthreads_count(x & 2);
  out[1] = slots[thread_in_block()];
  out[2] = __syncthreads_and(thread_in_block() < block_size());
}

#define SHAPE(label, grid, block)                                                                              \
  CASE(Form(Exact, label "/indices").launch(grid, block).in(NONE).out(I64, 5)) { indices(out); }               \
  CASE(Form(Exact, label "/collectives").launch(grid, block).in(I32).out(I64, 5)) { collectives(in[0], out); } \
  CASE(Form(Exact, label "/barriers").launch(grid, block).in(I32).out(I32, 3)) { barriers(in[0], out); }
SHAPE("1x1x1", dim3(5, 4, 3), dim3(1))
SHAPE("33x1x1", dim3(1, 7), dim3(33))
SHAPE("5x3x2", dim3(2, 1, 3), dim3(5, 3, 2))
SHAPE("7x5x3", dim3(2, 3, 2), dim3(7, 5, 3))
SHAPE("1x1x64", dim3(2), dim3(1, 1, 64))
SHAPE("16x6x1", dim3(3, 2), dim3(16, 6))
SHAPE("48x3x1", dim3(2), dim3(48, 3))
SHAPE("3x11x31", dim3(1, 1, 2), dim3(3, 11, 31))
SHAPE("1x1024x1", dim3(2), dim3(1, 1024))

// Lanes that do not exist count as exited.
CASE(Form(Exact, "45x1x1/full-mask").launch(2, 45).in(FLAG).out(I32, 2)) {
  out[0] = __ballot_sync(kAllLanes, in[0]);
  out[1] = __all_sync(kAllLanes, threadIdx.x < 45);
}
CASE(Form(Exact, "1x1x1/tallest-grid").launch(dim3(1, 65535), 1).in(NONE).out(I64)) { out[0] = packed(blockIdx); }
