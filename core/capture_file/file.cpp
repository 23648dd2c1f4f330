#include "core/capture_file/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cstring>
#include <list>
#include <mutex>
#include <random>
#include <utility>

#include "core/capture_file/file_lock.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::capture_file {
namespace {

constexpr std::uint32_t kFormatVersion = 2;
using Checksum = XXH64_hash_t;

struct FrameHead {
  bool is_valid() const { return bytes == ~flipped && bytes % 8 == 0 && bytes != 0 && bytes <= system::kMaxCodeBytes; }
  std::uint64_t frame_bytes() const { return sizeof(FrameHead) + bytes + sizeof(Checksum); }

  std::uint32_t bytes, flipped;
};

std::string frame_of(capture::RecordT record) {
  record.format_version = kFormatVersion;
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(record.start != nullptr);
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

// A FlatBuffer may refer to one object many times, and so unpack to far more than its size. Ours never do.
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

std::string start_frame(CaptureId id, bool has_failed) {
  capture::RecordT record;
  record.start = std::make_unique<capture::StartT>();
  record.start->id = id;
  record.start->has_failed = has_failed;
  return frame_of(std::move(record));
}

// Returns fewer bytes if the file is shorter.
std::string first_bytes(const system::Descriptor& file, const std::filesystem::path& path, std::size_t bytes) {
  std::string start(bytes, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(pread(file.get(), start.data(), start.size(), 0));
  if (count < 0) system::throw_file_error("read", path);
  start.resize(count);
  return start;
}

// Sets errno on failure. Writing past `ulimit -f` would kill the program with SIGXFSZ.
bool write_at(const system::Descriptor& file, std::uint64_t offset, std::string_view bytes) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = TEMP_FAILURE_RETRY(pwrite(file.get(), &bytes[done], bytes.size() - done, offset + done));
    if (written < 0) return false;
    done += written;
  }
  return true;
}

void append_at(const system::Descriptor& file, const std::filesystem::path& path, std::uint64_t end,
               std::string_view frame) {
  if (write_at(file, end, frame)) return;
  const int reason = errno;
  std::ignore = ftruncate(file.get(), end);
  errno = reason;
  system::throw_file_error("write", path);
}

}  // namespace

bool is_capture(const system::Descriptor& file, const std::filesystem::path& path) {
  constexpr std::size_t kBytes = sizeof(FrameHead) + 8;
  const std::string start = first_bytes(file, path, kBytes);
  return start.size() == kBytes && capture::RecordBufferHasIdentifier(&start[sizeof(FrameHead)]);
}

CaptureId CaptureWriter::start(const system::Descriptor& file, const std::filesystem::path& path) {
  const CaptureId id = random_id();
  append_at(file, path, 0, start_frame(id, false));
  return id;
}

CaptureWriter::CaptureWriter(const std::filesystem::path& path, CaptureId id)
    : path_(path), file_(path, O_RDWR), id_(id), source_id_(random_id()) {
  const std::string expected = start_frame(id, false);
  const FileLock lock(file_, FileLock::kWriting);
  const std::string found = first_bytes(file_, path, expected.size());
  if (found == expected || found == start_frame(id, true)) return;
  throw Error({.code = Code::kOperatingSystem,
               .cause = fmt::format("'{}' is no longer the capture that this recording created", path.string()),
               .remedy = "Leave the file alone until the recording ends, and have the program wait for its children."});
}

// A process that was killed while it wrote has left part of a frame, which would hide all that came after it.
void CaptureWriter::skip_to_end() {
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < 0) system::throw_file_error("write", path_);
  if (std::cmp_less(size, end_)) end_ = 0;
  while (std::cmp_less(end_, size)) {
    FrameHead head{};
    const ssize_t count = TEMP_FAILURE_RETRY(pread(file_.get(), &head, sizeof head, end_));
    if (count < 0) system::throw_file_error("read", path_);
    if (count == sizeof head && !head.is_valid()) {
      end_ = size;  // Corrupt data is left for a replay to report.
    } else if (count == sizeof head && head.frame_bytes() <= size - end_) {
      end_ += head.frame_bytes();
    } else {
      if (ftruncate(file_.get(), end_) != 0) system::throw_file_error("write", path_);
      return;
    }
  }
}

void CaptureWriter::append(capture::RecordT record) {
  record.source_id = source_id_;
  const std::string frame = frame_of(std::move(record));
  const FileLock lock(file_, FileLock::kWriting);
  skip_to_end();
  append_at(file_, path_, end_, frame);
  end_ += frame.size();
}

void CaptureWriter::promise_farewell() const {
  struct Promise {
    ~Promise() {
      if (process != getpid()) return;
      try {
        CaptureWriter writer(path, id);
        writer.source_id_ = source_id;
        capture::RecordT record;
        record.farewell = std::make_unique<capture::FarewellT>();
        if (FileLock::is_held(writer.file_, FileLock::kRecording)) writer.append(std::move(record));
      } catch (...) {  // NOLINT(bugprone-empty-catch): the recording is over, or then counts as cut short.
      }
    }

    std::filesystem::path path;
    CaptureId id;
    std::uint64_t source_id;
    pid_t process;  // A forked child inherits the promise.
  };
  static std::mutex mutex;
  static std::list<Promise> promises;
  const std::lock_guard lock(mutex);
  promises.emplace_back(path_, id_, source_id_, getpid());
}

void CaptureWriter::mark_failed() noexcept {
  const FileLock lock(file_, FileLock::kWriting);
  write_at(file_, 0, start_frame(id_, true));
}

CaptureReader::CaptureReader(const std::filesystem::path& path) : path_(path), file_(path, O_RDONLY | O_NONBLOCK) {
  struct stat status = {};
  if (fstat(file_.get(), &status) != 0) system::throw_file_error("read", path);
  if (S_ISFIFO(status.st_mode)) {
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' is a pipe, but a capture must be seekable", path.string()),
                 .remedy = "Save it to a file first."});
  }
  size_ = S_ISREG(status.st_mode) ? status.st_size : 0;
  if (size_ == 0 || !is_capture(file_, path)) {
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' is not a capture", path.string()),
                 .remedy = "`twinwarp run --record F.twc -- PROGRAM` makes one."});
  }
  std::uint64_t offset = 0;
  require(read(offset).has_value(), "its first record is truncated");
}

void CaptureReader::read_bytes(std::uint64_t offset, void* to, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = pread(file_.get(), static_cast<char*>(to) + done, bytes - done, offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) system::throw_file_error("read", path_);
    require(got != 0, "it was truncated while it was read");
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
  constexpr flatbuffers::uoffset_t kMaxDepth = 8;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(words.data()), head.bytes, kMaxDepth,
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
               .remedy = "Copy it again as a binary file, or record it again."});
}

std::string CaptureReader::decompress(const std::vector<std::uint8_t>& zstd, std::size_t max_bytes) const {
  const unsigned long long bytes = ZSTD_getFrameContentSize(zstd.data(), zstd.size());
  constexpr std::uint64_t kMaxRatio = 1 << 15;
  require(bytes <= max_bytes && bytes <= zstd.size() * kMaxRatio, "compressed data has an impossible size");
  std::string plain(bytes, '\0');
  const std::size_t made = ZSTD_decompress(plain.data(), plain.size(), zstd.data(), zstd.size());
  if (ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  require(made == bytes, "compressed data is invalid");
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

}  // namespace twinwarp::internal::capture_file
