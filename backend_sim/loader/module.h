#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "backend_sim/lift/validation/validator.h"
#include "backend_sim/loader/declared_sizes.h"
#include "backend_sim/loader/kernel.h"
#include "ptx/parser/lazy_module.h"

namespace twinwarp::sim::loader {

class Module final : public backend::Module, public KernelOwner {
 public:
  Module(device::DeviceState& device, const backend::Image& image);
  ~Module() override;

  backend::Kernel* find_kernel(std::string_view symbol) override;
  std::optional<backend::Variable> find_variable(std::string_view symbol) override;

  // Finds a kernel by its device-side function pointer, or returns null.
  Kernel* kernel_at(std::uint64_t address);
  std::string describe_line(std::uint32_t line) override;
  bool has_source_lines() const override { return !ptx_.files.empty(); }
  const observe::ModuleInfo& info() const override { return info_; }
  const DeclaredSizes& declared_sizes() const override { return declared_sizes_; }
  const backend::MachineCode* machine_code() const override { return machine_code_.get(); }
  void ask_ptxas() override;
  // The token's use count is one more than the number of unfinished nested launches.
  const std::shared_ptr<void>& pending_token() const { return pending_token_; }

 private:
  Kernel* kernel_of(const ptx::Function* function);
  Kernel* add_kernel(const ptx::Function* function);
  void validate(const ptx::Function& function);
  layout::Segment allocate_segment(std::uint64_t bytes, MemoryKind kind);

  device::DeviceState& device_;
  decltype(backend::Image::without_ptx) without_ptx_;
  std::shared_ptr<const void> text_owner_;
  std::shared_ptr<const backend::MachineCode> machine_code_;
  ptx::LazyModule parsed_;
  const ptx::Module& ptx_ = parsed_.module();
  std::optional<lift::validation::Validator> validator_;  // Unless ptxas has accepted the PTX.
  std::atomic<bool> has_asked_ptxas_ = false;
  std::string digest_;
  observe::ModuleInfo info_;
  layout::ModuleLayout layout_;
  DeclaredSizes declared_sizes_;
  BlockContext context_{};
  std::vector<std::unique_ptr<backend::Allocation>> segments_;
  const std::shared_ptr<void> pending_token_ = std::make_shared<char>();

  std::mutex mutex_;
  std::map<const ptx::Function*, Kernel> kernels_;
};

// The lifted IR of each of the image's kernels, or a comment that says why it is refused.
std::string show_lifted(const backend::Image& image, const model::DeviceModel& model);

}  // namespace twinwarp::sim::loader
