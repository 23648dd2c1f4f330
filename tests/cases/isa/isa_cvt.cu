// Conversions among integers and floats: every rounding, saturation, ftz, packing, fp8 and tf32.
#include "../common/forms.h"

// The source is drawn from the wide table, or from every pattern where a 16-bit float changes its format.
constexpr Type source(Type from, Type to = NONE) {
  const bool every = from.bits() == 16 && from.fraction && to.fraction && from.fraction != to.fraction;
  return from.drawn(every ? Draw::Every : Draw::Wide);
}
#define CONVERT(form, name, R, A)                                              \
  CASE(form.in(source(A, R)).out(R).random(1024)) {                            \
    Register<R.width * R.count> result;                                        \
    asm volatile(name " %0, %1;" : "=" REG_##R(result) : OPERAND(A, 0));       \
    out[0] = result;                                                           \
  }
#define CVT(kind, name, R, A) CONVERT(Form(kind, name), name, R, A)
#define PACK(kind, name, R)                                                    \
  CASE(Form(kind, name).in(source(F32), 2).out(R)) {                           \
    Register<R.width * R.count> result;                                        \
    asm volatile(name " %0, %1, %2;" : "=" REG_##R(result) : OPERAND(F32, 0), OPERAND(F32, 1)); \
    out[0] = result;                                                           \
  }

// Integer to integer. An 8-bit result is extended into its 16-bit register.
#define FROM_INTEGERS(before, R)                                                                  \
  CVT(Exact, before ".s8", R, I8) CVT(Exact, before ".u8", R, I8) CVT(Exact, before ".s16", R, I16) \
  CVT(Exact, before ".u16", R, I16) CVT(Exact, before ".s32", R, I32) CVT(Exact, before ".u32", R, I32) \
  CVT(Exact, before ".s64", R, I64) CVT(Exact, before ".u64", R, I64)
FROM_INTEGERS("cvt.s8", I16)
FROM_INTEGERS("cvt.u16", I16)
FROM_INTEGERS("cvt.s32", I32)
FROM_INTEGERS("cvt.u64", I64)
#define NARROWING(from, A)                                                                  \
  CVT(Exact, "cvt.sat.s8" from, I16, A) CVT(Exact, "cvt.sat.u8" from, I16, A)               \
  CVT(Exact, "cvt.sat.s16" from, I16, A) CVT(Exact, "cvt.sat.u16" from, I16, A)
NARROWING(".s32", I32)
NARROWING(".u32", I32)
NARROWING(".s64", I64)
CVT(Exact, "cvt.sat.u8.s8", I16, I8)
CVT(Exact, "cvt.sat.s8.u16", I16, I16)
CVT(Exact, "cvt.sat.u32.s16", I32, I16)
CVT(Exact, "cvt.sat.u32.s32", I32, I32)
CVT(Exact, "cvt.sat.s32.u32", I32, I32)
CVT(Exact, "cvt.sat.s32.s64", I32, I64)
CVT(Exact, "cvt.sat.u32.s64", I32, I64)
CVT(Exact, "cvt.sat.s32.u64", I32, I64)
CVT(Exact, "cvt.sat.u64.s64", I64, I64)
CVT(Exact, "cvt.sat.s64.u64", I64, I64)

// Registers wider than the types: the source is chopped, the result extended.
CONVERT(Form(Exact, "cvt.s32.s8/wide-source"), "cvt.s32.s8", I32, I32)
CONVERT(Form(Exact, "cvt.s16.u32/wide-result"), "cvt.s16.u32", I32, I32)
CONVERT(Form(Exact, "cvt.u8.s32/wide-result"), "cvt.u8.s32", I64, I32)

OP2(Exact, "cvt.pack.sat.s16.s32", I32, I32, I32)
OP2(Exact, "cvt.pack.sat.u16.s32", I32, I32, I32)
#define PACK_SAT(t) TERNARY(Exact, "cvt.pack.sat" t ".s32.b32", I32)
PACK_SAT(".s8") PACK_SAT(".u8") PACK_SAT(".s4") PACK_SAT(".u4") PACK_SAT(".s2") PACK_SAT(".u2")

// Integer to float.
#define TO_FLOAT(to, R)                                                                             \
  ROUNDINGS(CVT, Exact, "cvt", to ".s32", R, I32) ROUNDINGS(CVT, Exact, "cvt", to ".u32", R, I32)   \
  ROUNDINGS(CVT, Exact, "cvt", to ".s64", R, I64) ROUNDINGS(CVT, Exact, "cvt", to ".u64", R, I64)   \
  CVT(Exact, "cvt.rn" to ".s16", R, I16) CVT(Exact, "cvt.rz" to ".u16", R, I16)
TO_FLOAT(".f16", F16)
TO_FLOAT(".bf16", BF16)
TO_FLOAT(".f32", F32)
TO_FLOAT(".f64", F64)
CVT(Exact, "cvt.rn.f32.s8", F32, I8)
CVT(Exact, "cvt.rn.f16.u8", F16, I8)
CVT(Exact, "cvt.rn.sat.f32.s32", F32, I32)

// Float to integer always clamps. NaN gives zero, or the top bit alone from f64 or to 64 bits.
#define WHOLE(name, R, A) CVT(Exact, name, R, A)
#define INTEGER_ROUNDINGS(after, R, A) \
  WHOLE("cvt.rni" after, R, A) WHOLE("cvt.rzi" after, R, A) WHOLE("cvt.rmi" after, R, A) WHOLE("cvt.rpi" after, R, A)
#define TO_INTEGERS(from, A)                                                        \
  INTEGER_ROUNDINGS(".s32" from, I32, A) INTEGER_ROUNDINGS(".u32" from, I32, A)     \
  INTEGER_ROUNDINGS(".s64" from, I64, A) INTEGER_ROUNDINGS(".u64" from, I64, A)     \
  WHOLE("cvt.rni.s16" from, I16, A) WHOLE("cvt.rzi.s16" from, I16, A)               \
  WHOLE("cvt.rmi.u16" from, I16, A) WHOLE("cvt.rzi.u16" from, I16, A)
TO_INTEGERS(".f16", F16)
TO_INTEGERS(".bf16", BF16)
TO_INTEGERS(".f32", F32)
TO_INTEGERS(".f64", F64)
INTEGER_ROUNDINGS(".sat.s8.f32", I16, F32)
INTEGER_ROUNDINGS(".u8.f32", I16, F32)
INTEGER_ROUNDINGS(".ftz.s32.f32", I32, F32)
WHOLE("cvt.rzi.s8.f16", I16, F16)
WHOLE("cvt.rzi.s8.f64", I16, F64)
WHOLE("cvt.rni.u8.f64", I16, F64)

// Rounding to a whole number in the same type.
INTEGER_ROUNDINGS(".f16.f16", F16, F16)
INTEGER_ROUNDINGS(".bf16.bf16", BF16, BF16)
INTEGER_ROUNDINGS(".f32.f32", F32, F32)
INTEGER_ROUNDINGS(".ftz.f32.f32", F32, F32)
INTEGER_ROUNDINGS(".f64.f64", F64, F64)

// Float to float.
ROUNDINGS(CVT, Payload, "cvt", ".f32.f64", F32, F64)
ROUNDINGS(CVT, Exact, "cvt", ".ftz.f32.f64", F32, F64)
ROUNDINGS(CVT, Payload, "cvt", ".f16.f32", F16, F32)
ROUNDINGS(CVT, Payload, "cvt", ".f16.f64", F16, F64)
ROUNDINGS(CVT, Payload, "cvt", ".bf16.f32", BF16, F32)
ROUNDINGS(CVT, Payload, "cvt", ".bf16.f64", BF16, F64)
CVT(Exact, "cvt.rp.ftz.f16.f32", F16, F32)
CVT(Exact, "cvt.rn.bf16.f16", BF16, F16)
CVT(Exact, "cvt.rn.f16.bf16", F16, BF16)
CVT(Payload, "cvt.f32.f16", F32, F16)
CVT(Payload, "cvt.f32.bf16", F32, BF16)
CVT(Payload, "cvt.f64.f16", F64, F16)
CVT(Payload, "cvt.f64.bf16", F64, BF16)
CVT(Payload, "cvt.f64.f32", F64, F32)
CVT(Exact, "cvt.ftz.f64.f32", F64, F32)
CVT(Exact, "cvt.ftz.f32.f32", F32, F32)
CVT(Exact, "cvt.sat.f32.f32", F32, F32)
CVT(Exact, "cvt.ftz.sat.f32.f32", F32, F32)
CVT(Exact, "cvt.sat.f64.f64", F64, F64)
CVT(Exact, "cvt.sat.f32.f16", F32, F16)
CVT(Exact, "cvt.rn.sat.f16.f32", F16, F32)
CVT(Exact, "cvt.rz.sat.f32.f64", F32, F64)

#define HALVES(rounding, to, R, R2)                                  \
  CVT(Exact, "cvt" rounding ".relu" to ".f32", R, F32)               \
  CVT(Exact, "cvt" rounding ".satfinite" to ".f32", R, F32)          \
  PACK(Exact, "cvt" rounding to "x2.f32", R2)                        \
  PACK(Exact, "cvt" rounding ".relu" to "x2.f32", R2)                \
  PACK(Exact, "cvt" rounding ".relu.satfinite" to "x2.f32", R2)
HALVES(".rn", ".f16", F16, F16X2)
HALVES(".rz", ".f16", F16, F16X2)
HALVES(".rn", ".bf16", BF16, BF16X2)
HALVES(".rz", ".bf16", BF16, BF16X2)

#define FP8(t, T)                                                    \
  PACK(Payload, "cvt.rn.satfinite" t ".f32", T)                      \
  PACK(Exact, "cvt.rn.satfinite.relu" t ".f32", T)                   \
  CVT(Exact, "cvt.rn.satfinite" t ".f16x2", T, F16X2)                \
  CVT(Exact, "cvt.rn.satfinite.relu" t ".f16x2", T, F16X2)           \
  CVT(Payload, "cvt.rn.f16x2" t, F16X2, T)                           \
  CVT(Exact, "cvt.rn.relu.f16x2" t, F16X2, T)
FP8(".e4m3x2", E4M3X2)
FP8(".e5m2x2", E5M2X2)

// PTX does not fix the lower 13 bits of a tf32, nor so what becomes of a NaN.
static bool nan_operand(const u64* in) { return F32.is_nan(in[0]); }
#define TF32(name)                                                                                  \
  CONVERT(Form(Bits, name "/raw"), name, F32, F32)                                                  \
  CASE(Form(Exact, name).in(source(F32)).out(F32).open(nan_operand)) {                              \
    u32 result;                                                                                     \
    asm volatile(name " %0, %1;" : "=r"(result) : OPERAND(F32, 0));                                 \
    out[0] = result & 0xffffe000;                                                                   \
  }
TF32("cvt.rna.tf32.f32")
TF32("cvt.rna.satfinite.tf32.f32")
TF32("cvt.rn.tf32.f32")
TF32("cvt.rz.tf32.f32")
TF32("cvt.rn.relu.tf32.f32")
