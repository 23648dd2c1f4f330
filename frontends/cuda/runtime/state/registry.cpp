#include "frontends/cuda/runtime/state/registry.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/raw/expected_code.h"
#include "core/report/refusals.h"
#include "frontends/cuda/shim/messages.h"

namespace twinwarp::cudart {
namespace {

// The host's code reaches a `__managed__` variable through a pointer that we must set.
struct ManagedVariable {
  void** pointer;
  const char* name;
};

struct Fatbin {
  const void* image;
  std::vector<ManagedVariable> managed;
  CUlibrary library = nullptr;
  unsigned long long bound_in = 0;  // The context that the host's managed pointers are bound to.
};

// The name points into the program's data, which is valid while the fatbin is registered.
struct Entry {
  Fatbin* fatbin;
  const char* name;
  CUkernel kernel = nullptr;
};

// A host address, in one copy of the runtime. Two files may register the same template's stub, each with its own code.
using Key = std::pair<unsigned, const void*>;

Key key_of(const void* address) { return {runtime_copy(), address}; }

struct Registry {
  std::mutex mutex;
  std::map<Key, Entry> kernels, variables;
  std::unordered_map<CUfunction, Key> stubs;
  // From dlclosed libraries. Unloading waits for kernels, and the process may be exiting, so it is deferred.
  std::vector<CUlibrary> retired;
};

// Never destroyed: a program's static destructors still call CUDA.
Registry& registry() {
  static auto& one = *new Registry;
  return one;
}

Fatbin* fatbin_of(void** handle) { return reinterpret_cast<Fatbin*>(handle); }

// The caller holds the registry's lock.
CUlibrary library_of(Fatbin& fatbin) {
  end_trial();
  if (fatbin.library == nullptr) {
    for (const CUlibrary closed : std::exchange(registry().retired, {})) cuLibraryUnload(closed);
    check(cuLibraryLoadData(&fatbin.library, fatbin.image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  }
  if (fatbin.managed.empty()) return fatbin.library;
  unsigned long long context = 0;
  check(cuCtxGetId(nullptr, &context));
  if (context == fatbin.bound_in) return fatbin.library;
  // Load the module first, so that unusable code reports its cause and not a missing variable.
  CUmodule module = nullptr;
  check(cuLibraryGetModule(&module, fatbin.library));
  for (const auto& [pointer, name] : fatbin.managed) {
    CUdeviceptr address = 0;
    const CUresult result = cuLibraryGetManaged(&address, nullptr, fatbin.library, name);
    if (result == CUDA_ERROR_NOT_FOUND) {
      internal::report::note_refusal(
          std::string("the __managed__ variable '") + name +
          "' was linked with no PTX\nBuild the file that defines it with PTX, as `nvcc -arch=sm_90` does.");
    }
    check(result);
    *pointer = reinterpret_cast<void*>(address);
    registry().variables.insert_or_assign(key_of(*pointer), Entry{&fatbin, name});
  }
  fatbin.bound_in = context;
  return fatbin.library;
}

void add(std::map<Key, Entry>& entries, const void* address, void** handle, const char* name) {
  const std::lock_guard lock(registry().mutex);
  entries.insert_or_assign(key_of(address), Entry{fatbin_of(handle), name});
}

}  // namespace

CUkernel kernel_of(const void* stub) {
  require(stub != nullptr, cudaErrorInvalidDeviceFunction);
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().kernels.find(key_of(stub));
  if (found == registry().kernels.end()) return static_cast<CUkernel>(const_cast<void*>(stub));
  Entry& entry = found->second;
  const CUlibrary library = library_of(*entry.fatbin);
  if (entry.kernel == nullptr) check(cuLibraryGetKernel(&entry.kernel, library, entry.name));
  return entry.kernel;
}

CUfunction function_of(const void* stub) {
  const CUkernel kernel = kernel_of(stub);
  auto function = reinterpret_cast<CUfunction>(kernel);
  if (kernel == stub && cuFuncLoad(function) == CUDA_SUCCESS) return function;
  check(cuKernelGetFunction(&function, kernel));
  const std::lock_guard lock(registry().mutex);
  registry().stubs[function] = key_of(stub);
  return function;
}

const void* stub_of(CUfunction function) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().stubs.find(function);
  return found != registry().stubs.end() ? found->second.second : function;
}

Variable variable_of(const void* symbol) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().variables.find(key_of(symbol));
  require(found != registry().variables.end(), cudaErrorInvalidSymbol);
  const Entry entry = found->second;
  Variable variable;
  check(cuLibraryGetGlobal(&variable.address, &variable.bytes, library_of(*entry.fatbin), entry.name));
  return variable;
}

}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

// NOLINTBEGIN(bugprone-reserved-identifier)

TWINWARP_EXPORT void** __cudaRegisterFatBinary(void* image) {
  twinwarp::internal::raw::expect_fatbin(image);
  return reinterpret_cast<void**>(new Fatbin{image});
}

// Nothing is loaded before it is used, so there is nothing to finish.
TWINWARP_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

TWINWARP_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  twinwarp::internal::raw::forget_fatbin(fatbin_of(handle)->image);
  const std::lock_guard lock(registry().mutex);
  const auto is_its = [&](const auto& item) { return item.second.fatbin == fatbin_of(handle); };
  std::erase_if(registry().stubs, [&](const auto& item) {
    const auto kernel = registry().kernels.find(item.second);
    return kernel != registry().kernels.end() && is_its(*kernel);
  });
  std::erase_if(registry().kernels, is_its);
  std::erase_if(registry().variables, is_its);
  if (const CUlibrary library = fatbin_of(handle)->library) registry().retired.push_back(library);
  delete fatbin_of(handle);
}

// Here and below, nvcc's generated code passes further arguments that we do not need.
TWINWARP_EXPORT void __cudaRegisterFunction(void** handle, const char* stub, char* /*unused*/, const char* name) {
  add(registry().kernels, stub, handle, name);
}

TWINWARP_EXPORT void __cudaRegisterVar(void** handle, char* shadow, char* /*unused*/, const char* name) {
  add(registry().variables, shadow, handle, name);
}

TWINWARP_EXPORT void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*unused*/, const char* name) {
  fatbin_of(handle)->managed.push_back({pointer, name});
  add(registry().variables, static_cast<const void*>(pointer), handle, name);
}

// Called before the host's first use of a `__managed__` variable. The caller follows the pointer whatever we return.
TWINWARP_EXPORT char __cudaInitModule(void** handle) {
  const cudaError_t error = in_context([&] {
    const std::lock_guard lock(registry().mutex);
    library_of(*fatbin_of(handle));
  });
  if (error == cudaSuccess) return 1;
  twinwarp::shim::print_once(std::string("the __managed__ variables cannot be set up: ") + cudaGetErrorString(error));
  std::exit(EXIT_FAILURE);
}

// NOLINTEND(bugprone-reserved-identifier)
