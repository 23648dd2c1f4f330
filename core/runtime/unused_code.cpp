#include "core/runtime/unused_code.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/backend_api/forms.h"
#include "core/binary/fatbin.h"
#include "core/counts/store.h"
#include "core/raw/image.h"
#include "core/system/loaded_file.h"
#include "support/text.h"

namespace twinwarp::internal::runtime {
namespace {

struct RegisteredFatbins {
  std::mutex mutex;
  std::set<const void*> unread;
  int capability = 0;  // Of the simulated model, once a device has counted for coverage.
};

// Never destroyed: a program's static destructors still unregister their fatbins.
RegisteredFatbins& registered_fatbins() {
  static auto& one = *new RegisteredFatbins;
  return one;
}

std::shared_ptr<counts::Store> coverage_store() {
  std::shared_ptr<counts::Store> store = counts::current_store();
  return store && store->wants(backend::Counting::kCoverage) ? store : nullptr;
}

// Unpacking these would take minutes, for code that is no one's to test.
bool is_frameworks_library(const void* wrapper) {
  constexpr std::string_view kNames[] = {"libtorch", "libmagma", "libcudnn", "libnvshmem", "libnccl"};
  constexpr std::string_view kPackages[] = {"-packages/torch/", "-packages/nvidia/", "-packages/cupy", "-packages/jax"};
  const auto file = system::LoadedFile::holding(wrapper);
  return file && (std::ranges::any_of(kNames, [&](auto name) { return file->name().starts_with(name); }) ||
                  std::ranges::any_of(kPackages, [&](auto part) { return contains(file->path().native(), part); }));
}

// With no model chosen, the default one's PTX is as good as any.
void read_fatbin(const void* wrapper, int capability) try {
  constexpr int kDefaultCapability = 90;
  if (!coverage_store() || is_frameworks_library(wrapper)) return;
  if (capability == 0) {
    const backend::Image targets{.forms = binary::targets_of(wrapper)};
    const bool suits =
        targets.forms.empty() || best_form(targets, backend::Form::Kind::kPtx, kDefaultCapability) != nullptr;
    capability = suits ? kDefaultCapability : targets.forms.back().architecture;
  }
  const raw::RawImage listed(wrapper, capability);
} catch (const Error&) {
  return;  // Code that cannot run is refused if the program uses it.
}

}  // namespace

void list_in_coverage(std::string_view name, std::string_view ptx) {
  if (const auto store = coverage_store()) store->add_module(name, ptx);
}

void note_registered_fatbin(const void* wrapper) {
  RegisteredFatbins& all = registered_fatbins();
  std::unique_lock lock(all.mutex);
  const int capability = all.capability;
  if (capability == 0) return void(all.unread.insert(wrapper));
  lock.unlock();
  read_fatbin(wrapper, capability);
}

void note_unregistered_fatbin(const void* wrapper) {
  RegisteredFatbins& all = registered_fatbins();
  const std::lock_guard lock(all.mutex);
  if (all.unread.erase(wrapper) != 0) read_fatbin(wrapper, 0);
}

// The lock keeps each fatbin's file loaded.
void count_registered_fatbins(int capability) {
  if (!coverage_store()) return;
  RegisteredFatbins& all = registered_fatbins();
  const std::lock_guard lock(all.mutex);
  all.capability = capability;
  for (const void* wrapper : std::exchange(all.unread, {})) read_fatbin(wrapper, capability);
}

}  // namespace twinwarp::internal::runtime
