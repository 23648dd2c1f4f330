#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "backend_sim/device/declared_sizes.h"
#include "backend_sim/device/kernel.h"
#include "backend_sim/lift/validation/validator.h"
#include "ptx/parser/lazy_module.h"

namespace twinwarp::sim {

class Module final : public backend::Module {
 public:
  Module(Device& device, const backend::Image& image);
  ~Module() override;

  backend::Kernel* find_kernel(std::string_view symbol) override;
  std::optional<backend::Variable> find_variable(std::string_view symbol) override;

  // By the address that device code has for it; null if that is no kernel's.
  Kernel* kernel_at(std::uint64_t address);
  // "PTX line 31, from kernel.cu:7"
  std::string describe_line(std::uint32_t line);
  bool has_source_lines() const { return !ptx_.files.empty(); }
  // Throws if it finds the PTX invalid.
  void ask_ptxas();
  const DeclaredSizes& declared_sizes() const { return declared_sizes_; }
  const backend::MachineCode* machine_code() const { return machine_code_.get(); }
  // Its count of users is one more than that of the nested launches that have not ended.
  const std::shared_ptr<void>& pending_token() const { return pending_token_; }

 private:
  Kernel* kernel_of(const ptx::Function* function);
  Kernel* add_kernel(const ptx::Function* function);
  void validate(const ptx::Function& function);
  layout::Segment allocate_segment(std::uint64_t bytes, MemoryKind kind);

  Device& device_;
  decltype(backend::Image::without_ptx) without_ptx_;
  std::shared_ptr<const void> text_owner_;
  std::shared_ptr<const backend::MachineCode> machine_code_;
  ptx::LazyModule parsed_;
  const ptx::Module& ptx_ = parsed_.module();
  std::optional<lift::validation::Validator> validator_;  // Unless ptxas has accepted the PTX.
  std::atomic<bool> has_asked_ptxas_ = false;
  std::string digest_;
  layout::ModuleLayout layout_;
  DeclaredSizes declared_sizes_;
  BlockContext context_{};
  std::vector<std::unique_ptr<backend::Allocation>> segments_;
  const std::shared_ptr<void> pending_token_ = std::make_shared<char>();

  std::mutex mutex_;
  std::map<const ptx::Function*, Kernel> kernels_;
};

// The lifted IR of each of the image's kernels, or as a comment, why it is refused.
std::string show_lifted(const backend::Image& image, const model::DeviceModel& model);

}  // namespace twinwarp::sim
