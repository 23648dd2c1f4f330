#include "frontends/cli/formats/baseline.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "core/report/summary.h"
#include "core/system/files.h"
#include "frontends/cli/formats/profile.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::formats {
namespace {

using internal::report::Counter;
using internal::report::Counters;
using internal::report::kCounterNames;
using internal::report::printable;

// PowerShell's `>` writes UTF-16. The JSON parser skips UTF-8's byte order mark by itself.
std::string as_utf8(const std::string& text) {
  const bool is_little_endian = text.starts_with("\xff\xfe");
  if (!is_little_endian && !text.starts_with("\xfe\xff")) return text;
  std::string result;
  for (std::size_t at = 2; at + 1 < text.size(); at += 2) {
    const auto byte = [&](bool is_first) { return static_cast<unsigned char>(text[is_first ? at : at + 1]); };
    const unsigned unit = byte(is_little_endian) | byte(!is_little_endian) << 8;
    result += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unit);
  }
  return result;
}

// The line that has the most of a counter.
std::string main_line(const internal::report::KernelProfile& profile, std::size_t counter) {
  const auto most =
      std::ranges::max_element(profile.lines, {}, [&](const auto& line) { return line.counters.values[counter]; });
  return printable(place_of(*most));
}

}  // namespace

// More active lanes are no loss. Excess sectors are among the sectors, and would grow from 0 by any share.
bool Baseline::Kernel::holds(std::string_view counter) const {
  constexpr std::string_view kExcess = "excess_sectors";
  if (!counters.contains(counter) || counter == kCounterNames[Counters::index_of(Counter::kActiveLanes)]) return false;
  return !counter.ends_with(kExcess) ||
         !counters.contains(fmt::format("{}sectors", counter.substr(0, counter.size() - kExcess.size())));
}

// The counts of a launch that was cut short differ from run to run.
bool Baseline::Kernel::holds_any() const {
  return !is_unfinished && std::ranges::any_of(kCounterNames, [&](std::string_view counter) { return holds(counter); });
}

Baseline::Baseline(const std::filesystem::path& path) : name_(printable(path.string())) {
  const auto refuse = [&](std::string_view why) {
    return Error({.code = Code::kInvalidValue,
                  .cause = fmt::format("the baseline '{}' {}", name_, why),
                  .remedy = "Make one with `--profile --report F.json`."});
  };
  const auto count_of = [&](const nlohmann::json& value, const std::string& name) {
    if (!value.is_number_unsigned()) throw refuse(fmt::format("has a `{}` that is not a count", printable(name)));
    return value.get<std::uint64_t>();
  };
  try {
    const auto report = nlohmann::json::parse(as_utf8(internal::system::read_file(path)));
    for (const nlohmann::json& stored : report.at("kernels")) {
      if (!stored.contains("counters")) continue;
      Kernel& kernel = kernels_[stored.at("name")];
      if (stored.contains("launches")) kernel.launches = count_of(stored["launches"], "launches");
      kernel.is_unfinished = stored.value("unfinished", false);
      for (const auto& [name, value] : stored["counters"].get_ref<const nlohmann::json::object_t&>()) {
        if (std::ranges::count(kCounterNames, name) == 0)
          throw refuse(fmt::format("has `{}`, which is not a counter", printable(name)));
        kernel.counters[name] = count_of(value, name);
      }
    }
  } catch (const nlohmann::json::parse_error& error) {
    throw refuse(fmt::format("is not JSON, from byte {} on", error.byte));
  } catch (const nlohmann::json::exception&) {
    throw refuse("is not a report: it needs a list of `kernels`, each with a `name` and `counters`");
  }
  if (std::ranges::none_of(kernels_, [](const auto& entry) { return entry.second.holds_any(); }))
    throw refuse("has no kernel with counters to compare");
}

// A counter that the baseline lacks is not held to anything.
std::string Baseline::describe_growth(const Kernel& before, const ProfiledKernel& now, double max_percent) {
  std::string text;
  for (std::size_t index = 0; index < std::size(kCounterNames); ++index) {
    if (!before.holds(kCounterNames[index])) continue;
    const std::uint64_t old = before.counters.find(kCounterNames[index])->second,
                        count = now.profile->total.values[index];
    if (count <= old || 100 * static_cast<double>(count - old) <= max_percent * static_cast<double>(old)) continue;
    const std::string share =
        old != 0 ? fmt::format(" (+{:.1f}%)", 100 * static_cast<double>(count - old) / static_cast<double>(old)) : "";
    text += fmt::format("    {} grew from {} to {}{}; most are at {}\n", kCounterNames[index], with_commas(old),
                        with_commas(count), share, main_line(*now.profile, index));
  }
  if (text.empty()) return text;
  const bool ran_as_often = before.launches == 0 || before.launches == now.launches;
  return fmt::format(
      "  {}{}\n{}", printable(now.name),
      ran_as_often ? "" : fmt::format(", whose launches went from {} to {}", before.launches, now.launches), text);
}

Baseline::Comparison Baseline::compare(const internal::report::Report& report, double max_percent) const {
  std::string grown, notes, unfinished;
  std::set<std::string> ran;
  bool has_compared = false;
  for (const ProfiledKernel* kernel : profiled_kernels(report)) {
    const auto before = kernels_.find(kernel->name);
    const bool is_known = before != kernels_.end();
    ran.insert(kernel->name);
    // Even another kernel's fault keeps the later ones from running.
    if (kernel->profile->is_unfinished && !(is_known && before->second.is_unfinished))
      unfinished += fmt::format("twinwarp: kernel '{}' did not finish\n", printable(kernel->name));
    if (is_known && before->second.holds_any()) {
      has_compared = true;
      grown += describe_growth(before->second, *kernel, max_percent);
    } else {
      notes += fmt::format("twinwarp: kernel '{}' {} the baseline\n", printable(kernel->name),
                           is_known ? "has nothing to compare in" : "is not in");
    }
  }
  for (const auto& [name, kernel] : kernels_) {
    if (!ran.contains(name))
      notes += fmt::format("twinwarp: the baseline's kernel '{}' did not run\n", printable(name));
  }
  constexpr std::string_view kRenew = "If that is intended, store a new baseline with `--profile --report`.";
  if (!unfinished.empty()) {
    return {fmt::format("{}twinwarp: incomplete counts cannot be held to '{}'\nFix the fault, or wait for the kernel "
                        "before the program ends. {}\n",
                        unfinished, name_, kRenew),
            true};
  }
  if (!has_compared)
    return {fmt::format("{}twinwarp: no kernel of the baseline '{}' ran\n{}\n", notes, name_, kRenew), true};
  if (grown.empty())
    return {fmt::format("{}twinwarp: no counter grew by more than {}% over '{}'\n", notes, max_percent, name_)};
  return {fmt::format("{}twinwarp: counters grew by more than {}% over '{}'\n{}{}\n", notes, max_percent, name_, grown,
                      kRenew),
          true};
}

}  // namespace twinwarp::cli::formats
