twinwarp_add_test(contract_test FOLDERS . snapshots LIBRARIES twinwarp_nvidia_driver)
twinwarp_add_bundle(contract_test contract.twb SOURCES kernels.cu shifts.ptx OPTIONS --kernel "scale<float>")
include(LinkInputs.cmake)

# The second process of the serialisation test, and the loader plug-in that keeps NVRTC from it.
add_executable(rebuild_dispatcher rebuild_dispatcher.cpp)
target_link_libraries(rebuild_dispatcher PRIVATE twinwarp)
add_library(without_nvrtc MODULE without_nvrtc.cpp)
# The loader gives it a namespace of its own, where a second sanitizer cannot start.
set_target_properties(without_nvrtc PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests"
  COMPILE_OPTIONS "" LINK_OPTIONS LINKER:--as-needed)
add_dependencies(contract_test rebuild_dispatcher without_nvrtc)
