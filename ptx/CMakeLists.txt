file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(twinwarp_ptx STATIC ${sources})
target_include_directories(twinwarp_ptx PUBLIC include PRIVATE src)
