#include "core/bundle/merge.h"

#include <algorithm>

#include "support/access.h"

namespace twinwarp::internal::bundle {
namespace {

void unite(std::vector<std::string_view>& into, const std::vector<std::string_view>& words) {
  for (const std::string_view word : words) {
    if (std::ranges::find(into, word) == into.end()) into.push_back(word);
  }
}

void copy_shared_parts(BundleState& into, const BundleState& from) {
  unite(into.options, from.options);
  unite(into.tools, from.tools);
  unite(into.callbacks, from.callbacks);
  unite(into.extensions, from.extensions);
  into.error_messages.insert(from.error_messages.begin(), from.error_messages.end());
}

void copy_module(BundleState& into, const BundleState& from, std::size_t module) {
  const auto copy = [&](auto& copies, const auto& items) {
    for (const auto& item : items) {
      if (item.module == module) copies.emplace_back(item).module = into.modules.size();
    }
  };
  copy(into.kernels, from.kernels);
  copy(into.variables, from.variables);
  into.modules.push_back(from.modules.at(module));
}

}  // namespace

BundleState merge_bundles(std::span<const Bundle> bundles) {
  BundleState merged;
  for (const Bundle& bundle : bundles) {
    const BundleState& state = *Access::state(bundle);
    copy_shared_parts(merged, state);
    for (std::size_t module = 0; module < state.modules.size(); ++module) copy_module(merged, state, module);
  }
  return merged;
}

BundleState extract_module(const Bundle& bundle, std::size_t module) {
  BundleState extracted;
  copy_shared_parts(extracted, *Access::state(bundle));
  copy_module(extracted, *Access::state(bundle), module);
  return extracted;
}

}  // namespace twinwarp::internal::bundle
