// Reads the containers that cuModuleLoadData takes: fatbins, their wrappers, cubins and PTX text.
#pragma once

#include <optional>
#include <string_view>

#include "core/backend_api/backend.h"

namespace twinwarp::internal::binary {

struct Fatbin {
  std::string_view bytes;  // Empty for a cubin or PTX text.
  backend::Image image;    // Owns a copy of the code.
  bool has_lto_ir = false;
  const char* const* link_inputs = nullptr;  // For a device link's output: its input fatbins, and then a null.
};

// A fatbin may have code for a dozen architectures. What is not unpacked has Form::unpack.
enum class Unpacking { kAll, kForDevice };

// `capability` is that of the device that will load the image. Throws if the image is not valid.
Fatbin read_image(const void* start, int capability, Unpacking unpacking);

// Returns the fatbin that `bytes` start with, or nothing if it is truncated or corrupt.
std::optional<Fatbin> read_fatbin(std::string_view bytes, int capability);

// Lists the forms of a fatbin that a program has registered, without their code. Empty if it is not valid.
std::vector<backend::Form> targets_of(const void* wrapper);

}  // namespace twinwarp::internal::binary
