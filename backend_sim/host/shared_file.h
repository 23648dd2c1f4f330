#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace twinwarp::sim::host {

// A memfd: memory that can be mapped twice, or by another process, and is committed only when touched.
class SharedFile {
 public:
  // How another process finds the file, while this one keeps it open.
  struct Name {
    std::int32_t process, descriptor;
    std::uint64_t inode;
  };

  // Throws kOutOfMemory.
  static SharedFile create(std::uint64_t bytes);
  // The result is not open if there is no such file.
  static SharedFile open(const Name& name);
  static SharedFile duplicate(int descriptor);

  SharedFile(SharedFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~SharedFile();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;
  Name name() const;
  // Maps the start of the file over whatever is at `place`. Throws kOutOfMemory.
  void map_at(void* place, std::size_t bytes, int protection) const;

 private:
  explicit SharedFile(int descriptor) : descriptor_(descriptor) {}
  int descriptor_;
};

}  // namespace twinwarp::sim::host
