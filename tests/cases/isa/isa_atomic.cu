// atom and red: each operation on a cell of the thread's own, then many threads on a few cells.
#include "../common/forms.h"

#define CELL_global u64* cell = out + 1
#define CELL_shared __shared__ u64 cells[128]; u64* cell = cells + threadIdx.x

// The cell at %1 starts as the first operand. The results are %0, then the cell.
#define ALONE(form, space, to_address, text, T, operands)                                                              \
  CASE(form.in(T, operands).out(T, 2).random(512)) {                                                                   \
    CELL_##space;                                                                                                      \
    *cell = in[0];                                                                                                     \
    Register<T.width * T.count> old = 0;                                                                               \
    asm volatile(text : "+" REG_##T(old) : "l"(to_address(cell)), OPERAND(T, 1), OPERAND(T, operands - 1) : "memory"); \
    out[0] = old, out[1] = *cell;                                                                                      \
  }
#define IN_SPACE(form, name, space, operands, T) ALONE(form, space, __cvta_generic_to_##space, name operands, T, 2)
#define ATOM_IN(kind, space, op, T) \
  IN_SPACE(Form(kind, "atom." #space op), "atom." #space op, space, " %0, [%1], %2;", T)
#define RED_IN(space, op, T) IN_SPACE(Form(Exact, "red." #space op), "red." #space op, space, " [%1], %2;", T)
#define ATOM(kind, op, T) ATOM_IN(kind, global, op, T) ATOM_IN(kind, shared, op, T)
#define BOTH(kind, op, T) ATOM(kind, op, T) RED_IN(global, op, T) RED_IN(shared, op, T)

#define INTEGERS(bits, T)                                      \
  BOTH(Exact, ".add.u" bits, T) ATOM(Exact, ".exch.b" bits, T) \
  BOTH(Exact, ".min.s" bits, T) ATOM(Exact, ".min.u" bits, T)  \
  ATOM(Exact, ".max.s" bits, T) BOTH(Exact, ".max.u" bits, T)  \
  ATOM(Exact, ".and.b" bits, T) BOTH(Exact, ".or.b" bits, T) ATOM(Exact, ".xor.b" bits, T)
INTEGERS("32", I32)
INTEGERS("64", I64)
ATOM(Exact, ".add.s32", I32)
BOTH(Exact, ".inc.u32", I32)
BOTH(Exact, ".dec.u32", I32)
BOTH(Payload, ".add.f64", F64)
BOTH(Payload, ".add.noftz.f16", F16)
BOTH(Payload, ".add.noftz.f16x2", F16X2)
BOTH(Payload, ".add.noftz.bf16", BF16)
BOTH(Payload, ".add.noftz.bf16x2", BF16X2)

// Whether an f32 sum flushes subnormals goes by the space of the cell, even through a generic address.
static bool tiny(const u64* in) { return (in[0] >> 23 & 0xff) < 26 || (in[1] >> 23 & 0xff) < 26; }
#define ADD_F32(space)                                                                                                   \
  IN_SPACE(Form(Payload, "atom." #space ".add.f32").open(tiny), "atom." #space ".add.f32", space, " %0, [%1], %2;", F32) \
  IN_SPACE(Form(Exact, "red." #space ".add.f32").open(tiny), "red." #space ".add.f32", space, " [%1], %2;", F32)         \
  ALONE(Form(Exact, "atom.add.f32/" #space).open(tiny), space, u64, "atom.add.f32 %0, [%1], %2;", F32, 2)
ADD_F32(global)
ADD_F32(shared)

#define CAS(space, t, T)                                                        \
  ALONE(Form(Exact, "atom." #space ".cas" t), space, __cvta_generic_to_##space, \
        "atom." #space ".cas" t " %0, [%1], %2, %3;", T, 3)
CAS(global, ".b16", I16) CAS(global, ".b32", I32) CAS(global, ".b64", I64)
CAS(shared, ".b16", I16) CAS(shared, ".b32", I32) CAS(shared, ".b64", I64)

#define ORDERED(name, space) ALONE(Form(Exact, name "/" #space), space, u64, name " %0, [%1], %2;", I32, 2)
ORDERED("atom.relaxed.cta.add.u32", shared)
ORDERED("atom.acquire.gpu.exch.b32", global)
ORDERED("atom.release.sys.max.s32", global)
ORDERED("atom.acq_rel.cluster.inc.u32", shared)
ALONE(Form(Exact, "atom.add.u32/sink"), global, u64, "atom.add.u32 _, [%1], %2;", I32, 2)

// 128 bits. Each half of the compared value is wrong in half of the rows.
#define QUAD(space, op, operands)                                                                                        \
  CASE(Form(Exact, "atom." #space op).launch(2, 128).in(I64, 4).in(FLAG, 2).out(I64, 4)) {                               \
    __shared__ __align__(16) u64 shared_cells[128][2];                                                                   \
    u64 *global = out + 2, *shared = shared_cells[threadIdx.x], *const cells[] = {global, shared};                       \
    for (u64* cell : cells) cell[0] = in[0], cell[1] = in[1];                                                            \
    asm volatile("{.reg .b128 old, compared, value; mov.b128 compared, {%3, %4}; mov.b128 value, {%5, %6};"              \
                 "atom." #space op " old, [%2], " operands "; mov.b128 {%0, %1}, old;}"                                  \
                 : "=l"(out[0]), "=l"(out[1])                                                                            \
                 : "l"(__cvta_generic_to_##space(space)), "l"(in[0] ^ in[4]), "l"(in[1] ^ in[5]), "l"(in[2]), "l"(in[3]) \
                 : "memory");                                                                                            \
    out[2] = space[0], out[3] = space[1];                                                                                \
  }
QUAD(global, ".exch.b128", "value")
QUAD(shared, ".exch.b128", "value")
QUAD(global, ".cas.b128", "compared, value")
QUAD(shared, ".cas.b128", "compared, value")

// Vectors, on 16 bytes of global memory. The results are the four old registers, then the memory.
#define VECTOR(name, operands, T, Operand)                                                                          \
  CASE(Form(Exact, name).launch(4, 128).in(Operand, 8).out(T, 8).common(4 * 512)) {                                 \
    Register<T.width * T.count> old[4] = {};                                                                        \
    auto* cell = reinterpret_cast<decltype(+old)>(common + 4 * thread_in_grid());                                   \
    for (int i = 0; i < 4; i++) cell[i] = in[i];                                                                    \
    asm volatile(name operands : "+" REG_##T(old[0]), "+" REG_##T(old[1]), "+" REG_##T(old[2]), "+" REG_##T(old[3]) \
                 : "l"(__cvta_generic_to_global(cell)), OPERAND(T, 4), OPERAND(T, 5), OPERAND(T, 6), OPERAND(T, 7)  \
                 : "memory");                                                                                       \
    for (int i = 0; i < 4; i++) out[i] = old[i], out[4 + i] = cell[i], cell[i] = 0;                                 \
  }
#define ATOM2 " {%0, %1}, [%4], {%5, %6};"
#define ATOM4 " {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};"
#define RED4 " [%4], {%5, %6, %7, %8};"
constexpr Type USUAL = F32.drawn(Draw::Signed, -8, 8);
VECTOR("atom.global.add.v2.f32", ATOM2, F32, USUAL)
VECTOR("atom.global.add.v4.f32", ATOM4, F32, USUAL)
VECTOR("red.global.add.v4.f32", RED4, F32, USUAL)
VECTOR("atom.global.add.noftz.v2.f16", ATOM2, F16, F16)
VECTOR("atom.global.add.noftz.v4.bf16x2", ATOM4, BF16X2, BF16X2)
VECTOR("atom.global.min.noftz.v4.f16", ATOM4, F16, F16.drawn(Draw::Signed, -14, 15))
VECTOR("red.global.max.noftz.v4.bf16x2", RED4, BF16X2, BF16X2.drawn(Draw::Signed, -8, 8))

// Contended cells, in global and shared memory. No result depends on the order of the threads.
#define CROWD(label) Form(Exact, label "/contended").launch(8, 128)
#define CONTENDED(name, result, T, Operand)                                                               \
  CASE(CROWD(name).in(Operand).in(I8).out(I32).common(32)) {                                              \
    __shared__ __align__(8) u32 cells[32];                                                                \
    if (threadIdx.x < 32) cells[threadIdx.x] = 0;                                                         \
    __syncthreads();                                                                                      \
    [[maybe_unused]] Register<T.width * T.count> old;                                                     \
    for (u32* base : {common, +cells})                                                                    \
      asm volatile(name result " [%1], %2;" : "=" REG_##T(old)                                            \
                   : "l"(reinterpret_cast<decltype(&old)>(base) + in[1] % 16), OPERAND(T, 0) : "memory"); \
    __syncthreads();                                                                                      \
    out[0] = cells[lane()];                                                                               \
  }
constexpr Type small(Type t) { return t.drawn(Draw::Range, -1, 1); }
CONTENDED("atom.add.u32", " %0,", I32, I32)
CONTENDED("red.add.u64", "", I64, I64)
CONTENDED("atom.min.s64", " %0,", I64, I64)
CONTENDED("red.max.u32", "", I32, I32)
CONTENDED("atom.xor.b64", " %0,", I64, I64)
CONTENDED("atom.inc.u32", " %0,", I32, I32.drawn(Draw::Range, 10, 10))
CONTENDED("red.dec.u32", "", I32, I32.drawn(Draw::Range, 6, 6))
CONTENDED("atom.add.f32", " %0,", F32, small(F32))
CONTENDED("red.add.f64", "", F64, small(F64))
CONTENDED("atom.add.noftz.f16", " %0,", F16, small(F16))
CONTENDED("red.add.noftz.f16x2", "", F16X2, small(F16X2))
CONTENDED("red.add.noftz.bf16", "", BF16, small(BF16))
CONTENDED("atom.add.noftz.bf16x2", " %0,", BF16X2, small(BF16X2))

// Every ticket is drawn once.
CASE(CROWD("atom.add.u32/tickets").in(FLAG).common(1025)) {
  if (in[0]) atomicAdd(common + 1 + atomicAdd(common, 1), 1);
}
// Every value put into a cell comes out once; the last thread to finish takes the last one.
CASE(CROWD("atom.exch.b32").in(I32).common(3)) {
  atomicAdd(common + 1, atomicExch(common, u32(in[0])));
  __threadfence();
  if (atomicAdd(common + 2, 1) == 1023) __threadfence(), atomicAdd(common + 1, atomicExch(common, 0));
}
CASE(Form(Exact, "atom.cas.b16/contended").launch(2, 64).in(I16, 2).common(4)) {
  u16* cell = reinterpret_cast<u16*>(common) + in[1] % 8;
  for (u16 guess = 0, seen; (seen = atomicCAS(cell, guess, u16(guess + in[0]))) != guess;) guess = seen;
}
// A torn update would let the two halves drift apart.
CASE(Form(Exact, "atom.cas.b128/contended").launch(4, 32).in(I64).common(4)) {
  ulonglong2* cell = reinterpret_cast<ulonglong2*>(common);
  for (ulonglong2 guess = {}, seen;; guess = seen) {
    seen = atomicCAS(cell, guess, ulonglong2{guess.x + in[0], guess.y - 3 * in[0]});
    if (seen.x == guess.x && seen.y == guess.y) break;
  }
}
