add_subdirectory(cli)
add_subdirectory(cuda)
add_subdirectory(python)
