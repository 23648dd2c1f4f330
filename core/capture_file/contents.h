// Page contents, deduplicated and identified by number.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "core/capture_file/file.h"

namespace twinwarp::internal::capture_file {

using Content = std::uint32_t;

constexpr std::size_t pages_in(std::size_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes; }

class ContentWriter {
 public:
  explicit ContentWriter(CaptureWriter& file) : file_(file) {}

  Content add(Bytes page);
  // Call it before appending a record that refers to the pages.
  void flush();

 private:
  using Hash = std::pair<std::uint64_t, std::uint64_t>;
  struct FirstHalf {
    std::size_t operator()(const Hash& hash) const { return hash.first; }
  };

  CaptureWriter& file_;
  std::unordered_map<Hash, Content, FirstHalf> known_;
  std::vector<std::uint16_t> sizes_;
  std::vector<std::byte> bytes_;
};

// Caches only the most recently used records.
class ContentReader {
 public:
  explicit ContentReader(const CaptureReader& file) : file_(file) {}

  // Call it for each Contents record, in file order.
  void note(std::uint64_t offset, std::size_t count);
  void read(Content content, std::span<std::byte> page);

 private:
  struct Unpacked {
    std::uint64_t first;
    std::vector<std::size_t> starts;  // Followed by the end of the last page.
    std::string bytes;
  };

  const Unpacked& unpack(std::uint64_t first, std::uint64_t offset);

  const CaptureReader& file_;
  std::map<std::uint64_t, std::uint64_t> offsets_;  // By their first content.
  std::uint64_t next_ = 1;
  std::list<Unpacked> recent_;
};

}  // namespace twinwarp::internal::capture_file
