#include "backend_sim/lift/table/manual.h"

#include <fmt/format.h>

#include "backend_sim/lift/library/library.h"
#include "backend_sim/lift/row.h"
#include "backend_sim/lift/special_registers.h"
#include "backend_sim/lift/table/refused.h"
#include "backend_sim/lift/table/table.h"

namespace twinwarp::sim::lift::table {
namespace {

constexpr std::string_view kIntroduction = R"(# PTX on the simulator

The simulator runs the PTX ISA up to 9.5, from nvcc, NVRTC, clang, Numba or Triton. This page lists every form
that it runs and, [at the end](#refused-instructions), the instructions that it refuses. It is generated from the tables
in `backend_sim/lift/`: after a change there, run `cmake --build build --target ptx_manual`.

PTX that a driver would reject fails to load, with `CUDA_ERROR_INVALID_PTX`, or with
`CUDA_ERROR_UNSUPPORTED_PTX_VERSION` if it is newer than 9.5. The simulator checks each instruction's modifiers and
operand types, and that the module's `.target` and `.version` support it. If `ptxas` is installed, it validates
the forms that are not listed here, and operands that compilers do not emit.

A kernel that can reach a valid instruction, modifier, special register or undefined function that is not listed
fails at its first launch with `CUDA_ERROR_NOT_SUPPORTED`. The message names the instruction, the kernel, the PTX line
and, with `--lineinfo`, the source line. The module's other kernels still run. A few
[refused instructions](#refused-instructions) fail only when a thread reaches them.

An asynchronous copy completes only when it is waited for, so a missing wait affects the result even where a GPU
would hide it.

## Targets

A model loads the PTX that its GPU's driver would, and PTX is never relabelled for another target.

| `.target` | Loads on |
| --- | --- |
| `sm_75` or older | every model |
| `sm_80` to `sm_121` | each model of that compute capability or later: `a100` (8.0), `l4` (8.9), `h100` (9.0), `rtx5090` (12.0), `gb10` (12.1) |
| `sm_90a`, `sm_120a`, `sm_121a` | only `h100`, `rtx5090` and `gb10`, in that order |
| `sm_120f` | `rtx5090` and `gb10` |
| `sm_121f` | `gb10` |
| `sm_100a`, `sm_100f` and the other specific targets of 10.x and 11.0 | no model |

Of the architecture-specific and family-specific forms, the simulator runs those of `sm_90a`. `wgmma` runs only on `h100`.

## Results

Where PTX leaves a result unspecified, the simulator follows an H100.

| Case | Result |
| --- | --- |
| A NaN in f32, f16 or bf16 arithmetic | All bits set except the sign. f64 keeps an operand's payload. |
| `.approx` and `div.full` | [The hardware's bits](parity.md). On a constant, the nearest float, as `ptxas` folds it. |
| Integer `div` or `rem` by zero | All ones. |
| `cvt` of a NaN to an integer | 0, or only the top bit set if the source is f64 or the result has 64 bits. |
| `atom.add.f32` and `red.add.f32` | Subnormals are flushed in global memory, and kept in shared memory. |
| `mul` and `add` or `sub` with no rounding modifier | [Contracted as by `ptxas`](parity.md#fma-contraction). |
| A scalar video instruction with `.sat`, `.min`, `.max` or a result in `.h1`, and `vmad` | As on an H100, which departs from the ISA's pseudocode. |
| `brkpt` | As `trap`, like a GPU with no debugger. [Under ours](debugging.md#where-it-stops), it stops the program. |
| `shfl` and `vote` without `.sync` | The members are the lanes of `activemask`. |
| `madc.hi.sat`, `rcp.ROUND.ftz.f64` and `fma.rz.bf16x2` | As on an H100, which ignores the `.sat`, the `.ftz` and the directed rounding. |

These differ from a GPU:

| Case | Result |
| --- | --- |
| `%clock`, `%clock64` and `%globaltimer` | The host's time in nanoseconds. |
| `%envreg0`, `%envreg3` to `%envreg31`, `%pm0` to `%pm7` and `%current_graph_exec` | 0. |
| `setmaxnreg` | It never waits for registers. |
| `wgmma` | It completes when it is issued, so a missing `wgmma.wait_group` goes unnoticed. |
| `cp.async.bulk.wait_group.read`, and proxy fences | `wait_group.read` completes the whole copy, and a missing proxy fence goes unnoticed. |
| Tensor copies | Interleaved maps, and an innermost element stride other than 1, are refused. |
| Models other than `h100` | [Their own tensor-core rounding](parity.md#other-models), but an H100's `wmma` layouts. |
| `clusterlaunchcontrol.try_cancel` | It always fails, as the ISA allows, so every block of the grid runs. |
| `st.async.release` and `red.async.release` | They complete when they are issued. |
| A register that is read before it is written | 0. |
| f64 arithmetic on two different NaNs | The payload that a GPU keeps, unless `ptxas` orders the operands in [an unusual way](parity.md#what-can-differ). |
| `shfl.sync` from a lane outside the mask | 0. |

## Notation

`{.x}` is optional, `|` separates alternatives, and an operand that ends in `?` may be omitted. An operand has the
instruction's first type, or the one after its colon: `U` is the second type, and `W` is twice as wide as the first.
`p` and `q` are predicates, `{d}` is a vector if a modifier says so, and `[a]` is an address. A form may allow
combinations of modifiers that are not valid. Capitals abbreviate:

```text
)";

}  // namespace

std::string ptx_manual() {
  std::string text(kIntroduction);
  for (const Abbreviation& each : abbreviations()) text += fmt::format("{:<10}{}\n", each.name, each.alternatives);
  const auto next_section = [&](std::string_view title) { text += fmt::format("```\n\n## {}\n\n```text\n", title); };
  for (const Family& family : families()) {
    next_section(family.title);
    for (const Row& row : family.rows) text += fmt::format("{}\n", row.form);
  }
  next_section("Special registers");
  for (const SpecialRegister& each : special_registers())
    text += fmt::format("%{}{}\n", each.name, each.has_axes ? "{.x|y|z|w}" : "");
  text += "%reserved_smem_offset_end\n%aggr_smem_size\n%envreg0..31\n%pm0..7\n%pm0_64..7_64\n";
  next_section("Functions of the device runtime");
  for (const library::LibraryFunction& each : library::library_functions()) text += fmt::format("{}\n", each.name);
  text += "```\n\n## Refused instructions\n\n| Instructions | Refused because | When |\n| --- | --- | --- |\n";
  for (const RefusedGroup& group : refused_groups()) {
    text += fmt::format("| `{}` | {} | {} |\n", group.names, group.reason,
                        group.waits_until_reached ? "a thread reaches it" : "at the launch");
  }
  return text +
         "\nAlso refused are texture and surface references, and the registers\n"
         "`%perctamemoryoffset`, `%perctamemorysize` and `%locality_domain_*`.\n";
}

}  // namespace twinwarp::sim::lift::table
