#include <fmt/format.h>

#include <algorithm>

#include "bundle/names.h"
#include "capture/replay_device.h"
#include "link/piece.h"
#include "ptx/behaviour.h"
#include "twinwarp/internal/environment.h"
#include "twinwarp/internal/text.h"

namespace twinwarp {
namespace internal {
namespace {

using Verdict = ReplayedLaunch::Verdict;

// What a first reading of the file shows of one recorded device.
struct SourceOutline {
  std::uint64_t id;
  capture::SourceT source;
  std::vector<std::uint64_t> offsets;  // Of its records, but for those of contents.
  std::vector<std::pair<std::uint64_t, std::size_t>> contents;
  std::map<Address, Address> allocations;  // The furthest end of each start.
  std::size_t launches = 0;
  std::map<Address, std::uint64_t> live;  // The size of each region, as of the last record.
  std::uint64_t live_bytes = 0, most_live_bytes = 0;
};

void note_regions(const CaptureReader& file, const capture::ChangesT& changes, SourceOutline& outline) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 38, kLastAddress = std::uint64_t{1} << 57;
  for (const Address address : changes.freed) {
    if (const auto freed = outline.live.extract(address)) outline.live_bytes -= freed.mapped();
  }
  for (const auto& region : changes.regions) {
    file.require(
        region->bytes != 0 && region->bytes <= kMostBytes && region->address != 0 && region->address < kLastAddress,
        "an allocation has an impossible size or address");
    file.require(outline.live.emplace(region->address, region->bytes).second, "two allocations overlap");
    outline.most_live_bytes = std::max(outline.most_live_bytes, outline.live_bytes += region->bytes);
    if (region->module_id != 0) continue;
    Address& end = outline.allocations[region->address];
    end = std::max(end, region->address + region->bytes);
  }
}

// It reads the whole file, so that damage shows before anything runs.
std::vector<SourceOutline> outline_of(const CaptureReader& file, bool& is_cut_short) {
  std::vector<SourceOutline> outlines;
  std::uint64_t next = 0;
  for (std::uint64_t offset = 0; const auto record = file.read(next); offset = next) {
    if (record->source) outlines.push_back({record->source_id, *record->source});
    if (offset == 0 || record->source) continue;
    const auto outline = std::ranges::find(outlines.rbegin(), outlines.rend(), record->source_id, &SourceOutline::id);
    file.require(outline != outlines.rend(), "a record belongs to no device");
    if (record->contents) {
      outline->contents.emplace_back(offset, record->contents->sizes.size());
    } else {
      outline->offsets.push_back(offset);
    }
    if (record->changes) note_regions(file, *record->changes, *outline);
    outline->launches += record->launch ? 1 : 0;
  }
  is_cut_short = next != file.size();
  std::erase_if(outlines, [](const SourceOutline& outline) { return outline.launches == 0; });
  return outlines;
}

std::vector<backend::Range> merged(const std::map<Address, Address>& allocations) {
  std::vector<backend::Range> ranges;
  for (const auto& [start, end] : allocations) {
    if (ranges.empty() || start > ranges.back().start + ranges.back().bytes) ranges.push_back({start, 0});
    ranges.back().bytes = std::max(ranges.back().bytes, end - ranges.back().start);
  }
  return ranges;
}

std::string order_of(const ptx::Behaviour& kernel) {
  if (kernel.has_float_atomics) return "it has floating-point atomics";
  if (kernel.has_ordered_atomics) return "it uses an atomic's result, or keeps the last value that one wrote";
  return kernel.reads_clock ? "it reads a clock, or asks where it runs" : "";
}

// The simulator numbers functions alike in every process, and a GPU does not.
std::string obstacle_of(const ptx::Behaviour& kernel, bool has_a_gpu) {
  if (kernel.uses_heap) return "it uses the device heap, which a capture does not hold";
  if (kernel.uses_function_pointers && has_a_gpu)
    return "it uses function pointers, whose values only the recording device knew";
  return kernel.uses_textures ? "it uses textures or surfaces, which a capture does not hold" : "";
}

class SourceReplay {
 public:
  SourceReplay(const CaptureReader& file, const SourceOutline& outline, const ReplayOptions& options)
      : outline_(outline), options_(options), state_(file) {
    for (const auto& [offset, count] : outline.contents) state_.contents.note(offset, count);
  }

  // Gives a launch's outcome, or nothing for another record.
  std::optional<ReplayedLaunch> take(const capture::RecordT& record) {
    if (record.loaded) state_.apply(*record.loaded);
    if (record.changes) {
      state_.apply(*record.changes, stale_);
      for (const std::uint64_t id : record.changes->unloaded) behaviours_.erase(id);
    }
    if (!record.launch) return std::nullopt;
    const capture::LaunchT& launch = *record.launch;
    state_.file.require(state_.modules.contains(launch.module_id), "a launch has no module");
    ReplayedLaunch outcome{
        .number = launch.number, .kernel = demangle(launch.symbol).name, .config = config_of(launch)};
    const ptx::Behaviour behaviour = behaviour_of(launch);
    outcome.order = order_of(behaviour);
    has_heap_ |= behaviour.uses_heap;
    outcome.reason = obstacle_of(behaviour, outline_.source.is_gpu || options_.device.backend == Backend::kCuda);
    const bool has_run = outcome.reason.empty() && start(launch, outcome);
    if (!has_run) outcome.verdict = Verdict::kNotReplayed;
    state_.apply(launch.runs, stale_);
    if (has_run) finish(launch, behaviour, outcome);
    return outcome;
  }

 private:
  struct ModuleFacts {
    std::optional<ptx::Module> ptx;
    std::map<std::string, ptx::Behaviour> kernels;
  };

  // Of a kernel with no PTX, nothing is known.
  ptx::Behaviour behaviour_of(const capture::LaunchT& launch) {
    const auto [entry, is_new] = behaviours_.try_emplace(launch.module_id);
    ModuleFacts& facts = entry->second;
    const backend::Image& image = state_.modules.at(launch.module_id);
    const auto ptx = std::ranges::find(image.forms, backend::Form::Kind::kPtx, &backend::Form::kind);
    if (is_new && ptx != image.forms.end()) facts.ptx = parse_ptx(text_of(ptx->bytes), image.name);
    const auto [known, is_first] = facts.kernels.try_emplace(launch.symbol);
    const ptx::Function* kernel = is_first && facts.ptx ? facts.ptx->find_function(launch.symbol) : nullptr;
    if (kernel != nullptr) known->second = ptx::behaviour_of(*facts.ptx, *kernel);
    return known->second;
  }

  bool start(const capture::LaunchT& launch, ReplayedLaunch& outcome) try {
    if (!device_) device_.emplace(state_, options_.device, merged(outline_.allocations));
    device_->catch_up(stale_);
    stale_.clear();
    device_->launch(launch);
    return true;
  } catch (const Error& error) {
    if (error.code() == Code::kInvalidImage) throw;
    outcome.reason = error.cause();
    return false;
  }

  void finish(const capture::LaunchT& launch, const ptx::Behaviour& behaviour, ReplayedLaunch& outcome) {
    try {
      device_->device().synchronize();
    } catch (const Error& fault) {
      device_.reset();
      return judge_fault(launch, fault, outcome);
    }
    if (launch.fault != 0) {
      outcome.verdict = Verdict::kDifferent;
      outcome.reason = "it failed only in the recording: " + launch.fault_cause;
      return device_.reset();
    }
    Comparison comparison(launch, behaviour, options_.tolerance);
    stale_ = device_->compare(std::move(stale_), comparison);
    outcome.differences = comparison.take_differences();
    if (!outcome.differences.empty()) {
      outcome.verdict = outcome.order.empty() ? Verdict::kDifferent : Verdict::kDiffersByOrder;
    } else if (!comparison.is_exact()) {
      outcome.verdict = Verdict::kWithinTolerance;
    }
  }

  void judge_fault(const capture::LaunchT& launch, const Error& fault, ReplayedLaunch& outcome) const {
    if (launch.fault == static_cast<int>(fault.code())) {
      outcome.reason = "it failed as in the recording: " + fault.cause();
    } else if (launch.fault != 0) {
      outcome.verdict = Verdict::kDifferent;
      outcome.reason =
          fmt::format("it failed in another way: {}; in the recording: {}", fault.cause(), launch.fault_cause);
    } else if (fault.code() == Code::kIllegalAddress && (has_heap_ || launch.has_other_memory)) {
      outcome.verdict = Verdict::kNotReplayed;
      outcome.reason = fmt::format("it uses memory that a capture does not hold, perhaps {}",
                                   has_heap_ ? "the device heap" : "a mapping, borrowed memory or another device's");
    } else {
      outcome.verdict = Verdict::kDifferent;
      outcome.reason = "it failed only in the replay: " + fault.cause();
    }
  }

  const SourceOutline& outline_;
  const ReplayOptions& options_;
  RecordedState state_;
  PageSet stale_;  // Where the device may not hold what the state does.
  std::map<std::uint64_t, ModuleFacts> behaviours_;
  bool has_heap_ = false;
  std::optional<ReplayDevice> device_;  // A fault ends it, and the next launch opens another.
};

}  // namespace
}  // namespace internal

Replay replay(const std::filesystem::path& path, const ReplayOptions& given) {
  Replay result;
  const internal::CaptureReader file(path);
  const auto outlines = internal::outline_of(file, result.is_cut_short);

  ReplayOptions options = given;
  options.device = internal::with_environment(given.device);
  if (!options.device.backend) options.device.backend = internal::automatic_backend();
  const auto devices = list_devices(*options.device.backend, options.device.simulated_devices);
  const DeviceLimits& limits = devices.at(std::clamp<std::size_t>(options.device.ordinal, 0, devices.size() - 1));
  result.replayed_on = limits.name;

  // A replay writes all of it, and the simulator's memory is the host's.
  const std::uint64_t room = options.device.backend == Backend::kSim
                                 ? std::min(internal::host_memory_bytes(), limits.memory_bytes)
                                 : internal::host_memory_bytes() + limits.memory_bytes;
  std::size_t total = 0;
  for (const auto& outline : outlines) {
    internal::require_at_most(
        outline.most_live_bytes, room, fmt::format("the memory in '{}'", path.string()),
        "Record a smaller run, or replay with more memory. TWINWARP_SIM_MEMORY_MB sets the simulator's.");
    total += outline.launches;
  }
  for (const auto& outline : outlines) {
    internal::SourceReplay source(file, outline, options);
    for (std::uint64_t offset : outline.offsets) {
      const auto record = file.read(offset);
      file.require(record.has_value(), "it changed while it was read");
      auto launch = source.take(*record);
      if (!launch) continue;
      launch->source = result.recorded_on.size();
      result.launches.push_back(*std::move(launch));
      if (options.on_progress) options.on_progress(result.launches.size(), total);
    }
    result.recorded_on.push_back(outline.source.name);
  }
  return result;
}

}  // namespace twinwarp
