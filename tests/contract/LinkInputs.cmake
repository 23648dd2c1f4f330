# One source as each kind of binary input, beside the test program.
get_target_property(folder contract_test RUNTIME_OUTPUT_DIRECTORY)

function(add_link_input output source)
  add_custom_command(OUTPUT "${folder}/${output}"
    COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -rdc=true ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${folder}/${output}"
    DEPENDS ${source}
    VERBATIM)
  target_sources(contract_test PRIVATE "${folder}/${output}")
endfunction()

add_link_input(triple.ptx triple.cu -arch=sm_80 --ptx)
add_link_input(triple.ltoir triple.cu -arch=sm_90 -dlto --ltoir)
add_link_input(triple.cubin triple.cu -arch=sm_90 --cubin)
add_link_input(inlined.cubin inlined.cu -arch=sm_90 --cubin -lineinfo)
add_link_input(triple.fatbin triple.cu -arch=sm_90 --fatbin)
add_link_input(triple.o triple.cu -arch=sm_90 -dlto -c)
add_link_input(clash.o clash.cu -arch=sm_90 -c)
add_custom_command(OUTPUT "${folder}/libtriple.a"
  COMMAND "${CMAKE_AR}" rcs libtriple.a clash.o triple.o
  DEPENDS "${folder}/clash.o" "${folder}/triple.o"
  WORKING_DIRECTORY "${folder}"
  VERBATIM)
target_sources(contract_test PRIVATE "${folder}/libtriple.a")
set_source_files_properties("${folder}/clash.o" "${folder}/triple.o" PROPERTIES HEADER_FILE_ONLY TRUE)
