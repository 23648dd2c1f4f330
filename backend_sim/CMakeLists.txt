find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# Static and hidden, LLVM starts sooner and cannot clash with another in the same process.
llvm_map_components_to_libnames(llvm_libraries orcjit native passes debuginfodwarf)
get_target_property(llvm_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM llvm_needs REPLACE "^(ZLIB|zstd)::.*" twinwarp_compressors)
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${llvm_needs}")
add_library(twinwarp_llvm INTERFACE)
target_include_directories(twinwarp_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(twinwarp_llvm INTERFACE ${llvm_libraries})
target_link_options(twinwarp_llvm INTERFACE LINKER:--as-needed)

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS context GLOBAL)

add_compile_options(${TWINWARP_SIMULATOR_OPTIONS})

# The compiler, lowest layer first. Only the components that name twinwarp_llvm see LLVM's headers.
twinwarp_component(tuning)
twinwarp_component(x86 LIBRARIES twinwarp_llvm)
twinwarp_component(numerics)
twinwarp_component(model USES numerics /core/include/twinwarp LIBRARIES twinwarp_cuda_headers)
twinwarp_component(abi USES model /support)
twinwarp_component(tensor/vectors)
set_source_files_properties(tensor/vectors/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mf16c")
# GCC 12 warns of the undefined vectors in its own intrinsics.
set_source_files_properties(tensor/vectors/avx512.cpp PROPERTIES
  COMPILE_OPTIONS "-mavx512bw;-mavx512vl;-mavx512dq;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
twinwarp_component(tensor USES abi tensor/vectors x86 /core/backend_api)
twinwarp_component(bytecode USES abi tuning x86)
# Without these, loops of square roots, roundings and comparisons do not vectorise. No result changes.
target_compile_options(twinwarp.backend_sim.bytecode PRIVATE -fno-math-errno -fno-trapping-math)
twinwarp_component(layout USES abi /ptx/analysis)
twinwarp_component(ir USES abi LIBRARIES twinwarp_llvm)
twinwarp_component(lift USES ir layout /ptx/ptxas)
twinwarp_component(lift/library USES lift)
twinwarp_component(lift/instructions USES lift/library tensor tuning)
twinwarp_component(lift/table USES lift/instructions)
twinwarp_component(lift/validation USES lift/table)
twinwarp_component(lift/kernel USES lift/table)
twinwarp_component(schedule USES ir tuning x86 LIBRARIES twinwarp_llvm)
twinwarp_component(schedule/thread USES schedule LIBRARIES twinwarp_llvm)
twinwarp_component(schedule/warp USES schedule layout LIBRARIES twinwarp_llvm)
twinwarp_component(schedule/warp/memory USES schedule/warp LIBRARIES twinwarp_llvm)
twinwarp_component(schedule/warp/emit USES schedule/warp/memory LIBRARIES twinwarp_llvm)
twinwarp_component(schedule/interpreted USES schedule/warp bytecode LIBRARIES twinwarp_llvm)
twinwarp_component(jit USES lift/kernel schedule/thread schedule/warp/emit schedule/interpreted /core/backend_api
  LIBRARIES twinwarp_llvm)

# The run time.
twinwarp_component(host USES abi x86 /core/backend_api LIBRARIES Boost::context)
twinwarp_component(memory USES host)
twinwarp_component(observe/instrument USES lift)
twinwarp_component(observe USES observe/instrument jit memory)
twinwarp_component(exec USES observe tuning)
twinwarp_component(builtins USES exec tensor)
twinwarp_component(queue USES exec LIBRARIES Threads::Threads)
twinwarp_component(shake USES queue)
twinwarp_component(device USES shake)
twinwarp_component(loader USES device lift/validation)
twinwarp_component(nested USES loader)

# The observers. Only the plugin may use one.
twinwarp_component(check/instrument USES lift/table)
twinwarp_component(check/order USES observe)
twinwarp_component(check/shadow USES check/order)
twinwarp_component(check/report USES check/shadow)
twinwarp_component(check/races USES check/report)
twinwarp_component(check/block USES check/races check/instrument)
twinwarp_component(check USES check/block)
twinwarp_component(counters USES observe /ptx/counting)
twinwarp_component(coverage USES counters)
twinwarp_component(profile USES counters)

twinwarp_component(debug/symbols USES jit x86 /ptx/debug  LIBRARIES twinwarp_llvm)
twinwarp_component(debug USES debug/symbols exec LIBRARIES twinwarp_llvm)

twinwarp_component(plugin USES loader coverage profile debug check tensor EXCLUDE no_exit_handlers.cpp thread_exit_handlers.cpp)

# Links the whole simulator into a target. The disk cache identifies a build by its build ID.
function(twinwarp_link_simulator target)
  twinwarp_link_components(${target} /backend_sim)
  target_link_libraries(${target} PRIVATE twinwarp_ptx)
  target_link_options(${target} PRIVATE LINKER:--build-id LINKER:--as-needed
    LINKER:--wrap=llvm_orc_registerJITLoaderGDBAllocAction)  # See debug/gdb_jit.cpp.
endfunction()

twinwarp_add_backend(backend_sim plugin/no_exit_handlers.cpp plugin/thread_exit_handlers.cpp)
target_link_options(backend_sim PRIVATE LINKER:--wrap=__cxa_atexit,--wrap=__cxa_thread_atexit)
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT TWINWARP_SANITIZE)
  # Valgrind cannot read the debug information of LLVM's archives.
  add_custom_command(TARGET backend_sim POST_BUILD COMMAND "${CMAKE_STRIP}" --strip-debug "$<TARGET_FILE:backend_sim>" VERBATIM)
endif()
twinwarp_link_simulator(backend_sim)
