// Calls a library whose kernels are machine code: `vendor LIBRARY FUNCTION`. Status 77 means that it is not installed.
#include <dlfcn.h>

int main(int, char** argv) {
  void* library = dlopen(argv[1], RTLD_LAZY);
  if (library == nullptr) return 77;
  void* handle;
  return reinterpret_cast<int (*)(void**)>(dlsym(library, argv[2]))(&handle) == 0 ? 0 : 3;
}
