#include "backend_sim/host/cores.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "support/control_groups.h"
#include "support/text.h"

namespace twinwarp::sim::host {
namespace {

namespace fs = std::filesystem;

// With no quota, cgroup v2 has "max", which does not parse, and v1 has -1.
std::optional<std::uint64_t> quota_of(const fs::path& group) {
  long long quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<long long>((quota - 1) / period + 1, UINT_MAX);
}

// OpenMP binds the first thread to one place before the program starts. Its list of places is the only record of the
// process's own cores. A runtime that has not been asked to bind is left alone, since a query would start it.
void add_openmp_places(cpu_set_t& cores) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (std::ranges::none_of(std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}, is_set))
    return;
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t /*size*/, void* found) {
        if (internal::contains(fs::path(file->dlpi_name).filename().native(), "omp"))
          static_cast<std::vector<std::string>*>(found)->emplace_back(file->dlpi_name);
        return 0;
      },
      &files);
  for (const std::string& file : files) {
    const std::unique_ptr<void, int (*)(void*)> library(dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    if (!library) continue;
    const auto count_places = reinterpret_cast<int (*)()>(dlsym(library.get(), "omp_get_num_places"));
    const auto count_cores = reinterpret_cast<int (*)(int)>(dlsym(library.get(), "omp_get_place_num_procs"));
    const auto list_cores = reinterpret_cast<void (*)(int, int*)>(dlsym(library.get(), "omp_get_place_proc_ids"));
    for (int place = 0; count_places && count_cores && list_cores && place < count_places(); ++place) {
      std::vector<int> numbers(count_cores(place));
      list_cores(place, numbers.data());
      for (const int core : numbers) CPU_SET(core, &cores);
    }
  }
}

struct ProcessCores {
  std::mutex mutex;
  cpu_set_t cores{};
};

ProcessCores& process_cores() {
  static ProcessCores latest;
  return latest;
}

}  // namespace

std::optional<unsigned> quota_in_cores(const fs::path& root) { return tightest_limit(root, "cpu", quota_of); }

unsigned available_cores() {
  cpu_set_t allowed{}, of_first_thread{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  sched_getaffinity(getpid(), sizeof of_first_thread, &of_first_thread);
  CPU_OR(&allowed, &allowed, &of_first_thread);
  add_openmp_places(allowed);
  const std::lock_guard lock(process_cores().mutex);
  process_cores().cores = allowed;
  // A machine may have more cores than the set can hold.
  const unsigned cores =
      CPU_COUNT(&allowed) != 0 ? CPU_COUNT(&allowed) : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cores, quota_in_cores("/").value_or(cores));
}

void use_all_cores() {
  const std::lock_guard lock(process_cores().mutex);
  sched_setaffinity(0, sizeof(cpu_set_t), &process_cores().cores);
}

}  // namespace twinwarp::sim::host
