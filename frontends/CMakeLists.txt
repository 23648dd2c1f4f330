include(Scripts)

add_subdirectory(cuda)
add_subdirectory(clients)
add_subdirectory(debugger)
add_subdirectory(cli)
add_subdirectory(python)
