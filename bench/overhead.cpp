// The library against NVIDIA's driver called by hand. The two sides take turns, so that drift cancels, and `ratio` is
// the median of the library's time over the driver's.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "backend_cuda/driver/driver.h"
#include "bench.h"

namespace twinwarp::bench {
namespace {

constexpr int kBatch = 200;  // Too few to fill the driver's queue, so the time is the host's.

const cuda::driver::Driver& driver() { return cuda::driver::Driver::get(); }

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Each side gives the seconds that one operation took.
void race(benchmark::State& state, const std::function<double()>& library, const std::function<double()>& bare) {
  std::vector<double> ours, theirs, ratios;
  while (state.KeepRunning()) {
    const bool library_first = ratios.size() % 2 == 0;
    if (library_first) ours.push_back(library());
    theirs.push_back(bare());
    if (!library_first) ours.push_back(library());
    ratios.push_back(ours.back() / theirs.back());
  }
  state.counters["library_us"] = median(ours) * 1e6;
  state.counters["bare_us"] = median(theirs) * 1e6;
  state.counters["ratio"] = median(ratios);
}

// What both sides use: one context, one stream, one cubin and the same four arguments.
struct Track {
  explicit Track(const Target& target) : device(target.open()) {
    for (const auto& candidate : bundle.modules().front().cubins) {
      if (candidate.architecture == "sm_" + std::to_string(device.limits().compute_capability)) cubin = candidate.bytes;
    }
    if (cubin.empty()) throw Error({.code = Code::kNoBinaryForGpu, .cause = "bench.twb has no cubin for this GPU"});
    make_current(true);
  }

  void make_current(bool is_current) const {
    driver().check(driver().context_set(is_current ? static_cast<CUcontext>(device.native_handle()) : nullptr));
  }

  std::pair<CUmodule, CUfunction> load_bare(const void* code) const {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    driver().check(driver().module_load(&module, code, 0, nullptr, nullptr));
    driver().check(driver().module_function(&function, module, symbol.c_str()));
    return {module, function};
  }

  void launch_bare(CUfunction function) const {
    Address pointer = values.memory().address();
    float factor = 2.0F;
    int count = 1;
    void* arguments[] = {&pointer, &pointer, &factor, &count};
    driver().check(driver().launch(function, 1, 1, 1, 32, 1, 1, 0, raw_stream, arguments, nullptr));
  }

  void launch(const Kernel& kernel) const { kernel.launch(stream, {.block = 32}, values, values, 2.0F, 1); }

  double time_batch(const auto& launch_one) const {
    stream.synchronize();
    return seconds_of([&] {
             for (int i = 0; i < kBatch; ++i) launch_one();
           }) /
           kBatch;
  }

  void race_launches(benchmark::State& state, bool is_current, const auto& launch_one) const {
    const auto [module, function] = load_bare(cubin.data());
    race(
        state, [&] { return make_current(is_current), time_batch(launch_one); },
        [&, bare = function] { return make_current(true), time_batch([&] { launch_bare(bare); }); });
    device.synchronize();
    make_current(true);
    driver().check(driver().module_unload(module));
  }

  Device device;
  Stream stream = device.create_stream(StreamKind::kNonBlocking);
  CUstream raw_stream = static_cast<CUstream>(stream.native_handle());
  Array<float> values = device.upload(std::vector{0.0F});
  std::filesystem::path path = test::beside_program("bench.twb");
  Bundle bundle = Bundle::open(path);
  std::string symbol = bundle.kernel("saxpy").symbol;
  Bytes cubin;
};

void race_kernel(benchmark::State& state, const Target& target, bool is_current) {
  const Track track(target);
  const Kernel kernel = track.device.load(track.bundle).kernel("saxpy");
  track.race_launches(state, is_current, [&] { track.launch(kernel); });
}

std::vector<char> read_whole(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY);
  struct stat status{};
  std::vector<char> bytes(fstat(file, &status) == 0 ? status.st_size : 0);
  const bool is_read = read(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  close(file);
  if (!is_read) throw Error({.code = Code::kOperatingSystem, .cause = "cannot read " + path.string()});
  return bytes;
}

}  // namespace

void launch_vs_driver(benchmark::State& state, const Target& target) { race_kernel(state, target, true); }

void launch_with_no_context_vs_driver(benchmark::State& state, const Target& target) {
  race_kernel(state, target, false);
}

void dispatch_vs_driver(benchmark::State& state, const Target& target) {
  const Track track(target);
  const auto saxpy = Dispatcher::from_bundle(track.device, track.bundle, {.kernel = "saxpy"})
                         .configure({.block = 32})
                         .on(track.stream);
  track.race_launches(state, true, [&] { saxpy(track.values, track.values, 2.0F, 1); });
}

// From a file to a finished kernel, and the unloading.
void open_vs_driver(benchmark::State& state, const Target& target) {
  const Track track(target);
  const auto cubin_path = test::beside_program("bench.cubin");
  std::ofstream(cubin_path, std::ios::binary)
      .write(reinterpret_cast<const char*>(track.cubin.data()), std::ssize(track.cubin));
  const auto library = [&] {
    const Kernel kernel = track.device.load(Bundle::open(track.path)).kernel("saxpy");
    track.launch(kernel);
    track.stream.synchronize();
  };
  const auto bare = [&] {
    const std::vector<char> code = read_whole(cubin_path);
    const auto [module, function] = track.load_bare(code.data());
    track.launch_bare(function);
    driver().check(driver().stream_synchronize(track.raw_stream));
    driver().check(driver().module_unload(module));
  };
  race(state, [&] { return seconds_of(library); }, [&] { return seconds_of(bare); });
  std::filesystem::remove(cubin_path);
}

}  // namespace twinwarp::bench
