#include "backend_cuda/memory/textures.h"

#include <bit>

#include "backend_cuda/driver/context.h"

namespace twinwarp::cuda::memory {
namespace {

using driver::Context;

using Kind = backend::TexelFormat::Kind;

// 0, 1 or 2.
int size_rank(const backend::TexelFormat& format) { return std::countr_zero(format.bits / 8); }

CUarray_format format_of(const backend::TexelFormat& format) {
  if (format.kind == Kind::kFloat) return format.bits == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  const int first = format.kind == Kind::kSigned ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
  return static_cast<CUarray_format>(first + size_rank(format));
}

// The enumerators vary by channel count, then signedness, then size. Floats come last.
CUresourceViewFormat view_format_of(const backend::TexelFormat& format) {
  const int group = format.kind == Kind::kFloat ? 5 + size_rank(format)
                                                : 2 * size_rank(format) + (format.kind == Kind::kSigned ? 1 : 0);
  return static_cast<CUresourceViewFormat>(CU_RES_VIEW_FORMAT_UINT_1X8 + 3 * group + std::countr_zero(format.channels));
}

unsigned flag(bool is_set, unsigned bit) { return is_set ? bit : 0; }

class Array final : public backend::Array {
 public:
  Array(Context& context, const backend::ArrayShape& shape) : shape(shape), context_(context) {
    const unsigned flags = flag(shape.is_layered, CUDA_ARRAY3D_LAYERED) | flag(shape.is_cubemap, CUDA_ARRAY3D_CUBEMAP) |
                           flag(shape.for_surfaces, CUDA_ARRAY3D_SURFACE_LDST) |
                           flag(shape.for_gathering, CUDA_ARRAY3D_TEXTURE_GATHER);
    const CUDA_ARRAY3D_DESCRIPTOR description{shape.width,           shape.height, shape.depth, format_of(shape.format),
                                              shape.format.channels, flags};
    if (shape.levels == 0) {
      context.call(TWINWARP_NVIDIA(cuArray3DCreate), &plain, &description);
    } else {
      context.call(TWINWARP_NVIDIA(cuMipmappedArrayCreate), &mipmapped, &description, shape.levels);
    }
  }

  Array(const Array& whole, unsigned level)
      : shape(whole.shape.level(level)), context_(whole.context_), is_level_(true) {
    context_.call(TWINWARP_NVIDIA(cuMipmappedArrayGetLevel), &plain, whole.mipmapped, level);
  }

  ~Array() override {
    if (mipmapped != nullptr) {
      context_.attempt(destroy_mipmapped_, mipmapped);
    } else if (!is_level_) {
      context_.attempt(destroy_, plain);
    }
  }

  static const Array& of(const backend::Array& array) { return static_cast<const Array&>(array); }

  std::unique_ptr<backend::Array> level(unsigned index) override { return std::make_unique<Array>(*this, index); }

  const backend::ArrayShape shape;
  CUarray plain = nullptr;
  CUmipmappedArray mipmapped = nullptr;

 private:
  Context& context_;
  bool is_level_ = false;
  decltype(&cuArrayDestroy) destroy_ = TWINWARP_NVIDIA(cuArrayDestroy);
  decltype(&cuMipmappedArrayDestroy) destroy_mipmapped_ = TWINWARP_NVIDIA(cuMipmappedArrayDestroy);
};

class Object final : public backend::TextureObject {
 public:
  template <typename Create, typename... Arguments>
  Object(Context& context, decltype(&cuTexObjectDestroy) destroy, Create create, Arguments... arguments)
      : context_(context), destroy_(destroy) {
    context.call(create, &handle_, arguments...);
  }
  ~Object() override { context_.attempt(destroy_, handle_); }

  std::uint64_t handle() const override { return handle_; }

 private:
  Context& context_;
  decltype(&cuTexObjectDestroy) destroy_;
  CUtexObject handle_ = 0;
};

CUDA_RESOURCE_DESC resource_of(const backend::TextureSource& source) {
  CUDA_RESOURCE_DESC resource{};
  const backend::TexelFormat& format = source.format;
  if (source.array != nullptr && Array::of(*source.array).mipmapped != nullptr) {
    resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    resource.res.mipmap = {Array::of(*source.array).mipmapped};
  } else if (source.array != nullptr) {
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array = {Array::of(*source.array).plain};
  } else if (source.pitch) {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {source.address, format_of(format), format.channels,
                            source.width,   source.height,     *source.pitch};
  } else {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {source.address, format_of(format), format.channels, source.width * format.bytes()};
  }
  return resource;
}

CUDA_TEXTURE_DESC description_of(const backend::Sampling& sampling) {
  const auto filter = [](bool blends) { return blends ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT; };
  CUDA_TEXTURE_DESC description{.filterMode = filter(sampling.blends_texels),
                                .flags = flag(!sampling.normalizes_texels, CU_TRSF_READ_AS_INTEGER) |
                                         flag(sampling.has_normalized_coordinates, CU_TRSF_NORMALIZED_COORDINATES) |
                                         flag(sampling.is_srgb, CU_TRSF_SRGB) |
                                         flag(sampling.is_seamless, CU_TRSF_SEAMLESS_CUBEMAP) |
                                         flag(sampling.blends_all_fractions, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
                                .maxAnisotropy = sampling.anisotropy,
                                .mipmapFilterMode = filter(sampling.blends_levels),
                                .mipmapLevelBias = sampling.level_bias,
                                .minMipmapLevelClamp = sampling.min_level,
                                .maxMipmapLevelClamp = sampling.max_level};
  std::ranges::transform(sampling.address_modes, description.addressMode,
                         [](backend::AddressMode mode) { return static_cast<CUaddress_mode>(mode); });
  std::ranges::copy(sampling.border, description.borderColor);
  return description;
}

class Textures final : public backend::Textures {
 public:
  explicit Textures(Context& context) : context_(context) {}

  std::unique_ptr<backend::Array> create_array(const backend::ArrayShape& shape) override {
    return std::make_unique<Array>(context_, shape);
  }

  void copy(backend::Stream& stream, const backend::BoxCopy& box) override {
    const auto type = [](const backend::BoxCorner& at) {
      return at.array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
    };
    const auto array = [](const backend::BoxCorner& at) { return at.array ? Array::of(*at.array).plain : nullptr; };
    const CUDA_MEMCPY3D copy{.srcXInBytes = box.from.x_bytes,
                             .srcY = box.from.y,
                             .srcZ = box.from.z,
                             .srcMemoryType = type(box.from),
                             .srcDevice = box.from.address,
                             .srcArray = array(box.from),
                             .srcPitch = box.from.pitch,
                             .srcHeight = box.from.rows,
                             .dstXInBytes = box.to.x_bytes,
                             .dstY = box.to.y,
                             .dstZ = box.to.z,
                             .dstMemoryType = type(box.to),
                             .dstDevice = box.to.address,
                             .dstArray = array(box.to),
                             .dstPitch = box.to.pitch,
                             .dstHeight = box.to.rows,
                             .WidthInBytes = box.row_bytes,
                             .Height = box.rows,
                             .Depth = box.slices};
    context_.call(TWINWARP_NVIDIA(cuMemcpy3DAsync), &copy, static_cast<CUstream>(stream.native_handle()));
  }

  std::unique_ptr<backend::TextureObject> create_texture(const backend::TextureSource& source,
                                                         const backend::Sampling& sampling) override {
    const CUDA_RESOURCE_DESC resource = resource_of(source);
    const CUDA_TEXTURE_DESC description = description_of(sampling);
    CUDA_RESOURCE_VIEW_DESC view{};
    if (const auto& part = source.view) {
      const backend::ArrayShape& shape = Array::of(*source.array).shape;
      view = {view_format_of(part->format),
              shape.width,
              shape.height,
              shape.depth,
              part->first_level,
              part->last_level,
              part->first_layer,
              part->last_layer};
    }
    return std::make_unique<Object>(context_, TWINWARP_NVIDIA(cuTexObjectDestroy), TWINWARP_NVIDIA(cuTexObjectCreate),
                                    &resource, &description, source.view ? &view : nullptr);
  }

  std::unique_ptr<backend::TextureObject> create_surface(const backend::Array& array) override {
    const CUDA_RESOURCE_DESC resource = resource_of({.array = &array});
    return std::make_unique<Object>(context_, TWINWARP_NVIDIA(cuSurfObjectDestroy), TWINWARP_NVIDIA(cuSurfObjectCreate),
                                    &resource);
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<backend::Textures> make_textures(Context& context) { return std::make_unique<Textures>(context); }

}  // namespace twinwarp::cuda::memory
