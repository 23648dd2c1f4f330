#pragma once

namespace llvm {
class Function;
}

namespace twinwarp::sim::schedule {

// Lowers each kCanonicalNan mark to a compare and a select, only for the uses that can distinguish one NaN from
// another.
void lower_canonical_nans(llvm::Function& function);

}  // namespace twinwarp::sim::schedule
