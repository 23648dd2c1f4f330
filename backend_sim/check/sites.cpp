#include "backend_sim/check/sites.h"

#include <algorithm>

#include "backend_sim/abi/check_calls.h"

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxCalled = 1 << 21;  // Beyond this many call chains, findings name no callers.

}  // namespace

std::uint32_t Sites::add_module(std::string_view digest, std::size_t lines) {
  if (const auto known = modules_.find(digest); known != modules_.end()) return known->second;
  if (lines >= kSiteBits - next_site_) {
    throw Error(
        {Code::kOutOfMemory, "the checked modules have over 500 million lines of PTX", "Check less in one process."});
  }
  return modules_[std::string(digest)] = std::exchange(next_site_, next_site_ + lines + 1);
}

void Sites::add_function(std::uint32_t first_site, const ptx::Module& module, const ptx::Function& function) {
  const std::string* name = &module_names_.try_emplace(first_site, module.name).first->second;
  const Line* line = nullptr;
  for (const ptx::Instruction& instruction : function.body) {
    const std::uint32_t site = first_site + instruction.position.line;
    std::vector<std::uint32_t> key = {first_site};
    for (const ptx::SourceLocation* at = &instruction.source;; at = &function.inlined_calls[at->inlined_at - 1]) {
      if (at->line != 0 && module.files.contains(at->file)) key.insert(key.end(), {at->file, at->line});
      if (at->inlined_at == 0) break;
    }
    // Line 0 marks compiler-generated code, which is attributed to the preceding line.
    if (key.size() > 1) {
      const auto [entry, is_new] = lines_.try_emplace(key, Line{site});
      for (std::size_t i = 1; is_new && i < key.size(); i += 2)
        entry->second.source.push_back({module.files.at(key[i]), key[i + 1]});
      line = &entry->second;
    }
    sites_.try_emplace(site, Site{name, instruction.position.line, line, instruction.mnemonic(),
                                  first_site + function.body.front().position.line});
  }
}

std::uint32_t Sites::called_from(std::uint32_t caller, std::uint32_t site) {
  const std::uint64_t key = std::uint64_t{caller} << 32 | site;
  if (const auto known = by_caller_and_site_.find(key); known != by_caller_and_site_.end()) return known->second;
  if (by_caller_and_site_.size() >= kMaxCalled || next_site_ >= kSiteBits / 2) return site;
  const std::uint32_t added = add_called(caller, site);
  return by_caller_and_site_[key] = added;
}

std::uint32_t Sites::add_called(std::uint32_t caller, std::uint32_t site) {
  const auto function_of = [&](std::uint32_t plain) {
    const auto found = sites_.find(plain);
    return found != sites_.end() ? found->second.function : 0;
  };
  // A recursion counts as its outermost call, or one fault would be a finding at each depth.
  for (Called outer{.caller = caller}; outer.caller != 0;) {
    outer = split(outer.caller);
    if (function_of(outer.site) == function_of(site)) return outer.caller == 0 ? site : called_from(outer.caller, site);
  }
  const std::uint32_t added = next_site_++;
  const std::uint32_t first_caller = first_on_same_line(caller), first_site = first_on_same_line(site);
  const std::uint32_t first =
      first_caller == caller && first_site == site ? added : called_from(first_caller, first_site);
  called_[added] = {caller, site, first};
  return added;
}

Sites::Called Sites::split(std::uint32_t site) const {
  if (const auto found = called_.find(site); found != called_.end()) return found->second;
  const auto found = sites_.find(site);
  return {0, site, found != sites_.end() && found->second.line != nullptr ? found->second.line->first_site : site};
}

backend::Place Sites::place_of(std::uint32_t site, Role role) const {
  backend::Place place{.role = role};
  for (Called at{.caller = site}; at.caller != 0;) {
    at = split(at.caller);
    const auto found = sites_.find(at.site);
    if (found == sites_.end()) break;
    const Site& plain = found->second;
    if (plain.line != nullptr) std::ranges::copy(plain.line->source, std::back_inserter(place.source));
    if (!place.instruction.empty()) continue;
    place.ptx = {*plain.module, plain.ptx_line};
    place.instruction = plain.instruction;
  }
  return place;
}

std::uint32_t Sites::first_on_same_line(std::uint32_t site) const { return split(site).first_on_same_line; }

}  // namespace twinwarp::sim::check
