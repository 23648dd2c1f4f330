// The file starts with the path that names it, since a descriptor's number may have come to mean another file.
#include "core/system/inherited_memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/system/files.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::system {
namespace {

using Label = std::array<char, 64>;

// Programs and shells reuse low descriptor numbers.
constexpr std::uint64_t kPreferredDescriptor = 200;

// The share of a limited address space that the memory may take.
constexpr std::uint64_t kAddressSpaceParts = 16;

std::uint64_t soft_limit(auto resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::span<std::byte> map_if_labelled(int descriptor, std::string_view path) {
  Label label{};
  struct stat status{};
  if (fcntl(descriptor, F_GET_SEALS) <= 0 || pread(descriptor, label.data(), label.size() - 1, 0) < 0 ||
      path != label.data() || fstat(descriptor, &status) != 0) {
    return {};
  }
  const std::size_t bytes = status.st_size;
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return {};
  madvise(start, bytes, MADV_DONTDUMP);
  return std::span(static_cast<std::byte*>(start), bytes).subspan(sizeof label);
}

bool write_label(int descriptor) {
  const std::string path = path_for_other_processes(descriptor);
  return pwrite(descriptor, path.data(), path.size(), 0) >= 0;
}

}  // namespace

int create_inherited_memory(std::string_view what, std::uint64_t min_bytes, std::uint64_t max_bytes) {
  const std::uint64_t bytes =
      std::min({max_bytes, soft_limit(RLIMIT_FSIZE), soft_limit(RLIMIT_AS) / kAddressSpaceParts});
  const int created = memfd_create(fmt::format("twinwarp-{}", what).c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING);
  const auto min = static_cast<int>(std::min(kPreferredDescriptor, soft_limit(RLIMIT_NOFILE) / 2));
  const bool is_made = created >= 0 &&
                       ftruncate(created, static_cast<off_t>(std::max(bytes, sizeof(Label) + min_bytes))) == 0 &&
                       fcntl(created, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0;
  const int descriptor = is_made ? fcntl(created, F_DUPFD, min) : -1;
  const bool is_ready = descriptor >= 0 && write_label(descriptor);
  const int error = errno;
  close(created);
  if (is_ready) return descriptor;
  close(descriptor);
  throw Error({.code = Code::kOperatingSystem,
               .cause = fmt::format("cannot create the shared memory for the {}: {}", what, std::strerror(error)),
               .remedy = "Raise the process's limits (`ulimit -f`, `ulimit -n`)."});
}

// A sandbox may hide the path from this process, and a test runner may have closed the descriptor.
std::span<std::byte> map_inherited_memory(std::string_view path) {
  std::span<std::byte> memory = map_if_labelled(to_number<int>(path.substr(path.rfind('/') + 1)).value_or(-1), path);
  if (!memory.empty()) return memory;
  const int descriptor = open(std::data(path), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (descriptor < 0) return {};
  memory = map_if_labelled(descriptor, path);
  close(descriptor);
  return memory;
}

void unmap_inherited_memory(std::span<std::byte> memory) {
  munmap(memory.data() - sizeof(Label), memory.size() + sizeof(Label));
}

}  // namespace twinwarp::internal::system
