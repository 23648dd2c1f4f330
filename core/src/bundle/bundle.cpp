#include "twinwarp/bundle.h"

#include <fmt/format.h>

#include "bundle/format.h"
#include "bundle/names.h"

namespace twinwarp {

using internal::BundleState;
using internal::SharedBytes;

std::string KernelInfo::signature() const {
  std::vector<std::string_view> types;
  types.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    if (!parameter.spelling.empty()) types.push_back(parameter.spelling);
  }
  return fmt::format("{}({})", name, fmt::join(types, ", "));
}

Bundle Bundle::open(const std::filesystem::path& path) {
  const std::string name = fmt::format("'{}'", path.string());
  return Bundle(std::make_shared<BundleState>(internal::decode_bundle(SharedBytes::map(path), name)));
}

Bundle Bundle::from_bytes(Bytes bytes) {
  return Bundle(std::make_shared<BundleState>(internal::decode_bundle(SharedBytes::copy_of(bytes), "the bundle")));
}

void Bundle::save(const std::filesystem::path& path) const { internal::write_file(path, bytes()); }

Bytes Bundle::bytes() const { return state_->file.bytes; }
std::span<const ModuleInfo> Bundle::modules() const { return state_->modules; }
std::span<const KernelInfo> Bundle::kernels() const { return state_->kernels; }
std::span<const std::string_view> Bundle::options() const { return state_->options; }
std::span<const std::string_view> Bundle::tools() const { return state_->tools; }
std::span<const std::string_view> Bundle::callbacks() const { return state_->callbacks; }
std::span<const std::string_view> Bundle::extensions() const { return state_->extensions; }
const std::map<int, std::string>& Bundle::error_messages() const { return state_->error_messages; }

const KernelInfo& Bundle::kernel(std::string_view name) const { return internal::find_kernel(state_->kernels, name); }

}  // namespace twinwarp
