include("${CMAKE_CURRENT_LIST_DIR}/twinwarpTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Bundles.cmake")
