# What a wheel needs beyond an ordinary installation, which it holds inside the package's folder.

install(TARGETS twinwarp_python LIBRARY DESTINATION .)

# A wheel holds no links, and a copy of a library would have a state of its own. So libcuda.so and its like become
# empty libraries that need the real one. The link that bears the SONAME is copied: once that is loaded, it is not read.
install(CODE "set(compiler \"${CMAKE_C_COMPILER}\")")
install(CODE [[
  file(GLOB links "${CMAKE_INSTALL_PREFIX}/lib/twinwarp/cuda/*.so")
  foreach(link IN LISTS links)
    if(IS_SYMLINK "${link}")
      file(REAL_PATH "${link}" real)
      file(REMOVE "${link}")
      execute_process(COMMAND_ERROR_IS_FATAL ANY
        COMMAND "${compiler}" -shared -o "${link}" -Wl,--no-as-needed "${real}" -Wl,-rpath,$ORIGIN)
    endif()
  endforeach()
]])
