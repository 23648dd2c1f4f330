# Libraries that several folders use. One that serves a single folder is found there.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Only the toolkit's headers are needed to build: its libraries are opened on first use.
find_path(TWINWARP_CUDA_ROOT include/cuda.h
  HINTS "${PROJECT_SOURCE_DIR}/.deps/cuda" ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda
  REQUIRED)
file(STRINGS "${TWINWARP_CUDA_ROOT}/include/cuda.h" cuda_13 REGEX "^#define CUDA_VERSION +13[0-9][0-9][0-9]")
if(NOT cuda_13)
  message(FATAL_ERROR "${TWINWARP_CUDA_ROOT} is not a CUDA 13 toolkit. Run `make`, or set TWINWARP_CUDA_ROOT.")
endif()
add_library(twinwarp_cuda_headers INTERFACE)
target_include_directories(twinwarp_cuda_headers SYSTEM INTERFACE "${TWINWARP_CUDA_ROOT}/include")
