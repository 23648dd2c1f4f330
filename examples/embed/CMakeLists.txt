# A project of its own, built against an installed twinwarp: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

find_package(twinwarp REQUIRED)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE twinwarp::twinwarp)
twinwarp_add_bundle(app kernels SOURCES kernels.cu)

enable_testing()
add_test(NAME app COMMAND app)
