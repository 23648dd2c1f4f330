// NVIDIA's libraries that have a stand-in on the simulator.
#pragma once

#include <string_view>

namespace twinwarp::internal {

struct StandIn {
  std::string_view soname;
  const char* file;  // In lib/twinwarp/cuda.
};

// Holds the stand-ins' part of LD_PRELOAD for a program that need not start with them. Its hooks put that part back for
// its children, and load it once the program opens a library.
constexpr const char* kDeferredStandIns = "TWINWARP_INTERNAL_STAND_INS";

// Each library's newest version comes first.
inline constexpr StandIn kStandIns[] = {
    {"libcublas.so.13", "libtwinwarp_cublas13.so"},     {"libcublas.so.12", "libtwinwarp_cublas12.so"},
    {"libcublasLt.so.13", "libtwinwarp_cublaslt13.so"}, {"libcublasLt.so.12", "libtwinwarp_cublaslt12.so"},
    {"libcufft.so.12", "libtwinwarp_cufft12.so"},       {"libcufft.so.11", "libtwinwarp_cufft11.so"},
    {"libcurand.so.10", "libtwinwarp_curand10.so"},     {"libcusparse.so.12", "libtwinwarp_cusparse12.so"},
    {"libcusolver.so.12", "libtwinwarp_cusolver12.so"}, {"libcusolver.so.11", "libtwinwarp_cusolver11.so"},
    {"libnccl.so.2", "libtwinwarp_nccl2.so"},           {"libcudnn.so.9", "libtwinwarp_cudnn9.so"},
    {"libcudnn.so.8", "libtwinwarp_cudnn8.so"}};

}  // namespace twinwarp::internal
