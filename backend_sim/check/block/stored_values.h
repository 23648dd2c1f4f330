// The values that a strand stores, from the operands of check_access.
#pragma once

#include "backend_sim/check/block/footprint.h"

namespace twinwarp::sim::check {

class StoredValues {
 public:
  StoredValues(AccessForm form, const StrandOperands& operands)
      : form_(form), pieces_(form.pieces()), operands_(operands) {}

  std::uint32_t at(AccessForm::Operand operand, unsigned piece, unsigned lane) const {
    return operands_.at<std::uint32_t>(AccessForm::of_piece(operand, piece), lane);
  }

  // It may also count inactive lanes.
  bool may_have_unset() const {
    std::uint32_t origins = 0;
    for (unsigned piece = 0; piece < pieces_; ++piece) {
      const unsigned operand = AccessForm::of_piece(AccessForm::kOrigin, piece);
      if (operands_.is_uniform(operand)) {
        origins |= operands_.at<std::uint32_t>(operand, 0);
        continue;
      }
      for (unsigned lane = 0; lane < kWarpSize; ++lane) origins |= operands_.row<std::uint32_t>(operand)[lane];
    }
    return origins != 0;
  }

  // Whether each lane has the value of the previous one, where it has its address.
  bool agree_where_shared(const Footprint& footprint) const;

  // The bytes of the lanes whose values are in memory already. `memory` is for the footprint's offset 0.
  ByteMask unchanged(const std::byte* memory, const Footprint& footprint, std::uint32_t lanes) const;

  void write(std::byte* memory, const Footprint& footprint, const LinePart& part) const {
    const bool is_row = part.bytes == ~ByteMask{0} && form_.bytes == 4 && form_.piece_bytes == 4 &&
                        !operands_.is_uniform(AccessForm::kValue);
    if (!is_row) return write_lanes(memory, footprint, part.lanes);
    std::memcpy(memory + part.offset, operands_.row<std::uint32_t>(AccessForm::kValue) + std::countr_zero(part.lanes),
                kLineBytes);
  }

 private:
  void write_lanes(std::byte* memory, const Footprint& footprint, std::uint32_t lanes) const;

  AccessForm form_;
  unsigned pieces_;
  const StrandOperands& operands_;
};

}  // namespace twinwarp::sim::check
