#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/backend_api/backend.h"

namespace twinwarp::internal {

struct LoadableImage {
  backend::Image image;  // It owns a copy of the code.
  std::string refusal;   // Why the simulator cannot run the very code that a GPU would. Mostly empty.
};

// Reads what cuModuleLoadData takes, for a device of this capability.
LoadableImage read_raw_image(const void* start, int capability);

struct Fatbin {
  std::string_view bytes;
  backend::Image image;
  bool has_lto_ir = false;
};

// The one that `bytes` start with; nothing if it is cut short or damaged.
std::optional<Fatbin> read_fatbin(std::string_view bytes, int capability);

// 90 for sm_90.
int architecture_of_cubin(const Elf64_Ehdr& header);

}  // namespace twinwarp::internal
