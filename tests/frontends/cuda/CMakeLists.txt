add_library(api_coverage STATIC exports/coverage.cpp exports/library_coverage.cpp)
target_link_libraries(api_coverage PUBLIC twinwarp_cuda_headers twinwarp_fmt ${CMAKE_DL_LIBS})
target_compile_definitions(api_coverage PUBLIC OUR_LIBRARIES="${TWINWARP_PLUGIN_DIRECTORY}/cuda/"
  PRIVATE VENDOR_EXPORTS="${PROJECT_SOURCE_DIR}/frontends/cuda/vendor/exports")
add_dependencies(api_coverage twinwarp_vendor twinwarp_cudart twinwarp_cudart12 twinwarp_nvrtc13 twinwarp_nvjitlink13 twinwarp_nvml)

add_executable(write_api_coverage EXCLUDE_FROM_ALL exports/write_coverage.cpp)
target_link_libraries(write_api_coverage PRIVATE api_coverage)
add_custom_target(api_manual
  COMMAND write_api_coverage api > "${PROJECT_SOURCE_DIR}/docs/api-coverage.md"
  COMMAND write_api_coverage libraries > "${PROJECT_SOURCE_DIR}/docs/library-coverage.md"
  VERBATIM)

twinwarp_add_test(cuda_api_test FOLDERS exports programs vendor LIBRARIES api_coverage)
twinwarp_add_cuda_program(cuda_api_test library_scenes vendor/scenes.cu)
twinwarp_add_cuda_program(cuda_api_test library_free vendor/plain.cu)
# A library that links cuBLAS, and whose RPATH leads to NVIDIA's.
file(CONFIGURE OUTPUT links_cublas.c CONTENT "")
add_library(links_cublas MODULE "${CMAKE_CURRENT_BINARY_DIR}/links_cublas.c")
target_link_libraries(links_cublas PRIVATE -Wl,--no-as-needed,--disable-new-dtags twinwarp_cublas13)
set_target_properties(links_cublas PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${programs}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${TWINWARP_CUDA_ROOT}/lib64")
add_dependencies(cuda_api_test links_cublas)
include(programs/Programs.cmake)

# This one calls our libcuda in its own process.
twinwarp_add_test(driver_test FOLDERS driver LIBRARIES twinwarp_cuda twinwarp_cuda_headers)
# An RPATH comes before LD_LIBRARY_PATH, which on a machine with a GPU may lead to NVIDIA's.
target_link_options(driver_test PRIVATE LINKER:--disable-new-dtags)

# What a program learns about the machine: its devices, its driver, nvidia-smi.
twinwarp_add_test(machine_test FOLDERS machine)
twinwarp_add_cuda_program(machine_test machine_scenes machine/scenes.cu)
add_library(older_driver SHARED machine/older_driver.cpp)
set_target_properties(older_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY older_driver)
add_dependencies(machine_test older_driver)
if(TWINWARP_PYTHON)
  execute_process(COMMAND "${TWINWARP_PYTHON}" -c "import site; print(site.getsitepackages()[0] + '/nvidia/cu13', end='')"
    OUTPUT_VARIABLE newer_toolkit COMMAND_ERROR_IS_FATAL ANY)
  twinwarp_add_cuda_program(machine_test newer_runtime machine/newer_runtime.cu -I "${newer_toolkit}/include")
endif()
target_compile_definitions(machine_test PRIVATE OUR_LIBRARIES="${TWINWARP_PLUGIN_DIRECTORY}/cuda/"
  OLDER_DRIVER="$<TARGET_FILE_DIR:older_driver>" NEWER_TOOLKIT="${newer_toolkit}" CMAKE_PROGRAM="${CMAKE_COMMAND}"
  CMAKE_GENERATOR="${CMAKE_GENERATOR}")

add_subdirectory(nccl)
