#include "core/findings/fixes.h"

#include <algorithm>
#include <utility>

#include "core/backend_api/finding_kind.h"

namespace twinwarp::internal::findings {
namespace {

using backend::FindingKind;

constexpr std::pair<FindingKind, std::string_view> kUsualFixes[] = {
    {FindingKind::kOutOfBounds, "Guard the index against the object's size, or allocate enough for the largest index."},
    {FindingKind::kMisaligned,
     "Align the address to the size of the access, by padding rows and offsets, or use narrower accesses."},
    {FindingKind::kUseAfterFree,
     "Free the memory after its last use: in the same stream, or after waiting for the work that uses it."},
    {FindingKind::kUninitialized,
     "Write the memory before it is read, or keep threads from using the elements that are never written."},
    {FindingKind::kRace,
     "Put a barrier, a release and an acquire, or a stream's event between the accesses, or make both atomic."},
    {FindingKind::kBarrierDivergence,
     "Move the barrier out of the divergent code, so that all threads of the block reach the same one."},
    {FindingKind::kBadMask,
     "Give each lane that takes part the same mask, which names them all, as from __ballot_sync() before the branch."},
    {FindingKind::kDeadlock,
     "Make sure that a running thread provides what the others wait for: check arrival counts, phases and unlocks."},
    {FindingKind::kTimeout,
     "Check the exit conditions of the kernel's loops, or raise the time limit if the kernel is only slow."},
    {FindingKind::kAssert, "Correct the input or the index that makes the asserted condition false."},
    {FindingKind::kMbarrier,
     "Initialise the mbarrier and synchronise before its first use, and match its counts to the arrivals and bytes."},
    {FindingKind::kFault, "Check the operands of the failing instruction, and the kernel's arguments."},
    {FindingKind::kLeak, "Free the memory on every path, or give it an owner whose destructor does."},
    {FindingKind::kDoubleFree, "Give the memory one owner, and set the pointer to null when it is freed."},
};
static_assert(std::size(kUsualFixes) == std::size(backend::kFindingKindNames));

}  // namespace

std::string_view usual_fix(std::string_view kind) {
  const auto* row = std::ranges::find(kUsualFixes, kind, [](const auto& each) { return to_string(each.first); });
  return row != std::end(kUsualFixes) ? row->second : "";
}

}  // namespace twinwarp::internal::findings
