// Tensor maps, in the bytes that NVIDIA's driver writes for sm_90, so that a GPU can read them too.
#include "tensor_map.h"

#include <bit>

#include "context.h"

namespace twinwarp::driver {
namespace {

using Field = TensorMap::Field;

struct DataType {
  TensorMap::Type type;
  unsigned bytes;
};

// By CUtensorMapDataType.
constexpr DataType kDataTypes[] = {
    {TensorMap::kU8, 1},      {TensorMap::kU16, 2},  {TensorMap::kU32, 4},    {TensorMap::kS32, 4},
    {TensorMap::kU64, 8},     {TensorMap::kS64, 8},  {TensorMap::kF16, 2},    {TensorMap::kF32, 4},
    {TensorMap::kF64, 8},     {TensorMap::kBf16, 2}, {TensorMap::kF32Ftz, 4}, {TensorMap::kTf32, 4},
    {TensorMap::kTf32Ftz, 4},
};

constexpr std::uint64_t kMostExtent = std::uint64_t{1} << 32, kStrideBound = std::uint64_t{1} << 40,
                        kAddressBound = std::uint64_t{1} << 57, kMostBoxBytes = 228 * 1024;
constexpr unsigned kMostBox = 256, kMostStep = 8, kAlignment = 16, kMapAlignment = 64;

void check_map(const Context& context, const CUtensorMap* map) {
  const int capability = platform()->limits(context.ordinal).compute_capability;
  require(capability >= 90, CUDA_ERROR_NOT_SUPPORTED);
  if (capability != 90) refuse("a tensor map for a GPU newer than sm_90");
  require(map != nullptr && address_of(map) % kMapAlignment == 0);
}

void set_address(TensorMap& map, const void* address) {
  require(address_of(address) % kAlignment == 0 && address_of(address) < kAddressBound);
  map.set(Field::kAddress, address_of(address));
}

void set_within(TensorMap& map, Field field, std::uint64_t value, std::uint64_t least, std::uint64_t most,
                unsigned axis = 0) {
  require(value >= least && value <= most);
  map.set(field, value, axis);
}

}  // namespace
}  // namespace twinwarp::driver

using namespace twinwarp;
using namespace twinwarp::driver;

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return in_context([&](Context& context) {
    check_map(context, result);
    require(extents && box && steps && (strides || rank == 1));
    require(static_cast<unsigned>(type) < std::size(kDataTypes));
    const DataType& element = kDataTypes[type];
    TensorMap map;
    set_address(map, address);
    map.set(Field::kType, element.type);
    set_within(map, Field::kLastAxis, rank - 1, 0, TensorMap::kMostAxes - 1);
    set_within(map, Field::kInterleave, interleave, 0, rank >= 3 ? CU_TENSOR_MAP_INTERLEAVE_32B : 0);
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) refuse("an interleaved tensor map");
    set_within(map, Field::kSwizzle, swizzle, 0, CU_TENSOR_MAP_SWIZZLE_128B);
    set_within(map, Field::kPromotion, promotion, 0, CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    set_within(map, Field::kFillsWithNan, fill, 0, element.type >= TensorMap::kF16 ? 1 : 0);
    std::uint64_t box_bytes = element.bytes;
    for (unsigned axis = 0; axis < rank; ++axis) {
      set_within(map, Field::kExtent, extents[axis], 1, kMostExtent, axis);
      set_within(map, Field::kBox, box[axis], 1, kMostBox, axis);
      set_within(map, Field::kStep, steps[axis], 1, kMostStep, axis);
      box_bytes *= box[axis] / steps[axis];
      if (axis + 1 == rank) break;
      require(strides[axis] % kAlignment == 0);
      set_within(map, Field::kStride, strides[axis], 0, kStrideBound - 1, axis);
    }
    const unsigned row_bytes = box[0] * element.bytes, span = kAlignment << swizzle;
    const bool is_swizzled = swizzle != CU_TENSOR_MAP_SWIZZLE_NONE;
    require(row_bytes % kAlignment == 0 && (!is_swizzled || row_bytes <= span));
    set_within(map, Field::kBoxBytes, box_bytes, 0, kMostBoxBytes);
    map.set(Field::kSwizzlePeriod, is_swizzled ? 8 * span : span);
    *result = std::bit_cast<CUtensorMap>(map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* changed, void* address) {
  return in_context([&](Context& context) {
    check_map(context, changed);
    auto map = std::bit_cast<TensorMap>(*changed);
    set_address(map, address);
    *changed = std::bit_cast<CUtensorMap>(map);
  });
}
