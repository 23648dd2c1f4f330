// On the simulator, each Python interpreter runs frontends/clients' `bootstrap.py` as it starts. An audit hook needs no
// PYTHONPATH, which programs replace, and shadows no `sitecustomize`.
#include <cstdlib>
#include <cstring>

#include "core/tooling/environment.h"

// CPython's documented API. The functions are null in other programs.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
struct PyMemAllocatorEx {
  void* context;
  void* (*malloc)(void* context, std::size_t bytes);
  void* (*calloc)(void* context, std::size_t count, std::size_t bytes);
  void* (*realloc)(void* context, void* old, std::size_t bytes);
  void (*free)(void* context, void* old);
};
[[gnu::weak]] void PyMem_GetAllocator(int domain, PyMemAllocatorEx* allocator);
[[gnu::weak]] void PyMem_SetAllocator(int domain, PyMemAllocatorEx* allocator);
[[gnu::weak]] int PySys_AddAuditHook(int (*hook)(const char* event, void* arguments, void* data), void* data);
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] void* Py_BuildValue(const char* format, ...);
[[gnu::weak]] void* PyUnicode_DecodeFSDefault(const char* text);
[[gnu::weak]] void* PyRun_StringFlags(const char* code, int start, void* globals, void* locals, void* flags);
[[gnu::weak]] void Py_DecRef(void* object);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace twinwarp::hooks {
namespace {

constexpr int kPyFileInput = 257, kRawDomain = 0;
constexpr char kRunFile[] = "with open(__file__, 'rb') as file:\n exec(compile(file.read(), __file__, 'exec'))";

// Python may choose another allocator after it has stored the hook, as `-X dev` does, and frees the hook with that one.
// So the hook's entry is noted as it is allocated, and that free is left out.
PyMemAllocatorEx wrapped_allocator;
void* hook_entry = nullptr;

void wrap_allocator() {
  PyMem_GetAllocator(kRawDomain, &wrapped_allocator);
  PyMemAllocatorEx wrapper = wrapped_allocator;
  wrapper.malloc = [](void* context, std::size_t bytes) {
    void* const block = wrapped_allocator.malloc(context, bytes);
    if (hook_entry == nullptr) hook_entry = block;
    return block;
  };
  wrapper.free = [](void* context, void* block) {
    if (block != hook_entry) wrapped_allocator.free(context, block);
  };
  PyMem_SetAllocator(kRawDomain, &wrapper);
}

// A failure stops the interpreter, since a program would otherwise run without its client's module.
int on_audit_event(const char* event, void* /*arguments*/, void* /*data*/) {
  static bool has_started = false;
  if (std::strcmp(event, "cpython._PySys_ClearAuditHooks") == 0) wrap_allocator();
  if (has_started || std::strcmp(event, "import") != 0 || Py_IsInitialized() == 0) return 0;
  has_started = true;
  const std::filesystem::path file = internal::tooling::plugin_directory() / "twinwarp_clients" / "bootstrap.py";
  void* const globals = Py_BuildValue("{sssN}", "__name__", "twinwarp_clients.bootstrap", "__file__",
                                      PyUnicode_DecodeFSDefault(file.c_str()));
  void* const result =
      globals != nullptr ? PyRun_StringFlags(kRunFile, kPyFileInput, globals, globals, nullptr) : nullptr;
  Py_DecRef(result);
  Py_DecRef(globals);
  return result != nullptr ? 0 : -1;
}

[[gnu::constructor]] void watch_python_start() {
  const char* is_simulated = std::getenv("TWINWARP_ENABLE_CUDASIM");
  if (PySys_AddAuditHook == nullptr || is_simulated == nullptr || std::strcmp(is_simulated, "1") != 0) return;
  wrap_allocator();
  PySys_AddAuditHook(on_audit_event, nullptr);
  PyMem_SetAllocator(kRawDomain, &wrapped_allocator);
}

}  // namespace
}  // namespace twinwarp::hooks
