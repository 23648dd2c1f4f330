# A checked run preloads this library. It needs only the C library, since a sanitizer or an allocator may call it before
# anything else is ready.
add_compile_options(-fno-exceptions -fasynchronous-unwind-tables -fno-sanitize=all)
twinwarp_component(.)

add_library(twinwarp_host_io SHARED)
twinwarp_link_components(twinwarp_host_io .)
set_target_properties(twinwarp_host_io PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${TWINWARP_PLUGIN_DIRECTORY}/cuda")
target_link_libraries(twinwarp_host_io PRIVATE ${CMAKE_DL_LIBS})
target_link_options(twinwarp_host_io PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:--as-needed)
install(TARGETS twinwarp_host_io LIBRARY DESTINATION lib/twinwarp/cuda)
