#include "core/builder/cached_build.h"

#include <dlfcn.h>

#include <cstdlib>

#include "core/builder/includes.h"
#include "core/bundle/format.h"
#include "core/cache/disk_cache.h"
#include "core/toolkit/toolkit.h"
#include "support/text.h"

namespace twinwarp::internal::builder {
namespace fs = std::filesystem;
namespace {

// Tools are identified by their files, so that a cache hit neither loads nor runs them.
void add_tools(cache::CacheKey& key) {
  Dl_info own{};
  if (dladdr(reinterpret_cast<const void*>(&add_tools), &own) != 0) add_identity(key, own.dli_fname);
  for (const char* tool : {"ptxas", "nvcc"}) add_identity(key, toolkit::find_tool(tool).value_or(""));
  for (const char* library : {"libnvrtc.so.13", "libnvJitLink.so.13", "libnvvm.so.4", "libcudadevrt.a"}) {
    for (const char* folder : {"lib64", "lib", "nvvm/lib64"}) {
      add_identity(key, toolkit::find_in_toolkit(fs::path(folder) / library).value_or(""));
    }
  }
  for (const fs::path& headers : toolkit::toolkit_include_directories()) add_identity(key, headers);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    const char* value = std::getenv(name);
    key.add(value != nullptr ? value : "");
  }
}

// Returns nothing if the build's inputs cannot all be determined.
std::optional<cache::CacheKey> key_of(std::vector<Source> sources, const BuildOptions& options) {
  cache::CacheKey key;
  add_tools(key);
  key.add(bundle::fingerprint(options));
  for (const Library& library : options.libraries) std::ranges::copy(library.sources(), std::back_inserter(sources));
  for (const Source& source : sources) {
    key.add(fs::absolute(source.name).string());
    key.add(source.text);
    const bool is_binary = contains(source.text, std::string_view("\0", 1));
    if (!is_binary && !add_includes(key, source, options.include_directories)) return std::nullopt;
  }
  return key;
}

}  // namespace

Bundle cached_build(const std::vector<Source>& sources, const BuildOptions& options) {
  const std::optional<cache::DiskCache> cache = cache::DiskCache::from_environment();
  const std::optional<cache::CacheKey> key = cache ? key_of(sources, options) : std::nullopt;
  if (!key) return build(sources, options);
  if (const std::optional<std::string> entry = cache->find(*key)) {
    for (const Library& library : options.libraries) library.finish();
    return Bundle::from_bytes(bytes_of(*entry));
  }
  Bundle bundle = build(sources, options);
  // A header that changed during the build would leave new code under the old key.
  const std::optional<cache::CacheKey> after = key_of(sources, options);
  if (after && after->digest() == key->digest()) cache->store(*key, bundle.bytes());
  return bundle;
}

}  // namespace twinwarp::internal::builder
