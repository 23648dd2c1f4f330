#pragma once

#include "core/backend_api/snapshots.h"

namespace twinwarp::cuda {

class Context;
class ReplayedPages;

std::unique_ptr<backend::Snapshots> make_snapshots(Context& context, ReplayedPages& replayed);

}  // namespace twinwarp::cuda
