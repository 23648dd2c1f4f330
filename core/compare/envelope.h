#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace twinwarp::internal::compare {

// The distribution of the values that the trials produce in an array's varying cells. Values from atomic counters vary
// over their whole range, so only their distribution, and not their distance from the replayed value, can show an
// error.
class Envelope {
 public:
  // Adds the values of one cell.
  void add(double recorded, std::span<const double> trials);
  // Call it after the last cell. If the values differ only by rounding, one may lie `reach` times their spread outside
  // it.
  void close(double reach);

  // Accepts infinities and NaNs, which the caller must judge.
  bool holds(double recorded) const { return !std::isfinite(recorded) || (recorded >= min_ && recorded <= max_); }

 private:
  bool has_like_quantiles(double margin);

  double min_ = INFINITY, max_ = -INFINITY;
  std::vector<std::vector<double>> samples_;  // The recording's, and then each trial's, of every `step_`th cell.
  std::size_t cells_ = 0, step_ = 1;
};

}  // namespace twinwarp::internal::compare
