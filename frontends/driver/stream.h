// Streams and events.
#pragma once

#include "frontends/driver/context.h"
#include "frontends/driver/hints.h"

namespace twinwarp::driver {

struct Capture;

// The nodes after which a capture's next node comes.
struct Frontier {
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> data;
};

struct StreamObject {
  Stream stream;
  unsigned flags;
  std::atomic<int> priority;
  bool is_legacy = false;
  const std::uintptr_t id = next_handle();

  // Under the graphs' lock.
  std::vector<CUlaunchAttribute> hints{};
  std::shared_ptr<Capture> capture{};
  Frontier frontier{};
};

using Streams = Owned<CUstream, StreamObject>;
using FoundStream = Streams::Found;

// Also for the default streams' handles, which name those of the current context.
FoundStream stream_of(CUstream handle);
// Each holds for streams that are destroyed or made in the meantime too.
void wait_for_every_stream(Context& context, const Stream& waiter);
void wait_in_every_stream(Context& context, const Event& event);

struct EventObject {
  Event event;
  unsigned flags;
  std::atomic<bool> was_recorded = false;
  std::atomic<bool> is_captured = false;  // Its latest record was in a capture, which may have ended.

  // Under the graphs' lock.
  std::weak_ptr<Capture> capture{};
  Frontier frontier{};

  void record(const Stream& stream) {
    stream.record(event);
    was_recorded = true;
    is_captured = false;
  }
};

using Events = Owned<CUevent, EventObject>;

// Fails with the fault of any kernel that has had one, and does not wait.
void require_no_fault(Context& context);

}  // namespace twinwarp::driver
