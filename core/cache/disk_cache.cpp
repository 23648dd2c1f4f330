#include "core/cache/disk_cache.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <vector>

#include "core/system/descriptor.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::cache {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kDefaultMegabytes = 1024;
constexpr std::string_view kEnding = ".entry";
constexpr std::size_t kChecksumBytes = 32;

// A temporary file older than this was left by a killed process.
constexpr std::chrono::hours kStaleWriteAge{1};

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<fs::path> root_directory() {
  if (const auto chosen = variable("TWINWARP_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const auto caches = variable("XDG_CACHE_HOME"); caches.starts_with('/')) return fs::path(caches) / "twinwarp";
  if (const auto home = variable("HOME"); !home.empty()) return fs::path(home) / ".cache/twinwarp";
  return std::nullopt;
}

// The checksum that ends an entry. It covers the key too, so a renamed entry counts as corrupt.
std::string checksum_of(std::string_view digest, std::string_view value) {
  CacheKey checksum;
  checksum.add(digest);
  checksum.add(value);
  return checksum.digest();
}

// Entries are code, so a folder that anyone else can write to is not used.
bool is_private(const fs::path& directory) {
  struct stat status{};
  return stat(directory.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// A write past RLIMIT_FSIZE would kill the process with SIGXFSZ.
bool may_write_file_of(std::uint64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

// Trimming scans every entry, so it must be rare. The key's hash serves as a random number, so processes need no shared
// counter. On average one store trims for each 1/256 of the cache's size that is written.
bool should_trim(std::string_view digest, std::uint64_t entry_bytes, std::uint64_t max_bytes) {
  constexpr std::uint64_t kParts = 256, kMinFileBytes = 4096;
  return XXH3_64bits(digest.data(), digest.size()) % (max_bytes / kParts) < std::max(entry_bytes, kMinFileBytes);
}

}  // namespace

std::string CacheKey::digest() const {
  const XXH128_hash_t hash = XXH3_128bits(text_.data(), text_.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<DiskCache> DiskCache::from_environment() {
  const std::string_view size = internal::trim(variable("TWINWARP_CACHE_MB"));
  const std::optional<std::uint64_t> megabytes =
      size.empty() ? kDefaultMegabytes : std::optional<std::uint64_t>(to_number<unsigned>(size));
  if (!megabytes) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("TWINWARP_CACHE_MB is '{}'", size),
                 .remedy = "Set it to a number of megabytes, or to 0 for no cache."});
  }
  const std::optional<fs::path> root = root_directory();
  if (*megabytes == 0 || !root) return std::nullopt;
  std::error_code error;
  const fs::path directory = fs::absolute(*root / "entries", error);  // The program may change directory.
  if (error) return std::nullopt;
  return DiskCache(directory, std::min(*megabytes, ~std::uint64_t{0} >> 20) << 20);
}

std::optional<std::string> DiskCache::find(const CacheKey& key) const {
  const std::string digest = key.digest();
  const fs::path path = directory_ / (digest + std::string(kEnding));
  std::error_code ignored;
  if (!is_private(directory_) || !fs::is_regular_file(path, ignored)) return std::nullopt;
  std::string entry;
  try {
    entry = system::read_file(path);
  } catch (const Error&) {
    return std::nullopt;  // Another process has just evicted the entry.
  }
  if (entry.size() < kChecksumBytes) return std::nullopt;
  const std::string checksum = entry.substr(entry.size() - kChecksumBytes);
  entry.resize(entry.size() - kChecksumBytes);
  if (checksum != checksum_of(digest, entry)) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return entry;
}

void DiskCache::store(const CacheKey& key, Bytes value) const {
  std::error_code ignored;
  fs::create_directories(directory_.parent_path(), ignored);
  mkdir(directory_.c_str(), S_IRWXU);
  const std::uint64_t bytes = value.size() + kChecksumBytes;
  if (!is_private(directory_) || bytes > max_bytes_ || !may_write_file_of(bytes)) return;
  const std::string digest = key.digest();
  try {
    system::PendingFile file(directory_ / (digest + std::string(kEnding)));
    file.write(value);
    file.write(bytes_of(checksum_of(digest, text_of(value))));
    file.commit();
  } catch (const Error&) {
    return;  // The disk is full or read-only.
  }
  if (should_trim(digest, bytes, max_bytes_)) trim();
}

void DiskCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error, ignored;
  for (fs::directory_iterator file(directory_, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    std::error_code is_gone;
    Entry entry{file->last_write_time(is_gone), file->file_size(is_gone), file->path()};
    if (is_gone) continue;
    if (entry.path.extension() == kEnding) {
      entries.push_back(std::move(entry));
    } else if (entry.path.filename().string().starts_with(".twinwarp-") &&
               fs::file_time_type::clock::now() - entry.used > kStaleWriteAge) {
      fs::remove(entry.path, ignored);
    }
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t kept = 0;
  for (const Entry& entry : entries) {
    kept += entry.bytes;
    if (kept > max_bytes_) fs::remove(entry.path, ignored);
  }
}

}  // namespace twinwarp::internal::cache
