// What observers are told about. The simulator owns these, and each outlives the events that name it.
#pragma once

#include <optional>
#include <string_view>

#include "backend_sim/jit/kernel_source.h"
#include "backend_sim/observe/attachments.h"
#include "twinwarp/types.h"

namespace twinwarp::sim::observe {

struct ModuleInfo {
  const ptx::Module& ptx;  // A kernel's body may be unparsed until the program asks for that kernel.
  std::string_view text;
  std::string_view digest;  // A hash of `text`.
  Attachments attachments;
};

struct KernelInfo {
  const ModuleInfo& module;
  const jit::KernelSource& source;
  Attachments attachments;
};

struct LaunchInfo {
  const KernelInfo* kernel = nullptr;
  LaunchConfig config;
  Attachments attachments;
};

struct StreamInfo {
  // Work on the legacy stream waits for all blocking streams, and theirs for it.
  enum class Kind { kLegacy, kBlocking, kNonBlocking };

  Kind kind;
  Attachments attachments;
};

// One cuEventRecord.
struct EventInfo {
  Attachments attachments;
};

// A stream's memcpy, or with no source its memset. Either end may be pageable host memory.
struct CopyInfo {
  Address to;
  std::optional<Address> from;
  std::size_t bytes;
};

}  // namespace twinwarp::sim::observe
