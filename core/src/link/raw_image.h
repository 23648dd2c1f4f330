#pragma once

#include <elf.h>

#include <optional>
#include <string_view>

#include "backend/backend.h"

namespace twinwarp::internal {

// Reads what cuModuleLoadData takes. The image owns a copy of the code.
backend::Image read_raw_image(const void* start);

struct Fatbin {
  std::string_view bytes;
  backend::Image image;
  bool has_lto_ir = false;
};

// The one that `bytes` start with; nothing if it is cut short or damaged.
std::optional<Fatbin> read_fatbin(std::string_view bytes);

// 90 for sm_90.
int architecture_of_cubin(const Elf64_Ehdr& header);

}  // namespace twinwarp::internal
