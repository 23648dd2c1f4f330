// The tensor-core forms that isa_mma leaves out: small types, sparse products, wmma and wgmma.
// nvcc: -gencode arch=compute_90a,code=[compute_90a,sm_90a]
#include "../common/forms.h"

// D and C are %0 to %7, A is %8 to %15, B is %16 to %23, and the metadata is %24. Addresses are %25 and %26.
#define D1 " {%0}"
#define D2 " {%0, %1}"
#define D4 " {%0, %1, %2, %3}"
#define D8 " {%0, %1, %2, %3, %4, %5, %6, %7}"
#define D20 " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19}"
#define A1 ", {%8}"
#define A2 ", {%8, %9}"
#define A4 ", {%8, %9, %10, %11}"
#define A8 ", {%8, %9, %10, %11, %12, %13, %14, %15}"
#define B1 ", {%16}"
#define B2 ", {%16, %17}"
#define B4 ", {%16, %17, %18, %19}"
#define B8 ", {%16, %17, %18, %19, %20, %21, %22, %23}"
#define FOUR(r, i) "+" r(v[i]), "+" r(v[i + 1]), "+" r(v[i + 2]), "+" r(v[i + 3])
#define RUN(T, text, results, first, second)                                                                  \
  Register<T.width * T.count> v[24];                                                                                   \
  _Pragma("unroll") for (int i = 0; i < 24; i++) v[i] = in[i];                                                \
  asm volatile(text                                                                                           \
               : FOUR(REG_##T, 0), FOUR(REG_##T, 4), FOUR(REG_##T, 8), FOUR(REG_##T, 12), FOUR(REG_##T, 16),  \
                 FOUR(REG_##T, 20)                                                                            \
               : "r"(metadata(in[24], choices(text))), "l"(first), "l"(second)                                \
               : "memory");                                                                                   \
  _Pragma("unroll") for (int i = 0; i < results; i++) out[i] = v[i];

constexpr __device__ bool mentions(const char* text, const char* word) {
  for (; *text; text++)
    for (int i = 0; text[i] == word[i]; i++)
      if (!word[i + 1]) return true;
  return false;
}
// Eight valid nibbles of metadata.
#define choices(text)                                                     \
  std::integral_constant<u32, mentions(text, "tf32")      ? 0x4e4e4e4e    \
                              : mentions(text, ".sp.sync.aligned.m16") ? 0x1b6c94e3 : 0x489cde8d>::value
__device__ inline u32 metadata(u64 random, u32 valid) {
  u32 word = 0;
  const u32 picks = stir(random, thread_in_grid()) * 0x9e3779b1;
#pragma unroll
  for (int i = 0; i < 32; i += 4) word |= (valid >> 4 * (picks >> i & 7) & 15) << i;
  return word;
}

constexpr Type usual(Type t) { return t.fraction ? t.drawn(Draw::Signed, -4, 2) : t; }
// Products and sums near the least exponents.
constexpr Type tiny(Type t, bool is_sum) {
  const int low = is_sum || t.bias() < 16 ? -t.bias() : -t.bias() / 2 - 12;
  return t.fraction ? t.drawn(Draw::Signed, low, low + (is_sum ? 1 : 8)) : t;
}
constexpr Type E4M3X4 = E4M3X2.times(4), E5M2X4 = E5M2X2.times(4);

// A is also what fills memory.
[[gnu::noinline]] Form form(const std::string& label, int blocks, Type a, Type b, Type c, Type d, int results) {
  Form form(Exact, label.c_str());
  return form.launch(blocks, 128).in(c, 8).in(a, 8).in(b, 8).in(I32).in(a, 32).out(d, results);
}
[[gnu::noinline]] bool add_ranges(const std::string& label, int blocks, Type a, Type b, Type c, Type d, int results) {
  if (!a.fraction) return true;
  const Kernel kernel = forms().back().kernel;
  add_form(form(label + "/extremes", blocks, a, b, c, d, results), kernel);
  return add_form(form(label + "/tiny", blocks, tiny(a, false), tiny(b, false), tiny(c, true), d, results), kernel);
}
#define JOIN(a, b) a##b
#define UNIQUE(n) JOIN(ranges, n)
#define PRODUCT(label, blocks, A, B, C, D, d, ...)                                           \
  CASE(form(label, blocks, usual(A), usual(B), usual(C), D, d)) { __VA_ARGS__ }              \
  static const bool UNIQUE(__COUNTER__) = add_ranges(label, blocks, A, B, C, D, d);

#define WARP(name, rest, a, b, c, d, TA, TB, TC, TD) \
  PRODUCT(name, 1, TA, TB, TC, TD, d, RUN(TD, name D##d A##a B##b "," D##c rest ";", d, 0ull, 0ull))
#define MMA(name, a, b, c, A, B, C) WARP("mma.sync.aligned." name, "", a, b, c, c, A, B, C, C)
#define QUADS(name, c, d, C, D) WARP("mma.sync.aligned.m8n8k4." name, "", 2, 2, c, d, F16X2, F16X2, C, D)
QUADS("row.col.f32.f16.f16.f32", 8, 8, F32, F32)
QUADS("col.row.f16.f16.f16.f16", 4, 4, F16X2, F16X2)
QUADS("row.row.f32.f16.f16.f16", 4, 8, F16X2, F32)
MMA("m16n8k16.row.col.f32.e4m3.e5m2.f32", 2, 1, 4, E4M3X4, E5M2X4, F32)
MMA("m16n8k16.row.col.f16.e4m3.e4m3.f16", 2, 1, 2, E4M3X4, E4M3X4, F16X2)
MMA("m16n8k32.row.col.f16.e5m2.e4m3.f16", 4, 2, 2, E5M2X4, E4M3X4, F16X2)
MMA("m16n8k16.row.col.f32.bf16.bf16.f32", 4, 2, 4, BF16X2, BF16X2, F32)
MMA("m16n8k16.row.col.f16.f16.f16.f16", 4, 2, 2, F16X2, F16X2, F16X2)
MMA("m16n8k32.row.col.satfinite.s32.s8.s8.s32", 4, 2, 4, I32, I32, I32)
MMA("m8n8k32.row.col.s32.s4.u4.s32", 1, 1, 2, I32, I32, I32)
MMA("m16n8k32.row.col.s32.u4.s4.s32", 2, 1, 4, I32, I32, I32)
MMA("m16n8k64.row.col.satfinite.s32.s4.s4.s32", 4, 2, 4, I32, I32, I32)
MMA("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", 1, 1, 2, I32, I32, I32)
MMA("m16n8k128.row.col.s32.b1.b1.s32.and.popc", 2, 1, 4, I32, I32, I32)
MMA("m16n8k256.row.col.s32.b1.b1.s32.xor.popc", 4, 2, 4, I32, I32, I32)
MMA("m16n8k8.row.col.rm.f64.f64.f64.f64", 4, 2, 4, F64, F64, F64)

#define SPARSE(name, selector, a, c, A, B, C) WARP("mma.sp" name, ", %24, " #selector, a, a, c, c, A, B, C, C)
#define ORDERED(name, ...) SPARSE("::ordered_metadata.sync.aligned." name, __VA_ARGS__)
ORDERED("m16n8k16.row.col.f32.f16.f16.f32", 2, 2, 4, F16X2, F16X2, F32)
ORDERED("m16n8k32.row.col.f16.f16.f16.f16", 1, 4, 2, F16X2, F16X2, F16X2)
ORDERED("m16n8k32.row.col.f32.bf16.bf16.f32", 0, 4, 4, BF16X2, BF16X2, F32)
ORDERED("m16n8k8.row.col.f32.tf32.tf32.f32", 3, 2, 4, F32, F32, F32)
ORDERED("m16n8k16.row.col.f32.tf32.tf32.f32", 1, 4, 4, F32, F32, F32)
ORDERED("m16n8k64.row.col.f32.e4m3.e5m2.f32", 0, 4, 4, E4M3X4, E5M2X4, F32)
ORDERED("m16n8k32.row.col.s32.s8.u8.s32", 1, 2, 4, I32, I32, I32)
ORDERED("m16n8k64.row.col.satfinite.s32.s8.s8.s32", 0, 4, 4, I32, I32, I32)
ORDERED("m16n8k64.row.col.s32.s4.u4.s32", 1, 2, 4, I32, I32, I32)
ORDERED("m16n8k128.row.col.satfinite.s32.s4.s4.s32", 0, 4, 4, I32, I32, I32)
SPARSE(".sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", 1, 4, 4, F16X2, F16X2, F32)
SPARSE(".sync.aligned.m16n8k64.row.col.s32.u8.s8.s32", 0, 4, 4, I32, I32, I32)

__device__ inline u32* fill(u32* tile, const u64* in, int words) {
#pragma unroll 1
  for (int i = 0; i < words; i++) tile[i * 128 + threadIdx.x] = in[25 + i];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  return tile;
}
#define TILE                                \
  __shared__ __align__(1024) u32 tile[4096]; \
  fill(tile, in, 32);

// Each warp has 4096 bytes. The fragments of both layouts are the results.
#define LOAD(matrix, shape, type, list, n, T, first, second, stride)                                             \
  CASE(form("wmma.load." matrix shape type, 1, I32, I32, I32, T, 16)) {                                          \
    TILE RUN(T,                                                                                                  \
             "wmma.load." matrix ".sync.aligned." first shape type list ", [%25]" stride ";"                     \
             "{.reg .b32 a; cvt.u32.u64 a, %26; wmma.load." matrix ".sync.aligned." second shape ".shared" type  \
             " " SECOND_##n ", [a];}",                                                                           \
             16, tile + 1024 * warp(), u64(shared_address(tile + 1024 * warp())))                                \
  }
#define SECOND_1 "{%8}"
#define SECOND_2 "{%8, %9}"
#define SECOND_4 "{%8, %9, %10, %11}"
#define SECOND_8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define LOADS(shape, type, a, b, T)                   \
  LOAD("a", shape, type, D##a, a, T, "row", "col", ", 32") \
  LOAD("b", shape, type, D##b, b, T, "row", "col", ", 32")
#define SUMS(shape, type, c, T)                                                                             \
  LOAD("c", shape, type, D##c, c, T, "row", "col", ", 32")                                                  \
  CASE(form("wmma.store" shape type, 1, I32, I32, I32, I32, 32)) {                                          \
    TILE RUN(T,                                                                                             \
             "wmma.store.d.sync.aligned.row" shape type " [%25]," D##c ";"                                  \
             "wmma.store.d.sync.aligned.col" shape type " [%26], " SECOND_##c ";",                          \
             0, tile + 1024 * warp(), tile + 1024 * warp() + 512) __syncthreads();                          \
    _Pragma("unroll 1") for (int i = 0; i < 32; i++) out[i] = tile[i * 128 + threadIdx.x];                  \
  }
#define WMMA(name, a, b, c, d, A, C, D) WARP("wmma.mma.sync.aligned." name, "", a, b, c, d, A, A, C, D)
#define SHAPE(shape, a2, b2, a1, b1)                                             \
  LOADS(shape, ".f16", 8, 8, I32)                                                \
  LOADS(shape, ".bf16", a2, b2, I32)                                             \
  LOADS(shape, ".s8", a1, b1, I32)                                               \
  SUMS(shape, ".f16", 4, I32)                                                    \
  SUMS(shape, ".f32", 8, I32)                                                    \
  LOAD("c", shape, ".s32", D8, 8, I32, "row", "col", ", 32")                     \
  WMMA("row.col" shape ".f32.f32", 8, 8, 8, 8, F16X2, F32, F32)                  \
  WMMA("col.row" shape ".f16.f16", 8, 8, 4, 4, F16X2, F16X2, F16X2)              \
  WMMA("col.col" shape ".f32.bf16.bf16.f32", a2, b2, 8, 8, BF16X2, F32, F32)     \
  WMMA("row.row" shape ".s32.s8.s8.s32.satfinite", a1, b1, 8, 8, I32, I32, I32)
SHAPE(".m16n16k16", 4, 4, 2, 2)
SHAPE(".m32n8k16", 8, 2, 4, 1)
SHAPE(".m8n32k16", 2, 8, 1, 4)
WMMA("row.row.m16n16k16.f16.f32", 8, 8, 8, 4, F16X2, F32, F16X2)
WMMA("row.row.m16n16k16.f32.f16", 8, 8, 4, 8, F16X2, F16X2, F32)
LOADS(".m16n16k8", ".tf32", 4, 4, I32)
SUMS(".m16n16k8", ".f32", 8, I32)
WMMA("row.col.m16n16k8.f32.tf32.tf32.f32", 4, 4, 8, 8, F32, F32, F32)
LOADS(".m8n8k4", ".f64", 1, 1, I64)
SUMS(".m8n8k4", ".f64", 2, I64)
WMMA("row.col.m8n8k4.rp.f64.f64.f64.f64", 1, 1, 2, 2, F64, F64, F64)
LOAD("a", ".m8n8k32", ".s4", D1, 1, I32, "row", "row", ", 64")
LOAD("b", ".m8n8k128", ".b1", D1, 1, I32, "col", "col", ", 256")
SUMS(".m8n8k32", ".s32", 2, I32)
WMMA("row.col.m8n8k32.s32.u4.u4.s32", 1, 1, 2, 2, I32, I32, I32)
WARP("wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", "", 1, 1, 2, 2, I32, I32, I32, I32)

// Each block has another swizzle. From the fifth on, the matrices start off their pattern's boundary.
__device__ inline u64 describe(const u32* start) {
  const u64 shift = blockIdx.x / 4 * 3;
  return (shared_address(start) + 128 * shift) >> 4 | 128 << 16 | 64ull << 32 | shift << 49 | u64(blockIdx.x) << 62;
}
#define GROUP(name, label, blocks, d, a, rest, TA, TC)                                                       \
  PRODUCT("wgmma" name label, blocks, TA, TA, TC, TC, d,                                                     \
          TILE RUN(TC,                                                                                       \
                   "wgmma.fence.sync.aligned; wgmma.mma_async" name D##d a ", %26, " rest                    \
                   "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",                    \
                   d, describe(tile), describe(tile + 1024)))
#define DENSE(name, ...) GROUP(".sync.aligned." name, __VA_ARGS__)
#define THIN(name, ...) GROUP(".sp.sync.aligned." name, __VA_ARGS__)
DENSE("m64n16k16.f32.f16.f16", "", 4, 8, ", %25", "1, 1, 1, 0, 0", F16X2, F32)
DENSE("m64n16k16.f32.f16.f16", "/offset", 8, 8, ", %25", "1, 1, 1, 0, 1", F16X2, F32)
DENSE("m64n16k16.f32.bf16.bf16", "", 4, 8, ", %25", "1, -1, 1, 1, 1", BF16X2, F32)
DENSE("m64n80k16.f16.f16.f16", "", 4, 20, ", %25", "0, 1, -1, 0, 1", F16X2, F16X2)
DENSE("m64n32k16.f16.f16.f16", "", 4, 8, A4, "1, -1, -1, 0", F16X2, F16X2)
DENSE("m64n16k8.f32.tf32.tf32", "", 4, 8, ", %25", "1, 1, -1", F32, F32)
DENSE("m64n8k8.f32.tf32.tf32", "", 4, 4, A4, "1, 1, 1", F32, F32)
DENSE("m64n16k32.f32.e4m3.e4m3", "", 4, 8, ", %25", "1, 1, 1", E4M3X4, F32)
DENSE("m64n16k32.f32.e5m2.e5m2", "", 4, 8, A4, "1, -1, 1", E5M2X4, F32)
DENSE("m64n16k32.f16.e4m3.e5m2", "", 4, 4, A4, "1, 1, 1", E5M2X4, F16X2)
DENSE("m64n16k32.s32.s8.u8", "", 4, 8, ", %25", "1", I32, I32)
DENSE("m64n16k32.satfinite.s32.s8.s8", "", 4, 8, A4, "1", I32, I32)
DENSE("m64n16k256.s32.b1.b1.and.popc", "", 4, 8, ", %25", "1", I32, I32)
THIN("m64n16k32.f32.f16.f16", "", 4, 8, ", %25", "%24, 1, 1, 1, 1, 0, 0", F16X2, F32)
THIN("m64n16k32.f32.bf16.bf16", "", 4, 8, ", %25", "%24, 0, 1, 1, -1, 1, 1", BF16X2, F32)
THIN("m64n16k32.f16.f16.f16", "", 4, 4, A4, "%24, 0, 1, 1, 1, 0", F16X2, F16X2)
THIN("m64n16k16.f32.tf32.tf32", "", 4, 8, A4, "%24, 1, 1, 1, 1", F32, F32)
THIN("m64n16k64.f32.e4m3.e4m3", "", 4, 8, ", %25", "%24, 0, 1, 1, 1", E4M3X4, F32)
THIN("m64n16k64.satfinite.s32.s8.s8", "", 4, 8, A4, "%24, 0, 1", I32, I32)
THIN("m64n8k64.f16.e5m2.e4m3", "", 4, 2, A4, "%24, 0, 1, 1, 1", E5M2X4, F16X2)
ORDERED("m16n8k16.row.col.f16.f16.f16.f16", 1, 2, 2, F16X2, F16X2, F16X2)
SPARSE(".sync.aligned.m16n8k128.row.col.s32.u4.s4.s32", 0, 4, 4, I32, I32, I32)

// Sums that cross a limit and come back show when the clamp comes.
constexpr Type NEAR8 = I32.drawn(Draw::Range, 0x7fffc000, 0x7fffffff), NEAR4 = I32.drawn(Draw::Range, 0x7fffffc0, 0x7fffffff);
#define REG_NEAR8 "r"
#define REG_NEAR4 "r"
MMA("m16n8k32.row.col.satfinite.s32.s8.u8.s32", 4, 2, 4, I8X4, I8X4, NEAR8)
MMA("m8n8k32.row.col.satfinite.s32.s4.s4.s32", 1, 1, 2, I8X4, I8X4, NEAR4)
MMA("m16n8k32.row.col.satfinite.s32.s4.s4.s32", 2, 1, 4, I8X4, I8X4, NEAR4)
MMA("m16n8k64.row.col.satfinite.s32.s4.u4.s32", 4, 2, 4, I8X4, I8X4, NEAR4)
ORDERED("m16n8k64.row.col.satfinite.s32.s8.u8.s32", 0, 4, 4, I8X4, I8X4, NEAR8)
ORDERED("m16n8k64.row.col.satfinite.s32.s4.s4.s32", 0, 2, 4, I8X4, I8X4, NEAR4)
ORDERED("m16n8k128.row.col.satfinite.s32.s4.u4.s32", 0, 4, 4, I8X4, I8X4, NEAR4)
WMMA("row.col.m8n8k32.s32.s4.s4.s32.satfinite", 1, 1, 2, 2, I8X4, NEAR4, I32)
WMMA("row.col.m16n16k16.s32.s8.s8.s32.satfinite", 2, 2, 8, 8, I8X4, NEAR8, I32)
DENSE("m64n8k32.satfinite.s32.s8.u8", "", 1, 4, A4, "1", I8X4, NEAR8)
THIN("m64n8k64.satfinite.s32.s8.u8", "", 1, 4, ", %25", "%24, 0, 1", I8X4, NEAR8)
