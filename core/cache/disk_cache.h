// Files by key, shared between processes with no lock: each appears by rename, and checks itself when it is read.
// A cache that cannot be used is an empty one, so nothing here fails a run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/cache/key.h"
#include "twinwarp/types.h"

namespace twinwarp::internal {

class DiskCache {
 public:
  // By TWINWARP_CACHE_DIR and TWINWARP_CACHE_MB. A bad value throws; with a size of 0 or no home, there is none.
  static std::optional<DiskCache> from_environment();

  std::optional<std::string> find(const CacheKey& key) const;
  // Now and then drops the entries that were used longest ago, until the cache is within its size.
  void store(const CacheKey& key, Bytes value) const;

 private:
  DiskCache(std::filesystem::path directory, std::uint64_t most_bytes)
      : directory_(std::move(directory)), most_bytes_(most_bytes) {}

  void trim() const;

  std::filesystem::path directory_;
  std::uint64_t most_bytes_;
};

}  // namespace twinwarp::internal
