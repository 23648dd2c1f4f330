add_subdirectory(driver)
add_subdirectory(cudart)
add_subdirectory(cli)
