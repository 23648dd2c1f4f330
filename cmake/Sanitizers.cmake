# For Clang. The runtime is a shared library, so that it can be preloaded into programs that nvcc has built.

if(TWINWARP_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function)
  # Those two checks take hidden types, and generated code, for faults. The fuzzers use this build too.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  # C callers may pass any number for an enumeration, and get an error for it.
  set(TWINWARP_C_API_OPTIONS -fno-sanitize=enum)
  # A kernel's fault drops the frames of several stacks at once, and their poison would stay.
  set(TWINWARP_SIMULATOR_OPTIONS "SHELL:-mllvm -asan-stack=0")
elseif(TWINWARP_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
  # Fibers never return from their first frames, which would fill the sanitizer's own stack.
  set(TWINWARP_SIMULATOR_OPTIONS "SHELL:-mllvm -tsan-instrument-func-entry-exit=0")
else()
  message(FATAL_ERROR "TWINWARP_SANITIZE is address or thread, and not '${TWINWARP_SANITIZE}'")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG -gline-tables-only -fno-omit-frame-pointer")
add_compile_options(${sanitizers})
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE runtime COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET runtime PARENT_PATH runtimes)
add_link_options(${sanitizers} -shared-libsan "LINKER:-rpath,${runtimes}")
