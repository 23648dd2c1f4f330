# Builds CUDA programs for the tests to run, into BUILD/tests/programs.

set(programs "${PROJECT_BINARY_DIR}/tests/programs")
file(MAKE_DIRECTORY "${programs}")

# To link with -dlto, nvcc wants libNVVM in nvvm/lib64, and a toolkit made of wheels has it elsewhere. So those links
# use a toolkit of symbolic links.
set(lto_toolkit "${PROJECT_BINARY_DIR}/tests/lto_toolkit")
find_file(TWINWARP_LIBNVVM libnvvm.so.4 REQUIRED PATHS "${TWINWARP_CUDA_ROOT}" PATH_SUFFIXES nvvm/lib64 lib64 lib
  NO_DEFAULT_PATH)
file(MAKE_DIRECTORY "${lto_toolkit}/bin" "${lto_toolkit}/nvvm/lib64")
file(CREATE_LINK "${TWINWARP_LIBNVVM}" "${lto_toolkit}/nvvm/lib64/libnvvm.so" SYMBOLIC)
file(GLOB parts RELATIVE "${TWINWARP_CUDA_ROOT}" "${TWINWARP_CUDA_ROOT}/*" "${TWINWARP_CUDA_ROOT}/bin/*"
  "${TWINWARP_CUDA_ROOT}/nvvm/*")
list(REMOVE_ITEM parts bin nvvm nvvm/lib64)
foreach(part IN LISTS parts)
  file(CREATE_LINK "${TWINWARP_CUDA_ROOT}/${part}" "${lto_toolkit}/${part}" SYMBOLIC)
endforeach()

# Compiles with nvcc, behind ccache. Its depend mode is the safe one: `nvcc -E` shows the device's side alone.
function(twinwarp_cuda_object object source)
  if(CCACHE)
    set(launcher env CCACHE_DEPEND=1)
    # Line information holds absolute paths, so clones cannot share it.
    if(NOT ARGN MATCHES "(^|;)-(lineinfo|G|g)(;|$)")
      list(APPEND launcher "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}")
    endif()
    list(APPEND launcher "${CCACHE}")
  endif()
  list(FILTER ARGN EXCLUDE REGEX "^-l(cu|nv|nccl)")
  add_custom_command(OUTPUT "${object}"
    COMMAND ${launcher} "${TWINWARP_CUDA_ROOT}/bin/nvcc" ${ARGN} -MD -MF "${object}.d" -c "${source}" -o "${object}"
    DEPENDS "${source}"
    DEPFILE "${object}.d"
    VERBATIM)
endfunction()

# A program for `test` to run. Further arguments, and a line `// nvcc: FLAGS` in the source, go to nvcc.
# The RPATH leads to NVIDIA's runtime, as in most programs that CMake builds.
function(twinwarp_add_cuda_program test name source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" flags REGEX "^// nvcc:")
  string(REPLACE "// nvcc:" "" flags "${flags}")
  separate_arguments(flags UNIX_COMMAND "${flags}")
  if(NOT flags MATCHES "-gencode|-arch")
    list(APPEND flags -arch=sm_90)
  endif()
  if(NOT flags MATCHES "-cudart")
    list(APPEND flags -cudart shared)
  endif()
  if("-G" IN_LIST flags)
    list(REMOVE_ITEM ARGN -lineinfo)  # It is implied, and nvcc warns of both.
  endif()
  set(toolkit "${TWINWARP_CUDA_ROOT}")
  if("-dlto" IN_LIST flags)
    set(toolkit "${lto_toolkit}")
  endif()
  if(NOT flags MATCHES "-rdc|-dlto")
    set(link_flags --no-device-link)
  endif()
  if(MOLD)
    list(APPEND link_flags -Xcompiler -fuse-ld=mold)
  endif()
  if(NOT "-O0" IN_LIST ARGN)
    list(APPEND flags -O1)
  endif()
  cmake_path(ABSOLUTE_PATH source)
  set(program "${programs}/${name}")
  set(includes "")
  if(flags MATCHES "-l(cublas|cufft|curand|cuso|cusp|nccl)")
    get_target_property(includes twinwarp_vendor_headers INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
    list(REMOVE_DUPLICATES includes)
    list(TRANSFORM includes PREPEND -I)
  endif()
  twinwarp_cuda_object("${program}.o" "${source}" -std=c++17 ${flags} ${includes} ${ARGN})
  # The stand-ins have NVIDIA's SONAMEs and symbol versions, so on a GPU the program gets NVIDIA's libraries.
  foreach(library cublas13 cublasLt13 cufft12 curand10 cusolver12 cusparse12 nccl2)
    string(REGEX REPLACE "[0-9]+" "" plain "${library}")
    string(TOLOWER "${library}" ours)
    list(TRANSFORM flags REPLACE "^-l${plain}$" -ltwinwarp_${ours})
  endforeach()
  list(TRANSFORM flags REPLACE "^-lnvrtc$" -ltwinwarp_nvrtc13)
  add_custom_command(OUTPUT "${program}"
    COMMAND "${toolkit}/bin/nvcc" "${program}.o" ${flags} ${ARGN} ${link_flags} -o "${program}"
            -L "$<TARGET_FILE_DIR:twinwarp_cuda>" -Xlinker "--disable-new-dtags,-rpath,${TWINWARP_CUDA_ROOT}/lib64"
    DEPENDS "${program}.o"
    VERBATIM)
  target_sources(${test} PRIVATE "${programs}/${name}")
endfunction()
