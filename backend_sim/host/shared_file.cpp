#include "backend_sim/host/shared_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::host {
namespace {

struct stat status_of(int descriptor) {
  struct stat status = {};
  fstat(descriptor, &status);
  return status;
}

}  // namespace

SharedFile SharedFile::create(std::uint64_t bytes) {
  require_file_bytes(bytes);
  SharedFile file(memfd_create("twinwarp", MFD_CLOEXEC));
  if (!file.is_open() || ftruncate(file.descriptor_, static_cast<off_t>(bytes)) != 0) throw_out_of_host_memory(bytes);
  return file;
}

// The inode distinguishes the file from a later one with the same descriptor.
SharedFile SharedFile::open(const Name& name) {
  const std::string path = fmt::format("/proc/{}/fd/{}", name.process, name.descriptor);
  struct stat status = {};
  const bool is_there = stat(path.c_str(), &status) == 0 && status.st_ino == name.inode;
  return SharedFile(is_there ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
}

SharedFile SharedFile::duplicate(int descriptor) { return SharedFile(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

SharedFile::~SharedFile() {
  if (is_open()) close(descriptor_);
}

std::uint64_t SharedFile::size() const { return status_of(descriptor_).st_size; }

SharedFile::Name SharedFile::name() const { return {getpid(), descriptor_, status_of(descriptor_).st_ino}; }

void SharedFile::map_at(void* place, std::size_t bytes, int protection) const {
  if (mmap(place, bytes, protection, MAP_SHARED | MAP_FIXED, descriptor_, 0) == MAP_FAILED) {
    throw_out_of_host_memory(bytes);
  }
}

}  // namespace twinwarp::sim::host
