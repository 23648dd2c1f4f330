add_subdirectory(cuda)
add_subdirectory(cli)
add_subdirectory(python)
