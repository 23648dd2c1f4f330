add_executable(contraction_decisions decisions.cpp)
target_link_libraries(contraction_decisions PRIVATE twinwarp_ptx)
add_executable(contraction_launcher launcher.cpp)
target_link_libraries(contraction_launcher PRIVATE twinwarp twinwarp_cuda_headers)

if(NOT TWINWARP_PYTHON)
  return()
endif()

# `make test-contraction` runs ten times as many kernels.
execute_process(COMMAND "${TWINWARP_PYTHON}" -c "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
  OUTPUT_VARIABLE packages)
set(python env PYTHONDONTWRITEBYTECODE=1
  "PATH=${TWINWARP_CUDA_ROOT}/bin:${packages}/nvidia/cu13/bin:/usr/bin:/bin"
  "${TWINWARP_PYTHON}")
set(against_sass ${python} "${CMAKE_CURRENT_SOURCE_DIR}/against_sass.py" "$<TARGET_FILE:contraction_decisions>")
add_test(NAME Contraction.AgreesWithTheSass COMMAND ${against_sass} --kernels 1000)
add_test(NAME Contraction.HasAGpusBits COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.py"
  "$<TARGET_FILE:twinwarp_cli>" "$<TARGET_FILE:contraction_launcher>")
set_tests_properties(Contraction.AgreesWithTheSass Contraction.HasAGpusBits PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
add_custom_target(contraction_survey COMMAND ${against_sass} --kernels 10000 DEPENDS contraction_decisions USES_TERMINAL)
