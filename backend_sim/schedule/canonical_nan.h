#pragma once

namespace llvm {
class Function;
}

namespace twinwarp::sim {

// Makes each kCanonicalNan mark a compare and a select, for just those uses that could tell one NaN from another.
void lower_canonical_nans(llvm::Function& function);

}  // namespace twinwarp::sim
