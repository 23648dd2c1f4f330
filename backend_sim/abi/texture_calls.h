// The natives behind texture and surface instructions. Each load returns two of its four results, or 8 of its 16 bytes.
#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

enum class Geometry : std::uint8_t { k1d, k2d, k3d, kLayered1d, kLayered2d, kCube, kLayeredCube };
enum class LevelFrom : std::uint8_t { kBase, kOperand, kGradients };
enum class OutOfRange : std::uint8_t { kTrap, kClamp, kZero };
enum class SurfaceOp : std::uint8_t { kMove, kAdd, kMin, kMax, kAnd, kOr };

// Each of these structs is passed as one integer constant.
struct FetchForm {
  Geometry geometry;
  LevelFrom level_from;
  std::uint8_t pair;
  std::uint8_t channel;  // For tld4.
};

struct SurfaceForm {
  Geometry geometry;
  OutOfRange out_of_range;
  SurfaceOp op;
  bool is_formatted;  // Then x counts texels and not bytes.
  bool is_signed;
  std::uint8_t bytes;
  std::uint16_t pair;
};

// `offsets` has a byte for each axis.
std::uint64_t sample_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint32_t form,
                             std::uint32_t layer, std::uint32_t offsets, float x, float y, float z, float level);
std::uint64_t gather_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint32_t form,
                             std::uint32_t layer, std::uint32_t offsets, float x, float y, float z);
// `z` is a slice or a layer.
std::uint64_t load_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint32_t form,
                           std::int32_t x, std::int32_t y, std::int32_t z, std::uint32_t level);
float level_from_gradients(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, float dx_x,
                           float dx_y, float dy_x, float dy_y);
// txq and suq.
std::uint32_t query_size(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint32_t axis,
                         std::uint32_t level);

std::uint64_t load_surface(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint64_t form,
                           std::int32_t x, std::int32_t y, std::int32_t z);
// Stores, or reduces.
void write_surface(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint64_t form,
                   std::int32_t x, std::int32_t y, std::int32_t z, std::uint64_t low, std::uint64_t high);

}  // namespace twinwarp::sim
