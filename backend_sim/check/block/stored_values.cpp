#include "backend_sim/check/block/stored_values.h"

namespace twinwarp::sim::check {

bool StoredValues::agree_where_shared(const Footprint& footprint) const {
  bool agree = true;
  for_each_bit(lanes_at_step(footprint, 0) & footprint.lanes & footprint.lanes << 1, [&](unsigned lane) {
    for (unsigned piece = 0; piece < pieces_; ++piece)
      agree &= at(AccessForm::kValue, piece, lane) == at(AccessForm::kValue, piece, lane - 1);
  });
  return agree;
}

ByteMask StoredValues::unchanged(const std::byte* memory, const Footprint& footprint, std::uint32_t lanes) const {
  ByteMask bytes = 0;
  for_each_bit(lanes, [&](unsigned lane) {
    for (unsigned piece = 0; piece < pieces_; ++piece) {
      const std::uint64_t offset = footprint.at(lane) + piece * form_.piece_bytes;
      const std::uint32_t value = at(AccessForm::kValue, piece, lane);
      if (std::memcmp(memory + offset, &value, form_.piece_bytes) == 0)
        bytes |= mask_of(offset % kLineBytes, form_.piece_bytes);
    }
  });
  return bytes;
}

void StoredValues::write_lanes(std::byte* memory, const Footprint& footprint, std::uint32_t lanes) const {
  const auto write_pieces = [&]<class Piece>(Piece) {
    for (unsigned piece = 0; piece < pieces_; ++piece) {
      for_each_bit(lanes, [&](unsigned lane) {
        const auto value = static_cast<Piece>(at(AccessForm::kValue, piece, lane));
        std::memcpy(memory + footprint.at(lane) + piece * sizeof value, &value, sizeof value);
      });
    }
  };
  if (form_.piece_bytes == 4) return write_pieces(std::uint32_t{});
  form_.piece_bytes == 2 ? write_pieces(std::uint16_t{}) : write_pieces(std::uint8_t{});
}

}  // namespace twinwarp::sim::check
