#include "frontends/driver/hints.h"

#include <algorithm>

namespace twinwarp::driver {
namespace {

// An H100's.
constexpr std::size_t kLargestWindow = 128 << 20;
constexpr unsigned kSyncDomains = 4;

bool is_valid(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  const CUaccessPolicyWindow& window = value.accessPolicyWindow;
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      return window.num_bytes <= kLargestWindow && window.hitRatio >= 0 && window.hitRatio <= 1 &&
             window.missProp != CU_ACCESS_PROPERTY_PERSISTING;
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
      return value.syncPolicy >= CU_SYNC_POLICY_AUTO && value.syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
      return value.memSyncDomain <= CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      return value.memSyncDomainMap.default_ < kSyncDomains && value.memSyncDomainMap.remote < kSyncDomains;
    default:
      return true;
  }
}

}  // namespace

CUlaunchAttributeValue get_hint(const std::vector<CUlaunchAttribute>& hints, CUlaunchAttributeID id) {
  const auto found = std::ranges::find(hints, id, &CUlaunchAttribute::id);
  if (found != hints.end()) return found->value;
  CUlaunchAttributeValue value{};
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP) value.memSyncDomainMap.remote = 1;
  if (id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) value.priority = -1;  // No policy has been chosen.
  return value;
}

void set_hint(std::vector<CUlaunchAttribute>& hints, CUlaunchAttributeID id, CUlaunchAttributeValue value) {
  require(is_valid(id, value));
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value.priority = std::clamp(value.priority, kGreatestPriority, kMinPriority);
  std::erase_if(hints, [&](const CUlaunchAttribute& hint) { return hint.id == id; });
  hints.push_back({.id = id, .value = value});
}

}  // namespace twinwarp::driver
