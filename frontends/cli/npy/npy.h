// NumPy's .npy format, versions 1 to 3, for arrays of numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/parameter.h"

namespace twinwarp::cli::npy {

struct Dtype {
  // "float32"
  static const Dtype* named(std::string_view name);
  static std::string all_names();

  std::uint32_t size() const { return scalar.size * parts; }

  std::string_view name;
  std::string_view code;  // "f4"
  Type scalar;
  std::uint32_t parts = 1;  // 2 for a complex number.
};

// Always in C order and little-endian.
struct Array {
  // Returns nullopt on overflow.
  std::optional<std::size_t> size_in_bytes() const;

  const Dtype* dtype = nullptr;
  std::vector<std::uint64_t> shape;
  std::string data;
};

// Throws unless an array of this size fits in memory twice: here, and on a simulated device.
void require_fits_in_memory(std::uint64_t bytes, std::string_view name);

// Throws Error, whose message calls the file `name`.
Array parse_npy(std::string_view file, std::string_view name);

// The bytes that precede the data in the file.
std::string npy_header(const Array& array);

}  // namespace twinwarp::cli::npy
