#include "backend_sim/check/block/products.h"

#include "backend_sim/check/instrument/matrix_shadows.h"
#include "backend_sim/tensor/descriptor.h"

namespace twinwarp::sim::check {

Products::Warp& Products::warp_at(unsigned warp) {
  if (warp >= warps_.size()) warps_.resize((warp / kWarpgroupWarps + 1) * kWarpgroupWarps);
  return warps_[warp];
}

void Products::read_matrix(const Touch& like, const tensor::Fragment& matrix, const LaneWords* descriptor,
                           unsigned first_row, bool transposed, LaneWords* origins) {
  using tensor::kTileRowBytes;
  const std::uint32_t thread = like.record.thread;
  std::memset(origins, 0, matrix.rows / tensor::kTileRows * sizeof(LaneWords));
  // Swizzling visits a line's chunks apart from each other.
  constexpr unsigned kMaxLines = (1 << 18) / kLineBytes;
  thread_local std::array<std::uint8_t, kMaxLines> chunks{};
  thread_local std::vector<std::uint16_t> lines;
  lines.clear();
  Extent known;
  const tensor::MatrixDescriptor layout(descriptor[0][0] | std::uint64_t{descriptor[1][0]} << 32);
  layout.for_each_chunk(
      matrix, first_row, transposed, [&](unsigned address, unsigned /*tile*/, unsigned row, unsigned index) {
        if (!known.holds(address, kTileRowBytes)) {
          const Extent* extent =
              bounds_.find({thread, Space::kShared, address, 0, kTileRowBytes, false, /*is_copy=*/true});
          if (extent == nullptr || extent->region.is_reserved || address >= kMaxLines * kLineBytes) return;
          known = *extent;
        }
        if (chunks[address / kLineBytes] == 0) lines.push_back(address / kLineBytes);
        chunks[address / kLineBytes] |= 1U << address % kLineBytes / kTileRowBytes;
        const Page& page = known.region.shadow->page(address);
        if ((page.unset.bytes_in(line_in_page(address)) & mask_of(address % kLineBytes, kTileRowBytes)) == 0) return;
        for (unsigned half = 0; half < kTileRowBytes / 2; ++half) {
          std::uint32_t& origin = origins[row / tensor::kTileRows][4 * (transposed ? half : index)];
          origin = std::max(origin, values_.read(known.region, page, address + 2 * half, 2, thread).origin);
        }
      });
  for (const unsigned line : lines) {
    for_each_bit(std::exchange(chunks[line], 0), [&](unsigned chunk) {
      reads_.add(known.region, line * kLineBytes + chunk * kTileRowBytes, kTileRowBytes, like, false);
    });
  }
  reads_.flush();
}

void Products::issue(std::uint32_t first_thread, const tensor::Mma& mma, const LaneWords* operands,
                     LaneWords* results) {
  const unsigned warp = first_thread / kWarpSize;
  block_.order.sync_lanes({warp, ~0U}, true);
  Touch like{.record = block_.record_of(first_thread), .proxy = kAsyncShared};
  like.record.manner = Manner::kProduct;
  like.record.time = warp_at(warp).issued++;
  const auto group = std::span(warps_).subspan(warp - warp % kWarpgroupWarps, kWarpgroupWarps);
  like.follows_own_wait =
      std::ranges::any_of(group, [&](const Warp& each) { return each.completed > like.record.time; });

  const instrument::ProductTiles tiles = instrument::tiles_of(mma);
  LaneWords origins[instrument::ProductTiles::kMax];
  if (mma.has(tensor::Mma::kSharedA)) {
    read_matrix(like, mma.fragment_a(), operands, warp % kWarpgroupWarps * mma.m, mma.has(tensor::Mma::kTransposedA),
                origins);
  } else {
    std::memcpy(origins, operands, tiles.of_rows * sizeof(LaneWords));
  }
  read_matrix(like, mma.fragment_b(), operands + 2, 0, mma.has(tensor::Mma::kTransposedB), origins + tiles.of_rows);
  instrument::spread_origins(tiles, origins, results);
  std::ranges::fill(results[tiles.results()], warp_at(warp).issued);
}

void Products::commit(WarpLanes lanes) {
  Warp& warp = warp_at(lanes.warp);
  for_each_bit(lanes.mask, [&](unsigned lane) {
    if (++warp.commits_by_lane[lane] <= warp.commits) return;
    ++warp.commits;
    warp.groups.commit(warp.issued);
  });
}

std::uint32_t Products::wait(WarpLanes lanes, std::uint32_t in_flight) {
  Warp& warp = warp_at(lanes.warp);
  const std::uint32_t end =
      warp.groups.end_with(in_flight + warp.commits - warp.commits_by_lane[std::countr_zero(lanes.mask)]);
  if (end > warp.completed) {
    warp.completed = end;
    const Record operation{
        .thread = lanes.first_thread(), .manner = Manner::kProduct, .block = block_.order.block(), .time = end - 1};
    block_.order.acquire_warp(lanes.warp, {.known = block_.order.completion_of(operation)});
  }
  return warp.completed;
}

}  // namespace twinwarp::sim::check
