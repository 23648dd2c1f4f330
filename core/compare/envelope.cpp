#include "core/compare/envelope.h"

#include <algorithm>
#include <tuple>

namespace twinwarp::internal::compare {
namespace {

constexpr std::size_t kMinSamples = 64, kMaxSamples = 1 << 16;

// Margins as fractions of the trials' spread. A few cells underestimate the spread.
constexpr double kMargin = 0.02, kMarginOfFew = 4;
// As a fraction of the values' magnitude.
constexpr double kRoundingSpread = 1.0 / 64;

// Each decile of the recording must lie between the trials' deciles that are kDecileSlack below and above it.
constexpr std::size_t kDeciles = 10, kDecileSlack = 2;

}  // namespace

void Envelope::add(double recorded, std::span<const double> trials) {
  for (const double value : trials) {
    if (std::isfinite(value)) std::tie(min_, max_) = std::pair(std::min(min_, value), std::max(max_, value));
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!is_finite(recorded) || !std::ranges::all_of(trials, is_finite) || cells_++ % step_ != 0) return;
  samples_.resize(1 + trials.size());
  samples_[0].push_back(recorded);
  for (std::size_t trial = 0; trial < trials.size(); ++trial) samples_[1 + trial].push_back(trials[trial]);
  if (samples_[0].size() < kMaxSamples) return;
  for (std::vector<double>& values : samples_) {
    for (std::size_t index = 0; index < kMaxSamples / 2; ++index) values[index] = values[2 * index];
    values.resize(kMaxSamples / 2);
  }
  step_ *= 2;
}

void Envelope::close(double reach) {
  if (min_ > max_) return;
  const double spread = max_ - min_;
  const bool is_rounding = reach > 1 && spread <= kRoundingSpread * std::max(std::abs(min_), std::abs(max_));
  const double margin = spread * (is_rounding ? reach : cells_ < kMinSamples ? std::min(reach, kMarginOfFew) : kMargin);
  min_ -= margin;
  max_ += margin;
  if (cells_ >= kMinSamples && !has_like_quantiles(margin)) min_ = INFINITY;
}

bool Envelope::has_like_quantiles(double margin) {
  for (std::vector<double>& values : samples_) std::ranges::sort(values);
  const auto decile_of = [](const std::vector<double>& values, std::size_t decile) {
    return values[(values.size() - 1) * std::min(decile, kDeciles) / kDeciles];
  };
  for (std::size_t decile = 1; decile < kDeciles; ++decile) {
    double low = INFINITY, high = -INFINITY;
    for (const std::vector<double>& trial : std::span(samples_).subspan(1)) {
      low = std::min(low, decile_of(trial, decile - std::min(decile, kDecileSlack)));
      high = std::max(high, decile_of(trial, decile + kDecileSlack));
    }
    const double recorded = decile_of(samples_[0], decile);
    if (recorded < low - margin || recorded > high + margin) return false;
  }
  return true;
}

}  // namespace twinwarp::internal::compare
