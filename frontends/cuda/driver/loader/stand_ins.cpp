// Finds the code behind a function of one of NVIDIA's libraries, for its trampoline (vendor/exports).
#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>

#include <atomic>

#include "core/report/refusals.h"
#include "core/tooling/environment.h"
#include "frontends/cuda/shim/call_forwarding.h"

namespace twinwarp::driver::loader {
namespace {

// As it loads, OpenBLAS starts a thread for each further core that the calling thread may use. Ours needs none: the
// simulator's workers divide the work, so that results do not depend on their number.
void* open_on_one_core(const std::string& path) {
  cpu_set_t all, one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  const bool is_confined = sched_getaffinity(0, sizeof all, &all) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (is_confined) sched_setaffinity(0, sizeof all, &all);
  return library;
}

// A guarded static could deadlock with the loader's lock.
void* stand_ins() {
  static std::atomic<void*> library;
  if (library == nullptr)
    library = open_on_one_core(internal::tooling::plugin_directory() / "cuda/libtwinwarp_vendor.so");
  if (library == nullptr) throw std::runtime_error(fmt::format("{}\nBuild or install twinwarp again.", dlerror()));
  return library;
}

}  // namespace
}  // namespace twinwarp::driver::loader

// Returns null for a refusal. NAME_so12, if there is one, is the function for a SONAME that ends in 12.
TWINWARP_EXPORT void* twinwarp_find_stand_in(const char* soname, const char* name) try {
  void* const library = twinwarp::driver::loader::stand_ins();
  void* function = dlsym(library, fmt::format("{}_so{}", name, std::strrchr(soname, '.') + 1).c_str());
  if (function == nullptr) function = dlsym(library, name);
  dlerror();
  if (function != nullptr) return function;
  throw std::runtime_error(
      fmt::format("{} is not supported by the simulator's {}\nUse a function that docs/library-coverage.md lists, or "
                  "run this part on a GPU.",
                  name, soname));
} catch (const std::exception& error) {
  twinwarp::internal::report::note_refusal(error.what());
  return nullptr;
}
