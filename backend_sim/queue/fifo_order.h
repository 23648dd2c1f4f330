#pragma once

#include "backend_sim/queue/order_policy.h"

namespace twinwarp::sim::queue {

// The default policy: jobs start as soon as they are ready, in that order.
std::unique_ptr<OrderPolicy> make_fifo_order(QueueState& state);

}  // namespace twinwarp::sim::queue
