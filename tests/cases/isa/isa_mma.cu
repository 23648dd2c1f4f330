// Tensor-core products and matrix moves. Small whole numbers test the layout of the fragments, and no
// rounding touches them; '/random' and '/extremes' test the hardware's alignment and rounding of the sum.
#include "../common/forms.h"

// D is %0 to %3, A %4 to %11, B %12 to %15, and C %16 to %19; a shape uses the first few of each.
#define D2 " {%0, %1}"
#define D4 " {%0, %1, %2, %3}"
#define A1 ", {%4}"
#define A2 ", {%4, %5}"
#define A4 ", {%4, %5, %6, %7}"
#define A8 ", {%4, %5, %6, %7, %8, %9, %10, %11}"
#define B1 ", {%12}"
#define B2 ", {%12, %13}"
#define B4 ", {%12, %13, %14, %15}"
#define C2 ", {%16, %17};"
#define C4 ", {%16, %17, %18, %19};"
// Four operands from `first` on, repeating where there are only n.
#define FOUR(T, first, n) \
  OPERAND(T, first), OPERAND(T, first + 1 % (n)), OPERAND(T, first + 2 % (n)), OPERAND(T, first + 3 % (n))

// Each lane has `a` registers of A, `b` of B and `c` of C, in that order, and gives `c` of D.
#define MMA(kind, label, name, a, b, c, A, B, C, T)                                           \
  CASE(Form(kind, "mma." name label).launch(2, 128).in(A, a).in(B, b).in(C, c).out(T, c)) {   \
    Register<T.width * T.count> d[4];                                                         \
    asm volatile("mma.sync.aligned." name D##c A_LIST(a) B_LIST(b) C_LIST(c)                  \
                 : "=" REG_##T(d[0]), "=" REG_##T(d[1]), "=" REG_##T(d[2]), "=" REG_##T(d[3]) \
                 : FOUR(T, 0, a), FOUR(T, 4 % a, a), FOUR(T, a, b), FOUR(T, a + b, c));       \
    for (int i = 0; i < c; i++) out[i] = d[i];                                                \
  }
#define A_LIST(n) A##n
#define B_LIST(n) B##n
#define C_LIST(n) C##n

constexpr Type whole(Type t, int size) { return t.drawn(Draw::Range, -size, size); }
constexpr Type usual(Type t) { return t.drawn(Draw::Signed, -4, 2); }
#define FLOATS(name, a, b, c, A, B, C)                                      \
  MMA(Exact, "", name, a, b, c, whole(A, 4), whole(B, 4), whole(C, 100), C) \
  MMA(Bits, "/random", name, a, b, c, usual(A), usual(B), usual(C), C)      \
  MMA(Bits, "/extremes", name, a, b, c, A, B, C, C)
constexpr Type E4M3X4 = E4M3X2.times(4), E5M2X4 = E5M2X2.times(4);
FLOATS("m16n8k8.row.col.f16.f16.f16.f16", 2, 1, 2, F16X2, F16X2, F16X2)
FLOATS("m16n8k8.row.col.f32.f16.f16.f32", 2, 1, 4, F16X2, F16X2, F32)
FLOATS("m16n8k16.row.col.f16.f16.f16.f16", 4, 2, 2, F16X2, F16X2, F16X2)
FLOATS("m16n8k16.row.col.f32.f16.f16.f32", 4, 2, 4, F16X2, F16X2, F32)
FLOATS("m16n8k8.row.col.f32.bf16.bf16.f32", 2, 1, 4, BF16X2, BF16X2, F32)
FLOATS("m16n8k16.row.col.f32.bf16.bf16.f32", 4, 2, 4, BF16X2, BF16X2, F32)
FLOATS("m16n8k4.row.col.f32.tf32.tf32.f32", 2, 1, 4, F32, F32, F32)
FLOATS("m16n8k8.row.col.f32.tf32.tf32.f32", 4, 2, 4, F32, F32, F32)
FLOATS("m16n8k32.row.col.f32.e4m3.e4m3.f32", 4, 2, 4, E4M3X4, E4M3X4, F32)
FLOATS("m16n8k32.row.col.f32.e5m2.e4m3.f32", 4, 2, 4, E5M2X4, E4M3X4, F32)
FLOATS("m16n8k32.row.col.f32.e5m2.e5m2.f32", 4, 2, 4, E5M2X4, E5M2X4, F32)
FLOATS("m8n8k4.row.col.f64.f64.f64.f64", 1, 1, 2, F64, F64, F64)
FLOATS("m16n8k4.row.col.f64.f64.f64.f64", 2, 1, 4, F64, F64, F64)
FLOATS("m16n8k8.row.col.f64.f64.f64.f64", 4, 2, 4, F64, F64, F64)
FLOATS("m16n8k16.row.col.f64.f64.f64.f64", 8, 4, 4, F64, F64, F64)

// Sums wrap, or with satfinite clamp. Unsigned products only rise, so it cannot matter when the clamp comes.
constexpr Type NEAR_LIMIT = I32.drawn(Draw::Range, 0x7ff00000, 0x7fffffff);
#define INTEGERS(shape, a, b, c)                                                \
  MMA(Exact, "", shape ".row.col.s32.s8.s8.s32", a, b, c, I8X4, I8X4, I32, I32) \
  MMA(Exact, "", shape ".row.col.s32.u8.s8.s32", a, b, c, I8X4, I8X4, I32, I32) \
  MMA(Exact, "", shape ".row.col.s32.s8.u8.s32", a, b, c, I8X4, I8X4, I32, I32) \
  MMA(Exact, "", shape ".row.col.satfinite.s32.u8.u8.s32", a, b, c, I8X4, I8X4, NEAR_LIMIT, I32)
INTEGERS("m8n8k16", 1, 1, 2)
INTEGERS("m16n8k16", 2, 1, 4)
INTEGERS("m16n8k32", 4, 2, 4)

// Each warp has 32 rows of 16 bytes, and each lane names a different one. The results are the registers, then a row.
#define MATRICES(label, text, to_address)                                                        \
  CASE(Form(Exact, label).launch(2, 128).in(I32, 8).out(I32, 8)) {                               \
    __shared__ __align__(16) u32 rows[128][4];                                                   \
    u32 v[4];                                                                                    \
    for (int i = 0; i < 4; i++) rows[threadIdx.x][i] = in[i], v[i] = in[4 + i];                  \
    __syncwarp();                                                                                \
    asm volatile(text : "+r"(v[0]), "+r"(v[1]), "+r"(v[2]), "+r"(v[3])                           \
                 : "l"(to_address(rows[32 * warp() + (11 * lane() + warp()) % 32])) : "memory"); \
    __syncwarp();                                                                                \
    for (int i = 0; i < 4; i++) out[i] = v[i], out[4 + i] = rows[threadIdx.x][i];                \
  }
#define MOVES(form, list, to_address)                                                         \
  MATRICES("ldmatrix" form, "ldmatrix.sync.aligned.m8n8" form " " list ", [%4];", to_address) \
  MATRICES("stmatrix" form, "stmatrix.sync.aligned.m8n8" form " [%4], " list ";", to_address)
#define COUNT(n, list) \
  MOVES(n ".shared.b16", list, __cvta_generic_to_shared) MOVES(n ".trans.shared.b16", list, __cvta_generic_to_shared)
COUNT(".x1", "{%0}")
COUNT(".x2", "{%0, %1}")
COUNT(".x4", "{%0, %1, %2, %3}")
MOVES(".x4.b16", "{%0, %1, %2, %3}", u64)
PTX(Form(Exact, "movmatrix").launch(2, 128), "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;", I32, I32, NONE, NONE, NONE)
