// Video instructions, scalar and SIMD: selectors, merges, saturation and secondary operations.
#include "../common/forms.h"

// The label is the name and, after a slash, the operands where they are not plain.
#define VIDEO(kind, name, d, a, b, T) \
  PTX(Form(kind, name "/d" d ",a" a ",b" b), name " %0" d ", %1" a ", %2" b ", %3;", I32, T, T, I32, NONE)
#define SELECT(kind, name, a, b) \
  PTX(Form(kind, name "/a" a ",b" b), name " %0, %1" a ", %2" b ";", I32, I8X4, I8X4, NONE, NONE)

#define SIMD(name, T)                                 \
  OP3(Exact, name ".u32.u32.u32", I32, T, T, I32)     \
  OP3(Exact, name ".s32.s32.s32", I32, T, T, I32)     \
  OP3(Exact, name ".u32.u32.u32.sat", I32, T, T, I32) \
  OP3(Exact, name ".s32.s32.s32.sat", I32, T, T, I32) \
  OP3(Exact, name ".u32.s32.u32.sat", I32, T, T, I32) \
  OP3(Exact, name ".u32.u32.u32.add", I32, T, T, I32) \
  OP3(Exact, name ".s32.s32.s32.add", I32, T, T, I32)
#define BOTH_WIDTHS(op)                                                \
  SIMD(op "2", I16X2)                                                  \
  SIMD(op "4", I8X4)                                                   \
  VIDEO(Exact, op "2.s32.s32.s32.sat", ".h0", ".h21", ".h03", I16X2)   \
  VIDEO(Exact, op "4.u32.u32.u32.sat", ".b31", ".b0527", ".b6143", I8X4)
BOTH_WIDTHS("vadd")
BOTH_WIDTHS("vsub")
BOTH_WIDTHS("vavrg")
BOTH_WIDTHS("vabsdiff")
BOTH_WIDTHS("vmin")
BOTH_WIDTHS("vmax")

#define SETS(comparison)                                              \
  OP3(Exact, "vset2.s32.s32" comparison, I32, I16X2, I16X2, I32)      \
  OP3(Exact, "vset4.u32.u32" comparison, I32, I8X4, I8X4, I32)        \
  OP3(Exact, "vset4.s32.u32" comparison ".add", I32, I8X4, I8X4, I32) \
  BINARY(Exact, "vset.s32.u32" comparison, I32)
SETS(".eq") SETS(".ne") SETS(".lt") SETS(".le") SETS(".gt") SETS(".ge")

#define SCALAR(op)                                     \
  BINARY(Exact, op ".u32.u32.u32", I32)                \
  BINARY(Exact, op ".s32.s32.s32", I32)                \
  BINARY(Exact, op ".s32.s32.s32.sat", I32)            \
  BINARY(Exact, op ".u32.u32.u32.sat", I32)            \
  TERNARY(Exact, op ".u32.u32.u32.add", I32)           \
  TERNARY(Exact, op ".s32.s32.s32.sat.min", I32)       \
  SELECT(Exact, op ".s32.s32.u32", ".b2", ".h1")       \
  VIDEO(Exact, op ".s32.s32.s32", ".h1", ".b0", ".b3", I8X4)
SCALAR("vadd")
SCALAR("vsub")
SCALAR("vabsdiff")
SCALAR("vmin")
SCALAR("vmax")

#define SHIFTS(op)                                        \
  OP2(Exact, op ".u32.u32.u32.clamp", I32, I32, SHIFT)    \
  OP2(Exact, op ".s32.s32.u32.wrap", I32, I32, SHIFT)     \
  OP3(Exact, op ".u32.u32.u32.wrap.add", I32, I32, SHIFT, I32)
SHIFTS("vshl")
SHIFTS("vshr")

TERNARY(Exact, "vmad.u32.u32.u32", I32)
TERNARY(Exact, "vmad.s32.s32.s32", I32)
VIDEO(Exact, "vmad.s32.s32.s32.sat", "", ".h0", ".h1", I16X2)
VIDEO(Exact, "vmad.u32.u32.u32.shr7", "", ".b1", ".h0", I8X4)
VIDEO(Exact, "vmad.u32.u32.u32.po.shr15", "", ".h0", ".h0", I16X2)
