// The frames of a capture, as schema/capture.fbs describes them.
#pragma once

#include <schema/capture_generated.h>

#include <optional>

#include "core/system/descriptor.h"

namespace twinwarp::internal {

constexpr std::size_t kPageBytes = 4096;

// That of a capture's Start.
using CaptureId = std::uint64_t;

// Whether the file begins as a capture does.
bool is_capture(const Descriptor& file, const std::filesystem::path& path);

class CaptureWriter {
 public:
  // Makes an empty file a capture.
  static CaptureId start(const Descriptor& file, const std::filesystem::path& path);

  // It adds to a capture. Throws if that is not the one with this id.
  CaptureWriter(const std::filesystem::path& path, CaptureId id);

  // Whole or not at all, and never inside another process's.
  void append(capture::RecordT record);
  // Has a Farewell written when the process exits, if the recording is then still under way.
  void promise_farewell() const;
  // It needs no room on the disk.
  void mark_failed() noexcept;

 private:
  void pass_others_frames();

  std::filesystem::path path_;
  Descriptor file_;
  CaptureId id_;
  std::uint64_t source_id_;
  std::uint64_t end_ = 0;  // Up to here the file is known to hold whole frames.
};

class CaptureReader {
 public:
  // Throws unless it is a capture of a format that we know.
  explicit CaptureReader(const std::filesystem::path& path);

  // The record at `offset`, which then moves to the next. Nothing at the end, or where the file was cut short.
  std::optional<capture::RecordT> read(std::uint64_t& offset) const;
  std::uint64_t size() const { return size_; }

  // Throws unless it holds.
  void require(bool holds, std::string_view fault) const;
  // Throws if it is damaged, or gives more than `most_bytes`.
  std::string decompress(const std::vector<std::uint8_t>& zstd, std::size_t most_bytes) const;

 private:
  void read_bytes(std::uint64_t offset, void* to, std::size_t bytes) const;

  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

std::vector<std::uint8_t> compress(Bytes bytes);

}  // namespace twinwarp::internal
