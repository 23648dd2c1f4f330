// Records launches on one backend, replays them on another, and compares the results.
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
  // The range of launches to record. A device numbers all its launches from 1, whether recorded or not.
  std::uint64_t first_launch = 1;
  std::uint64_t last_launch = UINT64_MAX;
};

namespace internal::record {
struct RecordingState;
}

// While a Recording lives, each selected launch on its device waits for all earlier work, runs alone, and is added to
// the file with the memory before and after it. The file therefore contains the program's data. A device, or a file,
// has only one Recording at a time. A launch that cannot be recorded still runs.
class TWINWARP_API Recording {
 public:
  Recording(const Device& device, const std::filesystem::path& path, const RecordOptions& options = {});
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  // Calls `finish`, and prints its error.
  ~Recording();

  // Completes the capture, which then replaces an earlier one. Throws if a launch could not be recorded.
  void finish();

 private:
  std::unique_ptr<internal::record::RecordingState> state_;
};

// Two floating-point values agree if any of these holds. Other values must be equal.
struct Tolerance {
  std::uint64_t ulps = 0;
  double absolute = 0;
  double relative = 0;  // Relative to the recorded value.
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
  bool is_type_guessed = false;  // The kernel's signature does not state the element type.
  std::uint64_t elements = 0;    // From where the argument points, to the end of the array.
  std::uint64_t count = 0;
  Element first;
  std::optional<std::uint64_t> most_ulps;
  std::vector<std::uint64_t> map;  // The number of differences in each of up to 1,024 equal parts of the array.
};

struct ReplayedLaunch {
  enum class Verdict {
    kSame,
    kWithinTolerance,
    kDifferent,
    kDiffersByOrder,  // The difference is explained by another order of atomics, or by another clock.
    kNotReplayed,
  };

  std::uint64_t number = 0;  // The launch's number on its device, from 1.
  std::size_t source = 0;    // In Replay::recorded_on.
  std::string kernel;
  LaunchConfig config;
  Verdict verdict = Verdict::kSame;
  std::string order;  // Why the launch depends on order, if it does: "it has floating-point atomics".
  // Why the launch was not replayed, or how it differs other than in memory: "it failed only in the replay: ...".
  std::string reason;
  std::vector<Difference> differences;  // For kDifferent: the differences that no order explains.
  std::string race;                     // For kDifferent: a data race that the checks found.
};

struct Replay {
  std::vector<std::string> recorded_on;  // The name of each device, of each process, that recorded a launch.
  std::string replayed_on;
  std::vector<ReplayedLaunch> launches;
  bool is_cut_short = false;  // The recording failed, or its program was killed. The finished launches are still here.

  TWINWARP_API std::size_t count(ReplayedLaunch::Verdict verdict) const;
  // Whether the capture is complete and has a launch, and no launch is kDifferent or kNotReplayed.
  TWINWARP_API bool agrees() const;
};

struct ReplayOptions {
  DeviceOptions device;
  Tolerance tolerance;
  // Called after each launch, with the number done and the total.
  std::function<void(std::size_t, std::size_t)> on_progress;
};

// Replays each launch from its recorded memory, whatever earlier launches did. Throws if the file is not a capture, is
// corrupt, or has a newer format.
TWINWARP_API Replay replay(const std::filesystem::path& path, const ReplayOptions& options = {});

// What `twinwarp replay` prints.
TWINWARP_API std::string to_string(const Replay& replay);

}  // namespace twinwarp
