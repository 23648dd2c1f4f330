twinwarp_add_test(programs_test
  SOURCES programs_test.cpp ../run/process.cpp
  LIBRARIES twinwarp_internal nlohmann_json::nlohmann_json)
add_dependencies(programs_test twinwarp_cli twinwarp_cudart12 twinwarp_nvrtc12 twinwarp_nvrtc13 twinwarp_nvjitlink12
  twinwarp_nvjitlink13 backend_sim)

# Runs nvcc on INPUTS, which are sources here or earlier outputs, once the targets AFTER are built.
function(twinwarp_nvcc output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INPUTS;FLAGS;AFTER")
  list(TRANSFORM arg_INPUTS PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "\\.cu$")
  list(TRANSFORM arg_INPUTS PREPEND "${CMAKE_CURRENT_BINARY_DIR}/" REGEX "\\.[oa]$")
  add_custom_command(OUTPUT ${output}
    COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -std=c++17 -cudart shared ${arg_INPUTS} ${arg_FLAGS} -o ${output}
    DEPENDS ${arg_INPUTS} ${arg_AFTER} scenes.h
    VERBATIM)
  target_sources(programs_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${output}")
  set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${output}" PROPERTY HEADER_FILE_ONLY ON)
endfunction()

set(with_ptx -arch=sm_90)
set(no_ptx -gencode arch=compute_90,code=sm_90)
set(rpath -Xlinker "--disable-new-dtags,-rpath,${TWINWARP_CUDA_ROOT}/lib64")
set(shared -shared -Xcompiler -fPIC)

twinwarp_nvcc(host_habits INPUTS host_habits.cu FLAGS ${with_ptx} ${rpath})
twinwarp_nvcc(host_habits_asan INPUTS host_habits.cu FLAGS ${with_ptx} -Xcompiler -fsanitize=address)
twinwarp_nvcc(plugin_zstd.so INPUTS plugin.cu FLAGS ${with_ptx} ${shared} --compress-mode=size)
twinwarp_nvcc(plugin_lz4.so INPUTS plugin.cu FLAGS ${with_ptx} ${shared} --compress-mode=speed)
twinwarp_nvcc(plugin_lineinfo.so INPUTS plugin.cu FLAGS ${no_ptx} ${shared} -lineinfo)
twinwarp_nvcc(plugin_no_ptx.so INPUTS plugin.cu FLAGS ${no_ptx} ${shared})
twinwarp_nvcc(plugin_ampere.so INPUTS plugin.cu FLAGS -gencode arch=compute_80,code=sm_80 ${shared} -lineinfo)
twinwarp_nvcc(plugin_older_ptx.so INPUTS plugin.cu FLAGS ${no_ptx} -gencode arch=compute_80,code=compute_80 ${shared})
twinwarp_nvcc(language INPUTS language.cu FLAGS ${with_ptx})
twinwarp_nvcc(language_debug INPUTS language.cu FLAGS ${with_ptx} -G)

twinwarp_nvcc(linked.o INPUTS linked.cu FLAGS ${with_ptx} -dc -Xcompiler -Wno-attributes)
twinwarp_nvcc(linked_part.a INPUTS linked_part.cu FLAGS ${with_ptx} -rdc=true -lib)
twinwarp_nvcc(linked_part_no_ptx.o INPUTS linked_part.cu FLAGS ${no_ptx} -dc)
twinwarp_nvcc(linked_whole INPUTS linked.o linked_part.a FLAGS ${with_ptx})
twinwarp_nvcc(linked_from_ptx INPUTS linked.cu linked_part.cu
  FLAGS -gencode arch=compute_90,code=compute_90 -rdc=true -Xcompiler -Wno-attributes)
twinwarp_nvcc(linked_in_part INPUTS linked.o linked_part_no_ptx.o FLAGS ${with_ptx})

# Linked against our libraries, which have NVIDIA's names, since a toolkit may have no libcuda.
twinwarp_nvcc(run_time_code INPUTS run_time_code.cu AFTER twinwarp_cuda twinwarp_nvrtc13 twinwarp_nvjitlink13
  FLAGS -x c++ "-DTOOLKIT=\"${TWINWARP_CUDA_ROOT}\"" -L "$<TARGET_FILE_DIR:twinwarp_cuda>" -lcuda -lnvrtc -lnvJitLink)
twinwarp_nvcc(version12 INPUTS version12.cu FLAGS ${with_ptx})
twinwarp_nvcc(vendor INPUTS vendor.cu FLAGS -x c++ ${rpath})
