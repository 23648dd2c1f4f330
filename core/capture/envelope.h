#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace twinwarp::internal {

// The values that the trials give the cells of an array which they vary. Tickets and indices vary over their whole
// range, so no distance from the replayed value tells a right one from a wrong one. Their distribution does.
class Envelope {
 public:
  // Of one cell.
  void add(double recorded, std::span<const double> trials);
  // After the last cell. If the values agree but for their last bits, one may lie `reach` times their spread outside.
  void close(double reach);

  // It leaves infinities and NaNs to its caller.
  bool holds(double recorded) const { return !std::isfinite(recorded) || (recorded >= least_ && recorded <= most_); }

 private:
  bool has_like_quantiles(double margin);

  double least_ = INFINITY, most_ = -INFINITY;
  std::vector<std::vector<double>> samples_;  // The recording's, and then each trial's, of every `step_`th cell.
  std::size_t cells_ = 0, step_ = 1;
};

}  // namespace twinwarp::internal
