// Programs read these fields, so a field may be added, and none renamed or given another meaning.
#include <nlohmann/json.hpp>

#include "core/report/summary.h"
#include "frontends/cli/formats/outcome.h"

namespace twinwarp::cli::formats {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json describe(Dim3 size) { return {size.x, size.y, size.z}; }

Json describe(const Difference& difference) {
  const Difference::Element& first = difference.first;
  const auto value = [&](const std::string& text, std::uint64_t bits) {
    return Json{{"value", text}, {"bits", internal::report::hex_bits(bits, difference.type)}};
  };
  return {{"place", difference.place},
          {"argument", or_null(difference.argument)},
          {"type", to_string(difference.type)},
          {"type_guessed", difference.is_type_guessed},
          {"elements", difference.elements},
          {"count", difference.count},
          {"max_ulps", or_null(difference.most_ulps)},
          {"first",
           {{"index", first.index},
            {"recorded", value(first.recorded, first.recorded_bits)},
            {"replayed", value(first.replayed, first.replayed_bits)},
            {"ulps", or_null(first.ulps)}}}};
}

Json describe(const ReplayedLaunch& launch) {
  Json differences = Json::array();
  for (const Difference& difference : launch.differences) differences.push_back(describe(difference));
  return {{"number", launch.number},
          {"device", launch.source},
          {"kernel", launch.kernel},
          {"grid", describe(launch.config.grid)},
          {"block", describe(launch.config.block)},
          {"verdict", std::string(name_of(launch.verdict))},
          {"order", or_null(launch.order)},
          {"reason", or_null(launch.reason)},
          {"race", or_null(launch.race)},
          {"differences", std::move(differences)}};
}

}  // namespace

std::string as_json(const Outcome& outcome) {
  const Replay& replay = outcome.replay;
  const Tolerance& tolerance = outcome.tolerance;
  Json launches = Json::array();
  for (const ReplayedLaunch& launch : replay.launches) launches.push_back(describe(launch));
  const Json json = {
      {"passed", outcome.passed()},
      {"errors", outcome.failures()},
      {"recorded_on", replay.recorded_on},
      {"replayed_on", replay.replayed_on},
      {"cut_short", replay.is_cut_short},
      {"tolerance", {{"ulps", tolerance.ulps}, {"abs", tolerance.absolute}, {"rel", tolerance.relative}}},
      {"launches", std::move(launches)}};
  // ASCII only, since JSON escaping alone would let some terminal control characters through.
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace twinwarp::cli::formats
