// The OpenCL side of the irregular kernels.
#include <map>

#include "../suite/device_opencl.h"
#include "problems.h"

static const std::string kWords = R"(
#define GLOBAL global
#define SHARED local
#define INDEX (int)get_global_id(0)
#define ROW (int)get_global_id(1)
#define THREAD (int)get_local_id(0)
#define THREADS (int)get_local_size(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define ADD atomic_add
#define SCRATCH local float scratch[256]
#define COMBINE(x, step) \
  for (int d = 16; d > 0; d /= 2) { scratch[THREAD] = x; BARRIER; float y = scratch[THREAD ^ d]; x = step; BARRIER; }
#define SUM(x) COMBINE(x, x + y)
#define MOST(x) COMBINE(x, fmax(x, y))
)";

#define KERNEL(name, ...) {#name, kWords + "kernel void " #name #__VA_ARGS__},
static const std::map<std::string, std::string> kSources = {
#include "kernels.h"
};

const char* speed::kernel_source(const std::string& name) { return kSources.at(name).c_str(); }

int main(int argc, char** argv) { return speed::run<speed::OpenclDevice>(argc, argv, speed::kCases); }
