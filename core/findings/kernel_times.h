#pragma once

#include <vector>

#include "core/backend_api/backend.h"
#include "core/report/report.h"

namespace twinwarp::internal::findings {

// The report's list of kernels. Overloads share an entry, and the one that took longest comes first.
std::vector<report::Report::Kernel> list_kernels(const std::vector<backend::KernelUse>& uses);

}  // namespace twinwarp::internal::findings
