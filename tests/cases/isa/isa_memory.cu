// Loads and stores: state spaces, widths, vectors, cache hints, address forms, parameters and local arrays.
#include "../common/forms.h"

#define THREADS(kind, label) Form(kind, label).launch(2, 128)

// Each declares `own`: 32 aligned bytes of one thread, which hold its first four operands.
#define FILL for (int i = 0; i < 4; i++) own[i] = in[i]
#define OWN_input const u64* own = in
#define OWN_global u64* own = out + 4; FILL
#define OWN_shared __shared__ __align__(16) u64 tile[128][4]; u64* own = tile[threadIdx.x]; FILL
#define OWN_local __align__(16) u64 own[4]; FILL

// `text` moves `bytes` between %0 to %3 and address %4. The results are those registers, then the memory.
#define ACCESS(label, space, to_address, text, T, bytes)                                           \
  CASE(THREADS(Exact, label).in(I64, 10).out(I64, 8)) {                                            \
    OWN_##space;                                                                                   \
    Register<T.width> v[4];                                                                        \
    for (int i = 0; i < 4; i++) v[i] = in[4 + i];                                                  \
    asm volatile(text : "+" REG_##T(v[0]), "+" REG_##T(v[1]), "+" REG_##T(v[2]), "+" REG_##T(v[3]) \
                 : "l"(to_address(own) + in[8] % (32 / bytes) * bytes) : "memory");                \
    for (int i = 0; i < 4; i++) out[i] = v[i], out[4 + i] = own[i];                                \
  }
#define V1 "%0"
#define V2 "{%0, %1}"
#define V4 "{%0, %1, %2, %3}"
#define LOAD(label, name, space, to_address, V, T, bytes) ACCESS(label, space, to_address, name " " V ", [%4];", T, bytes)
#define STORE(label, name, space, to_address, V, T, bytes) ACCESS(label, space, to_address, name " [%4], " V ";", T, bytes)

// A register may be wider than the type: a load extends, a store chops.
#define NAMED(space, t, V, T, bytes)                                                         \
  LOAD("ld." #space t "/" #T, "ld." #space t, space, __cvta_generic_to_##space, V, T, bytes) \
  STORE("st." #space t "/" #T, "st." #space t, space, __cvta_generic_to_##space, V, T, bytes)
#define GENERIC(space, t, V, T, bytes)                     \
  LOAD("ld" t "/" #space, "ld" t, space, u64, V, T, bytes) \
  STORE("st" t "/" #space, "st" t, space, u64, V, T, bytes)
#define SPACE(s)                                                                                   \
  NAMED(s, ".u8", V1, I32, 1) NAMED(s, ".s8", V1, I16, 1) NAMED(s, ".s8", V1, I64, 1)              \
  NAMED(s, ".u16", V1, I64, 2) NAMED(s, ".s16", V1, I32, 2) NAMED(s, ".b32", V1, I64, 4)           \
  NAMED(s, ".s32", V1, I64, 4) NAMED(s, ".f32", V1, I32, 4) NAMED(s, ".f64", V1, I64, 8)           \
  NAMED(s, ".v2.u8", V2, I16, 2) NAMED(s, ".v4.s8", V4, I32, 4) NAMED(s, ".v2.s16", V2, I32, 4)    \
  NAMED(s, ".v4.b16", V4, I16, 8) NAMED(s, ".v2.f32", V2, I32, 8) NAMED(s, ".v4.u32", V4, I32, 16) \
  NAMED(s, ".v2.f64", V2, I64, 16)                                                                 \
  GENERIC(s, ".s8", V1, I32, 1) GENERIC(s, ".u64", V1, I64, 8) GENERIC(s, ".v4.f32", V4, I32, 16)
SPACE(global)
SPACE(shared)
SPACE(local)

// Hints and orderings change no value.
#define HINTED(X, space, name) X(name ".u32", name ".u32", space, __cvta_generic_to_##space, V1, I32, 4)
#define READ_ONLY(name, V, T, bytes) LOAD(name, name, input, __cvta_generic_to_global, V, T, bytes)
HINTED(LOAD, global, "ld.global.ca") HINTED(LOAD, global, "ld.global.cg") HINTED(LOAD, global, "ld.global.cs")
HINTED(LOAD, global, "ld.global.cv") HINTED(LOAD, global, "ld.global.L1::evict_last.L2::256B")
HINTED(LOAD, global, "ld.weak.global") HINTED(LOAD, global, "ld.volatile.global")
HINTED(LOAD, global, "ld.relaxed.gpu.global") HINTED(LOAD, global, "ld.acquire.sys.global")
HINTED(LOAD, shared, "ld.volatile.shared") HINTED(LOAD, shared, "ld.acquire.cta.shared::cta")
HINTED(STORE, global, "st.global.wb") HINTED(STORE, global, "st.global.cg") HINTED(STORE, global, "st.global.cs")
HINTED(STORE, global, "st.global.wt") HINTED(STORE, global, "st.global.L1::no_allocate")
HINTED(STORE, global, "st.volatile.global") HINTED(STORE, global, "st.release.gpu.global")
HINTED(STORE, shared, "st.volatile.shared") HINTED(STORE, shared, "st.relaxed.cta.shared")
READ_ONLY("ld.global.lu.u32", V1, I32, 4)
READ_ONLY("ld.global.nc.s8", V1, I32, 1)
READ_ONLY("ld.global.cg.nc.v2.u64", V2, I64, 16)
READ_ONLY("ld.global.nc.L1::no_allocate.L2::128B.v4.f32", V4, I32, 16)

#define GLOBAL(label, text, T, bytes) ACCESS(label, global, __cvta_generic_to_global, text, T, bytes)
GLOBAL("createpolicy",
       "{.reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 0.5;"
       "ld.global.L2::cache_hint.u32 %0, [%4], policy; st.global.L2::cache_hint.u32 [%4], %1, policy;}", I32, 4)
GLOBAL("prefetch", "prefetch.global.L2 [%4]; prefetch.global.L1 [%4]; prefetchu.L1 [%4]; ld.global.u32 %0, [%4];", I32, 4)
GLOBAL("fence",
       "st.global.u32 [%4], %1; membar.cta; membar.gl; fence.sc.gpu; fence.acq_rel.sys; ld.global.u32 %0, [%4];", I32, 4)
GLOBAL("ld.b128", "{.reg .b128 w; ld.relaxed.gpu.global.b128 w, [%4]; mov.b128 {%0, %1}, w;}", I64, 16)
GLOBAL("st.b128", "{.reg .b128 w; mov.b128 w, {%0, %1}; st.relaxed.gpu.global.b128 [%4], w;}", I64, 16)
GLOBAL("ld/sink", "ld.global.v4.u32 {%0, _, %2, _}, [%4];", I32, 16)
GLOBAL("ld/vector-register", "{.reg .v4 .u32 v; ld.global.v4.u32 v, [%4]; mov.u32 %0, v.w; mov.u32 %1, v.y;}", I32, 16)
GLOBAL("st/immediates",
       "st.global.u8 [%4+1], -2; st.global.f32 [%4+4], 0f40490FDB; st.global.v2.u32 [%4+8], {7, %0};", I32, 16)
GLOBAL("address/negative-offset", "{.reg .u64 a; add.u64 a, %4, 4096; ld.global.u32 %0, [a+-4092];}", I32, 8)
GLOBAL("address/overwritten", "mov.u64 %0, %4; ld.global.v2.u64 {%0, %1}, [%0];", I64, 16)
GLOBAL("address/guarded-null",
       "{.reg .pred p; .reg .u64 a; setp.lt.s32 p, %1, 0; selp.u64 a, %4, 0, p;"
       "@p ld.global.u32 %0, [a]; @p st.global.u32 [a], %2;}", I32, 4)
ACCESS("address/32-bit-shared", shared, __cvta_generic_to_shared,
       "{.reg .u32 a; cvt.u32.u64 a, %4; sub.u32 a, a, 0x10000; ld.shared.u32 %0, [a+0x10004];}", I32, 8)

// Every lane of a warp names the same address.
#define UNIFORM(name, V, T)                                                                                        \
  CASE(THREADS(Exact, name).in(I64, 2).out(T, 4)) {                                                                \
    Register<T.width> v[4] = {};                                                                                   \
    asm volatile(name " " V ", [%4];" : "+" REG_##T(v[0]), "+" REG_##T(v[1]), "+" REG_##T(v[2]), "+" REG_##T(v[3]) \
                 : "l"(in - 2 * lane()));                                                                          \
    for (int i = 0; i < 4; i++) out[i] = v[i];                                                                     \
  }
UNIFORM("ldu.global.s16", V1, I32)
UNIFORM("ldu.global.v4.f32", V4, I32)
UNIFORM("ldu.v2.u64", V2, I64)

// Variables of the module, with initial values that hold addresses.
struct Mixed {
  signed char small;
  double real;
  short triple[3];
  int whole;
};
__constant__ Mixed constants[3] = {{-3, 0.1, {1, -2, 3}, 70000}, {100, -1e300, {-32768}, -5}};
__device__ u32 squares[8] = {0, 1, 4, 9, 16, 25};
__constant__ u32 primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ const u32* rows[3] = {squares, squares + 3, primes + 2};

static __device__ u32 digest(const Mixed& m, u32 i) {
  return stir(stir(m.small, __double2hiint(m.real)), stir(m.triple[i % 3], m.whole));
}
CASE(THREADS(Exact, "variable/initial-values").in(I32, 2).out(I32, 2)) {
  out[0] = digest(constants[in[0] % 3], in[1]);
  out[1] = rows[in[0] % 3][in[1] % 5];
}
CASE(THREADS(Exact, "variable/by-name").in(I32).out(I32, 3)) {
  u32 a, b, c;
  asm volatile(
      "{.shared .align 8 .u32 slots[256]; .local .align 8 .u32 own[4]; .reg .u32 t;"
      "ld.const.u32 %0, [primes+12]; ld.global.u32 t, [squares+20]; add.u32 %0, %0, t;"
      "st.local.u32 [own+8], %3; ld.local.u32 %1, own[2];"
      "mov.u32 t, slots+4; mad.lo.u32 t, %4, 8, t; st.shared.u32 [t], %3; bar.sync 0; ld.shared.u32 %2, [slots+44];}"
      : "=r"(a), "=r"(b), "=r"(c) : OPERAND(I32, 0), "r"(threadIdx.x) : "memory");
  out[0] = a, out[1] = b, out[2] = c;
}

// Every unsized shared array starts at the same place, apart from the sized ones.
extern __shared__ u32 dynamic_words[];
extern __shared__ u8 dynamic_bytes[];
CASE(Form(Exact, "variable/dynamic-shared").launch(2, 128, 512).in(I32, 2).out(I32, 3)) {
  __shared__ u8 fixed[131];
  fixed[threadIdx.x] = in[0];
  dynamic_words[threadIdx.x] = in[1];
  __syncthreads();
  u32 size;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(size));
  out[0] = fixed[in[1] % 128], out[1] = dynamic_bytes[in[0] % 512], out[2] = size;
}

// A generic pointer whose space differs from lane to lane.
#define POINTERS                         \
  __shared__ u32 tile[128];              \
  u32 own[2] = {u32(in[1]), u32(in[2])}; \
  tile[threadIdx.x] = in[2];             \
  const u32* const choices[] = {         \
      reinterpret_cast<const u32*>(in + 1), tile + threadIdx.x, own + in[1] % 2, primes + in[1] % 8}
#define IS_IN(kind, label, space, pointer)                                                                        \
  CASE(THREADS(kind, label).in(I32, 3).out(I32)) {                                                                \
    POINTERS;                                                                                                     \
    u32 inside;                                                                                                   \
    asm volatile("{.reg .pred p; isspacep" space " p, %1; selp.u32 %0, 1, 0, p;}" : "=r"(inside) : "l"(pointer)); \
    out[0] = inside;                                                                                              \
  }
IS_IN(Exact, "isspacep.global", ".global", choices[in[0] % 3])
IS_IN(Exact, "isspacep.shared", ".shared", choices[in[0] % 4])
IS_IN(Exact, "isspacep.local", ".local", choices[in[0] % 4])
IS_IN(Exact, "isspacep.const", ".const", choices[in[0] % 4])
IS_IN(Bits, "isspacep.global/constant", ".global", choices[in[0] % 4])

#define ROUND_TRIP(space, choice)                                                                               \
  CASE(THREADS(Exact, "cvta" space).in(I32, 3).out(I32, 3)) {                                                   \
    POINTERS;                                                                                                   \
    const u32* back;                                                                                            \
    u32 value;                                                                                                  \
    asm volatile("{.reg .u64 a; cvta.to" space ".u64 a, %2; ld" space ".u32 %0, [a]; cvta" space ".u64 %1, a;}" \
                 : "=r"(value), "=l"(back) : "l"(choices[choice]) : "memory");                                  \
    out[0] = value, out[1] = back == choices[choice], out[2] = *back;                                           \
  }
ROUND_TRIP(".global", 0)
ROUND_TRIP(".shared", 1)
ROUND_TRIP(".local", 2)
ROUND_TRIP(".const", 3)

CASE(THREADS(Exact, "generic/mixed-spaces").in(I32, 3).out(I32, 4)) {
  POINTERS;
  out[0] = *choices[in[0] % 4];
  u32* const targets[] = {reinterpret_cast<u32*>(out + 1), tile + threadIdx.x, own + 1};
  *targets[in[0] / 4 % 3] += 77;
  out[2] = tile[threadIdx.x], out[3] = own[1];
}

// Local memory.
CASE(THREADS(Exact, "local/array").in(I32, 2).out(I32)) {
  u16 cells[301];
  for (int i = 0; i < 301; i++) cells[i] = i * in[0];
  u32 x = in[1];
  for (int i = 0; i < 64; i++) x = stir(x, cells[x % 301]), cells[x / 512 % 301] ^= x;
  out[0] = x;
}
CASE(THREADS(Exact, "local/unaligned-copy").in(I64, 4).in(I8, 3).out(I64, 4)) {
  u8 bytes[32];
  memset(bytes, int(in[4]), 32);
  memcpy(bytes + in[5] % 16, reinterpret_cast<const u8*>(in) + in[6] % 16, in[4] % 17);
  memcpy(out, bytes, 32);
}
CASE(THREADS(Exact, "local/alloca").in(I32, 2).out(I32)) {
  const u32 n = 1 + in[0] % 12;
  u32* words = static_cast<u32*>(alloca(4 * n));
  for (u32 i = 0; i < n; i++) words[i] = stir(in[1], i);
  out[0] = words[in[1] % n];
}

// Parameters of functions: the callee changes its own copy.
static __device__ __noinline__ Mixed rotated(char bias, Mixed m, float4 v, u32 i) {
  m.triple[i % 3] += bias;
  m.whole ^= __float_as_int(i % 2 ? v.y : v.w);
  m.small = m.triple[i / 4 % 3];
  return m;
}
static __device__ __noinline__ short narrow(signed char a, u16 b, bool c) { return c ? a * b : a - b; }
CASE(THREADS(Exact, "param/function").in(I32, 4).out(I32, 3)) {
  const Mixed m = {static_cast<signed char>(in[0]), double(in[1]), {short(in[1]), short(in[2]), short(in[3])}, int(in[2])};
  out[0] = digest(rotated(char(in[3]), m, make_float4(0, float(in[0]), 0, float(in[1])), in[2]), in[3]);
  out[1] = digest(m, in[2]);
  out[2] = u32(narrow(in[0], in[1], in[2] % 2));
}

// Parameters of kernels: padding, alignment, indexing, a private copy, and an address in the parameter space.
struct alignas(16) Table {
  u16 entries[500];
};
static __device__ __noinline__ u32 entry(const Table* table, u32 i) { return table->entries[i % 500]; }
__global__ void parameters(signed char a, Mixed m, const u64* in, bool b, Table indexed, short c, Table changed,
                           const __grid_constant__ Table addressed, float d, u64* out) {
  const u32 x = in[threadIdx.x];
  out += 4 * threadIdx.x;
  out[0] = stir(stir(a, c), digest(m, x)) + b + __float_as_uint(d);
  out[1] = indexed.entries[x % 500];
  changed.entries[x % 4] += x;
  out[2] = entry(&changed, x / 4 % 4);
  out[3] = entry(&addressed, x);
}
static void launch_parameters(const u64* in, u64* out) {
  Random random{CASE_SEED};
  Table tables[3];
  for (Table& table : tables)
    for (u16& e : table.entries) e = random.next();
  parameters<<<1, 128>>>(-7, {-100, 2.5e-7, {9, -9, 99}, int(random.next())}, in, true, tables[0], -300, tables[1],
                         tables[2], 0.3f, out);
}
static const bool added =
    add_form(Form(Exact, "param/kernel").launch(1, 128).in(I32).out(I32, 4).launched_by(launch_parameters));
