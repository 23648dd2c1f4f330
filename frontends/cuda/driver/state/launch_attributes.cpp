#include "frontends/cuda/driver/state/launch_attributes.h"

#include <algorithm>

namespace twinwarp::driver {
namespace {

// An H100's limits.
constexpr std::size_t kMaxWindowBytes = 128 << 20;
constexpr unsigned kSyncDomains = 4;

bool is_valid(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  const CUaccessPolicyWindow& window = value.accessPolicyWindow;
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      return window.num_bytes <= kMaxWindowBytes && window.hitRatio >= 0 && window.hitRatio <= 1 &&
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

CUlaunchAttributeValue get_attribute_value(const std::vector<CUlaunchAttribute>& attributes, CUlaunchAttributeID id) {
  const auto found = std::ranges::find(attributes, id, &CUlaunchAttribute::id);
  if (found != attributes.end()) return found->value;
  CUlaunchAttributeValue value{};
  if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP) value.memSyncDomainMap.remote = 1;
  if (id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) value.priority = -1;  // No policy has been chosen.
  return value;
}

void set_attribute_value(std::vector<CUlaunchAttribute>& attributes, CUlaunchAttributeID id,
                         CUlaunchAttributeValue value) {
  require(is_valid(id, value));
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value.priority = std::clamp(value.priority, kGreatestPriority, kMinPriority);
  std::erase_if(attributes, [&](const CUlaunchAttribute& attribute) { return attribute.id == id; });
  attributes.push_back({.id = id, .value = value});
}

}  // namespace twinwarp::driver
