// Records launches on one backend, and holds another to them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/device.h"
#include "twinwarp/export.h"
#include "twinwarp/parameter.h"

namespace twinwarp {

struct RecordOptions {
  // Each is a kernel's name, signature or symbol, in which `*` stands for any text. None means every kernel.
  std::vector<std::string> kernels;
  // Of a device's launches, which count from 1 whether they are recorded or not.
  std::uint64_t first_launch = 1;
  std::uint64_t last_launch = UINT64_MAX;
};

namespace internal {
struct RecordingState;
}

// While one lives, each chosen launch on its device waits for all earlier work, runs alone, and is added to the file
// with the memory before and after it. So the file holds the program's data. A device has one at a time, and so has a
// file. A launch that cannot be recorded still runs.
class TWINWARP_API Recording {
 public:
  Recording(const Device& device, const std::filesystem::path& path, const RecordOptions& options = {});
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  // It finishes, and prints what `finish` would throw.
  ~Recording();

  // Completes the capture, which then replaces an earlier one. Throws if a launch could not be recorded.
  void finish();

 private:
  std::unique_ptr<internal::RecordingState> state_;
};

// Two floating-point values agree if any of these holds. Other values must be equal.
struct Tolerance {
  std::uint64_t ulps = 0;
  double absolute = 0;
  double relative = 0;  // Of the recorded value.
};

// The elements of one array that are further apart than the tolerance.
struct Difference {
  struct Element {
    std::uint64_t index = 0;
    std::uint64_t recorded_bits = 0, replayed_bits = 0;
    std::string recorded, replayed;     // With enough digits to tell any two values apart.
    std::optional<std::uint64_t> ulps;  // For floating-point values, unless one is a NaN.
  };

  // "argument 2", "argument 1, at byte 16", "variable 'total'" or "memory at 0x7f0000200000".
  std::string place;
  std::optional<std::size_t> argument;  // From 1.
  Type type;
  bool is_type_guessed = false;  // The kernel's signature does not give it.
  std::uint64_t elements = 0;    // From where the argument points, to the end of the array.
  std::uint64_t count = 0;
  Element first;
  std::optional<std::uint64_t> most_ulps;
  std::vector<std::uint64_t> map;  // How many differ in each of up to 1,024 equal parts of the array.
};

struct ReplayedLaunch {
  enum class Verdict {
    kSame,
    kWithinTolerance,
    kDifferent,
    kDiffersByOrder,  // It differs only as another order of its atomics, or another clock, makes it differ.
    kNotReplayed,
  };

  std::uint64_t number = 0;  // Among its device's launches, from 1.
  std::size_t source = 0;    // In Replay::recorded_on.
  std::string kernel;
  LaunchConfig config;
  Verdict verdict = Verdict::kSame;
  std::string order;  // Why it depends on order, if it does: "it has floating-point atomics".
  // Why it was not replayed, or how it differs in more than memory: "it failed only in the replay: ...".
  std::string reason;
  std::vector<Difference> differences;  // If it is kDifferent, those that no order explains.
  std::string race;                     // If it is kDifferent, a data race that the checks found in it.
};

struct Replay {
  std::vector<std::string> recorded_on;  // The name of each device, of each process, that recorded a launch.
  std::string replayed_on;
  std::vector<ReplayedLaunch> launches;
  bool is_cut_short = false;  // The recording failed, or its program was killed. Its finished launches are here.

  TWINWARP_API std::size_t count(ReplayedLaunch::Verdict verdict) const;
  // The capture is whole and has a launch, and none is kDifferent or kNotReplayed.
  TWINWARP_API bool agrees() const;
};

struct ReplayOptions {
  DeviceOptions device;
  Tolerance tolerance;
  // After each launch, with how many are done and how many there are.
  std::function<void(std::size_t, std::size_t)> on_progress;
};

// Each launch starts from the memory that was recorded, whatever earlier ones did. Throws if the file is no capture,
// is damaged, or is of a newer format.
TWINWARP_API Replay replay(const std::filesystem::path& path, const ReplayOptions& options = {});

// What `twinwarp replay` prints.
TWINWARP_API std::string to_string(const Replay& replay);

}  // namespace twinwarp
