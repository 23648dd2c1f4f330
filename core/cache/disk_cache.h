// Files by key, shared between processes without locks: each appears by rename, and has a checksum. An unusable cache
// behaves as an empty one, so nothing here fails a run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/cache/key.h"
#include "twinwarp/types.h"

namespace twinwarp::internal::cache {

class DiskCache {
 public:
  // Reads TWINWARP_CACHE_DIR and TWINWARP_CACHE_MB, and throws for an invalid value. Returns nothing for a size of 0,
  // or with no home directory.
  static std::optional<DiskCache> from_environment();

  std::optional<std::string> find(const CacheKey& key) const;
  // Occasionally evicts the least recently used entries, until the cache is within its size.
  void store(const CacheKey& key, Bytes value) const;

 private:
  DiskCache(std::filesystem::path directory, std::uint64_t max_bytes)
      : directory_(std::move(directory)), max_bytes_(max_bytes) {}

  void trim() const;

  std::filesystem::path directory_;
  std::uint64_t max_bytes_;
};

}  // namespace twinwarp::internal::cache
