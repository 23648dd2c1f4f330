// What a launch costs when its kernel does next to nothing.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "bench.h"

namespace twinwarp::bench {
namespace {

void launch_nothing(benchmark::State& state, const Target& target, int launches_per_wait) {
  const Device device = target.open();
  const Kernel kernel = load_kernel(device, "nothing");
  const Stream stream = device.create_stream();
  kernel.launch(stream, {});
  stream.synchronize();
  while (state.KeepRunningBatch(launches_per_wait)) {
    for (int i = 0; i < launches_per_wait; ++i) kernel.launch(stream, {});
    stream.synchronize();
  }
}

bool first_result_in_child(const Target& target) {
  const char* arguments[] = {"twinwarp_bench", kFirstResultFlag, target.name, nullptr};
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, const_cast<char**>(arguments), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

void launch_and_wait(benchmark::State& state, const Target& target) { launch_nothing(state, target, 1); }

void launch_queued(benchmark::State& state, const Target& target) { launch_nothing(state, target, 1000); }

bool compute_first_result(const Target& target) {
  // An empty cache, as on a fresh CI machine.
  std::string cache = std::filesystem::temp_directory_path() / "twinwarp-bench-XXXXXX";
  if (mkdtemp(cache.data()) == nullptr) return false;
  setenv("TWINWARP_CACHE_DIR", cache.c_str(), 1);

  const Device device = target.open();
  const auto x = device.upload(std::vector(1024, 2.0F));
  const auto y = device.upload(std::vector(1024, 1.0F));
  load_kernel(device, "saxpy").launch({.grid = 4, .block = 256}, y, x, 3.0F, 1024);
  const bool right = y.download() == std::vector(1024, 7.0F);
  std::filesystem::remove_all(cache);
  return right;
}

// A whole process, from its start to its exit.
void first_result(benchmark::State& state, const Target& target) {
  while (state.KeepRunning()) {
    if (!first_result_in_child(target)) state.SkipWithError("the child process failed");
  }
}

}  // namespace twinwarp::bench
