// A program may launch from a global's destructor, and so after this plugin's own would have run. LLVM's statics must
// still be whole then, so the linker sends every registration of a destructor here, and none ever runs.

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
