// Fetches over formats, read modes, address modes, filters and geometries, at random coordinates and at edges.
#include "sampling.h"

const Format kFormats[] = {
    {"f32x4", kFloat, 32, 4},          {"f32x1", kFloat, 32, 1},         {"f16x4", kFloat, 16, 4},
    {"unorm8x4", kUnsigned, 8, 4, true}, {"unorm16x2", kUnsigned, 16, 2, true}, {"snorm8x4", kSigned, 8, 4, true},
    {"snorm16x4", kSigned, 16, 4, true}, {"srgb8x4", kUnsigned, 8, 4, true, true}, {"srgb8x2", kUnsigned, 8, 2, true, true},
    {"u8x1", kUnsigned, 8, 1},         {"s8x4", kSigned, 8, 4},          {"u16x4", kUnsigned, 16, 4},
    {"s16x2", kSigned, 16, 2},         {"u32x2", kUnsigned, 32, 2},      {"s32x4", kSigned, 32, 4}};
const cudaExtent kExtents[] = {{37, 0, 0}, {13, 10, 0}, {9, 6, 5}, {11, 0, 3}, {12, 7, 3}, {9, 9, 6}, {8, 8, 12}, {21, 5, 0}, {50, 0, 0}};

int main(int argc, char** argv) {
  Sampler sampler(argc, argv);
  Random random(5);
  const auto sweep = [&](const std::string& group, Geometry geometry, const Format& format, Op op, int levels, bool wildTexels,
                         bool wildSamples) {
    const Image image(geometry, format, kExtents[geometry], levels, random, wildTexels);
    for (int linear = 0; linear <= format.filters(); ++linear)
      for (int mode = 0; mode < 4; ++mode)
        for (int normalized = 0; normalized < 2; ++normalized) {
          cudaTextureDesc description = describe(format, mode, linear, normalized);
          if (normalized && mode == 1) description.addressMode[1] = cudaAddressModeMirror;
          for (float& color : description.borderColor) color = random.uniform(-0.5, 1.25);
          if (levels) description.mipmapFilterMode = cudaTextureFilterMode(format.filters() && random.below(3));
          if (levels && random.below(2)) {
            description.mipmapLevelBias = random.uniform(-1, 1);
            description.minMipmapLevelClamp = random.uniform(0, 1);
            description.maxMipmapLevelClamp = random.uniform(1, 4);
          }
          if (levels) description.disableTrilinearOptimization = random.below(2);
          sampler.run(group + "." + kGeometryNames[geometry] + "." + kOpNames[op] + "." + format.name + (linear ? ".linear" : ".point"),
                      image, description, op, randomSamples(random, image, normalized || levels, 64, wildSamples));
        }
  };
  for (const Format& format : kFormats) {
    for (Geometry geometry : {k1d, k2d, k3d, kA1d, kA2d, kCube, kAcube, kPitched}) sweep("flat", geometry, format, kPlain, 0, false, false);
    for (Geometry geometry : {k2d, k3d}) sweep("mip", geometry, format, kLevel, 3, false, false);
    for (Op op : {kGather, kGatherB}) sweep("flat", k2d, format, op, 0, true, false);
    sweep("flat", kLinear, format, kWhole, 0, true, false);
    if (format.filters()) sweep("flat", k2d, format, kHalves, 0, true, false);
    if (format.kind != kFloat) continue;
    for (Geometry geometry : {k1d, k2d, k3d}) sweep("wild_texels", geometry, format, kPlain, 0, true, false);
    sweep("wild_texels", k2d, format, kLevel, 3, true, false);
  }
  const Format& plain = kFormats[3];
  for (Geometry geometry : {k1d, k2d, k3d, kA1d, kA2d, kCube, kAcube}) {
    sweep("wild_samples", geometry, plain, kPlain, 0, false, true);
    sweep("wild_samples", geometry, plain, kLevel, 4, false, true);
    for (Op op : {kPlain, kLevel}) sweep("levels", geometry, plain, op, 4, false, false);
    for (Op op : {kLevel, kGrad}) sweep("one_level", geometry, plain, op, 0, false, false);
    if (geometry == kA2d || isCube(geometry)) sweep("flat", geometry, plain, kGather, 0, false, false);
    if (isCube(geometry)) continue;
    for (Op op : {kWhole, kOffset, kWholeLevel}) sweep("flat", geometry, plain, op, 0, false, false);
    for (Op op : {kWholeLevel, kLevelOffset}) sweep("levels", geometry, plain, op, 4, false, false);
  }
  sweep("flat", k2d, plain, kGatherOffset, 0, false, false);
  sweep("levels", k2d, plain, kGather, 4, false, false);
  sweep("flat", kPitched, plain, kWhole, 0, false, false);
  sweep("flat", k2d, kFormats[0], kPairs, 0, true, false);

  // Large textures show how many bits of a coordinate count.
  for (size_t width : {1000, 4096, 8193, 100003}) {
    const Image image(k2d, kFormats[4], {width, 3, 0}, 0, random);
    for (int mode = 0; mode < 8; ++mode)
      for (bool linear : {false, true})
        sampler.run("wide." + std::to_string(width), image, describe(kFormats[4], mode % 4, linear, mode / 4), kPlain,
                    randomSamples(random, image, mode / 4, 256));
  }

  // A view reads some levels and layers, as another format of the same size.
  const Image layers(kA2d, kFormats[13], {16, 8, 5}, 4, random);
  for (int format : {cudaResViewFormatNone, cudaResViewFormatUnsignedShort4, cudaResViewFormatSignedInt2, cudaResViewFormatHalf4})
    for (unsigned first : {0, 1}) {
      const cudaResourceViewDesc view{cudaResourceViewFormat(format), 16, 8, 5, first, 2, first, 3};
      sampler.run("view." + std::to_string(format) + "." + std::to_string(first), layers, describe(kFormats[13], 1, false, true), kLevel,
                  randomSamples(random, layers, true, 64), &view);
    }

  // A gradient of 2^n texels along one axis reads level n.
  const Image pyramid(k2d, plain, {64, 32, 0}, 6, random);
  std::vector<Sample> samples = randomSamples(random, pyramid, true, 256);
  for (Sample& s : samples) {
    const int level = random.below(6);
    s.level = level, s.dx[0] = s.dx[1] = s.dy[0] = s.dy[1] = 0;
    if (random.below(2)) s.dx[0] = (1 << level) / 64.f;
    else s.dy[1] = (1 << level) / -32.f;
  }
  cudaTextureDesc description = describe(plain, 0, true, true);
  description.mipmapFilterMode = cudaFilterModeLinear;
  if (sampler.run("unprinted", pyramid, description, kGrad, samples) != sampler.run("unprinted", pyramid, description, kLevel, samples)) {
    std::fprintf(stderr, "gradients read other levels than those that they span\n");
    ++failedChecks;
  }

  // Large faces show the last bits of the reciprocal that scales a direction.
  const Image cube(kCube, kFormats[4], {1024, 1024, 6}, 0, random);
  sampler.run("wide.cube", cube, describe(kFormats[4], 1, true, true), kPlain, randomSamples(random, cube, true, 8192));
  return exitStatus();
}
