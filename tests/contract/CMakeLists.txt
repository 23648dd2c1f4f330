include(Bundles)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
twinwarp_add_test(contract_test SOURCES ${sources} LIBRARIES twinwarp)
twinwarp_add_bundle(contract_test contract.twb SOURCES kernels.cu shifts.ptx DEPENDS record.h OPTIONS --kernel "scale<float>")
add_dependencies(contract_test backend_cuda backend_sim)
target_link_libraries(contract_test PRIVATE twinwarp_nvidia_driver)
include(LinkInputs.cmake)

# The second process of the serialisation test, and the loader plug-in that keeps NVRTC from it.
add_executable(rebuild_dispatcher rebuild_dispatcher.cpp)
add_library(without_nvrtc MODULE without_nvrtc.cpp)
set_target_properties(rebuild_dispatcher without_nvrtc PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(rebuild_dispatcher PRIVATE twinwarp)
target_include_directories(without_nvrtc PRIVATE "${PROJECT_SOURCE_DIR}/core/include")
# The loader gives it a namespace of its own, where a second sanitizer cannot start.
set_target_properties(without_nvrtc PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS LINKER:--as-needed)
target_sources(contract_test PRIVATE ../run/process.cpp)
target_link_libraries(contract_test PRIVATE twinwarp_cuda_headers nlohmann_json::nlohmann_json)
add_dependencies(contract_test rebuild_dispatcher without_nvrtc)
