#include "core/compare/variation.h"

#include <algorithm>
#include <array>

#include "core/compare/cells.h"
#include "core/compare/envelope.h"
#include "core/compare/permutation.h"

namespace twinwarp::internal::compare {
namespace {

constexpr std::size_t kWordBytes = 4;
// A value that is computed from a sum is rounded again.
constexpr std::uint64_t kRoundingUlps = 4;
// Trials reorder less than a GPU may, so a value may be this many times further off than any trial's.
constexpr double kReach = 64;
// An array may have this many times the outliers of its worst trial.
constexpr std::size_t kOutlierFactor = 4;

Type type_of(ptx::Type type) {
  return {type == ptx::Type::kBf16 ? Type::Kind::kBfloat : Type::Kind::kFloat, ptx::size_of(type)};
}

// Judges an array's cells one by one. A cell is an element, or a word where elements are smaller or unknown.
class CellJudge {
 public:
  CellJudge(const SampledArray& array, const ptx::Behaviour& behaviour, const VariationRule& rule)
      : array_(array),
        rule_(rule),
        reads_clock_(behaviour.reads_clock),
        is_declared_float_(is_floating(array.type)),
        cell_bytes_(is_declared_float_ ? array.type.size : std::max<std::size_t>(array.type.size, kWordBytes)) {
    // Floats are also kept in structs, and in arrays of bytes or words.
    for (const ptx::Type type : behaviour.float_results) float_types_.push_back(type_of(type));
    if (is_declared_float_) float_types_ = {array.type};
  }

  void run() {
    if (rule_.allows_any_variation) measure_variation();
    std::vector<Cell> outliers;
    for_each_cell(array_, cell_bytes_, [&](const Piece& piece, std::size_t at, std::size_t bytes) {
      const Cell cell{&piece, at, bytes};
      if (std::memcmp(&piece.recorded[at], &piece.replayed[at], bytes) == 0) return;
      if (rule_.allows_any_variation && !reads_clock_ && !is_in_envelope(cell)) return;
      if (explains(piece.trials, cell, piece.recorded.data(), piece.replayed.data())) {
        excused_.push_back(cell);
      } else if (rule_.allows_any_variation && is_in_reach(cell, piece.recorded.data(), piece.replayed.data())) {
        outliers.push_back(cell);
      }
    });
    if (!outliers.empty() && outliers.size() <= kOutlierFactor * max_outliers_per_trial())
      excused_.insert(excused_.end(), outliers.begin(), outliers.end());
    for (const Cell& cell : excused_) cell.piece->take_recorded(cell.at, cell.bytes);
  }

 private:
  // `holds(at)` for each float of the type that the cell overlaps.
  template <typename Holds>
  static bool all_floats(const Cell& cell, Type type, Holds holds) {
    for (std::size_t at = cell.at / type.size * type.size; at < cell.at + cell.bytes; at += type.size) {
      if (at + type.size > cell.piece->recorded.size() || !holds(at)) return false;
    }
    return true;
  }

  static double float_at(const std::byte* page, std::size_t at, Type type) {
    return value_of(type, bits_at(page + at, type.size));
  }

  bool holds_floats(Trials trials, const Cell& cell, Type type) const {
    return is_declared_float_ || all_floats(cell, type, [&](std::size_t at) {
             return std::ranges::none_of(trials,
                                         [&](const std::byte* trial) { return is_extreme(float_at(trial, at, type)); });
           });
  }

  bool explains_float(Trials trials, std::size_t at, Type type, const std::byte* first, const std::byte* second) const {
    const std::uint64_t first_bits = bits_at(first + at, type.size), second_bits = bits_at(second + at, type.size);
    if (first_bits == second_bits) return true;
    if (!varies(trials, at, type.size)) return false;
    const std::array pair{value_of(type, first_bits), value_of(type, second_bits)};
    double min = INFINITY, max = -INFINITY;
    std::array<bool, 2> is_seen{};  // Whether a trial is in the same class: finite, NaN, or that infinity.
    for (const std::byte* trial : trials) {
      const double value = float_at(trial, at, type);
      if (std::isfinite(value)) std::tie(min, max) = std::pair(std::min(min, value), std::max(max, value));
      for (const int side : {0, 1}) {
        is_seen[side] |= std::isinf(value) ? value == pair[side]
                                           : !std::isinf(pair[side]) && std::isnan(value) == std::isnan(pair[side]);
      }
    }
    if (!is_seen[0] || !is_seen[1]) return false;
    if (!std::isfinite(pair[0]) || !std::isfinite(pair[1])) return rule_.allows_any_variation;
    const double range = max - min, distance = std::abs(pair[0] - pair[1]);
    // Another device's clock has other units.
    if (rule_.allows_any_variation && reads_clock_ && range > max / 4) return true;
    return distance <= rule_.range_factor * range ||
           (distance <= range && ulps_between(type, first_bits, second_bits) <= kRoundingUlps);
  }

  bool explains(Trials trials, const Cell& cell, const std::byte* first, const std::byte* second) const {
    bool is_float = false;
    for (const Type type : float_types_) {
      if (!holds_floats(trials, cell, type)) continue;
      is_float = true;
      if (all_floats(cell, type, [&](std::size_t at) { return explains_float(trials, at, type, first, second); }))
        return true;
    }
    if (!rule_.allows_any_variation || !varies(trials, cell.at, cell.bytes)) return false;
    if (reads_clock_ && !is_declared_float_ && !(is_float && is_rounding(trials, cell))) return true;
    return !is_float && is_in_reach(cell, first, second);
  }

  // Whether the floats that the cell could hold vary only in their last bits, as times do not.
  bool is_rounding(Trials trials, const Cell& cell) const {
    return std::ranges::all_of(trials, [&](const std::byte* trial) {
      const Distance distance = distance_of(cell, trial, trials[0]);
      return distance.is_float && distance.size <= std::abs(distance.first) / 4;
    });
  }

  struct Distance {
    double size;
    bool is_float;
    double first = 0;  // The first of the two floats.
  };

  Distance distance_of(const Cell& cell, const std::byte* first, const std::byte* second) const {
    for (const Type type : float_types_) {
      if (!holds_floats(cell.piece->trials, cell, type)) continue;
      Distance largest{0, true};
      all_floats(cell, type, [&](std::size_t at) {
        const double value = float_at(first, at, type), size = std::abs(value - float_at(second, at, type));
        if (!(size <= largest.size)) largest = {size, true, value};
        return std::isfinite(size);
      });
      return largest;
    }
    const unsigned unused = 64 - 8 * cell.bytes;
    const std::uint64_t difference = bits_at(first + cell.at, cell.bytes) - bits_at(second + cell.at, cell.bytes);
    return {std::abs(static_cast<double>(static_cast<std::int64_t>(difference << unused) >> unused)), false};
  }

  struct Number {
    double value;
    bool is_float;
  };

  // In a pair of halves, the first stands for both.
  Number number_of(const Cell& cell, const std::byte* version) const {
    for (const Type type : float_types_) {
      if (holds_floats(cell.piece->trials, cell, type))
        return {float_at(version, cell.at / type.size * type.size, type), true};
    }
    const unsigned unused = 64 - 8 * cell.bytes;
    return {static_cast<double>(static_cast<std::int64_t>(bits_at(version + cell.at, cell.bytes) << unused) >> unused),
            false};
  }

  bool is_in_envelope(const Cell& cell) const {
    const Number recorded = number_of(cell, cell.piece->recorded.data());
    return envelopes_[recorded.is_float ? 1 : 0].holds(recorded.value);
  }

  void measure_variation() {
    std::vector<double> values;
    for_each_cell(array_, cell_bytes_, [&](const Piece& piece, std::size_t at, std::size_t bytes) {
      if (!varies(piece.trials, at, bytes)) return;
      const Number recorded = number_of({&piece, at, bytes}, piece.recorded.data());
      values.clear();
      for (const std::byte* trial : piece.trials) values.push_back(number_of({&piece, at, bytes}, trial).value);
      envelopes_[recorded.is_float ? 1 : 0].add(recorded.value, values);
      for (const std::byte* trial : piece.trials) {
        const Distance distance = distance_of({&piece, at, bytes}, trial, piece.trials[0]);
        double& reach = reach_[distance.is_float ? 1 : 0];
        if (std::isfinite(distance.size)) reach = std::max(reach, kReach * distance.size);
      }
    });
    envelopes_[0].close(1);
    envelopes_[1].close(kReach);
  }

  bool is_in_reach(const Cell& cell, const std::byte* first, const std::byte* second) const {
    const Distance distance = distance_of(cell, first, second);
    return distance.size <= reach_[distance.is_float ? 1 : 0];
  }

  // Where few orders change a cell, as with ties, each trial has outliers that the others do not explain. A GPU may
  // too.
  std::size_t max_outliers_per_trial() const {
    const std::size_t count = array_.pieces.front().trials.size();
    if (count < kMinTrialsForOutliers) return 0;
    std::vector<std::size_t> outliers(count);
    std::vector<const std::byte*> others;
    for_each_cell(array_, cell_bytes_, [&](const Piece& piece, std::size_t at, std::size_t bytes) {
      if (!varies(piece.trials, at, bytes)) return;
      for (std::size_t trial = 0; trial < count; ++trial) {
        others = piece.trials;
        others.erase(others.begin() + static_cast<std::ptrdiff_t>(trial));
        const std::byte* own = piece.trials[trial];
        if (std::memcmp(own + at, others[0] + at, bytes) != 0 && !explains(others, {&piece, at, bytes}, own, others[0]))
          ++outliers[trial];
      }
    });
    return std::ranges::max(outliers);
  }

  const SampledArray& array_;
  const VariationRule& rule_;
  const bool reads_clock_, is_declared_float_;
  const std::size_t cell_bytes_;
  std::vector<Type> float_types_;
  std::array<double, 2> reach_{};  // Index 0 is for integers and 1 for floats, here and in the next member.
  std::array<Envelope, 2> envelopes_;
  std::vector<Cell> excused_;  // Applied only at the end, since a float may span two cells.
};

}  // namespace

void excuse(const SampledArray& array, const ptx::Behaviour& behaviour, const VariationRule& rule) {
  if (array.pieces.front().trials.size() < 2) return;
  const std::size_t element_bytes = array.type.size != 0 ? array.type.size : kWordBytes;
  if (rule.allows_permutation && is_permuted(array, element_bytes)) return excuse_permutation(array, element_bytes);
  if (rule.range_factor > 0) CellJudge(array, behaviour, rule).run();
}

}  // namespace twinwarp::internal::compare
