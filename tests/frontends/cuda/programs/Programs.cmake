# Programs and libraries, built in the ways that users build theirs.

# Runs nvcc on INPUTS, which are sources here or earlier outputs, once the targets AFTER are built.
function(twinwarp_nvcc output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INPUTS;FLAGS;AFTER")
  set(output "${programs}/${output}")
  set(compile_flags ${arg_FLAGS})
  list(REMOVE_ITEM compile_flags -lib -shared)
  list(REMOVE_ITEM arg_FLAGS -x c++)
  set(objects "")
  foreach(input IN LISTS arg_INPUTS)
    set(object "${programs}/${input}")
    if(input MATCHES "\\.cu$")
      set(object "${output}")
      if(NOT output MATCHES "\\.o$")
        string(APPEND object ".${input}.o")
      endif()
      twinwarp_cuda_object("${object}" "${CMAKE_CURRENT_LIST_DIR}/${input}" -std=c++17 ${compile_flags})
    endif()
    list(APPEND objects "${object}")
  endforeach()
  if(NOT output MATCHES "\\.o$")
    add_custom_command(OUTPUT "${output}"
      COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -cudart shared ${objects} ${arg_FLAGS} -o "${output}"
      DEPENDS ${objects} ${arg_AFTER}
      VERBATIM)
  endif()
  target_sources(cuda_api_test PRIVATE "${output}")
  set_property(SOURCE "${output}" PROPERTY HEADER_FILE_ONLY ON)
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

twinwarp_nvcc(units_main.o INPUTS units.cu FLAGS ${with_ptx} -rdc=true)
twinwarp_nvcc(units_debugged.o INPUTS units.cu FLAGS ${with_ptx} -rdc=true -G -DDEBUGGED)
twinwarp_nvcc(units_no_ptx.o INPUTS units.cu FLAGS ${no_ptx} -rdc=true -DNO_PTX)
twinwarp_nvcc(units INPUTS units_no_ptx.o units_main.o units_debugged.o FLAGS ${with_ptx})
twinwarp_nvcc(hopper_features.o INPUTS hopper_features.cu FLAGS -arch=sm_90a -rdc=true)
twinwarp_nvcc(recursion INPUTS recursion.cu FLAGS ${with_ptx})
twinwarp_nvcc(recursion_linked INPUTS recursion.cu FLAGS ${with_ptx} -rdc=true)
twinwarp_nvcc(recursion_from_ptx INPUTS recursion.cu FLAGS -gencode arch=compute_90,code=compute_90)
twinwarp_nvcc(residents INPUTS residents.cu FLAGS -arch=sm_75)

# Linked against our libraries, which have NVIDIA's names, since a toolkit may have no libcuda.
twinwarp_nvcc(run_time_code INPUTS run_time_code.cu AFTER twinwarp_cuda twinwarp_nvrtc13 twinwarp_nvjitlink13
  FLAGS -x c++ "-DTOOLKIT=\"${TWINWARP_CUDA_ROOT}\"" -L "$<TARGET_FILE_DIR:twinwarp_cuda>" -lcuda -ltwinwarp_nvrtc13 -ltwinwarp_nvjitlink13)
twinwarp_nvcc(linked_kernel INPUTS linked_kernel.cu AFTER twinwarp_cuda twinwarp_nvjitlink13
  FLAGS -x c++ -L "$<TARGET_FILE_DIR:twinwarp_cuda>" -lcuda -ltwinwarp_nvjitlink13)
twinwarp_nvcc(version12 INPUTS version12.cu FLAGS ${with_ptx})
