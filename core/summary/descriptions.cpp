#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/report/summary.h"

namespace twinwarp::internal::report {
namespace {

using Verdict = ReplayedLaunch::Verdict;

constexpr std::size_t kMaxListed = 4;

constexpr std::pair<Verdict, const char*> kTotals[] = {
    {Verdict::kSame, "the same"},
    {Verdict::kWithinTolerance, "within tolerance"},
    {Verdict::kDifferent, "different"},
    {Verdict::kDiffersByOrder, "different by order"},
    {Verdict::kNotReplayed, "not replayed"},
};

// A reason may be an Error's text, whose remedy is on a line of its own.
std::string as_one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    if (c == '\n') {
      line += line.ends_with('.') || line.ends_with(':') ? " " : ". ";
    } else {
      line += c;
    }
  }
  return printable(line);
}

std::string count_ulps(std::uint64_t count) { return fmt::format("{} ULP{}", count, count == 1 ? "" : "s"); }

std::string shape_of(Dim3 size) {
  if (size.z != 1) return fmt::format("{}x{}x{}", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("{}x{}", size.x, size.y) : std::to_string(size.x);
}

std::string short_list(std::size_t count, const std::function<std::string(std::size_t)>& item) {
  std::string text;
  const std::size_t listed = count > kMaxListed ? kMaxListed - 1 : count;
  for (std::size_t i = 0; i < listed; ++i) text += (i == 0 ? "" : i + 1 == count ? " and " : ", ") + item(i);
  return listed == count ? text : fmt::format("{} and {} more", text, count - listed);
}

}  // namespace

std::string count_launches(std::size_t count) { return fmt::format("{} launch{}", count, count == 1 ? "" : "es"); }

std::string launch_number(const Replay& replay, const ReplayedLaunch& launch) {
  if (replay.recorded_on.size() < 2) return std::to_string(launch.number);
  return fmt::format("{} on device {}", launch.number, launch.source + 1);
}

std::string launch_numbers(const Replay& replay, std::span<const ReplayedLaunch* const> launches) {
  return (launches.size() == 1 ? "launch " : "launches ") +
         short_list(launches.size(), [&](std::size_t i) { return launch_number(replay, *launches[i]); });
}

std::string describe(const LaunchConfig& config) {
  std::string text = fmt::format("grid {}, block {}", shape_of(config.grid), shape_of(config.block));
  if (config.cluster) text += ", cluster " + shape_of(*config.cluster);
  if (config.shared_bytes != 0) text += fmt::format(", {} shared bytes", config.shared_bytes);
  return text;
}

std::string describe_extent(const Difference& difference) {
  std::string text =
      fmt::format("{} ({}{}): {} of {} element{} differ{}", printable(difference.place),
                  difference.is_type_guessed ? "taken as " : "", to_string(difference.type), difference.count,
                  difference.elements, difference.elements == 1 ? "" : "s", difference.count == 1 ? "s" : "");
  if (difference.most_ulps && difference.count > 1) text += ", by at most " + count_ulps(*difference.most_ulps);
  return text;
}

std::string describe_first(const Difference& difference) {
  const Difference::Element& first = difference.first;
  const auto value = [&](const std::string& text, std::uint64_t bits) {
    const std::string hex = hex_bits(bits, difference.type);
    return text == hex ? hex : fmt::format("{} ({})", printable(text), hex);
  };
  return fmt::format("element {}: recorded {}, replayed {}{}", first.index, value(first.recorded, first.recorded_bits),
                     value(first.replayed, first.replayed_bits),
                     first.ulps ? ", " + count_ulps(*first.ulps) + " apart" : "");
}

std::string describe_causes(const ReplayedLaunch& launch) {
  std::vector<std::string> causes;
  if (!launch.reason.empty()) causes.push_back(as_one_line(launch.reason));
  if (!launch.race.empty()) causes.push_back("it has a data race: " + as_one_line(launch.race));
  if (!launch.order.empty()) {
    const bool is_no_excuse = launch.verdict == Verdict::kDifferent && !launch.differences.empty();
    causes.push_back(as_one_line(launch.order) + (is_no_excuse ? ", which does not explain this" : ""));
  }
  return fmt::to_string(fmt::join(causes, "; "));
}

std::string describe_devices(const Replay& replay) {
  const std::vector<std::string>& names = replay.recorded_on;
  if (names.empty()) return "Nothing was recorded.";
  const auto name = [&](std::size_t i) {
    return names.size() == 1 ? printable(names[i]) : fmt::format("device {} ({})", i + 1, printable(names[i]));
  };
  return fmt::format("Recorded on {}, replayed on {}.", short_list(names.size(), name), printable(replay.replayed_on));
}

std::string describe_totals(const Replay& replay) {
  if (replay.launches.empty()) return "The capture holds no launch, so nothing was compared.";
  std::vector<std::string> parts;
  for (const auto& [verdict, words] : kTotals) {
    if (const std::size_t count = replay.count(verdict); count != 0)
      parts.push_back(fmt::format("{} {}", count, words));
  }
  return fmt::format("{}: {}{}.", count_launches(replay.launches.size()), fmt::join(parts, ", "),
                     replay.count(Verdict::kNotReplayed) == replay.launches.size() ? ", so nothing was compared" : "");
}

std::string hex_bits(std::uint64_t bits, Type type) {
  return fmt::format("0x{:0{}x}", bits, 2 * std::clamp(type.size, 1U, 8U));
}

std::vector<LaunchGroup> group_launches(const Replay& replay,
                                        const std::function<bool(const ReplayedLaunch&)>& is_chosen) {
  using Key = std::tuple<std::string_view, Verdict, std::string_view, std::string_view, std::string_view>;
  std::map<Key, std::size_t> places;
  std::vector<LaunchGroup> groups;
  for (const ReplayedLaunch& launch : replay.launches) {
    if (!is_chosen(launch)) continue;
    const auto [place, is_new] =
        places.try_emplace({launch.kernel, launch.verdict, launch.reason, launch.order, launch.race}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&launch);
  }
  return groups;
}

}  // namespace twinwarp::internal::report
