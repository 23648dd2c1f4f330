#include "core/findings/kernel_times.h"

#include <algorithm>
#include <map>

#include "core/symbols/demangle.h"

namespace twinwarp::internal::findings {

std::vector<report::Report::Kernel> list_kernels(const std::vector<backend::KernelUse>& uses) {
  using Seconds = std::chrono::duration<double>;
  std::map<std::string, report::Report::Kernel> by_name;
  for (const backend::KernelUse& use : uses) {
    const std::string name = use.symbol.empty() ? "others" : symbols::demangled_name(std::string(use.symbol));
    report::Report::Kernel& kernel = by_name.try_emplace(name, report::Report::Kernel{name}).first->second;
    kernel.launches += use.launches;
    kernel.compile_seconds += Seconds(use.compile_time).count();
    kernel.run_seconds += Seconds(use.run_time).count();
  }
  std::vector<report::Report::Kernel> kernels;
  for (auto& [name, kernel] : by_name) {
    if (kernel.launches != 0) kernels.push_back(std::move(kernel));
  }
  std::ranges::stable_sort(kernels, std::greater(), [](const report::Report::Kernel& kernel) {
    return kernel.compile_seconds + kernel.run_seconds;
  });
  return kernels;
}

}  // namespace twinwarp::internal::findings
