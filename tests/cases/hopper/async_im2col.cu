// Tensor maps in im2col mode: which are accepted, and loads, stores and reductions through them.
// nvcc: -gencode arch=compute_90a,code=[compute_90a,sm_90a] -lcuda
#include <cuda.h>

#include "async.h"

constexpr int kTileWords = 2048, kTensorWords = 16384;
constexpr unsigned kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

struct Shape {
  unsigned type, rank, swizzle, fill, channels, pixels;
  cuuint64_t extent[5], stride[5];
  int lower[3], upper[3];
  cuuint32_t step[5];

  CUresult encode(CUtensorMap* map, void* base) const {
    return cuTensorMapEncodeIm2col(map, CUtensorMapDataType(type), rank, base, extent, stride, lower, upper, channels,
                                   pixels, step, CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle),
                                   CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(fill));
  }
};

struct Job {
  int rank, start[5], bytes;
  uint16_t tap[3];
};

#define IN_RANK(rank_, text)                                                                                     \
  if (job.rank == rank_)                                                                                         \
  PTX(text, "r"(address(tile)), "l"(&map), "r"(address(&barrier)), "r"(job.start[0]), "r"(job.start[1]),         \
      "r"(job.start[2]), "r"(job.start[3]), "r"(job.start[4]), "h"(job.tap[0]), "h"(job.tap[1]), "h"(job.tap[2]))
#define LOAD ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], "
#define STORE ".global.shared::cta.im2col_no_offs.bulk_group "

__global__ void transfer(const __grid_constant__ CUtensorMap map, Job job, bool loads, unsigned* words) {
  __shared__ alignas(1024) unsigned tile[kTileWords];
  __shared__ uint64_t barrier;
  for (int i = 0; i < kTileWords; ++i) tile[i] = words[i];
  initBarrier(&barrier, 1);
  if (loads) {
    expectBytes(&barrier, job.bytes);
    IN_RANK(3, "cp.async.bulk.prefetch.tensor.3d.L2.global.im2col [%1, {%3, %4, %5}], {%8};");
    IN_RANK(3, "cp.async.bulk.tensor.3d" LOAD "[%1, {%3, %4, %5}], [%2], {%8};");
    IN_RANK(4, "cp.async.bulk.tensor.4d" LOAD "[%1, {%3, %4, %5, %6}], [%2], {%8, %9};");
    IN_RANK(5, "cp.async.bulk.tensor.5d" LOAD "[%1, {%3, %4, %5, %6, %7}], [%2], {%8, %9, %10};");
    tile[kTileWords - 1] = wait(&barrier, 0);
  } else {
    IN_RANK(3, "cp.async.bulk.tensor.3d" STORE "[%1, {%3, %4, %5}], [%0];");
    IN_RANK(4, "cp.async.bulk.tensor.4d" STORE "[%1, {%3, %4, %5, %6}], [%0];");
    IN_RANK(5, "cp.reduce.async.bulk.tensor.5d.add" STORE "[%1, {%3, %4, %5, %6, %7}], [%0];");
    finishStores();
  }
  for (int i = 0; i < kTileWords; ++i) words[i] = tile[i];
}

void tryShape(int index, bool loads, Random& random) {
  Shape shape = {loads ? index % 13u : 6 + index % 4u, 3 + index % 3u, index % 4u};
  const unsigned element = kElementBytes[shape.type];
  shape.fill = shape.type >= 6 && random.below(2);
  shape.channels = (16 << (shape.swizzle == 0 ? random.below(4) : shape.swizzle)) / element;
  shape.pixels = 1 + random.below(60);
  Job job = {int(shape.rank), {}, int(shape.channels * element * shape.pixels)};
  for (unsigned axis = 0; axis < shape.rank; ++axis) {
    const bool isSpatial = axis > 0 && axis + 1 < shape.rank;
    shape.extent[axis] = axis == 0 ? (32 + random.below(90)) / element : 3 + random.below(2);
    shape.stride[axis] = axis == 0 ? 128 : shape.stride[axis - 1] * shape.extent[axis];
    shape.step[axis] = axis == 0 ? 1 : 1 + random.below(5) / 3;
    job.start[axis] = axis == 0 ? 16 / element * random.below(2) : random.below(2);
    if (!isSpatial) continue;
    shape.lower[axis - 1] = loads ? -random.below(3) : axis == 1 && random.below(2);
    shape.upper[axis - 1] = loads ? random.below(3) - 1 : axis == 2 ? -random.below(2) : 0;
    job.start[axis] += shape.lower[axis - 1];
    job.tap[axis - 1] = random.below(3);
  }
  DeviceArray<unsigned> tensor(mixedWords(kTensorWords, 3)), tile(mixedWords(kTileWords, 4));
  CUtensorMap map;
  CHECK(shape.encode(&map, tensor));
  transfer<<<1, 1>>>(map, job, loads, tile);
  finishKernels();
  printHash((loads ? "load" : "store") + std::to_string(index), loads ? tile.host() : tensor.host());
}

// Each argument is now and then out of its range.
void tryArguments(Random& random) {
  std::vector<int> results;
  const auto pick = [&](int64_t usual, std::vector<int64_t> rare) {
    return random.below(12) == 0 ? rare[random.below(rare.size())] : usual;
  };
  for (int i = 0; i < 2000; ++i) {
    Shape shape = {random.below(13)};
    shape.rank = pick(3 + random.below(3), {2, 6});
    shape.swizzle = random.below(2) * random.below(4);
    shape.channels = pick(16 << random.below(2), {0, 3, 256, 272});
    shape.pixels = pick(1 + random.below(300), {0, 912, 913, 1024, 1025});
    for (int axis = 0; axis < 5; ++axis) {
      shape.extent[axis] = pick(1 + random.below(40), {1ll << 32, 1ll << 31, 70000});
      shape.stride[axis] = 16 * random.below(10000);
      shape.step[axis] = 1 + random.below(2) * random.below(8);
    }
    for (int* corner : {shape.lower, shape.upper})
      for (int axis = 0; axis < 3; ++axis)
        corner[axis] = pick(int(random.below(9)) - 4, {-17, -16, 15, 16, -129, -128, 127, 128, -32769, -32768, 32767, 32768});
    CUtensorMap map;
    results.push_back(shape.encode(&map, reinterpret_cast<void*>(0x7f1234567890)));
  }
  printHash("arguments", results);
}

int main() {
  CHECK(cudaFree(nullptr));
  Random random(6);
  tryArguments(random);
  for (int index = 0; index < 39; ++index) tryShape(index, true, random);
  for (int index = 0; index < 24; ++index) tryShape(index, false, random);
}
