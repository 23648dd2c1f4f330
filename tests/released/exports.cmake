# Any other symbol, such as one of LLVM's, could clash with a program's own.
cmake_minimum_required(VERSION 3.25)

function(expect_exports pattern)
  file(GLOB libraries ${ARGN})
  list(REMOVE_ITEM libraries "" ${checked})  # An earlier call has its own pattern for them.
  set(checked ${checked} ${libraries} PARENT_SCOPE)
  if(NOT libraries)
    message(FATAL_ERROR "there is no ${ARGN}")
  endif()
  foreach(library IN LISTS libraries)
    execute_process(COMMAND "${NM}" --dynamic --defined-only --format=just-symbols "${library}"
      OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[^\n]+" symbols "${symbols}")
    list(FILTER symbols EXCLUDE REGEX "^(${pattern})")
    if(symbols)
      message(SEND_ERROR "${library} exports ${symbols}")
    endif()
  endforeach()
endfunction()

expect_exports("_Z(T[ISV])?NK?8twinwarp" "${LIBRARIES}/libtwinwarp.so")
# gdb finds generated code by the `__jit_debug` symbols, in a stripped plugin too.
expect_exports("twinwarp_backend_plugin$|twinwarp_debugger|__jit_debug_|_ZT[ISV]N8twinwarp" "${LIBRARIES}/twinwarp/backend_*.so")
expect_exports("twinwarp_|_*[fp]?(read|write)|send|_*recv|pthread_sigmask$|sigprocmask$" "${LIBRARIES}/twinwarp/cuda/libtwinwarp_host_io.so")
expect_exports("InitializeInjectionNvtx" "${LIBRARIES}/twinwarp/cuda/libtwinwarp_nvtx.so")
expect_exports("_*(cu|nvrtc|nvJitLink|nvml|p?nccl)|libcu|libnv|twinwarp_|(sigaction|signal|__sysv_signal|dlopen|dlsym|__gmon_start__)$"
  "${LIBRARIES}/twinwarp/cuda/libtwinwarp*.so" "${LIBRARIES}/twinwarp/cuda/libnv*")
