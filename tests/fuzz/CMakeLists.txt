set(static_runtime "${PROJECT_SOURCE_DIR}/frontends/cuda/hooks/static_runtime")
add_library(twinwarp_fuzz_readers STATIC readers.cpp "${static_runtime}/by_symbols.cpp" "${static_runtime}/by_archive.cpp")
target_link_libraries(twinwarp_fuzz_readers PUBLIC twinwarp_npy PRIVATE twinwarp_ptx twinwarp_fmt xxhash)
add_dependencies(twinwarp_fuzz_readers backend_sim)

twinwarp_add_test(fuzz_test LIBRARIES twinwarp_fuzz_readers)

# Only Clang can link it, and any compiler can check it.
add_library(twinwarp_fuzzer_entry OBJECT fuzzer.cpp)
target_link_libraries(twinwarp_fuzzer_entry PUBLIC twinwarp_fuzz_readers)
if(TWINWARP_SANITIZE STREQUAL "address")
  add_executable(fuzzer)
  set_target_properties(fuzzer PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(fuzzer PRIVATE twinwarp_fuzzer_entry)
  # Our libraries must reach its hooks, and not the sanitizer's empty ones.
  get_target_property(options fuzzer LINK_OPTIONS)
  list(REMOVE_ITEM options LINKER:--exclude-libs,ALL)
  set_target_properties(fuzzer PROPERTIES LINK_OPTIONS "${options};-fsanitize=fuzzer")
endif()
