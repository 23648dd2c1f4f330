// How the profile sorts instructions.
#pragma once

#include <optional>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

enum class InstructionClass {
  kInteger,  // Also logic and predicates.
  kHalf,
  kFloat,
  kDouble,
  kSpecialFunction,
  kConversion,
  kMove,
  kTensor,
  kMemory,
  kTexture,
  kSynchronization,  // Also the collectives of a warp.
  kControl,
};

InstructionClass class_of(const Instruction& instruction);

enum class AccessKind { kLoad, kStore, kAtomic, kCopy };

// Empty unless the instruction's lanes each name an address. So a bulk copy and a parameter have none.
std::optional<AccessKind> access_kind_of(const Instruction& instruction);

}  // namespace twinwarp::ptx
