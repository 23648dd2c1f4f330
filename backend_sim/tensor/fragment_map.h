// Moves a matrix between a warp's registers and an array with a word for each element.
#pragma once

#include <vector>

#include <array>
#include "backend_sim/abi/collectives.h"
#include "backend_sim/tensor/fragment.h"
#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::tensor {

struct Strides {
  unsigned row, column;

  unsigned offset_of(Coordinate cell) const { return cell.row * row + cell.column * column; }
};

class FragmentMap {
 public:
  FragmentMap(const Mma& mma, const Fragment& fragment, bool transposed, Strides strides);

  template <class Word>
  void unpack(const LaneWords* words, Word* elements) const;
  template <class Word>
  void pack(const Word* elements, LaneWords* words) const;

 private:
  // Which elements are contiguous in the array, and so can move as a vector.
  enum class Order { kNothing, kColumns, kRuns };

  const std::uint16_t* offsets_of(unsigned index) const { return &offsets_[index * kWarpSize]; }
  template <class Word>
  void unpack_elements(const LaneWords* words, Word* elements) const;
  template <class Stored>
  void unpack_runs(const LaneWords* words, std::uint32_t* elements) const;
  template <class Word>
  void pack_elements(const Word* elements, LaneWords* words) const;

  unsigned bits_, count_;
  Order order_ = Order::kNothing;
  cpu::Vectors vectors_ = cpu::widest_vectors();
  std::vector<std::uint16_t> offsets_;  // For each element index, the offsets of all lanes.
};

}  // namespace twinwarp::sim::tensor
