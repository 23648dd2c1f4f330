set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS context)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(twinwarp_sim_device OBJECT ${sources})
target_link_libraries(twinwarp_sim_device PRIVATE twinwarp_sim_base Boost::context Threads::Threads)
