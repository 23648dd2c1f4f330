#include "core/replay/examiner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/findings/describe.h"
#include "core/findings/library_suppressions.h"
#include "core/findings/suppressions.h"
#include "core/raw/checks.h"
#include "core/replay/recorded_launch.h"
#include "support/round_up.h"

namespace twinwarp::internal::replay {
namespace {

using enum TrialDevice::Kind;

// A sum of n terms may differ by about 8 * sqrt(n) ULPs of its partial sums, which is 20 times the spread of random
// rounding errors. Trials inject a multiple of sqrt(n) ULPs, up and down, and their range is scaled to that bound.
constexpr double kAllowedRoots = 8;
// With an error this large a race cannot pass for rounding, so no checked run is needed. It would swamp a 16-bit sum.
constexpr double kLargeError = 128;

constexpr unsigned kRoundingTrials = 4, kOrderTrials = 16;
// After this many failures of one kernel, its other launches get fewer trials.
constexpr unsigned kMaxFailures = 3, kFewTrials = 4;

bool has_short_sums(const ptx::Behaviour& kernel) {
  return kernel.float_sums.contains(ptx::Type::kF16) || kernel.float_sums.contains(ptx::Type::kBf16);
}

// With 16-bit sums, the full allowance would be a large part of the value.
double range_factor(const ptx::Behaviour& kernel, double error) {
  return (has_short_sums(kernel) ? kAllowedRoots / 2 : kAllowedRoots) / (2 * error);
}

// A block may wait for an earlier one, so it is moved only among the blocks that would be co-resident on a GPU.
std::uint64_t block_window(const Examiner::Case& subject, const DeviceLimits& limits) {
  constexpr std::uint64_t kWarpThreads = 32;
  const LaunchConfig config = config_of(subject.launch);
  if (config.cluster) return 0;
  const std::uint64_t blocks = std::min<std::uint64_t>(config.grid.volume(), INT32_MAX);
  if (!subject.behaviour.has_ordered_atomics && !subject.behaviour.polls) return blocks;
  const std::uint64_t resident =
      limits.multiprocessors *
      std::min<std::uint64_t>({limits.max_blocks_per_multiprocessor,
                               limits.max_threads_per_multiprocessor / round_up(config.block.volume(), kWarpThreads),
                               limits.shared_bytes_per_multiprocessor /
                                   (config.shared_bytes + limits.reserved_shared_bytes_per_block + 1)});
  return blocks <= resident ? blocks : resident / 2;
}

std::string describe_race(const Finding& race) {
  std::vector<std::string> places;
  for (const Finding::Location& place : findings::primary_locations(race)) {
    places.push_back(place.in_ptx ? fmt::format("{} at PTX line {}", place.role, place.line)
                                  : fmt::format("{} at {}:{}", place.role, place.file, place.line));
  }
  return fmt::format("{} ({})", race.message, fmt::join(places, ", "));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): a replay must repeat.
Examiner::Examiner(RecordedState& state, DeviceOptions options, std::vector<backend::Range> addresses,
                   bool has_spare_memory)
    : state_(state), options_(options), addresses_(std::move(addresses)), has_spare_memory_(has_spare_memory) {}

void Examiner::note(const capture::ChangesT& changes) {
  for (auto& [kind, device] : devices_) device.note(changes);
}

void Examiner::note(const PageWrites& writes) {
  for (auto& [kind, device] : devices_) device.memory().note(writes);
}

TrialDevice& Examiner::device(TrialDevice::Kind kind) {
  if (!has_spare_memory_ && !devices_.contains(kind)) devices_.clear();
  return devices_.try_emplace(kind, kind, state_, options_, addresses_).first->second;
}

bool Examiner::run_trial(TrialDevice::Kind kind, const Case& subject, const ptx::Perturbation& perturbation,
                         compare::Samples& samples) {
  try {
    device(kind).run(subject.launch, perturbation, subject.time_limit);
  } catch (const Error& error) {
    trial_error_ = error.cause();
    devices_.erase(kind);
    return false;
  }
  device(kind).memory().compare(subject.writes, std::bind_front(&compare::Samples::add_to_trial, &samples));
  samples.end_trial();
  return true;
}

std::vector<Difference> Examiner::try_rounding(const Case& subject, compare::Samples& samples) {
  const double error = has_short_sums(subject.behaviour) ? 1 : kLargeError;
  std::vector<Difference> left;
  // Errors of one sign cancel in a difference of two sums, so later pairs of trials mix the signs.
  for (unsigned trial = 0; trial < kRoundingTrials; trial += 2) {
    bool has_run = true;
    for (const double sign : {1, -1}) {
      const ptx::Perturbation perturbation{.seed = random_(), .sum_error = sign * error, .has_mixed_signs = trial};
      has_run = has_run && run_trial(kPerturbed, subject, perturbation, samples);
    }
    left = samples.judge({.range_factor = range_factor(subject.behaviour, error)});
    if (left.empty() || !has_run) break;
  }
  samples.forget_trials();
  return left;
}

std::vector<Difference> Examiner::try_orders(const Case& subject, compare::Samples& samples, KernelHistory& history) {
  constexpr std::uint64_t kPrimes[] = {2'147'483'659, 2'654'435'761, 4'294'967'291};
  // A race can change anything, so only permutations are then still attributed to the atomics.
  const bool is_racy = !history.race.empty();
  const compare::VariationRule rule{.range_factor = is_racy ? 0 : range_factor(subject.behaviour, 1),
                                    .allows_permutation = true,
                                    .allows_any_variation = !is_racy};
  const unsigned trials = is_racy || history.failures >= kMaxFailures ? kFewTrials : kOrderTrials;
  for (unsigned trial = 0, failed = 0; trial < trials && failed < kFewTrials; ++trial) {
    // Moving blocks is quick. Only shaking also reorders the threads of a block.
    const bool moves_blocks = trial < 2 || (trial >= 4 && trial % 3 == 1);
    ptx::Perturbation perturbation{.seed = random_(),
                                   .sum_error = trial % 2 == 0 ? 1.0 : -1.0,
                                   .has_mixed_signs = trial / 2,
                                   .clock_rate = 1 + 3 * (trial % 2),
                                   .clock_offset = random_() >> 4};
    if (trial != 0 && !history.depends_on_position) {
      perturbation.moves_warps = trial;
      if (moves_blocks) {
        const std::uint64_t window = perturbation.block_window =
            block_window(subject, list_devices(Backend::kSim, 1)[0]);
        if (trial > 1 && window != 0 && window < config_of(subject.launch).grid.volume())
          perturbation.block_phase = random_() % window;
        if (trial > 4) perturbation.block_step = kPrimes[trial / 3 % std::size(kPrimes)];
      }
    }
    if (!run_trial(moves_blocks ? kPerturbed : kShaken, subject, perturbation, samples)) {
      history.depends_on_position = true;
      ++failed;
    }
    if (trial % 2 == 1 && samples.judge(rule).empty()) return {};
  }
  return samples.judge(rule);
}

std::string Examiner::find_race(const Case& subject) {
  std::vector<backend::Finding> findings;
  try {
    TrialDevice& checked = device(kChecked);
    try {
      checked.run(subject.launch, {}, subject.time_limit);
    } catch (const Error& error) {
      trial_error_ = error.cause();  // A race may have caused the error.
    }
    findings = checked.take_findings();
  } catch (const Error& error) {
    trial_error_ = error.cause();
  }
  devices_.erase(kChecked);

  const char* path = std::getenv(raw::kSuppressVariable);
  const findings::Suppressions suppressions =
      path != nullptr && *path != '\0' ? findings::Suppressions(path) : findings::Suppressions();
  for (const backend::Finding& found : findings) {
    if (found.kind != backend::FindingKind::kRace || findings::is_library_idiom(found)) continue;
    if (const Finding race = findings::describe(found); !suppressions.covers(race)) return describe_race(race);
  }
  return "";
}

void Examiner::examine(const Case& subject, compare::Samples& samples, ReplayedLaunch& outcome) {
  KernelHistory& history = kernels_[{subject.launch.module_id, subject.launch.symbol}];
  const bool is_excusable = may_depend_on_order(subject.behaviour) && !outcome.differences.empty();
  trial_error_.clear();
  bool is_checked = false;
  const auto check = [&] {
    if (history.race.empty() && !std::exchange(is_checked, true)) history.race = find_race(subject);
  };

  std::vector<Difference> left = outcome.differences;
  if (is_excusable && !subject.behaviour.float_sums.empty()) left = try_rounding(subject, samples);
  if (is_excusable && !left.empty()) {
    // The checks are slow, so one launch stands for all of its kernel and block shape.
    const capture::ShapeT& block = *subject.launch.block;
    if (history.checked_blocks.insert({block.x, block.y, block.z}).second) check();
    left = try_orders(subject, samples, history);
  }
  if (is_excusable && left.empty()) {
    outcome.verdict = ReplayedLaunch::Verdict::kDiffersByOrder;
    if (outcome.order.empty()) outcome.order = "it has atomic accesses";
  } else {
    if (is_excusable && !trial_error_.empty()) outcome.reason = "a trial in another order failed: " + trial_error_;
    if (history.failures++ < kMaxFailures) check();
    outcome.differences = std::move(left);
    outcome.race = history.race;
  }
  if (!has_spare_memory_) devices_.clear();
}

}  // namespace twinwarp::internal::replay
