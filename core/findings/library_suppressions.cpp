// A rule names a library's kernel. Where there is line info, it also names the header that makes the accesses, and no
// frame may be the program's. Kernels are matched by symbol, since many are too long to demangle.
#include "core/findings/library_suppressions.h"

#include <algorithm>
#include <charconv>

#include "core/backend_api/symbols.h"
#include "core/findings/describe.h"
#include "support/text.h"

namespace twinwarp::internal::findings {
namespace {

using backend::Place;
using backend::Role;

enum class Idiom {
  // A block stores its selected items over input that earlier blocks have read. The look-back orders the two by a data
  // dependence, which PTX's memory model does not count. `unique` also reads the last item of the tile before its own,
  // which that tile's block can overwrite only with the same value.
  kInPlaceCompaction,
  // Lanes that have no item all store to one spare slot of shared memory, which nothing reads.
  kSpareSlot,
};

struct RaceRule {
  Idiom idiom;
  std::string_view kernel;  // A part of its symbol.
  std::string_view header;
};

constexpr RaceRule kRaceRules[] = {
    // thrust::remove and remove_if, and cub::DeviceSelect's forms that work in place.
    {Idiom::kInPlaceCompaction, "23DeviceSelectSweepKernel", "cub/agent/agent_select_if.cuh"},
    // thrust::unique.
    {Idiom::kInPlaceCompaction, "11UniqueAgent", "thrust/system/cuda/detail/unique.h"},
    // thrust::unique_by_key.
    {Idiom::kInPlaceCompaction, "28DeviceUniqueByKeySweepKernel", "cub/agent/agent_unique_by_key.cuh"},
    // cub::DeviceRunLengthEncode::NonTrivialRuns.
    {Idiom::kSpareSlot, "20DeviceRleSweepKernel", "cub/agent/agent_rle.cuh"},
};

// cub::SelectImpl::Select and Partition, as template arguments. Their input and output must not overlap.
constexpr std::string_view kOutOfPlaceSelections[] = {"10SelectImplE0E", "10SelectImplE2E"};

// Matches what is declared in the two namespaces, and the local variables of their functions. A build may wrap the
// namespaces in one of its own, with THRUST_CUB_WRAPPED_NAMESPACE.
bool is_library_symbol(std::string_view symbol) {
  symbol = backend::without_static_prefix(symbol);
  if (!symbol.starts_with("_ZN") && !symbol.starts_with("_ZZN")) return false;
  symbol.remove_prefix(symbol.find('N') + 1);
  const auto is_library = [](std::string_view name) { return name.starts_with("3cub") || name.starts_with("6thrust"); };
  std::uint32_t length = 0;
  const std::size_t digits = std::from_chars(symbol.begin(), symbol.end(), length).ptr - symbol.begin();
  return is_library(symbol) || is_library(symbol.substr(std::min(digits + length, symbol.size())));
}

bool has_no_user_frame(const Place& place) {
  return std::ranges::all_of(place.source,
                             [](const Place::Line& line) { return line.number == 0 || is_library_header(line.file); });
}

bool may_be_made_by(const Place& access, std::string_view header) {
  const auto is_in_header = [&](const Place::Line& line) { return line.file.ends_with(header); };
  return access.source.empty() || (std::ranges::any_of(access.source, is_in_header) && has_no_user_frame(access));
}

bool is_write(const Place& access) { return access.role == Role::kWritten || access.role == Role::kAlsoWritten; }

bool has_shape_of(Idiom idiom, const backend::Finding& race) {
  const Place &one = race.places[0], &other = race.places[1];
  if (idiom == Idiom::kSpareSlot) return is_write(one) && is_write(other) && is_library_symbol(race.variable);
  // With no line info, only the object tells a functor's access from the library's.
  const bool may_be_input = race.variable.empty() || !one.source.empty();
  const auto is_in_kernel = [&](std::string_view argument) { return contains(one.kernel, argument); };
  return may_be_input && is_write(one) != is_write(other) && one.block != other.block &&
         std::ranges::none_of(kOutOfPlaceSelections, is_in_kernel);
}

bool is_intended_race(const backend::Finding& race) {
  const Place &one = race.places[0], &other = race.places[1];
  // Two launches of one kernel have equal places, and only the message tells them from one launch.
  if (one.kernel != other.kernel || contains(race.message, "another stream")) return false;
  return std::ranges::any_of(kRaceRules, [&](const RaceRule& rule) {
    return contains(one.kernel, rule.kernel) && has_shape_of(rule.idiom, race) && may_be_made_by(one, rule.header) &&
           may_be_made_by(other, rule.header);
  });
}

// Thrust's set operations read past the end of a partial tile, pass what they read to the comparator, and discard the
// result. The program cannot initialise that storage. Its own uninitialised data was first read from somewhere else.
bool is_read_past_tile(const backend::Finding& use) {
  const Place& read = use.places[1];
  const bool is_own_storage = is_library_symbol(use.variable) || use.object == backend::Finding::kWholeKernel;
  return read.role == Role::kRead && is_own_storage && has_no_user_frame(read);
}

// CUB's merge sort reads its partitions just ahead of its wait for the kernel that writes them. That kernel lets no
// dependent start before its own blocks have exited.
bool is_early_read_of_partitions(const backend::Finding& race) {
  const Place &read = race.places[0], &write = race.places[1];
  constexpr std::string_view kHeader = "cub/agent/agent_merge_sort.cuh";
  return contains(read.kernel, "26DeviceMergeSortMergeKernel") &&
         contains(write.kernel, "30DeviceMergeSortPartitionKernel") && !is_write(read) &&
         !contains(race.message, "another stream") && may_be_made_by(read, kHeader) && may_be_made_by(write, kHeader);
}

}  // namespace

bool is_library_idiom(const backend::Finding& found) {
  if (found.places.size() < 2 || !is_library_symbol(found.places[0].kernel)) return false;
  if (found.kind == backend::FindingKind::kRace) return is_intended_race(found) || is_early_read_of_partitions(found);
  return found.kind == backend::FindingKind::kUninitialized && is_read_past_tile(found);
}

}  // namespace twinwarp::internal::findings
