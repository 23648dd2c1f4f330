// What threads know of earlier accesses, and pass on when they synchronise.
#pragma once

#include <algorithm>
#include <array>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/check/order/vector_clock.h"

namespace twinwarp::sim::check {

// The paths to memory that see an ordinary write only after a fence of their own.
enum Proxy : unsigned { kAsyncShared, kAsyncGlobal, kTensorMaps, kNoProxy };

struct Knowledge {
  bool is_empty() const { return visible.is_empty() && executed.is_empty(); }
  // The same accesses, with no promise that their writes are visible.
  Knowledge as_executed() const { return {.executed = visible | executed}; }

  Knowledge& operator|=(const Knowledge& other) {
    if (other.is_empty()) return *this;
    visible |= other.visible;
    executed |= other.executed;
    for (unsigned proxy = 0; proxy < kNoProxy; ++proxy) proxied[proxy] |= other.proxied[proxy];
    return *this;
  }

  VectorClock visible;  // What happens before.
  // What has merely finished, as a relaxed arrival or one of too narrow a scope shows. That is enough for a read.
  VectorClock executed;
  std::array<VectorClock, kNoProxy> proxied;  // What happens before a fence of that proxy.
};

// One Knowledge for each SyncScope.
struct Scoped : std::array<Knowledge, 3> {
  Knowledge& at(SyncScope scope) { return (*this)[static_cast<unsigned>(scope)]; }
  const Knowledge& at(SyncScope scope) const { return (*this)[static_cast<unsigned>(scope)]; }
};

// A fence and its atomic may be on opposite sides of a barrier, so incomplete release and acquire patterns are passed
// along too.
struct SyncState {
  SyncState& operator|=(const SyncState& other) {
    known |= other.known;
    for (unsigned scope = 0; scope < fenced.size(); ++scope) {
      fenced[scope] |= other.fenced[scope];
      pending[scope] |= other.pending[scope];
    }
    return *this;
  }

  Knowledge known;
  Scoped fenced;   // A strong write releases this.
  Scoped pending;  // A fence acquires this.
};

// What has been released at a word. The narrower scopes are for the latest block and cluster that did so.
struct Release {
  Scoped knowledge;
  std::uint64_t block = 0, cluster = 0;
};

}  // namespace twinwarp::sim::check
