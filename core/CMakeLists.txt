add_library(twinwarp_backend_interface INTERFACE)
target_include_directories(twinwarp_backend_interface INTERFACE include interface)

add_library(twinwarp INTERFACE)
target_include_directories(twinwarp INTERFACE include)

# What the frontends may use beyond the public headers. It is no promise to anyone else.
add_library(twinwarp_internal INTERFACE)
target_include_directories(twinwarp_internal INTERFACE internal)
target_link_libraries(twinwarp_internal INTERFACE twinwarp)
