#pragma once

#include <map>
#include <mutex>

#include "device/kernel.h"

namespace twinwarp::sim {

class Module final : public backend::Module {
 public:
  Module(Device& device, const backend::Image& image);
  ~Module() override;

  backend::Kernel* find_kernel(std::string_view symbol) override;
  std::optional<backend::Variable> find_variable(std::string_view symbol) override;

 private:
  Segment allocate_segment(std::uint64_t bytes, MemoryKind kind);

  Device& device_;
  decltype(backend::Image::without_ptx) without_ptx_;
  ptx::Module ptx_;
  ModuleLayout layout_;
  BlockContext context_{};
  std::vector<std::unique_ptr<backend::Allocation>> segments_;

  std::mutex mutex_;
  std::map<const ptx::Function*, Kernel> kernels_;
};

// The lifted IR of each of the image's kernels, or as a comment, why it is refused.
std::string show_lifted(const backend::Image& image, int capability);

}  // namespace twinwarp::sim
