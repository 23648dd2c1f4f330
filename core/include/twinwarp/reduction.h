#pragma once

#include <memory>
#include <string>

#include "twinwarp/array.h"
#include "twinwarp/device.h"
#include "twinwarp/export.h"
#include "twinwarp/parameter.h"

namespace twinwarp {

// For 32- and 64-bit integers and floats. kMin and kMax ignore NaNs.
enum class Operator { kSum, kMin, kMax };

namespace internal {
namespace reduction {
class Reducer;
}
TWINWARP_API std::shared_ptr<reduction::Reducer> make_reducer(const Device& device, Type type, Operator combine);
TWINWARP_API std::shared_ptr<reduction::Reducer> make_reducer(const Device& device, Type type,
                                                              const std::string& source);
TWINWARP_API void reduce(reduction::Reducer& reducer, const Stream* stream, CopyEnd values, void* result);
}  // namespace internal

// Combines an array's elements into one, in an order that depends only on their number. So a sum of floats has the
// same bits on every run and on both backends.
template <typename T>
class Reduction {
 public:
  // This needs no compiler.
  Reduction(const Device& device, Operator combine) : reducer_(internal::make_reducer(device, type_of<T>(), combine)) {}
  // Compiles CUDA source that defines `__device__ T combine(T, T)`, which must be associative and commutative.
  Reduction(const Device& device, const std::string& source)
      : reducer_(internal::make_reducer(device, type_of<T>(), source)) {}

  // Each waits for its result. The sum of an empty array is 0, and any other reduction of one throws.
  T operator()(const Array<T>& values) const { return run(nullptr, values); }
  T operator()(const Stream& stream, const Array<T>& values) const { return run(&stream, values); }

 private:
  T run(const Stream* stream, const Array<T>& values) const {
    T result{};
    internal::reduce(*reducer_, stream, {values.elements(), &values.memory()}, &result);
    return result;
  }

  std::shared_ptr<internal::reduction::Reducer> reducer_;
};

}  // namespace twinwarp
