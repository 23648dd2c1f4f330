set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS context)

add_library(twinwarp_sim_device OBJECT
  address_space.cpp
  barriers.cpp
  block.cpp
  collectives.cpp
  device.cpp
  device_calls.cpp
  fault_report.cpp
  fibers.cpp
  kernel.cpp
  mapping.cpp
  module.cpp
  queue.cpp
  strands.cpp
  stream.cpp
  stream_order.cpp
  trap.cpp
  workers.cpp)
target_link_libraries(twinwarp_sim_device PRIVATE twinwarp_sim_base Boost::context Threads::Threads)
