# Python programs that know nothing of twinwarp, under `twinwarp run`.
if(NOT TWINWARP_PYTHON)
  return()
endif()

# With REFUSED, some of the tests ask for what twinwarp refuses.
function(twinwarp_add_client_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "REFUSED" "" "")
  if(arg_REFUSED)
    set(allowed --allow-refusals)
  endif()
  add_test(NAME Clients.${name}
    COMMAND twinwarp_cli run --backend sim --min-launches 1 ${allowed} --
            "${TWINWARP_PYTHON}" -m pytest -q -p no:cacheprovider --tb=short ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(Clients.${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR};${test_environment}")
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS numba_suite.txt)
file(STRINGS numba_suite.txt ids REGEX "^[^#]")
list(TRANSFORM ids PREPEND numba.cuda.tests.)
twinwarp_add_client_test(NumbaSuite -p numba_suite -o consider_namespace_packages=true --pyargs ${ids})

twinwarp_add_client_test(NumbaAcrossProcesses REFUSED "${CMAKE_CURRENT_SOURCE_DIR}/test_numba_processes.py")
twinwarp_add_client_test(CudaCore "${CMAKE_CURRENT_SOURCE_DIR}/test_cuda_core.py")
twinwarp_add_client_test(DriverHabits REFUSED "${CMAKE_CURRENT_SOURCE_DIR}/test_driver_habits.py")
set_property(TEST Clients.DriverHabits APPEND PROPERTY ENVIRONMENT "NVCC=${TWINWARP_CUDA_ROOT}/bin/nvcc")
twinwarp_add_client_test(NewerBindings "${CMAKE_CURRENT_SOURCE_DIR}/test_newer_bindings.py")

# PyTorch and CuPy have an environment of their own, which `make test` installs. Without it, these tests are skipped.
set(frameworks "${PROJECT_SOURCE_DIR}/.deps/frameworks/bin")
set(caches "${PROJECT_BINARY_DIR}/tests/cache")
foreach(name checks cases pytorch runs)
  set(launcher "")
  if(name STREQUAL pytorch)
    set(launcher $<TARGET_FILE:twinwarp_cli> run --backend sim --min-launches 1 --)
  endif()
  add_test(NAME Clients.Frameworks/${name}
    COMMAND sh -c [[test -x "$0" || exit 77; exec "$@"]] "${frameworks}/python" ${launcher} "${frameworks}/python"
            -m pytest -q -rs -p no:cacheprovider --tb=short "${CMAKE_CURRENT_SOURCE_DIR}/frameworks/test_${name}.py")
  set(variables TWINWARP=$<TARGET_FILE:twinwarp_cli> "CUDA_HOME=${TWINWARP_CUDA_ROOT}" ${test_environment})
  foreach(cache CUPY_CACHE_DIR PYTORCH_KERNEL_CACHE_PATH TORCH_EXTENSIONS_DIR TORCHINDUCTOR_CACHE_DIR TRITON_CACHE_DIR)
    list(APPEND variables "${cache}=${caches}-${cache}")
  endforeach()
  set_tests_properties(Clients.Frameworks/${name} PROPERTIES TIMEOUT 900 COST 300 SKIP_RETURN_CODE 77
    ENVIRONMENT "${variables}" ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${frameworks}")
endforeach()
