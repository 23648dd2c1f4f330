// The frames of a capture, as schema/capture.fbs describes them.
#pragma once

#include <schema/capture_generated.h>

#include <optional>

#include "core/system/descriptor.h"

namespace twinwarp::internal::capture_file {

constexpr std::size_t kPageBytes = 4096;

// The id in a capture's Start record.
using CaptureId = std::uint64_t;

// Whether the file begins as a capture does.
bool is_capture(const system::Descriptor& file, const std::filesystem::path& path);

class CaptureWriter {
 public:
  // Writes the Start record to an empty file.
  static CaptureId start(const system::Descriptor& file, const std::filesystem::path& path);

  // Opens a capture for appending. Throws if the file is not the capture with this id.
  CaptureWriter(const std::filesystem::path& path, CaptureId id);

  // Appends atomically, also with respect to other processes.
  void append(capture::RecordT record);
  // Arranges for a Farewell record at process exit, if the recording is still in progress then.
  void promise_farewell() const;
  // Works on a full disk.
  void mark_failed() noexcept;

 private:
  void skip_to_end();

  std::filesystem::path path_;
  system::Descriptor file_;
  CaptureId id_;
  std::uint64_t source_id_;
  std::uint64_t end_ = 0;  // Up to here the file is known to hold whole frames.
};

class CaptureReader {
 public:
  // Throws unless the file is a capture in a known format.
  explicit CaptureReader(const std::filesystem::path& path);

  // Reads the record at `offset`, and advances `offset`. Returns nothing at the end, or where the file is truncated.
  std::optional<capture::RecordT> read(std::uint64_t& offset) const;
  std::uint64_t size() const { return size_; }

  // Reports a corrupt capture unless `holds`.
  void require(bool holds, std::string_view fault) const;
  // Throws if the data is corrupt, or decompresses to more than the limit.
  std::string decompress(const std::vector<std::uint8_t>& zstd, std::size_t max_bytes) const;

 private:
  void read_bytes(std::uint64_t offset, void* to, std::size_t bytes) const;

  std::filesystem::path path_;
  system::Descriptor file_;
  std::uint64_t size_ = 0;
};

std::vector<std::uint8_t> compress(Bytes bytes);

}  // namespace twinwarp::internal::capture_file
