include(Bundles)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
twinwarp_add_test(contract_test SOURCES ${sources} LIBRARIES twinwarp_internal)
twinwarp_add_bundle(contract_test contract.twb SOURCES kernels.cu shifts.ptx DEPENDS record.h OPTIONS --kernel "scale<float>")
add_dependencies(contract_test backend_cuda backend_sim)
target_link_libraries(contract_test PRIVATE twinwarp_nvidia_driver)
include(LinkInputs.cmake)
