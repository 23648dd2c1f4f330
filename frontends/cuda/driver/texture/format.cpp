#include "frontends/cuda/driver/texture/format.h"

#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::texture {
namespace {

using backend::TexelFormat;
using Kind = TexelFormat::Kind;

struct Channel {
  CUarray_format name;
  Kind kind;
  unsigned bits;
};

// In the order of CUresourceViewFormat, which lists each with 1, 2 and 4 channels.
constexpr Channel kChannels[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, Kind::kUnsigned, 8},
    {CU_AD_FORMAT_SIGNED_INT8, Kind::kSigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, Kind::kUnsigned, 16},
    {CU_AD_FORMAT_SIGNED_INT16, Kind::kSigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, Kind::kUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT32, Kind::kSigned, 32},
    {CU_AD_FORMAT_HALF, Kind::kFloat, 16},
    {CU_AD_FORMAT_FLOAT, Kind::kFloat, 32},
};

}  // namespace

TexelFormat texel_format(CUarray_format format, unsigned channels) {
  if (is_normalized(format)) {
    const unsigned index = format - CU_AD_FORMAT_UNORM_INT8X1;
    require(channels == 1U << index % 3);
    return {index < 6 ? Kind::kUnsigned : Kind::kSigned, 8U << index / 3 % 2, channels};
  }
  if (format >= CU_AD_FORMAT_BC1_UNORM && format <= CU_AD_FORMAT_BC7_UNORM_SRGB) refuse("a block-compressed format");
  if (format >= CU_AD_FORMAT_P010 && format <= CU_AD_FORMAT_YUV444_16bit_SemiPlanar) refuse("a video format");
  if (format == CU_AD_FORMAT_UNORM_INT_101010_2) refuse("the packed format 10:10:10:2");
  const Channel* channel = std::ranges::find(kChannels, format, &Channel::name);
  require(channel != std::end(kChannels) && (channels == 1 || channels == 2 || channels == 4));
  return {channel->kind, channel->bits, channels};
}

TexelFormat texel_format(CUresourceViewFormat format) {
  require(format > CU_RES_VIEW_FORMAT_NONE && format <= CU_RES_VIEW_FORMAT_UNSIGNED_BC7);
  if (format >= CU_RES_VIEW_FORMAT_UNSIGNED_BC1) refuse("a block-compressed format");
  const unsigned index = format - CU_RES_VIEW_FORMAT_UINT_1X8;
  return texel_format(kChannels[index / 3].name, 1U << index % 3);
}

std::size_t max_linear_texels(const TexelFormat& format) {
  return std::min(std::size_t{1} << 30, (std::size_t{1} << 32) / format.bytes());
}

}  // namespace twinwarp::driver::texture

using namespace twinwarp::driver;
using namespace twinwarp::driver::texture;

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels, CUdevice device) {
  return guarded([&] {
    platform()->limits(device);
    out(width) = max_linear_texels(texel_format(format, channels));
  });
}
