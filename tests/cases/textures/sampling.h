// Shared by the texture cases: every form of fetch, textures of any shape and format, and coordinates to try.
// Given two file names, a case writes each result to the first and what led to it to the second.
#pragma once

#include <cstring>
#include <map>

#include "../common/case.h"

enum Geometry { k1d, k2d, k3d, kA1d, kA2d, kCube, kAcube, kPitched, kLinear };
enum Op { kPlain, kLevel, kGrad, kWhole, kOffset, kLevelOffset, kWholeLevel, kGather, kGatherB, kGatherOffset, kHalves, kPairs };

struct Sample {
  float at[3];
  int layer;
  float level, dx[3], dy[3];
  int offset[3], whole[3];
};

#define FETCH(text)                                                                                                   \
  asm volatile(text ";" : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                                                    \
               : "l"(texture), "f"(s.at[0]), "f"(s.at[1]), "f"(s.at[2]), "r"(s.layer), "f"(s.level), "f"(s.dx[0]),    \
                 "f"(s.dx[1]), "f"(s.dx[2]), "f"(s.dy[0]), "f"(s.dy[1]), "f"(s.dy[2]), "r"(s.offset[0]),              \
                 "r"(s.offset[1]), "r"(s.offset[2]), "r"(s.whole[0]), "r"(s.whole[1]), "r"(s.whole[2]))
#define INTO " {%0,%1,%2,%3}, "
#define ON(geometry, op, text) case geometry * 16 + op: FETCH(text); break;
#define ANY(geometry, name, at, gradients)                                  \
  ON(geometry, kPlain, "tex." name ".v4.f32.f32" INTO "[%4, " at "]")         \
  ON(geometry, kLevel, "tex.level." name ".v4.f32.f32" INTO "[%4, " at "], %9") \
  ON(geometry, kGrad, "tex.grad." name ".v4.f32.f32" INTO "[%4, " at "], " gradients)
#define FLAT(geometry, name, at, whole, offset)                                            \
  ON(geometry, kWhole, "tex.base." name ".v4.s32.s32" INTO "[%4, " whole "]")                \
  ON(geometry, kWholeLevel, "tex.level." name ".v4.s32.s32" INTO "[%4, " whole "], %8")      \
  ON(geometry, kOffset, "tex." name ".v4.u32.f32" INTO "[%4, " at "], " offset)              \
  ON(geometry, kLevelOffset, "tex.level." name ".v4.f32.f32" INTO "[%4, " at "], %9, " offset)
#define GATHER(geometry, name, at)                                  \
  ON(geometry, kGather, "tld4.r." name ".v4.f32.f32" INTO "[%4, " at "]") \
  ON(geometry, kGatherB, "tld4.b." name ".v4.u32.f32" INTO "[%4, " at "]")

__global__ void fetch(int form, cudaTextureObject_t texture, const Sample* samples, uint4* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Sample s = samples[i];
  uint4 r{};
  switch (form) {
    ANY(k1d, "1d", "{%5}", "{%10}, {%13}")
    ANY(k2d, "2d", "{%5,%6}", "{%10,%11}, {%13,%14}")
    ANY(k3d, "3d", "{%5,%6,%7,%7}", "{%10,%11,%12,%12}, {%13,%14,%15,%15}")
    ANY(kA1d, "a1d", "{%8,%5}", "{%10}, {%13}")
    ANY(kA2d, "a2d", "{%8,%5,%6,%6}", "{%10,%11}, {%13,%14}")
    ANY(kCube, "cube", "{%5,%6,%7,%7}", "{%10,%11,%12,%12}, {%13,%14,%15,%15}")
    ANY(kAcube, "acube", "{%8,%5,%6,%7}", "{%10,%11,%12,%12}, {%13,%14,%15,%15}")
    FLAT(k1d, "1d", "{%5}", "{%19}", "{%16}")
    FLAT(k2d, "2d", "{%5,%6}", "{%19,%20}", "{%16,%17}")
    FLAT(k3d, "3d", "{%5,%6,%7,%7}", "{%19,%20,%21,%21}", "{%16,%17,%18,%18}")
    FLAT(kA1d, "a1d", "{%8,%5}", "{%8,%19}", "{%16}")
    FLAT(kA2d, "a2d", "{%8,%5,%6,%6}", "{%8,%19,%20,%20}", "{%16,%17}")
    GATHER(k2d, "2d", "{%5,%6}")
    GATHER(kA2d, "a2d", "{%8,%5,%6,%6}")
    GATHER(kCube, "cube", "{%5,%6,%7,%7}")
    GATHER(kAcube, "acube", "{%8,%5,%6,%7}")
    ON(k2d, kGatherOffset, "tld4.g.2d.v4.f32.f32" INTO "[%4, {%5,%6}], {%16,%17}")
    ON(k2d, kHalves, "{.reg .b16 a, b, c, d; .reg .pred p; tex.2d.v4.f16.f32 {a,b,c,d}|p, [%4, {%5,%6}];"
                     "mov.b32 %0, {a,b}; mov.b32 %1, {c,d}; selp.u32 %2, 1, 0, p;} mov.u32 %3, 0")
    ON(k2d, kPairs, "tex.2d.v2.f16x2.f32 {%0,%1}, [%4, {%5,%6}]")
  }
  out[i] = r;
}

struct Format {
  const char* name;
  cudaChannelFormatKind kind;
  int bits, channels;
  bool normalizes = false, srgb = false;

  cudaChannelFormatDesc channel() const {
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
  }
  size_t bytes() const { return bits / 8 * channels; }
  bool filters() const { return normalizes || kind == cudaChannelFormatKindFloat; }
};

constexpr auto kUnsigned = cudaChannelFormatKindUnsigned, kSigned = cudaChannelFormatKindSigned,
               kFloat = cudaChannelFormatKindFloat;
const char* const kGeometryNames[] = {"1d", "2d", "3d", "a1d", "a2d", "cube", "acube", "pitched", "linear"};
const char* const kOpNames[] = {"plain", "level", "grad", "whole", "offset", "level_offset", "whole_level",
                                "gather", "gather_b", "gather_offset", "halves", "pairs"};

inline bool isCube(Geometry geometry) { return geometry == kCube || geometry == kAcube; }

// Floats span 2^-6 to 2^6. One in four of the wild ones is a zero, a subnormal, an extreme or a NaN.
inline std::vector<unsigned char> randomTexels(Random& random, const Format& format, size_t count, bool wild) {
  std::vector<unsigned char> bytes(count * format.bytes());
  for (size_t at = 0; at < bytes.size(); at += format.bits / 8) {
    uint32_t word = random.next();
    if (format.kind == kFloat) {
      const int fraction = format.bits == 32 ? 23 : 10, bias = format.bits == 32 ? 127 : 15;
      const int odd[] = {0, 0, 1, 2, 2 * bias, 2 * bias + 1};
      const bool isOdd = wild && random.below(4) == 0;
      const uint32_t exponent = isOdd ? odd[random.below(6)] : bias - 6 + random.below(12);
      word &= 1u << (format.bits - 1) | (isOdd && random.below(2) ? 0 : (1u << fraction) - 1);
      word |= exponent << fraction;
    }
    std::memcpy(&bytes[at], &word, format.bits / 8);
  }
  return bytes;
}

// Texels in the memory that their geometry asks for. With `levels`, the array is mipmapped.
struct Image {
  Geometry geometry;
  cudaExtent extent;
  cudaResourceDesc resource{};
  std::vector<unsigned char> texels;

  template <class Fill>
  Image(Geometry geometry, const Format& format, cudaExtent extent, int levels, Fill fill) : geometry(geometry), extent(extent) {
    const cudaChannelFormatDesc channel = format.channel();
    const bool layered = geometry == kA1d || geometry == kA2d || geometry == kAcube;
    const unsigned flags = (layered ? cudaArrayLayered : 0) | (isCube(geometry) ? cudaArrayCubemap : 0);
    if (geometry >= kPitched) {
      const size_t row = extent.width * format.bytes(), rows = std::max<size_t>(extent.height, 1), pitch = (row + 31) / 32 * 32;
      texels = fill(cudaExtent{extent.width, rows, 1}, 0);
      void* memory;
      CHECK(cudaMalloc(&memory, pitch * rows));
      CHECK(cudaMemcpy2D(memory, pitch, texels.data(), row, row, rows, cudaMemcpyHostToDevice));
      resource.resType = geometry == kLinear ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
      if (geometry == kLinear) resource.res.linear = {memory, channel, row};
      if (geometry == kPitched) resource.res.pitch2D = {memory, channel, extent.width, rows, pitch};
      return;
    }
    resource.resType = levels ? cudaResourceTypeMipmappedArray : cudaResourceTypeArray;
    if (levels) CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &channel, extent, levels, flags));
    if (!levels) CHECK(cudaMalloc3DArray(&resource.res.array.array, &channel, extent, flags));
    for (int level = 0; level < std::max(levels, 1); ++level) {
      cudaMemcpy3DParms copy{};
      copy.dstArray = resource.res.array.array;
      if (levels) CHECK(cudaGetMipmappedArrayLevel(&copy.dstArray, resource.res.mipmap.mipmap, level));
      const auto shrink = [](size_t size, int by) { return std::max<size_t>(size >> by, 1); };
      copy.extent = {shrink(extent.width, level), shrink(extent.height, level), shrink(extent.depth, flags ? 0 : level)};
      std::vector<unsigned char> bytes = fill(copy.extent, level);
      copy.srcPtr = {bytes.data(), copy.extent.width * format.bytes(), copy.extent.width, copy.extent.height};
      copy.kind = cudaMemcpyHostToDevice;
      CHECK(cudaMemcpy3D(&copy));
      texels.insert(texels.end(), bytes.begin(), bytes.end());
    }
  }
  Image(Geometry geometry, const Format& format, cudaExtent extent, int levels, Random& random, bool wild = false)
      : Image(geometry, format, extent, levels,
              [&](cudaExtent size, int) { return randomTexels(random, format, size.width * size.height * size.depth, wild); }) {}
  ~Image() {
    if (geometry >= kPitched) CHECK(cudaFree(resource.res.linear.devPtr));
    if (resource.resType == cudaResourceTypeArray) CHECK(cudaFreeArray(resource.res.array.array));
    if (resource.resType == cudaResourceTypeMipmappedArray) CHECK(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
  }
};

// A third lie where a texel or a weight changes, or next to that. Wild ones are also tiny, huge and not numbers.
inline std::vector<Sample> randomSamples(Random& random, const Image& image, bool normalized, int count, bool wild = false) {
  const float odd[] = {0.f, -0.f, 1e-40f, -1e-40f, 1e-12f, -1e-12f, 1.f, -1.f, 70000.3f, -70000.3f, 3e9f, -3e9f, 1e30f, INFINITY, -INFINITY, NAN};
  const size_t sizes[] = {image.extent.width, image.extent.height, image.extent.depth};
  std::vector<Sample> samples(count);
  for (Sample& s : samples) {
    const bool inside = random.below(2), onEdge = random.below(3) == 0;
    for (int axis = 0; axis < 3; ++axis) {
      const float size = std::max<size_t>(sizes[axis], 1), steps = random.below(2) ? 2 : 512;
      float at = inside ? random.uniform(-1, size + 1) : random.uniform(-2 * size, 3 * size);
      s.whole[axis] = std::floor(random.uniform(-1, size + 1));
      if (onEdge) at = std::floor(at * steps) / steps;
      if (normalized) at /= size;
      if (isCube(image.geometry)) at = random.uniform(-2, 2);
      if (onEdge && at != 0 && random.below(2)) at = std::nextafter(at, random.below(2) ? INFINITY : -INFINITY);
      s.at[axis] = wild && random.below(3) == 0 ? odd[random.below(16)] : at;
      s.offset[axis] = random.below(16) - 8;
      s.dx[axis] = random.uniform(-3, 3) / size, s.dy[axis] = random.uniform(-3, 3) / size;
    }
    s.layer = random.below(6) - 1;
    s.level = wild && random.below(3) == 0 ? odd[random.below(16)] : random.uniform(-0.5, 4);
  }
  return samples;
}

inline cudaTextureDesc describe(const Format& format, int mode, bool linear, bool normalized) {
  cudaTextureDesc description{};
  for (auto& each : description.addressMode) each = cudaTextureAddressMode(mode);
  description.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
  description.readMode = format.normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  description.sRGB = format.srgb;
  description.normalizedCoords = normalized;
  description.maxMipmapLevelClamp = 20;
  return description;
}

// Prints one hash for all the results that have the same label.
class Sampler {
 public:
  Sampler(int argc, char** argv) {
    if (argc > 1) results_ = std::fopen(argv[1], "wb");
    if (argc > 2) inputs_ = std::fopen(argv[2], "wb");
  }
  ~Sampler() {
    for (const auto& [label, hashes] : hashes_)
      if (label.rfind("unprinted", 0) != 0) printHash(label, hashes);
  }

  // Gives the hash of these results.
  unsigned long long run(const std::string& label, const Image& image, const cudaTextureDesc& description, Op op,
           const std::vector<Sample>& samples, const cudaResourceViewDesc* view = nullptr) {
    cudaTextureObject_t texture;
    if (const cudaError_t error = cudaCreateTextureObject(&texture, &image.resource, &description, view)) {
      hashes_[label].push_back(cudaGetLastError());
      return error;
    }
    const int as = image.geometry == kPitched ? k2d : image.geometry == kLinear ? k1d : image.geometry;
    CHECK(cudaMemcpy(samples_, samples.data(), samples.size() * sizeof(Sample), cudaMemcpyHostToDevice));
    fetch<<<samples.size() / 32, 32>>>(as * 16 + op, texture, samples_, out_);
    CHECK(cudaGetLastError());
    const std::vector<uint4> got = download(out_.get(), samples.size());
    CHECK(cudaDestroyTextureObject(texture));
    hashes_[label].push_back(hashOf(got));
    write(results_, std::vector<char>(label.begin(), label.end())), write(results_, got);
    write(inputs_, std::vector<cudaTextureDesc>{description}), write(inputs_, samples), write(inputs_, image.texels);
    return hashOf(got);
  }

 private:
  template <class T>
  static void write(FILE* file, const std::vector<T>& values) {
    const uint32_t bytes = values.size() * sizeof(T);
    if (file) std::fwrite(&bytes, 4, 1, file), std::fwrite(values.data(), 1, bytes, file), std::fflush(file);
  }

  DeviceArray<Sample> samples_{1 << 15};
  DeviceArray<uint4> out_{1 << 15};
  std::map<std::string, std::vector<unsigned long long>> hashes_;
  FILE *results_ = nullptr, *inputs_ = nullptr;
};
