# What the stand-ins for NVIDIA's libraries are built on: their headers, OpenBLAS and Eigen.
set(TWINWARP_WHEELS "${PROJECT_SOURCE_DIR}/.deps/libraries" CACHE PATH "Where scripts/library-requirements.txt is installed")

function(_twinwarp_find_in_wheels variable file)
  find_path(${variable} ${file} PATHS "${TWINWARP_CUDA_ROOT}" "${TWINWARP_WHEELS}" PATH_SUFFIXES ${ARGN}
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${variable})
    message(FATAL_ERROR "There is no ${file}. Run `scripts/fetch-libraries ${TWINWARP_CUDA_ROOT}`, or `make`.")
  endif()
endfunction()

add_library(twinwarp_vendor_headers INTERFACE)
foreach(header cublas_v2 cufft curand cusolverDn cusparse nccl)
  _twinwarp_find_in_wheels(TWINWARP_INCLUDE_${header} ${header}.h include nvidia/cu13/include nvidia/nccl/include)
  target_include_directories(twinwarp_vendor_headers SYSTEM INTERFACE "${TWINWARP_INCLUDE_${header}}")
endforeach()

# SciPy's build of OpenBLAS needs only glibc, has LAPACK, and prefixes its symbols, so it cannot clash with a program's.
_twinwarp_find_in_wheels(TWINWARP_OPENBLAS lib/libscipy_openblas.so scipy_openblas32)
target_include_directories(twinwarp_vendor_headers SYSTEM INTERFACE "${TWINWARP_OPENBLAS}/include")
set(openblas "${TWINWARP_PLUGIN_DIRECTORY}/cuda/libscipy_openblas.so")
configure_file("${TWINWARP_OPENBLAS}/lib/libscipy_openblas.so" "${openblas}" COPYONLY)
add_library(twinwarp_openblas SHARED IMPORTED GLOBAL)
set_target_properties(twinwarp_openblas PROPERTIES IMPORTED_LOCATION "${openblas}" IMPORTED_SONAME libscipy_openblas.so)
install(FILES "${openblas}" DESTINATION lib/twinwarp/cuda)
file(GLOB licence "${TWINWARP_WHEELS}/scipy_openblas32-*.dist-info/licenses/LICENSE.txt")
install(FILES ${licence} DESTINATION share/doc/twinwarp/licenses/openblas)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(twinwarp_vendor_headers INTERFACE Eigen3::Eigen)
target_compile_definitions(twinwarp_vendor_headers INTERFACE EIGEN_MPL2_ONLY)
