#include "core/record/output.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <set>

#include "twinwarp/error.h"

namespace twinwarp::internal::record {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kPrivate = S_IRUSR | S_IWUSR;

struct stat status_of(int descriptor) {
  struct stat status = {};
  fstat(descriptor, &status);
  return status;
}

bool is_same_file(const struct stat& first, const struct stat& second) {
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

[[noreturn]] void throw_not_recordable(const fs::path& path, std::string_view what) {
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("cannot record to '{}', which is {}", path.string(), what),
               .remedy = "Name another file, such as F.twc."});
}

// Creates the file if it is missing, and returns its canonical path.
fs::path find_or_create(const fs::path& path) {
  if (struct stat status = {}; stat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) throw_not_recordable(path, "not a regular file");
    if (is_same_file(status, status_of(STDOUT_FILENO)) || is_same_file(status, status_of(STDERR_FILENO)))
      throw_not_recordable(path, "where the program's output goes");
  }
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kPrivate);
  if (descriptor < 0) system::throw_file_error("write", path);
  close(descriptor);
  std::error_code error;
  const fs::path own = fs::canonical(path, error);
  if (error) throw_not_recordable(path, "a file with no name");
  return own;
}

struct Contents {
  bool has_failed = false, has_launch = false;
};

Contents contents_of(const fs::path& path) {
  const capture_file::CaptureReader file(path);
  Contents contents;
  for (std::uint64_t offset = 0; const auto record = file.read(offset);) {
    if (record->start) contents.has_failed = record->start->has_failed;
    contents.has_launch = record->launch != nullptr;
    if (contents.has_launch) break;
  }
  return contents;
}

// A program that succeeds may have ended its workers on purpose, as Python's pools do.
bool was_killed(int wait_status, const fs::path& path) {
  if (wait_status == 0 || WIFSIGNALED(wait_status)) return wait_status != 0;
  const capture_file::CaptureReader file(path);
  std::set<std::uint64_t> live_sources;
  for (std::uint64_t offset = 0; const auto record = file.read(offset);) {
    if (record->source) live_sources.insert(record->source_id);
    if (record->farewell) live_sources.erase(record->source_id);
  }
  return !live_sources.empty();
}

}  // namespace

// A recording that has just ended may have renamed its file onto the path.
CaptureOutput::Claimed::Claimed(const fs::path& given)
    : path(find_or_create(given)), file(path, O_RDWR), lock(file, capture_file::FileLock::kRecording) {
  const struct stat opened = status_of(file.get());
  if (struct stat named = {};
      lock.is_held_by_another() || stat(path.c_str(), &named) != 0 || !is_same_file(opened, named)) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("another recording is writing '{}'", given.string()),
                 .remedy = "Wait for it to end, or name another file."});
  }
  if (opened.st_size == 0 || capture_file::is_capture(file, path)) return;
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("'{}' is not a capture, and recording would replace it", given.string()),
               .remedy = "Name another file, or remove this one first."});
}

CaptureOutput::CaptureOutput(const fs::path& path) : name_(path) {
  const bool is_new = access(path.c_str(), F_OK) != 0;
  target_.emplace(path);
  if (status_of(target_->file.get()).st_size != 0) {
    const fs::path beside = target_->path.string() + ".partial";
    if (std::error_code ignored; fs::is_symlink(beside, ignored)) throw_not_recordable(beside, "a link");
    // A killed recording's file may still have writers, and another user's file may have readers.
    unlink(partial_.emplace(beside).path.c_str());
    partial_.emplace(beside);
  }
  const Claimed& written = partial_ ? *partial_ : *target_;
  try {
    // A file system with no permissions refuses to set them.
    if (fchmod(written.file.get(), kPrivate) != 0 && status_of(written.file.get()).st_uid != geteuid())
      throw_not_recordable(written.path, "another user's");
    id_ = capture_file::CaptureWriter::start(written.file, written.path);
  } catch (const Error&) {
    if (partial_ || is_new) unlink(written.path.c_str());
    throw;
  }
}

CaptureOutput::~CaptureOutput() {
  if (partial_) unlink(partial_->path.c_str());
}

report::Recorded CaptureOutput::finish(Ending ending) {
  capture_file::CaptureWriter writer(path(), id_);
  const Contents contents = contents_of(path());
  if (contents.has_failed) {
    throw Error({.code = Code::kOperatingSystem,
                 .cause = fmt::format("the recording failed, so '{}' {}", name_.string(),
                                      partial_ ? "still holds the earlier one" : "is cut short")});
  }
  if (partial_ && !contents.has_launch && !ending.replaces_if_empty) return report::Recorded::kEarlierLaunches;
  const bool is_whole = !was_killed(ending.wait_status, path());
  if (partial_ && !is_whole) {
    const fs::path kept = partial_->path;
    partial_.reset();
    throw Error(
        {.code = Code::kOperatingSystem,
         .cause = fmt::format("the program was killed, so '{}' still holds the earlier recording", name_.string()),
         .remedy = fmt::format("The launches that it finished are in '{}'.", kept.string())});
  }
  if (is_whole) {
    capture::RecordT record;
    record.end = std::make_unique<capture::EndT>();
    writer.append(std::move(record));
  }
  if (partial_) {
    if (fdatasync(partial_->file.get()) != 0 || rename(partial_->path.c_str(), target_->path.c_str()) != 0)
      system::throw_file_error("write", name_);
    partial_.reset();
  }
  return contents.has_launch ? report::Recorded::kLaunches : report::Recorded::kNoLaunch;
}

}  // namespace twinwarp::internal::record
