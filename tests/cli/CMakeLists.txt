twinwarp_add_test(cli_test SOURCES command_test.cpp npy_test.cpp LIBRARIES twinwarp_npy)
target_compile_definitions(cli_test PRIVATE "TWINWARP_NPY_FILES=\"${CMAKE_CURRENT_SOURCE_DIR}/npy\"")
add_dependencies(cli_test twinwarp_cli)
