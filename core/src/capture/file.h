// The frames of a capture, as schema/capture.fbs describes them.
#pragma once

#include <schema/capture_generated.h>

#include <optional>

#include "support/files.h"

namespace twinwarp::internal {

constexpr std::size_t kPageBytes = 4096;

class CaptureWriter {
 public:
  // Replaces the file by one with no launch.
  static void start(const std::filesystem::path& path);

  explicit CaptureWriter(const std::filesystem::path& path);

  // Whole or not at all, and never inside another process's.
  void append(capture::RecordT record);

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t source_id_;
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
