// Tensor maps: which are accepted, and loads, stores and reductions through them in every rank, type and swizzle.
// nvcc: -gencode arch=compute_90a,code=[compute_90a,sm_90a] -lcuda
#include <cuda.h>

#include "async.h"

constexpr int kTileWords = 2048, kTensorWords = 8192;
constexpr unsigned kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

struct Shape {
  unsigned type, rank, interleave, swizzle, promotion, fill;
  cuuint64_t extent[5], stride[5];
  cuuint32_t box[5], step[5];

  CUresult encode(CUtensorMap* map, void* base) const {
    return cuTensorMapEncodeTiled(map, CUtensorMapDataType(type), rank, base, extent, stride, box, step,
                                  CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                                  CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
  }
};

struct Job {
  int rank, corner[5], bytes, offset;
};

#define IN_RANK(before, middle, after)                                                                           \
  {                                                                                                              \
    if (job.rank == 1) WITH_PLACE(before ".1d" middle " [%1, {%3}]" after);                                     \
    if (job.rank == 2) WITH_PLACE(before ".2d" middle " [%1, {%3, %4}]" after);                                 \
    if (job.rank == 3) WITH_PLACE(before ".3d" middle " [%1, {%3, %4, %5}]" after);                             \
    if (job.rank == 4) WITH_PLACE(before ".4d" middle " [%1, {%3, %4, %5, %6}]" after);                         \
    if (job.rank == 5) WITH_PLACE(before ".5d" middle " [%1, {%3, %4, %5, %6, %7}]" after);                     \
  }
#define WITH_PLACE(text)                                                                                           \
  PTX(text, "r"(at), "l"(map), "r"(address(&barrier)), "r"(job.corner[0]), "r"(job.corner[1]), "r"(job.corner[2]), \
      "r"(job.corner[3]), "r"(job.corner[4]))

enum Mode { kLoad, kStore, kAdd, kMax };

__global__ void transfer(const CUtensorMap* map, Job job, Mode mode, unsigned* words) {
  __shared__ alignas(1024) unsigned tile[kTileWords];
  __shared__ uint64_t barrier;
  const unsigned at = address(tile) + job.offset;
  for (int i = 0; i < kTileWords; ++i) tile[i] = words[i];
  initBarrier(&barrier, 1);
  PTX("fence.proxy.tensormap::generic.acquire.sys [%0], 128;", "l"(map));
  PTX("prefetch.tensormap [%0];", "l"(map));
  if (mode == kLoad) {
    expectBytes(&barrier, job.bytes);
    IN_RANK("cp.async.bulk.prefetch.tensor", ".L2.global", ";");
    IN_RANK("cp.async.bulk.tensor", ".shared::cluster.global.mbarrier::complete_tx::bytes [%0],", ", [%2];");
    tile[kTileWords - 1] = wait(&barrier, 0);
  }
  if (mode == kStore) IN_RANK("cp.async.bulk.tensor", ".global.shared::cta.tile.bulk_group", ", [%0];");
  if (mode == kAdd) IN_RANK("cp.reduce.async.bulk.tensor", ".global.shared::cta.add.bulk_group", ", [%0];");
  if (mode == kMax) IN_RANK("cp.reduce.async.bulk.tensor", ".global.shared::cta.max.bulk_group", ", [%0];");
  finishStores();
  for (int i = 0; i < kTileWords; ++i) words[i] = tile[i];
}

#define REPLACE(field, ...) PTX("tensormap.replace.tile." field, "r"(address(&draft)), ##__VA_ARGS__)

__global__ void rewrite(const __grid_constant__ CUtensorMap model, CUtensorMap* map, void* base) {
  __shared__ alignas(128) CUtensorMap draft;
  if (threadIdx.x == 0) {
    draft = model;
    REPLACE("global_address.shared::cta.b1024.b64 [%0], %1;", "l"(base));
    REPLACE("rank.shared::cta.b1024.b32 [%0], 2;");
    REPLACE("box_dim.shared::cta.b1024.b32 [%0], 0, 16;");
    REPLACE("box_dim.shared::cta.b1024.b32 [%0], 1, 6;");
    REPLACE("box_dim.shared::cta.b1024.b32 [%0], 2, 2;");
    REPLACE("global_dim.shared::cta.b1024.b32 [%0], 0, 13;");
    REPLACE("global_dim.shared::cta.b1024.b32 [%0], 1, 5;");
    REPLACE("global_dim.shared::cta.b1024.b32 [%0], 2, 3;");
    REPLACE("global_stride.shared::cta.b1024.b64 [%0], 0, 80;");
    REPLACE("global_stride.shared::cta.b1024.b64 [%0], 1, 800;");
    REPLACE("element_stride.shared::cta.b1024.b32 [%0], 1, 2;");
    REPLACE("element_stride.shared::cta.b1024.b32 [%0], 2, 1;");
    REPLACE("elemtype.shared::cta.b1024.b32 [%0], 7;");
    REPLACE("interleave_layout.shared::cta.b1024.b32 [%0], 0;");
    REPLACE("swizzle_mode.shared::cta.b1024.b32 [%0], 2;");
    REPLACE("fill_mode.shared::cta.b1024.b32 [%0], 1;");
  }
  __syncwarp();
  PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;",
      "l"(map), "r"(address(&draft)));
}

void run(const std::string& label, const CUtensorMap* map, const Job& job, Mode mode, DeviceArray<unsigned>& tensor) {
  DeviceArray<unsigned> tile(mixedWords(kTileWords, 4));
  tensor.upload(mixedWords(kTensorWords, 3));
  transfer<<<1, 1>>>(map, job, mode, tile);
  finishKernels();
  printHash(label, mode == kLoad ? tile.host() : tensor.host());
}

// Small enough for the tile and the tensor, with boxes that hang over the edges.
void tryShape(int index, Random& random, CUtensorMap* deviceMap, DeviceArray<unsigned>& tensor) {
  Shape shape = {index % 13u, 1 + index % 5u, 0, index % 4u, random.below(4)};
  const unsigned element = kElementBytes[shape.type], span = 16 << shape.swizzle;
  shape.fill = shape.type >= 6 && random.below(2);
  const unsigned row = shape.swizzle == 0 ? 16 * (1 + random.below(5)) : index >= 52 ? span / 2 : span;
  Job job = {int(shape.rank), {}, int(row), int(128 * random.below(4))};
  for (unsigned axis = 0; axis < shape.rank; ++axis) {
    shape.extent[axis] = axis == 0 ? (32 + random.below(128)) / element : axis == 1 ? 5 : 2;
    shape.stride[axis] = axis == 0 ? 176 : shape.stride[axis - 1] * shape.extent[axis];
    shape.box[axis] = axis == 0 ? row / element : axis == 1 ? 3 + random.below(4) : 1 + random.below(2);
    shape.step[axis] = axis == 0 ? 1 : 1 + random.below(5) / 3;
    job.corner[axis] = axis == 0 ? 16 / element * random.below(2) : random.below(4) / 3;
    if (axis > 0) job.bytes *= ceilDiv(shape.box[axis], shape.step[axis]);
  }
  CUtensorMap map;
  CHECK(shape.encode(&map, nullptr));
  CHECK(cuTensorMapReplaceAddress(&map, tensor));
  CHECK(cudaMemcpy(deviceMap, &map, sizeof map, cudaMemcpyHostToDevice));
  const std::string name = std::to_string(index);
  run("store" + name, deviceMap, job, kStore, tensor);
  if (shape.type >= 2 && shape.type != 5) run("add" + name, deviceMap, job, kAdd, tensor);
  if ((shape.type >= 2 && shape.type <= 6) || shape.type == 9) run("max" + name, deviceMap, job, kMax, tensor);
  if (index % 3 == 0) job.corner[0] -= 16 / element;
  if (index % 3 == 1) job.corner[shape.rank - 1] -= shape.rank > 1;
  run("load" + name, deviceMap, job, kLoad, tensor);
}

// Each argument is now and then out of its range.
void tryArguments(Random& random) {
  std::vector<int> results;
  const auto pick = [&](uint64_t usual, std::vector<uint64_t> rare) {
    return random.below(16) == 0 ? rare[random.below(rare.size())] : usual;
  };
  for (int i = 0; i < 2000; ++i) {
    Shape shape = {};
    shape.type = pick(random.below(13), {13, 14, 15, 16});
    shape.rank = pick(1 + random.below(5), {0, 6});
    shape.interleave = pick(0, {3});
    shape.swizzle = pick(random.below(2) * random.below(4), {4, 5, 6, 7});
    shape.promotion = pick(random.below(4), {4});
    shape.fill = pick(random.below(4) / 3, {2});
    for (int axis = 0; axis < 5; ++axis) {
      shape.extent[axis] = pick(1 + random.below(1 << random.below(12)), {0, 1ull << 32, (1ull << 32) + 1});
      shape.stride[axis] = pick(16ull * random.below(1000) << random.below(26), {0, 8, 16, 1ull << 40});
      shape.box[axis] = pick(axis == 0 ? 16 << random.below(2) : 1 + random.below(1 << random.below(8)), {0, 3, 256, 257});
      shape.step[axis] = pick(1 + random.below(2) * random.below(8), {0, 8, 9});
    }
    CUtensorMap map;
    void* base = reinterpret_cast<void*>(pick(0x7f1234567890, {0, 8, 1ull << 56, 1ull << 57}));
    results.push_back(shape.encode(&map, base));
  }
  printHash("arguments", results);
}

int main() {
  DeviceArray<unsigned> tensor(kTensorWords);
  DeviceArray<CUtensorMap> map(1);
  Random random(5);
  tryArguments(random);

  CUtensorMap model;
  CHECK(Shape{1, 2, 0, 0, 0, 0, {64, 64}, {128}, {8, 8}, {1, 1}}.encode(&model, tensor));
  rewrite<<<1, 32>>>(model, map, tensor + 8);
  run("rewritten", map, {3, {0, 1, 1}, 64 * 3 * 2, 0}, kLoad, tensor);
  for (int index = 0; index < 65; ++index) tryShape(index, random, map, tensor);
}
