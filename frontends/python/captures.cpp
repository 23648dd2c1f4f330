#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "frontends/python/native.h"
#include "twinwarp/capture.h"

namespace twinwarp::python {
namespace {

void record(const Held<Device>& device, const std::filesystem::path& path, const nb::callable& body) {
  const Held recording(without_gil([&] { return std::make_unique<Recording>(*device, path); }));
  body();
  without_gil([&] { (*recording)->finish(); });
}

// Returns whether every launch replays within the tolerance, and the summary.
std::pair<bool, std::string> replay_on_simulator(const std::filesystem::path& path, std::uint64_t ulps, double absolute,
                                                 double relative) {
  using enum ReplayedLaunch::Verdict;
  const ReplayOptions options{.device = {.backend = Backend::kSim}, .tolerance = {ulps, absolute, relative}};
  const Replay result = without_gil([&] { return replay(path, options); });
  return {result.agrees() && result.count(kDiffersByOrder) == 0, to_string(result)};
}

}  // namespace

void bind_captures(nb::module_& module) {
  module.def("record", &record);
  module.def("replay_on_simulator", &replay_on_simulator);
}

}  // namespace twinwarp::python
