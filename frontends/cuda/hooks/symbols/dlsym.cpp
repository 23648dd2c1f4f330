// A program that opens NVIDIA's runtime, NVRTC or nvJitLink itself, by whatever name or path, gets our functions from
// that library's handle.
#include <dlfcn.h>

#include <string_view>

#include "core/system/loaded_file.h"
#include "frontends/cuda/hooks/our_runtime.h"
#include "frontends/cuda/hooks/symbols/jump.h"
#include "frontends/cuda/hooks/symbols/next_dlsym.h"
#include "frontends/cuda/shim/forwards.h"

namespace twinwarp::hooks {
namespace {

using internal::system::LoadedFile;

std::string_view without_underscores(std::string_view name) { return name.substr(name.starts_with("__") ? 2 : 0); }

// The symbol version of our library that wraps the function's, or null.
const char* wrapper_for(std::string_view name) {
  if (name.starts_with("nvrtc")) return "libnvrtc.so.13";
  return without_underscores(name).starts_with("nvJitLink") ? "libnvJitLink.so.13" : nullptr;
}

void* replacement_for(void* library, const char* name, const void* theirs) {
  // A file with no symbol versions has every one. It is not NVIDIA's, and may be a test's mock.
  if (dlvsym(library, name, "no such version") != nullptr) return nullptr;
  if (const char* wrapper = wrapper_for(name)) {
    const auto wrap = reinterpret_cast<decltype(&twinwarp_wrap)>(our_function("twinwarp_wrap", wrapper));
    return wrap != nullptr ? wrap(library, name) : nullptr;
  }
  for (const char* runtime : {kRuntime13, kRuntime12}) {
    if (dlvsym(library, name, runtime) == theirs) return our_function(name, runtime);
  }
  return nullptr;
}

bool is_in_our_library(const void* address) {
  const auto file = LoadedFile::holding(address);
  return file && file->is_ours();
}

void* replace_in(void* library, const char* name) {
  void* const theirs = next_dlsym()(library, name);
  if (theirs == nullptr || is_in_our_library(theirs)) return theirs;
  void* const ours = replacement_for(library, name, theirs);
  dlerror();
  return ours != nullptr ? ours : theirs;
}

void* look_up_in_library(void* library, const char* name) {
  return is_in_our_library(__builtin_return_address(0)) ? next_dlsym()(library, name) : replace_in(library, name);
}

// A client that saw our wrapper here would not go on to open the release that it wants.
void* look_up_in_loaded_compiler(void* /*default_scope*/, const char* name) {
  const std::string_view stem = std::string_view(name).starts_with("nvrtc") ? "libnvrtc" : "libnvJitLink";
  for (const LoadedFile& file : LoadedFile::all()) {
    if (file.name().starts_with(stem) && !file.name().starts_with("libnvrtc-builtins"))
      return replace_in(file.open(), name);
  }
  return next_dlsym()(RTLD_NEXT, name);
}

}  // namespace

extern "C" [[gnu::used, gnu::no_sanitize("address", "thread", "undefined")]] Lookup* choose_dlsym(void* library,
                                                                                                  const char* name) {
  if (library == RTLD_NEXT) return next_dlsym();
  // A sanitizer's own lookups must not reach its `strlen`.
  const char* const start = name[0] == '_' && name[1] == '_' ? name + 2 : name;
  const bool is_compiler = start[0] == 'n' && start[1] == 'v' && wrapper_for(name) != nullptr;
  if (library == RTLD_DEFAULT)
    return is_compiler && is_in_our_library(next_dlsym()(library, name)) ? look_up_in_loaded_compiler : next_dlsym();
  return is_compiler || std::string_view(start).starts_with("cuda") ? look_up_in_library : next_dlsym();
}

TWINWARP_JUMP_TO_CHOSEN(dlsym);

}  // namespace twinwarp::hooks
