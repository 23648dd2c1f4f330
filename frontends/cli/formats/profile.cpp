// What both forms of the profile say.
#include "frontends/cli/formats/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace twinwarp::cli::formats {
namespace {

using internal::report::Counter;
using internal::report::Counters;
using internal::report::Traffic;

struct Hint {
  std::uint64_t waste;
  std::string text;
};

struct AccessWords {
  Counter counter;
  const char* name;
};

constexpr AccessWords kGlobalAccesses[] = {{Counter::kGlobalLoad, "loads"},
                                           {Counter::kGlobalStore, "stores"},
                                           {Counter::kGlobalAtomic, "atomics"},
                                           {Counter::kGlobalCopy, "copies"}};
constexpr AccessWords kSharedAccesses[] = {{Counter::kSharedLoad, "loads"},
                                           {Counter::kSharedStore, "stores"},
                                           {Counter::kSharedAtomic, "atomics"},
                                           {Counter::kSharedCopy, "copies"}};

// Less than this share is what the edges of any array cost.
constexpr std::uint64_t kNegligibleParts = 10;
constexpr std::uint64_t kDivergenceWeight = 3;

double per(std::uint64_t amount, std::uint64_t whole) {
  return static_cast<double>(amount) / static_cast<double>(whole);
}

std::string needs(const Traffic& traffic, std::string_view units) {
  return fmt::format("take {:.3g} {} per request, where {:.3g} would do", per(traffic.units, traffic.requests), units,
                     per(traffic.units - traffic.excess, traffic.requests));
}

const char* global_remedy(Counter counter, const Traffic& traffic) {
  if (counter == Counter::kGlobalAtomic)
    return "Combine a warp's or a block's updates first, or spread them over adjacent addresses.";
  const bool is_only_shifted = traffic.excess <= traffic.requests && 2 * traffic.excess < traffic.units;
  return is_only_shifted ? "Start each warp's data at a multiple of 32 bytes."
                         : "Let adjacent threads use adjacent addresses, or stage the data in shared memory.";
}

std::vector<Hint> find_hints(const Counters& counters) {
  std::vector<Hint> hints;
  const auto add = [&](std::uint64_t waste, std::uint64_t whole, const auto& describe) {
    if (waste != 0 && waste * kNegligibleParts >= whole) hints.push_back({waste, describe()});
  };
  for (const AccessWords& access : kGlobalAccesses) {
    const Traffic traffic = counters.traffic(access.counter, access.counter);
    add(traffic.excess, traffic.units, [&] {
      return fmt::format("Global {} {}. {}", access.name, needs(traffic, "sectors"),
                         global_remedy(access.counter, traffic));
    });
  }
  for (const AccessWords& access : kSharedAccesses) {
    const Traffic traffic = counters.traffic(access.counter, access.counter);
    add(traffic.excess, traffic.units, [&] {
      return fmt::format("Bank conflicts: shared {} {}. {}", access.name, needs(traffic, "wavefronts"),
                         access.counter == Counter::kSharedAtomic
                             ? "Combine the updates of one address first, or keep several copies."
                             : "Pad each row of the array, or swizzle its index.");
    });
  }
  const std::uint64_t local = counters[Counter::kLocalLoadRequests] + counters[Counter::kLocalStoreRequests];
  add(local, 0,
      [] { return "It uses local memory. Index a small array only by constants, so that it can stay in registers."; });
  const std::uint64_t divergent = counters[Counter::kDivergentBranches], branches = counters[Counter::kBranches];
  // A guard such as `if (i < n)` splits a few warps in any kernel.
  add(divergent, kDivergenceWeight * branches, [&] {
    return fmt::format(
        "{:.0f}% of its branches split a warp. If the paths are long, let a warp's threads take the same one.",
        100 * per(divergent, branches));
  });
  std::ranges::stable_sort(hints, std::greater(), &Hint::waste);
  return hints;
}

std::uint64_t waste_of(const Counters& counters) {
  std::uint64_t waste = 0;
  for (const Hint& hint : find_hints(counters)) waste += hint.waste;
  return waste;
}

std::string without_tabs(std::string_view text) {
  constexpr std::size_t kTabWidth = 4;
  std::string result;
  for (const char letter : text.substr(0, text.find_last_not_of('\r') + 1))
    result.append(letter == '\t' ? kTabWidth - result.size() % kTabWidth : 1, letter == '\t' ? ' ' : letter);
  return result;
}

}  // namespace

std::uint64_t cost_of(const Counters& counters) {
  return counters[Counter::kInstructions] + counters.global().units + counters.shared().units;
}

std::vector<std::string> hints_for(const Counters& counters) {
  std::vector<std::string> texts;
  for (Hint& hint : find_hints(counters)) texts.push_back(std::move(hint.text));
  return texts;
}

std::vector<const ProfiledKernel*> profiled_kernels(const internal::report::Report& report) {
  std::vector<const ProfiledKernel*> kernels;
  for (const ProfiledKernel& kernel : report.kernels) {
    if (kernel.profile) kernels.push_back(&kernel);
  }
  std::ranges::sort(kernels, {}, [](const ProfiledKernel* kernel) {
    return std::pair(~cost_of(kernel->profile->total), std::string_view(kernel->name));
  });
  return kernels;
}

std::vector<WorstLine> worst_lines(const std::vector<const ProfiledKernel*>& kernels) {
  std::multimap<std::uint64_t, WorstLine, std::greater<>> by_waste;
  for (const ProfiledKernel* kernel : kernels) {
    for (const internal::report::LineProfile& line : kernel->profile->lines) {
      if (const std::uint64_t waste = waste_of(line.counters)) by_waste.emplace(waste, WorstLine{kernel, &line});
    }
  }
  std::vector<WorstLine> lines;
  lines.reserve(by_waste.size());
  for (const auto& [waste, line] : by_waste) lines.push_back(line);
  return lines;
}

const std::vector<std::string> kCounterColumns = {"instructions",    "active lanes",      "global requests",
                                                  "global sectors",  "shared wavefronts", "bank conflicts",
                                                  "atomic requests", "divergent branches"};

std::vector<std::string> cells_of(const Counters& counters) {
  const auto cell = [](std::uint64_t number, std::uint64_t of) { return of != 0 ? with_commas(number) : ""; };
  const std::uint64_t instructions = counters[Counter::kInstructions];
  const std::uint64_t atomics = counters[Counter::kGlobalAtomic] + counters[Counter::kSharedAtomic];
  const Traffic global = counters.global(), shared = counters.shared();
  return {with_commas(instructions),
          instructions != 0 ? fmt::format("{:.1f}", per(counters[Counter::kActiveLanes], instructions)) : "",
          cell(global.requests, global.requests),
          cell(global.units, global.requests),
          cell(shared.units, shared.requests),
          cell(shared.excess, shared.requests),
          cell(atomics, atomics),
          cell(counters[Counter::kDivergentBranches], counters[Counter::kBranches])};
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string place_of(const internal::report::LineProfile& line) {
  if (line.is_in_ptx()) return fmt::format("PTX line {}", line.number);
  std::error_code unknown;
  const std::string here = std::filesystem::current_path(unknown).string() + "/";
  return fmt::format("{}:{}", line.file.starts_with(here) && !unknown ? line.file.substr(here.size()) : line.file,
                     line.number);
}

const std::vector<std::string>& SourceTexts::lines_of(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  std::error_code unknown;
  if (!is_new || !std::filesystem::is_regular_file(path, unknown)) return entry->second;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) entry->second.push_back(without_tabs(line));
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (!entry->second.empty() && entry->second[0].starts_with(kByteOrderMark))
    entry->second[0].erase(0, kByteOrderMark.size());
  return entry->second;
}

std::string SourceTexts::text_of(const internal::report::LineProfile& line) {
  if (line.is_in_ptx()) return without_tabs(line.ptx_text);
  const std::vector<std::string>& lines = lines_of(line.file);
  return line.number <= lines.size() ? lines[line.number - 1] : "";
}

}  // namespace twinwarp::cli::formats
