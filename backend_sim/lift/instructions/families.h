// The families of instructions. Each is one file, with a namespace of its own for its many short names.
#pragma once

#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift::instructions {

// clang-format off
namespace integer { Family family(); }
namespace logic { Family family(); }
namespace floating_point { Family family(); }
namespace approximate { Family family(); }
namespace comparison { Family family(); }
namespace conversion { Family family(); }
namespace video { Family family(); }
namespace data_movement { Family family(); }
namespace atomic { Family family(); }
namespace synchronization { Family family(); }
namespace mbarrier { Family family(); }
namespace async_copy { Family family(); }
namespace texture { Family family(); }
namespace warp_matrix { Family family(); }
namespace warpgroup { Family family(); }
namespace cluster { Family family(); }
namespace control { Family family(); }
// clang-format on

}  // namespace twinwarp::sim::lift::instructions
