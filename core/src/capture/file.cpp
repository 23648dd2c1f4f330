#include "capture/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include <cstring>
#include <random>

#include "twinwarp/error.h"
#include "twinwarp/internal/text.h"

namespace twinwarp::internal {
namespace {

constexpr std::uint32_t kFormatVersion = 1;
using Checksum = XXH64_hash_t;

struct FrameHead {
  std::uint32_t bytes, flipped;
};

std::string frame_of(capture::RecordT record) {
  record.format_version = kFormatVersion;
  flatbuffers::FlatBufferBuilder builder;
  capture::FinishRecordBuffer(builder, capture::Record::Pack(builder, &record));
  const std::uint32_t bytes = (builder.GetSize() + 7) / 8 * 8;
  const FrameHead head{bytes, ~bytes};
  std::string frame(sizeof head + bytes + sizeof(Checksum), '\0');
  std::memcpy(frame.data(), &head, sizeof head);
  std::memcpy(&frame[sizeof head], builder.GetBufferPointer(), builder.GetSize());
  const Checksum checksum = XXH3_64bits(&frame[sizeof head], bytes);
  std::memcpy(&frame[sizeof head + bytes], &checksum, sizeof checksum);
  return frame;
}

// A FlatBuffer may name one part many times, and so unpack to far more than its size. Ours never do.
std::uint64_t repeatable_bytes(const capture::Record& record) {
  std::uint64_t bytes = 0;
  if (record.loaded() != nullptr && record.loaded()->codes() != nullptr) {
    for (const capture::Code* code : *record.loaded()->codes()) bytes += code->zstd()->size();
  }
  if (record.changes() != nullptr && record.changes()->regions() != nullptr) {
    for (const capture::Region* region : *record.changes()->regions())
      bytes += flatbuffers::GetStringView(region->symbol()).size();
  }
  return bytes;
}

std::uint64_t random_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1)(random);
}

}  // namespace

void CaptureWriter::start(const std::filesystem::path& path) { write_file(path, bytes_of(frame_of({}))); }

CaptureWriter::CaptureWriter(const std::filesystem::path& path)
    : path_(path), file_(path, O_WRONLY | O_APPEND), source_id_(random_id()) {}

void CaptureWriter::append(capture::RecordT record) {
  record.source_id = source_id_;
  const std::string frame = frame_of(std::move(record));
  while (flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
  const off_t end = lseek(file_.get(), 0, SEEK_END);
  int reason = 0;
  for (std::size_t done = 0; done < frame.size() && reason == 0;) {
    const ssize_t written = write(file_.get(), &frame[done], frame.size() - done);
    if (written >= 0) done += written;
    if (written < 0 && errno != EINTR) reason = errno;
  }
  if (reason != 0) std::ignore = ftruncate(file_.get(), end);
  flock(file_.get(), LOCK_UN);
  errno = reason;
  if (reason != 0) throw_file_error("write", path_);
}

CaptureReader::CaptureReader(const std::filesystem::path& path) : path_(path), file_(path, O_RDONLY | O_NONBLOCK) {
  struct stat status = {};
  if (fstat(file_.get(), &status) != 0) throw_file_error("read", path);
  if (S_ISFIFO(status.st_mode)) {
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' is a pipe, and a capture is not read in order", path.string()),
                 .remedy = "Save it to a file first."});
  }
  size_ = S_ISREG(status.st_mode) ? status.st_size : 0;
  char start[sizeof(FrameHead) + 8] = {};
  if (size_ >= sizeof start) read_bytes(0, start, sizeof start);
  if (!capture::RecordBufferHasIdentifier(start + sizeof(FrameHead))) {
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' is not a capture", path.string()),
                 .remedy = "`twinwarp run --record F.twc -- PROGRAM` makes one."});
  }
  std::uint64_t offset = 0;
  require(read(offset).has_value(), "its first record is cut short");
}

void CaptureReader::read_bytes(std::uint64_t offset, void* to, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = pread(file_.get(), static_cast<char*>(to) + done, bytes - done, offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw_file_error("read", path_);
    require(got != 0, "it became shorter while it was read");
    done += got;
  }
}

std::optional<capture::RecordT> CaptureReader::read(std::uint64_t& offset) const {
  FrameHead head{};
  if (size_ - offset < sizeof head) return std::nullopt;
  read_bytes(offset, &head, sizeof head);
  require(head.bytes == ~head.flipped && head.bytes % 8 == 0 && head.bytes != 0 && head.bytes <= kMostCodeBytes,
          fmt::format("the record at byte {} has no valid size", offset));
  if (size_ - offset - sizeof head < head.bytes + sizeof(Checksum)) return std::nullopt;

  std::vector<std::uint64_t> words(head.bytes / 8 + 1);
  read_bytes(offset + sizeof head, words.data(), head.bytes + sizeof(Checksum));
  require(XXH3_64bits(words.data(), head.bytes) == words.back(),
          fmt::format("the record at byte {} does not match its checksum", offset));
  constexpr flatbuffers::uoffset_t kMostDepth = 8;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(words.data()), head.bytes, kMostDepth,
                                 head.bytes / 4);
  require(capture::VerifyRecordBuffer(verifier), fmt::format("the record at byte {} is malformed", offset));
  const capture::Record* stored = capture::GetRecord(words.data());
  if (stored->format_version() > kFormatVersion) {
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' is a capture of format {}, and this twinwarp reads up to {}",
                                      path_.string(), stored->format_version(), kFormatVersion),
                 .remedy = "Use a newer twinwarp."});
  }
  require(repeatable_bytes(*stored) <= head.bytes, fmt::format("the parts of the record at byte {} overlap", offset));
  capture::RecordT record;
  stored->UnPackTo(&record);
  offset += sizeof head + head.bytes + sizeof(Checksum);
  return record;
}

void CaptureReader::require(bool holds, std::string_view fault) const {
  if (holds) return;
  throw Error({.code = Code::kInvalidImage,
               .cause = fmt::format("the capture '{}' is damaged: {}", path_.string(), fault),
               .remedy = "Copy it again as a binary file, or record it anew."});
}

std::string CaptureReader::decompress(const std::vector<std::uint8_t>& zstd, std::size_t most_bytes) const {
  const unsigned long long bytes = ZSTD_getFrameContentSize(zstd.data(), zstd.size());
  constexpr std::uint64_t kBestRatio = 1 << 15;
  require(bytes <= most_bytes && bytes <= zstd.size() * kBestRatio, "compressed data has an impossible size");
  std::string plain(bytes, '\0');
  require(ZSTD_decompress(plain.data(), plain.size(), zstd.data(), zstd.size()) == bytes, "compressed data is invalid");
  return plain;
}

std::vector<std::uint8_t> compress(Bytes bytes) {
  constexpr int kLevel = 1;  // Recording waits for it.
  std::vector<std::uint8_t> zstd(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress(zstd.data(), zstd.size(), bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  zstd.resize(size);
  return zstd;
}

}  // namespace twinwarp::internal
