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
#include <utility>

#include "twinwarp/error.h"
#include "twinwarp/internal/text.h"

namespace twinwarp::internal {
namespace {

constexpr std::uint32_t kFormatVersion = 1;
using Checksum = XXH64_hash_t;

struct FrameHead {
  bool is_valid() const { return bytes == ~flipped && bytes % 8 == 0 && bytes != 0 && bytes <= kMostCodeBytes; }
  std::uint64_t frame_bytes() const { return sizeof(FrameHead) + bytes + sizeof(Checksum); }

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

// Enough to hold the first device's random id.
std::string start_of(const Descriptor& file, const std::filesystem::path& path) {
  std::string start(512, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(pread(file.get(), start.data(), start.size(), 0));
  if (count < 0) throw_file_error("read", path);
  start.resize(count);
  return start;
}

bool is_capture(const std::string& start) {
  return start.size() >= sizeof(FrameHead) + 8 && capture::RecordBufferHasIdentifier(&start[sizeof(FrameHead)]);
}

CaptureId id_of(const Descriptor& file, const std::filesystem::path& path) {
  const std::string start = start_of(file, path);
  return XXH3_64bits(start.data(), start.size());
}

// Whether there is a capture at the path. Throws if there is something else that a recording would destroy or wait for.
bool has_capture(const std::filesystem::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return false;
  if (!S_ISREG(status.st_mode)) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("cannot record to '{}', which is not a regular file", path.string()),
                 .remedy = "Name a file, such as F.twc."});
  }
  if (status.st_size == 0) return false;
  if (is_capture(start_of(Descriptor(path, O_RDONLY), path))) return true;
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("'{}' is not a capture, and recording would replace it", path.string()),
               .remedy = "Name another file, or remove this one first."});
}

class FileLock {
 public:
  explicit FileLock(const Descriptor& file) : file_(file) { TEMP_FAILURE_RETRY(flock(file_.get(), LOCK_EX)); }
  ~FileLock() { flock(file_.get(), LOCK_UN); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  const Descriptor& file_;
};

}  // namespace

CaptureId CaptureWriter::prepare(const std::filesystem::path& path) {
  if (!has_capture(path)) start(path);
  return id_of(Descriptor(path, O_RDWR), path);
}

void CaptureWriter::start(const std::filesystem::path& path) {
  has_capture(path);
  write_file(path, bytes_of(frame_of({})));
}

CaptureWriter::CaptureWriter(const std::filesystem::path& path, std::optional<CaptureId> replaced)
    : path_(path), file_(path, O_RDWR | O_APPEND), source_id_(random_id()), replaced_(replaced) {}

// A process that was killed while it wrote has left part of a frame, which would hide all that came after it.
void CaptureWriter::pass_others_frames() {
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < 0) throw_file_error("write", path_);
  if (std::cmp_less(size, end_)) end_ = 0;
  while (std::cmp_less(end_, size)) {
    FrameHead head{};
    const ssize_t count = TEMP_FAILURE_RETRY(pread(file_.get(), &head, sizeof head, end_));
    if (count < 0) throw_file_error("read", path_);
    if (count == sizeof head && !head.is_valid()) {
      end_ = size;  // Damage stays, for a replay to report.
    } else if (count == sizeof head && head.frame_bytes() <= size - end_) {
      end_ += head.frame_bytes();
    } else {
      if (ftruncate(file_.get(), end_) != 0) throw_file_error("write", path_);
      return;
    }
  }
}

void CaptureWriter::append(capture::RecordT record) {
  record.source_id = source_id_;
  std::string frame = frame_of(std::move(record));
  const FileLock lock(file_);
  if (replaced_ && *replaced_ == id_of(file_, path_) && ftruncate(file_.get(), 0) != 0)
    throw_file_error("write", path_);
  replaced_.reset();
  pass_others_frames();
  if (end_ == 0) frame.insert(0, frame_of({}));
  for (std::size_t done = 0; done < frame.size();) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file_.get(), &frame[done], frame.size() - done));
    if (written < 0) {
      const int reason = errno;
      std::ignore = ftruncate(file_.get(), end_);
      errno = reason;
      throw_file_error("write", path_);
    }
    done += written;
  }
  end_ += frame.size();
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
  if (size_ == 0 || !is_capture(start_of(file_, path))) {
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' is not a capture", path.string()),
                 .remedy = "`twinwarp run --record F.twc -- PROGRAM` makes one."});
  }
  std::uint64_t offset = 0;
  require(read(offset).has_value(), "its first record is cut short");
}

CaptureId CaptureReader::id() const { return id_of(file_, path_); }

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
  require(head.is_valid(), fmt::format("the record at byte {} has no valid size", offset));
  if (size_ - offset < head.frame_bytes()) return std::nullopt;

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
  offset += head.frame_bytes();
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
