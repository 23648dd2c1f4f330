// Maps differing pages to the arrays and elements that a user knows.
#pragma once

#include <schema/capture_generated.h>

#include <map>

#include "ptx/analysis/behaviour.h"
#include "twinwarp/capture.h"

namespace twinwarp::internal::compare {

class Comparison {
 public:
  // `behaviour` helps to infer an array's type where the kernel's signature does not state it.
  Comparison(const capture::LaunchT& launch, const ptx::Behaviour& behaviour, const Tolerance& tolerance);

  // The part of a region from one pointer among the arguments to the next.
  struct Extent {
    Address start, end;
    Type type;  // The element type, if the signature states a scalar.

    bool fits(const capture::RegionT& region, Type element) const;
  };
  Extent extent_at(const capture::RegionT& region, Address address) const;

  // Adds the two versions of the bytes at `offset` in the region. Call it in address order.
  void add(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes replayed);

  // Whether no bit differs, regardless of the tolerance.
  bool is_exact() const { return is_exact_; }
  // In the order of the arguments, and then of addresses.
  std::vector<Difference> take_differences();

 private:
  // A word of an argument, which may be an address.
  struct Pointer {
    std::size_t argument;
    std::size_t offset;  // In the argument.
    const capture::ParameterT* parameter;
  };

  struct Array {
    Address start, end;
    Difference difference;
  };

  // `recorded` and `replayed` have some of the bytes from `address` on.
  Array& array_at(const capture::RegionT& region, Address address, Bytes recorded, Bytes replayed);
  void add_element(Array& array, std::uint64_t index, std::uint64_t recorded, std::uint64_t replayed) const;

  ptx::Behaviour behaviour_;
  Tolerance tolerance_;
  std::map<Address, Pointer> pointers_;
  std::map<Address, Array> arrays_;
  bool is_exact_ = true;
};

}  // namespace twinwarp::internal::compare
