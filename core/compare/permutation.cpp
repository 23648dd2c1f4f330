#include "core/compare/permutation.h"

#include <map>
#include <unordered_map>

#include "core/compare/cells.h"

namespace twinwarp::internal::compare {
namespace {

std::uint64_t recorded_in(const Cell& cell) { return bits_at(&cell.piece->recorded[cell.at], cell.bytes); }
std::uint64_t replayed_in(const Cell& cell) { return bits_at(&cell.piece->replayed[cell.at], cell.bytes); }
bool agrees(const Cell& cell) { return recorded_in(cell) == replayed_in(cell); }

// An element that the recording lacks goes to the cell that is nearest in rank.
void reorder_as_recorded(std::vector<Cell> cells) {
  std::erase_if(cells, agrees);
  std::ranges::sort(cells, {}, recorded_in);
  std::vector<std::uint64_t> values(cells.size()), unmatched_values;
  std::ranges::transform(cells, values.begin(), replayed_in);
  std::ranges::sort(values);
  const auto put = [](const Cell& cell, std::uint64_t value) {
    std::memcpy(&cell.piece->replayed[cell.at], &value, cell.bytes);
  };
  std::vector<Cell> unmatched_cells;
  auto value = values.begin();
  for (const Cell& cell : cells) {
    for (; value != values.end() && *value < recorded_in(cell); ++value) unmatched_values.push_back(*value);
    if (value != values.end() && *value == recorded_in(cell)) {
      put(cell, *value++);
    } else {
      unmatched_cells.push_back(cell);
    }
  }
  unmatched_values.insert(unmatched_values.end(), value, values.end());
  for (std::size_t index = 0; index < unmatched_cells.size(); ++index)
    put(unmatched_cells[index], unmatched_values[index]);
}

// Cells that have held the same value, in any trials, are in one group: a bucket of a sort, say.
std::map<std::size_t, std::vector<Cell>> groups_of(const std::vector<Cell>& cells) {
  std::vector<std::size_t> parents(cells.size());
  const auto root_of = [&](std::size_t index) {
    while (parents[index] != index) index = parents[index] = parents[parents[index]];
    return index;
  };
  std::unordered_map<std::uint64_t, std::size_t> first_holders;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    parents[index] = index;
    for (const std::byte* trial : cells[index].piece->trials) {
      const auto holder = first_holders.try_emplace(bits_at(trial + cells[index].at, cells[index].bytes), index).first;
      const std::size_t root = root_of(holder->second);
      parents[root_of(index)] = root;
    }
  }
  std::map<std::size_t, std::vector<Cell>> groups;
  for (std::size_t index = 0; index < cells.size(); ++index) groups[root_of(index)].push_back(cells[index]);
  return groups;
}

// Whether one trial has a unique value in the cell, while most of the others agree.
bool has_outlier(const Cell& cell) {
  std::map<std::uint64_t, std::size_t> counts;
  for (const std::byte* trial : cell.piece->trials) ++counts[bits_at(trial + cell.at, cell.bytes)];
  const auto [rarest, commonest] =
      std::ranges::minmax_element(counts, {}, [](const auto& entry) { return entry.second; });
  return rarest->second == 1 && 2 * commonest->second >= cell.piece->trials.size();
}

}  // namespace

bool is_permuted(const SampledArray& array, std::size_t element_bytes) {
  std::vector<std::uint64_t> sums(array.pieces.front().trials.size());
  bool has_varied = false;
  for_each_cell(array, element_bytes, [&](const Piece& piece, std::size_t at, std::size_t size) {
    if (!varies(piece.trials, at, size)) return;
    has_varied = true;
    for (std::size_t trial = 0; trial < sums.size(); ++trial) {
      std::uint64_t hash = (bits_at(piece.trials[trial] + at, size) + 1) * 0x9e3779b97f4a7c15;
      hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9;
      sums[trial] += hash ^ hash >> 29;
    }
  });
  return has_varied && std::ranges::count(sums, sums.front()) == std::ssize(sums);
}

void excuse_permutation(const SampledArray& array, std::size_t element_bytes) {
  std::vector<Cell> varying, left;
  for_each_cell(array, element_bytes, [&](const Piece& piece, std::size_t at, std::size_t bytes) {
    if (bytes == element_bytes && varies(piece.trials, at, bytes)) varying.push_back({&piece, at, bytes});
  });
  for (auto& [root, group] : groups_of(varying)) reorder_as_recorded(std::move(group));

  // In a hash table, a rare order moves an element that few other orders move. A GPU's order may do so about as often.
  for_each_cell(array, element_bytes, [&](const Piece& piece, std::size_t at, std::size_t bytes) {
    if (bytes == element_bytes && !agrees({&piece, at, bytes})) left.push_back({&piece, at, bytes});
  });
  if (left.empty() || array.pieces.front().trials.size() < kMinTrialsForOutliers) return;
  if (std::ssize(left) <= std::ranges::count_if(varying, has_outlier)) reorder_as_recorded(std::move(left));
}

}  // namespace twinwarp::internal::compare
