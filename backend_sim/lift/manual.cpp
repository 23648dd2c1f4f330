#include "lift/manual.h"

#include <fmt/format.h>

#include "lift/refused.h"
#include "lift/runtime/library.h"
#include "lift/special_registers.h"
#include "lift/table.h"

namespace twinwarp::sim {
namespace {

constexpr std::string_view kIntroduction = R"(# PTX on the simulator

This page lists every form of instruction that the simulator runs. It is generated from the table in
`backend_sim/lift/instructions/`: after a change there, run `cmake --build build --target ptx_manual`.

A kernel that can reach any other instruction, modifier, special register or undefined function fails at its first
launch with `CUDA_ERROR_NOT_SUPPORTED`. The message names the instruction, the kernel, the PTX line and, with
`--lineinfo`, the source line. The module's other kernels still run. Video, tensor-core, asynchronous-copy, `mbarrier`,
cluster, texture and surface instructions are refused in this way, and so are `malloc` and `free`.

## Results

Where PTX leaves a result open, the simulator follows an H100.

| Case | Result |
| --- | --- |
| A NaN in f32, f16 or bf16 arithmetic | All ones but the sign. f64 keeps an operand's payload. |
| Integer `div` or `rem` by zero | All ones. |
| `cvt` of a NaN to an integer | 0, or the top bit alone from f64 or into 64 bits. |
| `atom.add.f32` and `red.add.f32` | Subnormals are flushed in global memory, and kept in shared memory. |
| `mul` and `add` or `sub` with no rounding modifier | Fused as by `ptxas`: when every use of the product is such a sum in the same basic block. |

These differ from a GPU:

| Case | Result |
| --- | --- |
| `.approx` and `div.full` | Within PTX's bounds on error, with the hardware's special values. The last bits may differ, also in math functions built on them, such as `expf`. |
| `%clock`, `%clock64` and `%globaltimer` | The host's time in nanoseconds. |
| A register that is read before it is written | 0. |
| f64 arithmetic on two different NaNs | Either one's payload. |
| `shfl.sync` from a lane outside the mask | 0. |

## Notation

`{.x}` is optional, `|` parts alternatives, and an operand that ends in `?` may be left out. An operand has the
instruction's first type, or the one after its colon: `U` is the second type, and `W` is twice as wide as the first.
`p` and `q` are predicates, `{d}` is a vector if a modifier says so, and `[a]` is an address. A form may admit
combinations of modifiers that `ptxas` rejects when the bundle is built. Capitals abbreviate:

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
  text += "%aggr_smem_size\n%envreg0..31\n%pm0..7\n%pm0_64..7_64\n";
  next_section("Functions of the device runtime");
  for (const LibraryFunction& each : library_functions()) text += fmt::format("{}\n", each.name);
  text += "```\n\n## Refused instructions\n\n| Instructions | Refused because |\n| --- | --- |\n";
  for (const RefusedGroup& group : refused_groups()) text += fmt::format("| `{}` | {} |\n", group.names, group.reason);
  return text;
}

}  // namespace twinwarp::sim
