#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>
#include <vector>

#include "core/system/descriptor.h"
#include "support/control_groups.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::system {
namespace fs = std::filesystem;
namespace {

// A pipe's size is unknown until it has been read, so its limit is lower.
constexpr std::uint64_t kMaxStreamBytes = std::uint64_t{256} << 20;

std::string read_all(const Descriptor& file, const fs::path& path) {
  std::string text;
  struct stat status{};
  const bool has_size = fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
  if (has_size) {
    require_at_most(status.st_size, kMaxCodeBytes, fmt::format("'{}'", path.string()), "Split it into smaller files.");
    text.reserve(status.st_size);
  }
  std::array<char, 1 << 16> chunk{};
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()))) {
    if (count < 0) throw_file_error("read", path);
    if (!has_size && text.size() + count > kMaxStreamBytes) {
      throw Error({.code = Code::kInvalidValue,
                   .cause = fmt::format("'{}' supplies more than {} MiB, which is the limit for a pipe or a device",
                                        path.string(), kMaxStreamBytes >> 20),
                   .remedy = "Save it to a file first."});
    }
    text.append(chunk.data(), count);
  }
  return text;
}

std::string_view remedy_for(int error) {
  if (error == ENOSPC || error == EDQUOT) return "Free some space on that file system, or choose another.";
  if (error == EFBIG) return "Raise the file size limit (`ulimit -f`), or choose another disk.";
  return error == EROFS ? "Choose a writable location." : "";
}

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

void write_all(int descriptor, Bytes bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) throw_file_error("write", path);
    bytes = bytes.subspan(count);
  }
}

// A link in /proc stands for an open file, and its target is only a description.
bool is_in_proc(const fs::path& link) {
  struct statfs folder{};
  return statfs((link.parent_path() / ".").c_str(), &folder) == 0 && folder.f_type == PROC_SUPER_MAGIC;
}

// A rename onto a link would replace the link, and leave the file that it names as it was.
fs::path follow_links(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error) && !is_in_proc(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

// Returns this process's descriptor for the open log at `path`, or -1.
int descriptor_of_log(const fs::path& path) {
  const fs::path last = follow_links(path);
  const int named = is_in_proc(last) ? to_number<int>(last.filename().native()).value_or(-1) : -1;
  struct stat wanted{}, held{};
  if (stat(path.c_str(), &wanted) != 0) return -1;
  for (const int descriptor : {named, STDOUT_FILENO, STDERR_FILENO}) {
    if (fstat(descriptor, &held) == 0 && held.st_dev == wanted.st_dev && held.st_ino == wanted.st_ino)
      return descriptor;
  }
  return -1;
}

// A duplicated descriptor shares the file position, so later output follows ours. A socket cannot be reopened by path.
int open_in_place(const fs::path& path, mode_t mode) {
  const int own = S_ISREG(mode) || S_ISSOCK(mode) ? descriptor_of_log(path) : -1;
  if (own < 0) return open(path.c_str(), O_WRONLY | O_CLOEXEC | (S_ISREG(mode) ? O_APPEND : 0));
  if ((fcntl(own, F_GETFL) & O_ACCMODE) != O_RDONLY) return fcntl(own, F_DUPFD_CLOEXEC, 0);
  errno = EBADF;
  return -1;
}

}  // namespace

void throw_file_error(std::string_view action, const fs::path& path) {
  const int error = errno;
  throw Error({.code = error == ENOENT ? Code::kFileNotFound : Code::kOperatingSystem,
               .cause = fmt::format("cannot {} '{}': {}", action, path.string(), std::strerror(error)),
               .remedy = std::string(remedy_for(error))});
}

Descriptor::Descriptor(const fs::path& path, int flags) : value_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  // On the descriptor of a closed standard stream, the file would receive the program's output.
  if (const int low = value_; low >= 0 && low <= STDERR_FILENO) {
    value_ = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
  }
  if (value_ < 0) throw_file_error((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path);
}

Descriptor::~Descriptor() { close(value_); }

std::string temporary_pattern() {
  std::error_code error;
  const fs::path directory = fs::temp_directory_path(error);
  return fs::absolute(error ? "/tmp" : directory) / "twinwarp-XXXXXX";
}

}  // namespace twinwarp::internal::system

namespace twinwarp::internal::system {
namespace fs = std::filesystem;

fs::path path_for_other_processes(int descriptor) {
  std::error_code without_proc;
  // In a PID namespace, getpid need not match this process's entry in /proc.
  return "/proc" / fs::read_symlink("/proc/self", without_proc) / "fd" / std::to_string(descriptor);
}

bool is_open_log(const fs::path& path) {
  return system::is_in_proc(system::follow_links(path)) || system::descriptor_of_log(path) >= 0;
}

void require_at_most(std::uint64_t bytes, std::uint64_t max, std::string_view what, std::string_view remedy) {
  if (bytes <= max) return;
  throw Error(
      {.code = Code::kNotSupported,
       .cause = fmt::format("{} takes {} MiB, and the limit is {} MiB", what, ((bytes - 1) >> 20) + 1, max >> 20),
       .remedy = std::string(remedy)});
}

// A container's swap allowance is not counted.
std::uint64_t host_memory_bytes() {
  struct sysinfo host{};
  const std::uint64_t machine =
      sysinfo(&host) == 0 ? (std::uint64_t{host.totalram} + host.totalswap) * host.mem_unit : UINT64_MAX;
  return std::min(machine, container_memory_bytes("/").value_or(UINT64_MAX));
}

std::string read_file(const fs::path& path) { return system::read_all(system::Descriptor(path, O_RDONLY), path); }

SharedBytes SharedBytes::copy_of(Bytes bytes) {
  auto copy = std::make_shared<const std::vector<std::byte>>(bytes.begin(), bytes.end());
  return {*copy, copy};
}

SharedBytes SharedBytes::map(const fs::path& path) {
  const system::Descriptor file(path, O_RDONLY);
  struct stat status{};
  const std::size_t size = fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  // A mapping costs a page fault and a second system call, which is more than it takes to read a small file.
  if (constexpr std::size_t kMaxReadBytes = 64 << 10; size != 0 && size <= kMaxReadBytes) {
    auto copy = std::make_shared<std::vector<std::byte>>(size);
    if (std::cmp_equal(pread(file.get(), copy->data(), size, 0), size)) return {*copy, copy};
  }
  void* start = size == 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) {
    auto text = std::make_shared<const std::string>(system::read_all(file, path));
    return {bytes_of(*text), text};
  }
  return {{static_cast<const std::byte*>(start), size}, {start, [size](void* mapping) { munmap(mapping, size); }}};
}

PendingFile::PendingFile(const fs::path& path) : path_(path) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path.empty() || (!exists && errno != ENOENT)) system::throw_file_error("write", path);
  is_in_place_ = exists && (!S_ISREG(old.st_mode) || is_open_log(path));
  if (is_in_place_) {
    descriptor_ = system::open_in_place(path, old.st_mode);
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    path_ = system::follow_links(path);
    // An O_TMPFILE leaves nothing behind if the process is killed. Not every file system supports it.
    if (access("/proc/self/fd", X_OK) == 0)
      descriptor_ = open((path_.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      name_temporary([&](const char* name) {
        return (descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0;
      });
    }
    if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) system::throw_file_error("write", path);
}

void PendingFile::name_temporary(const std::function<bool(const char*)>& create) {
  static std::atomic<unsigned> serial;
  while (temporary_.empty()) {
    const fs::path name = path_.parent_path() / fmt::format(".twinwarp-{}-{}", getpid(), serial++);
    if (create(name.c_str())) {
      temporary_ = name;
    } else if (errno != EEXIST) {
      system::throw_file_error("write", path_);
    }
  }
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::write(Bytes bytes) {
  if (is_in_place_) std::fflush(stdout);  // stdout may be the same file.
  system::write_all(descriptor_, bytes, path_);
}

void PendingFile::commit() {
  if (!is_in_place_) {
    name_temporary([&](const char* name) {
      return linkat(AT_FDCWD, system::path_of(descriptor_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) system::throw_file_error("write", path_);
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) system::throw_file_error("write", path_);
  temporary_.clear();
}

void require_writable(const fs::path& path) {
  // Opening and closing a pipe would signal end of file to its reader.
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) const PendingFile trial(path);
}

void write_file(const fs::path& path, Bytes bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = system::temporary_pattern();
  if (mkdtemp(name.data()) == nullptr) system::throw_file_error("create", name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TemporaryDirectory::add(std::string_view name, std::string_view text) const {
  write_file(path_ / name, bytes_of(text));
}

}  // namespace twinwarp::internal::system
