#include "core/cache/code_cache.h"

#include "core/cache/disk_cache.h"
#include "support/text.h"

namespace twinwarp::internal::cache {
namespace {

class CodeOnDisk final : public backend::CodeCache {
 public:
  explicit CodeOnDisk(DiskCache disk) : disk_(std::move(disk)) {}

  std::optional<std::string> find(std::string_view key) const override { return disk_.find(key_of(key)); }
  void store(std::string_view key, std::string_view value) const override { disk_.store(key_of(key), bytes_of(value)); }

 private:
  static CacheKey key_of(std::string_view text) {
    CacheKey key;
    key.add("a backend's code");
    key.add(text);
    return key;
  }

  DiskCache disk_;
};

}  // namespace

std::shared_ptr<const backend::CodeCache> code_cache_from_environment() {
  std::optional<DiskCache> disk = DiskCache::from_environment();
  return disk ? std::make_shared<CodeOnDisk>(std::move(*disk)) : nullptr;
}

}  // namespace twinwarp::internal::cache
