// Surface loads, stores and reductions in every geometry and size, inside and outside the array, and the queries.
// check-finds: out-of-bounds
#include "sampling.h"

struct Access {
  int x, y, z, layer;
  uint4 data;
};

#define ACCESS(text)                                                                                              \
  asm volatile("{.reg .b16 h<4>; .reg .b64 w<2>; mov.b32 {h0,h1}, %0; mov.b32 {h2,h3}, %1; mov.b64 w0, {%0,%1};" \
               "mov.b64 w1, {%2,%3};" text "}" : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                         \
               : "l"(surface), "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.layer) : "memory")
#define FROM_HALVES "mov.b32 %0, {h0,h1}; mov.b32 %1, {h2,h3};"
#define FROM_WIDE "mov.b64 {%0,%1}, w0; mov.b64 {%2,%3}, w1;"
#define MOVE(number, name, at, mode, type, data, back)                                            \
  if (form == number) ACCESS("suld.b." name type mode " " data ", [%4, " at "];" back);            \
  if (form == number + 8) ACCESS("sust.b." name type mode " [%4, " at "], " data ";");
#define MOVES(name, at, mode)                                \
  MOVE(0, name, at, mode, ".b8", "{h0}", FROM_HALVES)         \
  MOVE(1, name, at, mode, ".v2.b8", "{h0,h1}", FROM_HALVES)   \
  MOVE(2, name, at, mode, ".b32", "{%0}", "")                 \
  MOVE(3, name, at, mode, ".v4.b16", "{h0,h1,h2,h3}", FROM_HALVES) \
  MOVE(4, name, at, mode, ".v2.b64", "{w0,w1}", FROM_WIDE)
#define MORE(name, at, mode)                                                             \
  if (form == 16) ACCESS("sust.p." name ".v4.b32" mode " [%4, " at "], {%0,%1,%2,%3};"); \
  if (form == 17) ACCESS("sust.p." name ".b32" mode " [%4, " at "], {%0};");             \
  if (form == 18) ACCESS("sured.b.add." name ".u32" mode " [%4, " at "], %0;");          \
  if (form == 19) ACCESS("sured.b.min." name ".s32" mode " [%4, " at "], %0;");          \
  if (form == 20) ACCESS("sured.b.or." name ".b32" mode " [%4, " at "], %0;");           \
  if (form == 21) ACCESS("sured.b.max." name ".u64" mode " [%4, " at "], w0;");          \
  if (form == 22) ACCESS("sured.p.max." name ".b32" mode " [%4, " at "], %0;");          \
  if (form == 23) ACCESS("sured.p.min." name ".b64" mode " [%4, " at "], w0;");
#define GEOMETRIES(mode)                                                                       \
  if (geometry == k1d) { MOVES("1d", "{%5}", mode) MORE("1d", "{%5}", mode) }                   \
  if (geometry == k2d) { MOVES("2d", "{%5,%6}", mode) MORE("2d", "{%5,%6}", mode) }             \
  if (geometry == k3d) { MOVES("3d", "{%5,%6,%7,%7}", mode) }                                   \
  if (geometry == kA1d) { MOVES("a1d", "{%8,%5}", mode) }                                       \
  if (geometry >= kA2d) { MOVES("a2d", "{%8,%5,%6,%6}", mode) }

// One thread makes them all, so that stores to one place have an order.
__global__ void access(int geometry, int form, bool clamps, cudaSurfaceObject_t surface, const Access* all, int count, uint4* out) {
  for (int i = 0; i < count; ++i) {
    const Access a = all[i];
    uint4 r = a.data;
    if (clamps) { GEOMETRIES(".clamp") } else { GEOMETRIES(".zero") }
    out[i] = r;
    __threadfence();
  }
}

#define QUERY(text, handle) asm volatile(text ".b32 %0, [%1];" : "=r"(*out++) : "l"(handle))
__global__ void queryTexture(cudaTextureObject_t texture, int* out) {
  QUERY("txq.width", texture); QUERY("txq.height", texture); QUERY("txq.depth", texture);
  for (int level : {1, 2, 9}) {
    asm volatile("txq.level.width.b32 %0, [%1], %2;" : "=r"(*out++) : "l"(texture), "r"(level));
    asm volatile("txq.level.height.b32 %0, [%1], %2;" : "=r"(*out++) : "l"(texture), "r"(level));
    asm volatile("txq.level.depth.b32 %0, [%1], %2;" : "=r"(*out++) : "l"(texture), "r"(level));
  }
}

__global__ void querySurface(cudaSurfaceObject_t surface, int* out) {
  QUERY("suq.width", surface); QUERY("suq.height", surface); QUERY("suq.depth", surface);
}

__global__ void readNothing(cudaSurfaceObject_t plane, cudaTextureObject_t null, int* out) {
  out[0] = tex2D<int>(null, 1, 1), out[1] = surf2Dread<int>(null, 0, 0, cudaBoundaryModeZero);
  out[2] = surf1Dread<int>(plane, 0), out[3] = surf3Dread<int>(plane, 0, 0, 0);
  asm("{.reg .pred p; istypep.surfref p, %1; selp.u32 %0, 1, 0, p;}" : "=r"(out[4]) : "l"(plane));
}

__global__ void writeAt(cudaSurfaceObject_t surface, int x) { surf2Dwrite(1, surface, x, 0); }

void printAll(const std::string& label, const std::vector<int>& values) {
  std::string text;
  for (int value : values) text += (text.empty() ? "" : " ") + std::to_string(value);
  printText(label, text.c_str());
}

const Format kFormats[] = {{"u8x1", kUnsigned, 8, 1}, {"s8x4", kSigned, 8, 4},   {"u16x2", kUnsigned, 16, 2}, {"f16x4", kFloat, 16, 4},
                           {"s32x1", kSigned, 32, 1}, {"u32x2", kUnsigned, 32, 2}, {"u32x1", kUnsigned, 32, 1}, {"f32x4", kFloat, 32, 4}};
const cudaExtent kExtents[] = {{37, 0, 0}, {21, 6, 0}, {18, 3, 4}, {19, 0, 3}, {17, 4, 3}, {16, 16, 6}, {16, 16, 12}, {21, 5, 0}, {50, 0, 0}};

int main(int argc, char** argv) {
  FILE* dump = argc > 1 ? std::fopen(argv[1], "w") : nullptr;
  constexpr int kCount = 32;
  Random random(7);
  DeviceArray<Access> dAll(kCount);
  DeviceArray<uint4> out(kCount);
  DeviceArray<int> answers(16);
  for (Geometry geometry : {k1d, k2d, k3d, kA1d, kA2d, kCube})
    for (const Format& format : kFormats) {
      const cudaExtent extent = kExtents[geometry];
      const Image image(geometry, format, extent, 0, random);
      cudaSurfaceObject_t surface;
      CHECK(cudaCreateSurfaceObject(&surface, &image.resource));
      std::vector<unsigned long long> hashes[3];
      for (int form : {0, 1, 2, 3, 4, 8, 9, 10, 11, 12, 16, 17, 18, 19, 20, 21, 22, 23})
        for (bool clamps : {false, true}) {
          const int size = form < 16 ? 1 << form % 8 : form == 21 || form == 23 ? 8 : 4;
          if (form >= 16 && geometry > k2d) continue;
          if (form >= 18 && (format.bits != 32 || format.bytes() != size)) continue;
          const bool inTexels = form == 16 || form == 17 || form >= 22;
          const auto near = [&](size_t limit) { return int(random.below(limit + 2)) - 1; };
          std::vector<Access> all(kCount);
          for (Access& a : all) {
            const int count = inTexels ? extent.width : extent.width * format.bytes() / size;
            const int x = random.below(3) ? near(count) : count - 1 + random.below(3);
            a = {inTexels ? x : x * size, near(extent.height), near(extent.depth), near(extent.depth)};
            for (unsigned* word : {&a.data.x, &a.data.y, &a.data.z, &a.data.w}) {
              const int bits = random.next();
              *word = bits >> random.below(4) * 8;
            }
          }
          dAll.upload(all);
          access<<<1, 1>>>(geometry, form, clamps, surface, dAll, kCount, out);
          finishKernels();
          std::vector<unsigned char> texels(image.texels.size());
          cudaMemcpy3DParms copy{};
          copy.extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
          copy.srcArray = image.resource.res.array.array;
          copy.dstPtr = {texels.data(), extent.width * format.bytes(), extent.width, copy.extent.height};
          copy.kind = cudaMemcpyDefault;
          CHECK(cudaMemcpy3D(&copy));
          const std::vector<uint4> got = out.host();
          hashes[form / 8].push_back(form < 8 ? hashOf(got) : hashOf(texels));
          if (!dump) continue;
          for (int i = 0; i < kCount; ++i)
            std::fprintf(dump, "%s %s form %d clamp %d at %d %d %d layer %d: %08x %08x %08x %08x\n", kGeometryNames[geometry], format.name, form,
                         clamps, all[i].x, all[i].y, all[i].z, all[i].layer, got[i].x, got[i].y, got[i].z, got[i].w);
          for (size_t i = 0; geometry <= k2d && i < texels.size(); ++i) std::fprintf(dump, "%02x%s", texels[i], (i + 1) % copy.dstPtr.pitch ? "" : "\n");
        }
      const std::string label = std::string(kGeometryNames[geometry]) + "." + format.name;
      printHash(label + ".loads", hashes[0]), printHash(label + ".stores", hashes[1]);
      if (geometry <= k2d) printHash(label + ".formatted_and_reduced", hashes[2]);
      if (&format == &kFormats[1]) {
        querySurface<<<1, 1>>>(surface, answers);
        printAll(label + ".suq", download(answers.get(), 3));
      }
      CHECK(cudaDestroySurfaceObject(surface));
    }
  for (int geometry = 0; geometry <= kLinear; ++geometry)
    for (int levels = 0; levels <= (geometry < kPitched ? 3 : 0); levels += 3) {
      const Image image(Geometry(geometry), kFormats[1], kExtents[geometry], levels, random);
      const cudaTextureDesc description = describe(kFormats[1], 1, false, false);
      cudaTextureObject_t texture;
      CHECK(cudaCreateTextureObject(&texture, &image.resource, &description, nullptr));
      queryTexture<<<1, 1>>>(texture, answers);
      printAll(std::string(kGeometryNames[geometry]) + ".txq." + std::to_string(levels), download(answers.get(), 12));
      CHECK(cudaDestroyTextureObject(texture));
    }

  const Image image(k2d, kFormats[4], kExtents[k2d], 0, random);
  cudaSurfaceObject_t surface;
  CHECK(cudaCreateSurfaceObject(&surface, &image.resource));
  readNothing<<<1, 1>>>(surface, 0, answers);
  printAll("nothing", download(answers.get(), 5));
  writeAt<<<1, 1>>>(surface, 21 * 4);
  printExact("trap", cudaDeviceSynchronize());
  std::exit(exitStatus());  // After the fault, nothing can be freed.
}
