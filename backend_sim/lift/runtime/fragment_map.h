// Moves a matrix between a warp's registers and an array with a word for each element.
#pragma once

#include <vector>

#include "backend_sim/lift/marks.h"
#include "backend_sim/lift/runtime/fragment.h"
#include "backend_sim/numerics/host_vectors.h"

namespace twinwarp::sim {

struct Strides {
  unsigned row, column;

  unsigned offset_of(Cell cell) const { return cell.row * row + cell.column * column; }
};

class FragmentMap {
 public:
  FragmentMap(const Product& product, const Fragment& fragment, bool transposed, Strides strides);

  // Gives the end of the fragment's words.
  template <class Word>
  const LaneWords* unpack(const LaneWords* words, Word* elements) const;
  template <class Word>
  void pack(const Word* elements, LaneWords* words) const;

  // Zeroes the elements of each lane whose word is zero.
  void clear_unless(const LaneWords& keeps, auto* elements) const {
    for (unsigned i = 0; i < offsets_.size(); ++i) {
      if (keeps[i % kWarpSize] == 0) elements[offsets_[i]] = 0;
    }
  }

 private:
  // What lies together in the array, and so moves as a vector.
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
  numerics::Vectors vectors_ = numerics::widest_vectors();
  std::vector<std::uint16_t> offsets_;  // For each of a lane's elements, those of all lanes.
};

}  // namespace twinwarp::sim
