#include "twinwarp/bundle.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/bundle/format.h"
#include "core/bundle/lookup.h"
#include "core/system/descriptor.h"
#include "support/text.h"

namespace twinwarp {

using internal::bundle::BundleState;
using internal::system::SharedBytes;
namespace {

// The file is read, not mapped: a mapping would see later writes, which the checksum has not verified.
SharedBytes read_bundle(const std::filesystem::path& path, std::string_view name) {
  std::error_code has_no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, has_no_size);
  if (has_no_size) return SharedBytes::copy_of(internal::bytes_of(internal::system::read_file(path)));
  internal::system::require_at_most(size, INT32_MAX, name, "Build its kernels into several bundles.");

  const internal::system::Descriptor file(path, O_RDONLY);
  const std::shared_ptr<std::byte[]> bytes = std::make_unique_for_overwrite<std::byte[]>(size);
  std::size_t done = 0;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), bytes.get() + done, size - done))) {
    if (count < 0) internal::system::throw_file_error("read", path);
    done += count;
  }
  return {{bytes.get(), done}, bytes};
}

}  // namespace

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
  return Bundle(
      std::make_shared<internal::bundle::BundleState>(internal::bundle::decode_bundle(read_bundle(path, name), name)));
}

Bundle Bundle::from_bytes(Bytes bytes) {
  return Bundle(std::make_shared<internal::bundle::BundleState>(
      internal::bundle::decode_bundle(SharedBytes::copy_of(bytes), "the bundle")));
}

void Bundle::save(const std::filesystem::path& path) const { internal::system::write_file(path, bytes()); }

Bytes Bundle::bytes() const { return state_->file.bytes; }
std::span<const ModuleInfo> Bundle::modules() const { return state_->modules; }
std::span<const KernelInfo> Bundle::kernels() const { return state_->kernels; }
std::span<const std::string_view> Bundle::options() const { return state_->options; }
std::span<const std::string_view> Bundle::tools() const { return state_->tools; }
std::span<const std::string_view> Bundle::callbacks() const { return state_->callbacks; }
std::span<const std::string_view> Bundle::extensions() const { return state_->extensions; }
const std::map<int, std::string>& Bundle::error_messages() const { return state_->error_messages; }

const KernelInfo& Bundle::kernel(std::string_view name) const {
  return internal::bundle::find_kernel(state_->kernels, name);
}

std::string to_string(const ResourceUse& use) {
  return fmt::format("{} registers; {} local, {} shared and {} constant bytes", use.registers, use.local_bytes,
                     use.static_shared_bytes, use.constant_bytes);
}

}  // namespace twinwarp
