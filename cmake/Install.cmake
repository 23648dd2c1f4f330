# An installation has the shape of the build tree, and every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)

set_target_properties(twinwarp_cli PROPERTIES EXPORT_NAME cli INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS twinwarp twinwarp_cli EXPORT twinwarpTargets
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY core/include/ DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/twinwarp)

install(TARGETS backend_cuda backend_sim LIBRARY DESTINATION lib/twinwarp)
foreach(target twinwarp_cuda twinwarp_cudart)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../..")
  install(TARGETS ${target} LIBRARY DESTINATION lib/twinwarp/cuda)
  install(FILES "${TWINWARP_PLUGIN_DIRECTORY}/cuda/lib${target}.so" DESTINATION lib/twinwarp/cuda)
endforeach()

write_basic_package_version_file(twinwarpConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT twinwarpTargets NAMESPACE twinwarp:: DESTINATION lib/cmake/twinwarp)
install(FILES cmake/twinwarpConfig.cmake cmake/Bundles.cmake cmake/ListHeaders.cmake
              cmake/embedded.h.in cmake/embedded.cpp.in "${PROJECT_BINARY_DIR}/twinwarpConfigVersion.cmake"
  DESTINATION lib/cmake/twinwarp)
