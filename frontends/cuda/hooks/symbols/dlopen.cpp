// A program that opens one of NVIDIA's libraries itself, by whatever name or path, gets its stand-in if `run` has
// preloaded that.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "core/system/loaded_file.h"
#include "frontends/cuda/hooks/symbols/jump.h"
#include "frontends/cuda/hooks/symbols/next_dlsym.h"
#include "support/stand_ins.h"
#include "support/text.h"

namespace twinwarp::hooks {
namespace {

using Open = void*(const char*, int);

std::atomic<const char*> deferred_stand_ins = nullptr;

// Like every constructor of ours, it must not call `operator new`.
[[gnu::constructor]] void pass_stand_ins_to_children() {
  const char *deferred = std::getenv(internal::kDeferredStandIns), *preloads = std::getenv("LD_PRELOAD");
  char* all = nullptr;
  if (deferred == nullptr || *deferred == '\0' || preloads == nullptr ||
      asprintf(&all, "LD_PRELOAD=%s:%s", preloads, deferred) < 0)
    return;
  putenv(all);
  deferred_stand_ins = deferred;
  // Removing it would move the end of the environment, by which some runtimes find the auxiliary vector.
  setenv(internal::kDeferredStandIns, "", 1);
}

// Whatever the program opens may link one of NVIDIA's libraries.
[[gnu::noinline]] void load_deferred_stand_ins(Open* open, const void* caller) {
  const char* const list = deferred_stand_ins;
  const auto file = internal::system::LoadedFile::holding(caller);
  if (list == nullptr || (file && file->is_ours())) return;
  for (const std::string_view path : internal::split(list, ':'))
    open(std::string(path).c_str(), RTLD_LAZY | RTLD_GLOBAL);
  deferred_stand_ins = nullptr;
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// A wheel adds a hash, as in libcufft-1a2b3c4d.so.11, and a toolkit's file has its whole version.
bool is_file_of(const internal::StandIn& library, std::string_view name) {
  const std::size_t stem = library.soname.find('.'), suffix = name.find(".so");
  if (suffix == std::string_view::npos || name.substr(0, name.find_first_of(".-")) != library.soname.substr(0, stem))
    return false;
  name.remove_prefix(suffix);
  const std::string_view own = library.soname.substr(stem);
  return name == ".so" || (name.starts_with(own) && (name.size() == own.size() || name[own.size()] == '.'));
}

const internal::StandIn* stand_in_named(std::string_view path) {
  const auto* found =
      std::ranges::find_if(internal::kStandIns, [&](const auto& one) { return is_file_of(one, file_name_of(path)); });
  return found != std::end(internal::kStandIns) ? found : nullptr;
}

bool is_preloaded(const internal::StandIn& library) {
  return std::ranges::any_of(internal::system::LoadedFile::all(),
                             [&](const auto& file) { return file.name() == library.file; });
}

[[gnu::noinline]] const char* name_to_open(const char* path) {
  const internal::StandIn* library = stand_in_named(path);
  if (library == nullptr) return path;
  // A link with no version in its name leads to one that has it.
  if (char target[PATH_MAX]; std::string_view(path).ends_with(".so") && realpath(path, target) != nullptr) {
    if (file_name_of(target) != file_name_of(path)) library = stand_in_named(target);
  }
  return library != nullptr && is_preloaded(*library) ? library->soname.data() : path;
}

}  // namespace

extern "C" [[gnu::used, gnu::no_sanitize("address", "thread", "undefined")]] void* choose_dlopen(
    const char* path, int /*flags*/, const char** chosen_path, const void* caller) {
  static void* known = nullptr;
  void* next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (next == nullptr) __atomic_store_n(&known, next = next_dlsym()(RTLD_NEXT, "dlopen"), __ATOMIC_RELAXED);
  if (path == nullptr) return next;
  if (deferred_stand_ins != nullptr) load_deferred_stand_ins(reinterpret_cast<Open*>(next), caller);
  *chosen_path = name_to_open(path);
  return next;
}

TWINWARP_JUMP_TO_CHOSEN(dlopen);

}  // namespace twinwarp::hooks
