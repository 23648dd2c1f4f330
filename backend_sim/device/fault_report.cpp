#include "device/fault_report.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <cstdlib>

namespace twinwarp::sim {
namespace {

constexpr std::pair<Code, const char*> kRemedies[] = {
    {Code::kIllegalAddress,
     "Check the kernel's indices, and that its pointers are to device memory that is not freed."},
    {Code::kMisalignedAddress, "Align each access to its own size."},
    {Code::kLaunchTimeout,
     "Every thread that a barrier or a mask names must reach it, or exit, and each lock must be released."},
    {Code::kHardwareStackError, "Recurse less deeply, or raise cudaLimitStackSize."},
};

std::string readable(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return demangled ? demangled.get() : name;
}

}  // namespace

Error to_error(const Fault& fault, const Grid& grid, const BlockContext& block) {
  std::string place = fmt::format("block ({}, {}, {})", block.block_id[0], block.block_id[1], block.block_id[2]);
  if (fault.thread) {
    const std::uint32_t row = *fault.thread / block.block_size[0];
    place += fmt::format(", thread ({}, {}, {})", *fault.thread % block.block_size[0], row % block.block_size[1],
                         row / block.block_size[1]);
  }
  Error::Details details{fault.code,
                         fmt::format("kernel '{}' failed in {}: {}", readable(grid.kernel_symbol), place, fault.cause)};
  for (const auto& [code, remedy] : kRemedies) {
    if (code == fault.code) details.remedy = remedy;
  }
  return Error(std::move(details));
}

}  // namespace twinwarp::sim
