#include "frontends/cuda/runtime/texture/channel.h"

#include <algorithm>
#include <iterator>

namespace twinwarp::cudart::texture {
namespace {

struct Row {
  CUarray_format name;
  cudaChannelFormatKind kind;
  int bits;
  unsigned channels = 0;  // 0 if the format allows any channel count.
};

constexpr Row kRows[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
    {CU_AD_FORMAT_UNORM_INT8X1, cudaChannelFormatKindUnsignedNormalized8X1, 8, 1},
    {CU_AD_FORMAT_UNORM_INT8X2, cudaChannelFormatKindUnsignedNormalized8X2, 8, 2},
    {CU_AD_FORMAT_UNORM_INT8X4, cudaChannelFormatKindUnsignedNormalized8X4, 8, 4},
    {CU_AD_FORMAT_UNORM_INT16X1, cudaChannelFormatKindUnsignedNormalized16X1, 16, 1},
    {CU_AD_FORMAT_UNORM_INT16X2, cudaChannelFormatKindUnsignedNormalized16X2, 16, 2},
    {CU_AD_FORMAT_UNORM_INT16X4, cudaChannelFormatKindUnsignedNormalized16X4, 16, 4},
    {CU_AD_FORMAT_SNORM_INT8X1, cudaChannelFormatKindSignedNormalized8X1, 8, 1},
    {CU_AD_FORMAT_SNORM_INT8X2, cudaChannelFormatKindSignedNormalized8X2, 8, 2},
    {CU_AD_FORMAT_SNORM_INT8X4, cudaChannelFormatKindSignedNormalized8X4, 8, 4},
    {CU_AD_FORMAT_SNORM_INT16X1, cudaChannelFormatKindSignedNormalized16X1, 16, 1},
    {CU_AD_FORMAT_SNORM_INT16X2, cudaChannelFormatKindSignedNormalized16X2, 16, 2},
    {CU_AD_FORMAT_SNORM_INT16X4, cudaChannelFormatKindSignedNormalized16X4, 16, 4},
};

}  // namespace

Format format_of(const cudaChannelFormatDesc& channel) {
  // The driver refuses each of these families by name.
  if (channel.f == cudaChannelFormatKindNV12) return {CU_AD_FORMAT_NV12, 3};
  if (channel.f == cudaChannelFormatKindUnsignedNormalized1010102) return {CU_AD_FORMAT_UNORM_INT_101010_2, 4};
  if (channel.f >= cudaChannelFormatKindUnsignedBlockCompressed1 &&
      channel.f <= cudaChannelFormatKindUnsignedBlockCompressed7SRGB) {
    return {CU_AD_FORMAT_BC1_UNORM, 4};
  }
  const unsigned channels = channel.z != 0 ? 4 : channel.y != 0 ? 2 : 1;
  const Row* row =
      std::ranges::find_if(kRows, [&](const Row& each) { return each.kind == channel.f && each.bits == channel.x; });
  require(row != std::end(kRows), cudaErrorInvalidChannelDescriptor);
  const cudaChannelFormatDesc due = channel_of({row->name, channels});
  require(channel.y == due.y && channel.z == due.z && channel.w == due.w, cudaErrorInvalidChannelDescriptor);
  require(row->channels == 0 || row->channels == channels, cudaErrorInvalidChannelDescriptor);
  return {row->name, channels};
}

cudaChannelFormatDesc channel_of(Format format) {
  const Row* row = std::ranges::find(kRows, format.name, &Row::name);
  require(row != std::end(kRows), cudaErrorInvalidChannelDescriptor);
  const auto bits = [&](unsigned index) { return index < format.channels ? row->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), row->kind};
}

}  // namespace twinwarp::cudart::texture

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::texture;

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* channel, int device) {
  return with_driver([&] {
    const Format format = format_of(out(channel));
    return cuDeviceGetTexture1DLinearMaxWidth(width, format.name, format.channels, device);
  });
}
