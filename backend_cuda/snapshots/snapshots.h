#pragma once

#include "backend_cuda/snapshots/replayed_pages.h"
#include "core/backend_api/snapshots.h"

namespace twinwarp::cuda::snapshots {

std::unique_ptr<backend::Snapshots> make_snapshots(driver::Context& context, ReplayedPages& replayed);

}  // namespace twinwarp::cuda::snapshots
