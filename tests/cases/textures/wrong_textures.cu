// nvcc: -lcuda -Wno-deprecated-declarations
// Invalid calls on arrays, textures and surfaces in both APIs, and what the queries give after valid ones.
// check-finds: leak
#include <cuda.h>

#include <cstring>

#include "../common/case.h"

#define TRY(label, ...) printExact(label, int(__VA_ARGS__))
// The same, with some fields changed in a copy of `base` that is called `d`.
#define WITH(label, base, change, ...) TRY(label, [&] { auto d = base; change; return int(__VA_ARGS__); }())
#define COMMA ,

template <class... Numbers>
std::string named(std::string label, Numbers... numbers) {
  ((label += "." + std::to_string(numbers)), ...);
  return label;
}

template <class T>
void printWords(const std::string& label, const T& value, size_t bytes = sizeof(T)) {
  std::string text;
  for (size_t i = 0; i < bytes / 4; ++i) text += (i ? " " : "") + std::to_string(reinterpret_cast<const int*>(&value)[i]);
  printText(label, text.c_str());
}

__global__ void nothing() {}

const cudaChannelFormatDesc kF32{32, 0, 0, 0, cudaChannelFormatKindFloat};
char host[1 << 16];
char* device;

int tryArray(CUDA_ARRAY3D_DESCRIPTOR d) {
  CUarray array;
  const CUresult result = cuArray3DCreate(&array, &d);
  return result ? result : cuArrayDestroy(array);
}

int tryArray(cudaChannelFormatDesc channel, cudaExtent extent, unsigned flags) {
  cudaArray_t array = nullptr;
  const cudaError_t result = cudaMalloc3DArray(&array, &channel, extent, flags);
  return result ? result : array ? cudaFreeArray(array) : -1;
}

void shapes() {
  const size_t extents[][3] = {{0, 0, 0}, {0, 8, 0}, {8, 0, 0}, {8, 8, 0}, {8, 0, 6}, {8, 8, 6}, {8, 4, 6}, {8, 8, 7}, {8, 8, 12}};
  const unsigned flagSets[] = {0, 1, 2, 4, 5, 8, 9, 10, 12, 16, 32, 0x200};
  const auto row = [&](const std::string& label, size_t w, size_t h, size_t d, auto flags) {
    std::string driver, runtime, mipmapped;
    for (unsigned flag : flags) {
      driver += named("", tryArray({w, h, d, CU_AD_FORMAT_UNSIGNED_INT8, 1, flag}));
      runtime += named("", tryArray({8, 0, 0, 0, cudaChannelFormatKindUnsigned}, {w, h, d}, flag));
      CUmipmappedArray levels;
      const CUDA_ARRAY3D_DESCRIPTOR description{w, h, d, CU_AD_FORMAT_UNSIGNED_INT8, 1, flag};
      const CUresult result = cuMipmappedArrayCreate(&levels, &description, 2);
      mipmapped += named("", result ? result : cuMipmappedArrayDestroy(levels));
    }
    printText(named(label, w, h, d), (driver + " " + runtime + " " + mipmapped).c_str());
  };
  for (const auto& e : extents) row("shape", e[0], e[1], e[2], std::vector<unsigned>(flagSets, flagSets + 12));
  const size_t large[][3] = {{32768, 0, 0}, {32769, 0, 0}, {131072, 0, 0}, {131073, 0, 0}, {32768, 1, 0}, {32769, 1, 0}, {131072, 1, 0},
                             {131073, 1, 0}, {1, 32769, 0}, {1, 65536, 0}, {1, 65537, 0}, {16384, 1, 1}, {16385, 1, 1}, {1, 16385, 1},
                             {1, 1, 2048}, {1, 1, 2049}, {1, 1, 16385}, {1, 1, 32768}, {1, 1, 32769}, {8193, 1, 16385}, {32768, 0, 1},
                             {32769, 0, 1}, {32769, 1, 1}, {1, 0, 2049}, {1, 1, 2046}, {1, 1, 2052}, {32769, 32769, 6}};
  for (const auto& e : large) row("limit", e[0], e[1], e[2], std::vector<unsigned>{0, 2, 8, 1, 3, 4, 5});
  TRY("too_much", tryArray({16384, 16384, 16384, CU_AD_FORMAT_FLOAT, 4, 0}));
  for (int format : {0, 1, 4, 0x10, 0x20, 0xc0, 0xc2, 0xca})
    for (unsigned channels : {0, 1, 2, 3, 4}) {
      TRY(named("format", format, channels), tryArray({8, 8, 0, CUarray_format(format), channels, 0}));
      size_t width = 0;
      TRY(named("linear_width.code", format, channels), cuDeviceGetTexture1DLinearMaxWidth(&width, CUarray_format(format), channels, 0));
      printExact(named("linear_width", format, channels), width);
    }
  const int bits[][4] = {{0, 0, 0, 0}, {8, 0, 0, 0}, {16, 16, 0, 0}, {8, 8, 8, 0}, {8, 8, 8, 8}, {8, 16, 0, 0}, {0, 8, 0, 0}, {8, 0, 8, 0}, {64, 0, 0, 0}};
  for (const auto& b : bits) {
    std::string codes;
    for (int kind : {0, 1, 2, 3, 5, 7, 9, 15, 99}) codes += named("", tryArray({b[0], b[1], b[2], b[3], cudaChannelFormatKind(kind)}, {8, 8, 0}, 0));
    printText(named("channel", b[0], b[1], b[2], b[3]), codes.c_str());
  }
  for (size_t height : {0, 8})
    for (unsigned flags : flagSets) {
      cudaArray_t array;
      TRY(named("malloc", height, flags), cudaMallocArray(&array, &kF32, 8, height, flags));
    }
}

void arrays() {
  CUarray array, level;
  cudaArray_t made;
  cudaMipmappedArray_t levels;
  CUDA_ARRAY_DESCRIPTOR flat{8, 4, CU_AD_FORMAT_FLOAT, 2};
  CUDA_ARRAY3D_DESCRIPTOR deep{8, 4, 3, CU_AD_FORMAT_HALF, 2, 1};
  cudaChannelFormatDesc channel;
  cudaExtent extent;
  unsigned flags;
  size_t width;
  TRY("create.null", cuArrayCreate(nullptr, &flat));
  TRY("create.no_description", cuArrayCreate(&array, nullptr));
  TRY("create3d.null", cuArray3DCreate(nullptr, &deep));
  TRY("create3d.no_description", cuArray3DCreate(&array, nullptr));
  TRY("malloc.null", cudaMallocArray(nullptr, &kF32, 8));
  TRY("malloc.no_channel", cudaMallocArray(&made, nullptr, 8));
  TRY("malloc.empty", cudaMallocArray(&made, &kF32, 0));
  TRY("destroy.null", cuArrayDestroy(nullptr));
  TRY("free.null", cudaFreeArray(nullptr));
  TRY("destroy_levels.null", cuMipmappedArrayDestroy(nullptr));
  TRY("free_levels.null", cudaFreeMipmappedArray(nullptr));
  TRY("linear_width.null", cuDeviceGetTexture1DLinearMaxWidth(nullptr, CU_AD_FORMAT_FLOAT, 1, 0));
  TRY("linear_width.device", cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_FLOAT, 1, 99));
  TRY("linear_width.runtime", cudaDeviceGetTexture1DLinearMaxWidth(&width, &kF32, 0) ?: width);
  TRY("linear_width.runtime.device", cudaDeviceGetTexture1DLinearMaxWidth(&width, &kF32, 99));
  CHECK(cuArray3DCreate(&array, &deep));
  TRY("descriptor.of_3d", cuArrayGetDescriptor(&flat, array));
  TRY("descriptor.null", cuArray3DGetDescriptor(nullptr, array));
  TRY("descriptor.no_array", cuArray3DGetDescriptor(&deep, nullptr));
  TRY("channel.null", cudaGetChannelDesc(nullptr, cudaArray_t(array)));
  TRY("channel.no_array", cudaGetChannelDesc(&channel, nullptr));
  TRY("info.nulls", cudaArrayGetInfo(nullptr, nullptr, nullptr, cudaArray_t(array)));
  TRY("info.no_array", cudaArrayGetInfo(&channel, &extent, &flags, nullptr));
  CHECK(cudaArrayGetInfo(&channel, &extent, &flags, cudaArray_t(array)));
  printWords("info.channel", channel), printWords("info.extent", extent), printExact("info.flags", flags);
  CUDA_ARRAY_SPARSE_PROPERTIES sparse;
  CUDA_ARRAY_MEMORY_REQUIREMENTS needs;
  TRY("sparse_properties", cuArrayGetSparseProperties(&sparse, array));
  TRY("requirements", cuArrayGetMemoryRequirements(&needs, array, 0));
  TRY("plane", cuArrayGetPlane(&level, array, 0));
  CHECK(cuArrayDestroy(array));
  for (unsigned layered : {0, 1})
    for (unsigned count : {0, 2, 99}) {
      levels = nullptr;
      TRY(named("levels", layered, count), cudaMallocMipmappedArray(&levels, &kF32, {9, 2, 20}, count, layered));
      for (unsigned i = 0; levels && i < 6; ++i) {
        made = nullptr;
        TRY(named("level", layered, count, i), cudaGetMipmappedArrayLevel(&made, levels, i));
        if (made) CHECK(cuArray3DGetDescriptor(&deep, CUarray(made)));
        if (made) printWords(named("level.shape", layered, count, i), deep, 36);
      }
    }
  TRY("level.null", cudaGetMipmappedArrayLevel(nullptr, levels, 0));
  TRY("level.null.driver", cuMipmappedArrayGetLevel(nullptr, CUmipmappedArray(levels), 0));
  TRY("level.no_array", cudaGetMipmappedArrayLevel(&made, nullptr, 0));
  CHECK(cudaGetMipmappedArrayLevel(&made, levels, 1));
  TRY("level.same", cuMipmappedArrayGetLevel(&level, CUmipmappedArray(levels), 1) ?: level == CUarray(made));
  TRY("level.free", cudaFreeArray(made));
  TRY("level.after_free", cudaGetChannelDesc(&channel, made));
}

void copies() {
  cudaArray_t a, b, line, bytes;
  const cudaChannelFormatDesc u8{8, 0, 0, 0, cudaChannelFormatKindUnsigned};
  CHECK(cudaMallocArray(&a, &kF32, 8, 4));
  CHECK(cudaMallocArray(&b, &kF32, 6, 6));
  CHECK(cudaMallocArray(&line, &kF32, 16));
  CHECK(cudaMallocArray(&bytes, &u8, 32, 4));
  std::vector<unsigned char> seen(144);
  const auto reset = [&] {
    for (int i = 0; i < 512; ++i) host[i] = i;
    CHECK(cudaMemcpy2DToArray(a, 0, 0, host, 32, 32, 4, cudaMemcpyDefault));
    CHECK(cudaMemcpy2DToArray(b, 0, 0, host + 50, 24, 24, 6, cudaMemcpyDefault));
  };
  // A code, or a hash of what the copy left in `b`.
  const auto outcome = [&](int code) {
    CHECK(cudaMemcpy2DFromArray(seen.data(), 24, b, 0, 0, 24, 6, cudaMemcpyDefault));
    reset();
    return code ? code : int(hashOf(seen) % 900000 + 100000);
  };
  reset();
  for (int kind = 0; kind < 6; ++kind) {
    const auto k = cudaMemcpyKind(kind);
    TRY(named("to2d.kind", kind), cudaMemcpy2DToArray(a, 0, 0, kind == 3 ? device : host, 32, 32, 4, k));
    TRY(named("from2d.kind", kind), cudaMemcpy2DFromArray(kind == 3 ? device : host, 32, a, 0, 0, 32, 4, k));
    TRY(named("between2d.kind", kind), cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 8, 2, k));
    if (kind < 5) TRY(named("to.kind", kind), cudaMemcpyToArray(a, 0, 0, kind == 3 ? device : host, 32, k));
    TRY(named("between.kind", kind), cudaMemcpyArrayToArray(b, 0, 0, a, 0, 0, 8, k));
  }
  reset();
  TRY("to2d.device_as_host", cudaMemcpy2DToArray(b, 0, 0, device, 32, 8, 4, cudaMemcpyHostToDevice));
  TRY("to2d.host_as_device", cudaMemcpy2DToArray(b, 0, 0, host, 32, 8, 4, cudaMemcpyDeviceToDevice));
  reset();
  const size_t boxes[][5] = {{4, 1, 32, 8, 2}, {2, 0, 32, 8, 2}, {0, 0, 32, 6, 2}, {20, 0, 32, 8, 1}, {0, 5, 32, 8, 2}, {0, 0, 4, 8, 2},
                             {0, 0, 4, 8, 1},  {99, 0, 32, 0, 1}, {0, 99, 32, 8, 0}, {0, 0, 9, 8, 2}};
  for (const auto& e : boxes) {
    TRY(named("to2d", e[0], e[1], e[2], e[3], e[4]), outcome(cudaMemcpy2DToArrayAsync(b, e[0], e[1], host, e[2], e[3], e[4], cudaMemcpyDefault, 0)));
    TRY(named("from2d", e[0], e[1], e[2], e[3], e[4]), cudaMemcpy2DFromArrayAsync(device, e[2], b, e[0], e[1], e[3], e[4], cudaMemcpyDefault, 0));
    TRY(named("between2d", e[0], e[1], e[2], e[3], e[4]), outcome(cudaMemcpy2DArrayToArray(b, e[0], e[1], a, 4, 1, e[3], e[4])));
  }
  const size_t runs[][3] = {{0, 0, 144}, {0, 0, 148}, {8, 1, 80}, {8, 1, 8}, {2, 0, 8}, {0, 0, 6}, {24, 0, 8}, {28, 0, 8}, {0, 6, 4}, {999, 0, 0}};
  for (const auto& e : runs) {
    TRY(named("to", e[0], e[1], e[2]), outcome(cudaMemcpyToArray(b, e[0], e[1], host, e[2], cudaMemcpyHostToDevice)));
    TRY(named("from", e[0], e[1], e[2]), cudaMemcpyFromArray(host + 999, b, e[0], e[1], e[2], cudaMemcpyDeviceToHost));
    TRY(named("between", e[0], e[1], e[2]), outcome(cudaMemcpyArrayToArray(b, e[0], e[1], a, 4, 0, e[2])));
    TRY(named("htoa", e[0], e[1], e[2]), outcome(cuMemcpyHtoA(CUarray(b), e[0], host, e[2])));
    TRY(named("atod", e[0], e[1], e[2]), cuMemcpyAtoD(CUdeviceptr(device), CUarray(line), e[0], e[2]));
    TRY(named("atoa", e[0], e[1], e[2]), outcome(cuMemcpyAtoA(CUarray(b), e[0], CUarray(a), 4, e[2])));
  }
  TRY("between2d.formats", outcome(cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 8, 2) ?: cudaMemcpy2DArrayToArray(bytes, 0, 0, a, 0, 0, 8, 2)));
  TRY("atoa.formats", cuMemcpyAtoA(CUarray(bytes), 0, CUarray(line), 0, 8));
  TRY("to2d.no_array", cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 4, cudaMemcpyDefault));
  TRY("to2d.no_array.empty", cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 0, 4, cudaMemcpyDefault));
  TRY("to2d.null", cudaMemcpy2DToArray(a, 0, 0, nullptr, 32, 32, 4, cudaMemcpyHostToDevice));
  TRY("to2d.line", cudaMemcpy2DToArray(line, 0, 0, host, 32, 32, 2, cudaMemcpyDefault));
  TRY("to.no_array", cudaMemcpyToArray(nullptr, 0, 0, host, 32, cudaMemcpyDefault));
  TRY("htoa.no_array", cuMemcpyHtoA(nullptr, 0, host, 4));
  TRY("htoa.null", cuMemcpyHtoA(CUarray(line), 0, nullptr, 4));
  TRY("dtoa.null", cuMemcpyDtoA(CUarray(line), 0, 0, 4));
  CUDA_MEMCPY3D box{};
  box.srcMemoryType = CU_MEMORYTYPE_HOST, box.srcHost = host, box.srcPitch = 32, box.srcHeight = 4;
  box.dstMemoryType = CU_MEMORYTYPE_ARRAY, box.dstArray = CUarray(a), box.WidthInBytes = 32, box.Height = 4, box.Depth = 1;
  WITH("box", box, , cuMemcpy3D(&d));
  WITH("box.deep", box, d.Depth = 2, cuMemcpy3D(&d));
  WITH("box.z", box, d.dstZ = 1, cuMemcpy3D(&d));
  WITH("box.no_array", box, d.dstArray = nullptr, cuMemcpy3D(&d));
  WITH("box.odd", box, d.WidthInBytes = 6, cuMemcpy3D(&d));
}

void objects() {
  cudaArray_t array, whole;
  cudaMipmappedArray_t levels;
  const cudaChannelFormatDesc u8x4{8, 8, 8, 8, cudaChannelFormatKindUnsigned};
  CHECK(cudaMallocArray(&array, &kF32, 8, 4));
  CHECK(cudaMallocArray(&whole, &u8x4, 8, 4));
  CHECK(cudaMallocMipmappedArray(&levels, &kF32, {8, 4, 3}, 3, cudaArrayLayered));
  cudaResourceDesc onArray{cudaResourceTypeArray}, onWhole = onArray, onLevels{cudaResourceTypeMipmappedArray},
      linear{cudaResourceTypeLinear}, pitched{cudaResourceTypePitch2D}, resource;
  onArray.res.array.array = array, onWhole.res.array.array = whole, onLevels.res.mipmap.mipmap = levels;
  linear.res.linear = {device, kF32, 1024};
  pitched.res.pitch2D = {device, kF32, 8, 4, 64};
  cudaTextureDesc plain{}, description;
  CUDA_TEXTURE_DESC rawPlain;
  cudaTextureObject_t t;
  cudaSurfaceObject_t s;
  const auto make = [&](const cudaResourceDesc& r) { return cudaCreateTextureObject(&t, &r, &plain, nullptr); };
  TRY("texture.null", cudaCreateTextureObject(nullptr, &onArray, &plain, nullptr));
  TRY("texture.no_resource", cudaCreateTextureObject(&t, nullptr, &plain, nullptr));
  TRY("texture.no_description", cudaCreateTextureObject(&t, &onArray, nullptr, nullptr));
  WITH("texture.type", onArray, d.resType = cudaResourceType(9), make(d));
  WITH("texture.no_array", onArray, d.res.array.array = nullptr, make(d));
  WITH("texture.no_levels", onLevels, d.res.mipmap.mipmap = nullptr, make(d));
  WITH("linear.null", linear, d.res.linear.devPtr = nullptr, make(d));
  WITH("linear.host", linear, d.res.linear.devPtr = (void*)(size_t(host + 511) / 512 * 512), make(d));
  WITH("linear.channel", linear, d.res.linear.desc.x = 24, make(d));
  for (size_t skip : {4, 16, 32, 256, 512}) {
    WITH(named("linear.skip", skip), linear, d.res.linear.devPtr = device + skip, make(d));
    WITH(named("pitched.skip", skip), pitched, d.res.pitch2D.devPtr = device + skip, make(d));
  }
  for (size_t size : {0ul, 2ul, 6ul, 1ul << 16, (1ul << 16) + 4, 1ul << 30, (1ul << 30) + 4, 1ul << 33})
    WITH(named("linear.size", size), linear, d.res.linear.sizeInBytes = size, make(d));
  const size_t planes[][3] = {{0, 4, 64}, {8, 0, 64}, {8, 4, 0}, {8, 4, 48}, {17, 4, 64}, {16, 1025, 64}, {8, 65001, 32}, {8, 65537, 32}, {8, 1, 1 << 21}};
  for (const auto& e : planes)
    WITH(named("pitched", e[0], e[1], e[2]), pitched, d.res.pitch2D = {device COMMA kF32 COMMA e[0] COMMA e[1] COMMA e[2]}, make(d));
  WITH("pitched.null", pitched, d.res.pitch2D.devPtr = nullptr, make(d));

  const cudaChannelFormatDesc channels[] = {kF32, u8x4, {16, 0, 0, 0, cudaChannelFormatKindFloat}, {32, 0, 0, 0, cudaChannelFormatKindSigned},
                                            {8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}};
  for (const cudaChannelFormatDesc& channel : channels)
    for (int type = 0; type < 4; ++type) {
      cudaResourceDesc r = type == 0 ? onArray : type == 1 ? onLevels : type == 2 ? linear : pitched;
      if (type == 0) CHECK(cudaMallocArray(&r.res.array.array, &channel, 8, 4));
      if (type == 1) CHECK(cudaMallocMipmappedArray(&r.res.mipmap.mipmap, &channel, {8, 4, 0}, 2));
      if (type > 1) r.res.linear.desc = channel;
      CUDA_RESOURCE_DESC raw{};
      std::string codes;
      for (int bits = 0; bits < 8; ++bits) {
        description = {{}, cudaTextureFilterMode(bits & 1), cudaTextureReadMode(bits >> 1 & 1)};
        description.mipmapFilterMode = cudaTextureFilterMode(bits >> 2);
        const cudaError_t code = cudaCreateTextureObject(&t, &r, &description, nullptr);
        codes += named("", code);
        if (code) continue;
        CUDA_TEXTURE_DESC got;
        CHECK(cuTexObjectGetResourceDesc(&raw, t));
        CHECK(cuTexObjectGetTextureDesc(&got, t));
        CHECK(cudaGetTextureObjectTextureDesc(&description, t));
        codes += "(" + named("", got.flags, description.readMode, description.filterMode) + ")";
      }
      codes += " driver";
      for (unsigned bits = 0; bits < 8; ++bits) {
        const CUDA_TEXTURE_DESC asked{{}, CUfilter_mode(bits & 1), bits >> 1 & 1, 0, CUfilter_mode(bits >> 2)};
        codes += named("", cuTexObjectCreate(&t, &raw, &asked, nullptr));
      }
      printText(named("modes", channel.f, channel.x, type), codes.c_str());
    }
  WITH("texture.address", plain, d.addressMode[0] = cudaTextureAddressMode(7), cudaCreateTextureObject(&t, &onArray, &d, nullptr));
  WITH("texture.filter", plain, d.filterMode = cudaTextureFilterMode(7), cudaCreateTextureObject(&t, &onArray, &d, nullptr));
  WITH("texture.read", plain, d.readMode = cudaTextureReadMode(7), cudaCreateTextureObject(&t, &onWhole, &d, nullptr));
  WITH("texture.level_filter", plain, d.mipmapFilterMode = cudaTextureFilterMode(7), cudaCreateTextureObject(&t, &onLevels, &d, nullptr));
  WITH("texture.anisotropy", plain, d.maxAnisotropy = 99, cudaCreateTextureObject(&t, &onArray, &d, nullptr));
  const cudaTextureDesc full{{cudaAddressModeWrap, cudaAddressModeMirror, cudaAddressModeBorder}, cudaFilterModeLinear, cudaReadModeElementType,
                             1, {1, 2, 3, 4}, 0, 1, cudaFilterModeLinear, 0.3f, 0.7f, 99, 1, 0};
  for (const cudaResourceDesc& r : {onArray, onLevels, linear, pitched}) {
    CHECK(cudaCreateTextureObject(&t, &r, &full, nullptr));
    CHECK(cudaGetTextureObjectTextureDesc(&description, t));
    std::fill_n(description.borderColor, 4, 0.f);  // NVIDIA's library leaves it unset.
    printWords(named("description", r.resType), description);
    CHECK(cudaGetTextureObjectResourceDesc(&resource, t));
    TRY(named("resource.same", r.resType), std::memcmp(&resource.res, &r.res, sizeof r.res.pitch2D) == 0 && resource.resType == r.resType);
    cudaResourceViewDesc view{cudaResViewFormatFloat1, 8, 4};
    TRY(named("view.none", r.resType), cudaGetTextureObjectResourceViewDesc(&view, t));
    WITH(named("view.on", r.resType), (cudaResourceViewDesc{cudaResViewFormatFloat1, 8, 4}), , cudaCreateTextureObject(&t, &r, &plain, &d));
    TRY(named("surface.on", r.resType), cudaCreateSurfaceObject(&s, &r));
  }
  const cudaResourceViewDesc view{cudaResViewFormatUnsignedChar4, 8, 4, 3, 1, 2, 1, 2};
#define VIEW(label, change) WITH("view." label, view, change, cudaCreateTextureObject(&t, &onLevels, &plain, &d))
  VIEW("format.none", d.format = cudaResViewFormatNone);
  VIEW("format.size", d.format = cudaResViewFormatFloat2);
  VIEW("format.unknown", d.format = cudaResourceViewFormat(99));
  VIEW("width", d.width = 4);
  VIEW("width.zero", d.width = 0);
  VIEW("height", d.height = 8);
  VIEW("depth", d.depth = 2);
  VIEW("depth.zero", d.depth = 0);
  VIEW("levels.reversed", d.lastMipmapLevel = 0);
  VIEW("levels.beyond", d.lastMipmapLevel = 3);
  VIEW("layers.reversed", d.lastLayer = 0);
  VIEW("layers.beyond", d.lastLayer = 3);
  VIEW("reserved", d.reserved[0] = 1);
  WITH("view.flat.levels", view, d = {cudaResViewFormatFloat1 COMMA 8 COMMA 4 COMMA 0 COMMA 0 COMMA 1}, cudaCreateTextureObject(&t, &onArray, &plain, &d));
  WITH("view.flat.layers", view, d = {cudaResViewFormatFloat1 COMMA 8 COMMA 4 COMMA 0 COMMA 0 COMMA 0 COMMA 0 COMMA 1}, cudaCreateTextureObject(&t, &onArray, &plain, &d));
  WITH("view.whole.filtered", plain, d.filterMode = cudaFilterModeLinear, cudaCreateTextureObject(&t, &onLevels, &d, &view));
  WITH("view.whole.normalized", plain, d.readMode = cudaReadModeNormalizedFloat, cudaCreateTextureObject(&t, &onLevels, &d, &view));
  WITH("view.whole.driver_flags", plain, , cudaCreateTextureObject(&t, &onLevels, &d, &view) ?: cuTexObjectGetTextureDesc(&rawPlain, t) ?: rawPlain.flags);
  VIEW("right", );
  cudaResourceViewDesc viewed{};
  TRY("view.get", cudaGetTextureObjectResourceViewDesc(&viewed, t));
  printWords("view.got", viewed.width, 40);

  CUDA_RESOURCE_DESC raw;
  rawPlain = {};
  CHECK(make(onArray));
  CHECK(cuTexObjectGetResourceDesc(&raw, t));
  WITH("driver.texture.flags", rawPlain, d.flags = 0x100, cuTexObjectCreate(&t, &raw, &d, nullptr));
  WITH("driver.texture.reserved", rawPlain, d.reserved[0] = 1, cuTexObjectCreate(&t, &raw, &d, nullptr));
  WITH("driver.resource.flags", raw, d.flags = 1, cuTexObjectCreate(&t, &d, &rawPlain, nullptr));
  WITH("driver.resource.no_array", raw, d.res.array.hArray = nullptr, cuTexObjectCreate(&t, &d, &rawPlain, nullptr));
  WITH("driver.surface.flags", raw, d.flags = 1, cuSurfObjectCreate(&s, &d));
  TRY("driver.texture.no_description", cuTexObjectCreate(&t, &raw, nullptr, nullptr));
  TRY("surface.null", cudaCreateSurfaceObject(nullptr, &onArray));
  TRY("surface.no_resource", cudaCreateSurfaceObject(&s, nullptr));
  WITH("surface.no_array", onArray, d.res.array.array = nullptr, cudaCreateSurfaceObject(&s, &d));
  CHECK(make(onArray));
  CHECK(cudaCreateSurfaceObject(&s, &onArray));
  TRY("get.null", cudaGetTextureObjectResourceDesc(nullptr, t));
  TRY("get.null.driver", cuTexObjectGetTextureDesc(nullptr, t));
  TRY("get.surface", cudaGetSurfaceObjectResourceDesc(&resource, s) ?: resource.res.array.array != array);
  TRY("get.surface_as_texture", cudaGetTextureObjectResourceDesc(&resource, s));
  TRY("get.texture_as_surface", cudaGetSurfaceObjectResourceDesc(&resource, t));
  CHECK(cudaDestroyTextureObject(t));
  CHECK(cudaDestroySurfaceObject(s));
  for (int i = 0; i < 3; ++i) {
    const unsigned long long texture = i == 0 ? 0 : i == 1 ? t : 0x7654, surface = i == 1 ? s : texture;
    TRY(named("unknown.resource", i), cudaGetTextureObjectResourceDesc(&resource, texture));
    TRY(named("unknown.description", i), cudaGetTextureObjectTextureDesc(&description, texture));
    TRY(named("unknown.surface", i), cudaGetSurfaceObjectResourceDesc(&resource, surface));
    TRY(named("unknown.destroy", i), cudaDestroyTextureObject(texture));
    TRY(named("unknown.destroy.driver", i), cuTexObjectDestroy(texture));
    TRY(named("unknown.destroy_surface", i), cudaDestroySurfaceObject(surface));
    TRY(named("unknown.destroy_surface.driver", i), cuSurfObjectDestroy(surface));
  }
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  CHECK(cudaMalloc(&device, 1 << 16));
  nothing<<<1, 1>>>();
  finishKernels();
  shapes();
  copies();
  objects();
  arrays();
  return exitStatus();
}
