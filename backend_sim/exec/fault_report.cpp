#include "backend_sim/exec/fault_report.h"

#include <fmt/core.h>

#include "core/backend_api/symbols.h"

namespace twinwarp::sim::exec {
namespace {

constexpr std::pair<Code, const char*> kRemedies[] = {
    {Code::kIllegalAddress,
     "Check the kernel's indices, and that its pointers are to device memory that is not freed."},
    {Code::kMisalignedAddress, "Align each access to its own size."},
    {Code::kLaunchTimeout,
     "Every thread that a barrier or a mask names must reach it, or exit, and each lock must be released."},
    {Code::kHardwareStackError, "Recurse less deeply, or raise cudaLimitStackSize."},
};

std::string describe_place(const Grid& grid, std::vector<unsigned> lines) {
  std::erase(lines, 0);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());  // A recursion repeats lines.
  std::string text = lines.empty() && !grid.module->has_source_lines() ? " (-lineinfo would name the line)" : "";
  for (const unsigned line : lines) text += (text.empty() ? ", at " : ", called at ") + describe_line(grid, line);
  return text;
}

}  // namespace

std::string kernel_name(const Grid& grid) { return backend::demangled(grid.kernel_symbol()); }

std::string describe_line(const Grid& grid, std::uint32_t line) { return grid.module->describe_line(line); }

Fault timed_out(const Grid& grid, unsigned loop_line, std::chrono::duration<double> limit) {
  const std::string place = loop_line != 0
                                ? "in the loop at " + describe_line(grid, loop_line)
                                : fmt::format("with {} of its {} blocks started", grid.blocks_started(), grid.blocks);
  return {.code = Code::kLaunchTimeout,
          .cause = fmt::format("the kernel was still running after {:g} s, {}", limit.count(), place),
          .kind = FaultKind::kTimeout,
          .remedy = "If the kernel is only slow, raise --timeout or TWINWARP_TIMEOUT."};
}

Error to_error(const Fault& fault, const Grid& grid, const BlockContext& block, std::vector<unsigned> lines) {
  std::string place = fmt::format("block ({}, {}, {})", block.block_id[0], block.block_id[1], block.block_id[2]);
  if (fault.thread) {
    const std::uint32_t row = *fault.thread / block.block_size[0];
    place += fmt::format(", thread ({}, {}, {})", *fault.thread % block.block_size[0], row % block.block_size[1],
                         row / block.block_size[1]);
  }
  Error::Details details{fault.code,
                         fmt::format("kernel '{}' failed in {}: {}{}", kernel_name(grid), place,
                                     fault.is_deadlock() ? "deadlock: " : "", fault.cause),
                         std::string(fault.remedy)};
  const bool names_its_place = fault.code == Code::kAssert || fault.code == Code::kLaunchTimeout;
  if (!names_its_place) details.cause += describe_place(grid, std::move(lines));
  for (const auto& [code, remedy] : kRemedies) {
    if (code == fault.code && fault.remedy.empty()) details.remedy = remedy;
  }
  // A GPU notices an overflow only as an access outside its local memory.
  if (fault.code == Code::kHardwareStackError) details.code = Code::kIllegalAddress;
  return Error(std::move(details));
}

}  // namespace twinwarp::sim::exec
