#include "registry.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "messages.h"

namespace twinwarp::cudart {
namespace {

// A reset gives a context a new id, so what was loaded before it is never used again.
using ContextId = unsigned long long;

ContextId current_context() {
  ContextId id = 0;
  check(cuCtxGetId(nullptr, &id));
  return id;
}

// The host's code reaches a `__managed__` variable through a pointer that we must set.
struct ManagedVariable {
  void** pointer;
  const char* name;
};

struct Fatbin {
  const void* image;
  std::vector<ManagedVariable> managed;
  std::map<ContextId, CUmodule> modules;
};

// The names lie in the program's own data, for as long as it stays registered.
struct Entry {
  Fatbin* fatbin;
  const char* name;
  std::map<ContextId, CUfunction> functions;
};

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void*, Entry> kernels, variables;
};

// Never destroyed: a program's static destructors still call CUDA.
Registry& registry() {
  static auto& one = *new Registry;
  return one;
}

Fatbin* fatbin_of(void** handle) { return reinterpret_cast<Fatbin*>(handle); }

// The caller holds the registry's lock.
CUmodule module_of(Fatbin& fatbin, ContextId context) {
  CUmodule& module = fatbin.modules[context];
  if (module != nullptr) return module;
  check(cuModuleLoadData(&module, fatbin.image));
  for (const auto& [pointer, name] : fatbin.managed) {
    CUdeviceptr address = 0;
    check(cuModuleGetGlobal(&address, nullptr, module, name));
    *pointer = reinterpret_cast<void*>(address);
    registry().variables.insert_or_assign(*pointer, Entry{&fatbin, name});
  }
  return module;
}

void add(std::unordered_map<const void*, Entry>& entries, const void* key, void** handle, const char* name) {
  const std::lock_guard lock(registry().mutex);
  entries.insert_or_assign(key, Entry{fatbin_of(handle), name});
}

}  // namespace

CUfunction function_of(const void* stub) {
  const ContextId context = current_context();
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().kernels.find(stub);
  require(found != registry().kernels.end(), cudaErrorInvalidDeviceFunction);
  Entry& entry = found->second;
  CUfunction& function = entry.functions[context];
  if (function == nullptr) check(cuModuleGetFunction(&function, module_of(*entry.fatbin, context), entry.name));
  return function;
}

Variable variable_of(const void* symbol) {
  const ContextId context = current_context();
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  require(found != registry().variables.end(), cudaErrorInvalidSymbol);
  const Entry& entry = found->second;
  Variable variable;
  check(cuModuleGetGlobal(&variable.address, &variable.bytes, module_of(*entry.fatbin, context), entry.name));
  return variable;
}

}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

// NOLINTBEGIN(bugprone-reserved-identifier)

TWINWARP_EXPORT void** __cudaRegisterFatBinary(void* image) { return reinterpret_cast<void**>(new Fatbin{image}); }

// Nothing is loaded before it is used, so there is nothing to finish.
TWINWARP_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// The modules stay in their contexts: this runs at exit, which must not wait for kernels.
TWINWARP_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  const std::lock_guard lock(registry().mutex);
  const auto is_its = [&](const auto& item) { return item.second.fatbin == fatbin_of(handle); };
  std::erase_if(registry().kernels, is_its);
  std::erase_if(registry().variables, is_its);
  delete fatbin_of(handle);
}

// Here and below, the generated code passes further arguments that say nothing new.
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
    const ContextId context = current_context();
    const std::lock_guard lock(registry().mutex);
    module_of(*fatbin_of(handle), context);
  });
  if (error == cudaSuccess) return 1;
  twinwarp::cuda::say_once(std::string("the __managed__ variables cannot be set up: ") + cudaGetErrorString(error));
  std::exit(EXIT_FAILURE);
}

// NOLINTEND(bugprone-reserved-identifier)
