#include "backend_sim/check/report/sites.h"

#include <algorithm>
#include <mutex>

#include "backend_sim/abi/check_calls.h"

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxCalled = 1 << 21;  // Beyond this many call chains, findings name no callers.

// For each instruction, whether it lies between a branch back and its target.
std::vector<bool> find_loops(const ptx::Function& function) {
  std::vector<bool> is_in_loop(function.body.size());
  std::size_t head = function.body.size();
  for (std::size_t index = function.body.size(); index-- > 0;) {
    for (const ptx::Operand& operand : function.body[index].operands) {
      if (operand.kind == ptx::Operand::Kind::kSymbol && operand.symbol.kind == ptx::Symbol::Kind::kLabel)
        head = std::min<std::size_t>(head, function.labels[operand.symbol.index].instruction);
    }
    is_in_loop[index] = head <= index;
  }
  return is_in_loop;
}

}  // namespace

std::uint32_t Sites::add_module(std::string_view digest, std::size_t lines) {
  const std::lock_guard lock(mutex_);
  if (const auto known = modules_.find(digest); known != modules_.end()) return known->second;
  if (lines >= kSiteBits - next_site_) {
    throw Error(
        {Code::kOutOfMemory, "the checked modules have over 500 million lines of PTX", "Check less in one process."});
  }
  return modules_[std::string(digest)] = std::exchange(next_site_, next_site_ + lines + 1);
}

void Sites::add_function(std::uint32_t first_site, const ptx::Module& module, const ptx::Function& function) {
  const std::vector<bool> is_in_loop = find_loops(function);
  const std::lock_guard lock(mutex_);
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
      entry->second.is_in_loop |= is_in_loop[&instruction - function.body.data()];
      line = &entry->second;
    }
    sites_.try_emplace(site, Site{name, instruction.position.line, line, instruction.mnemonic(),
                                  first_site + function.body.front().position.line});
  }
}

std::uint32_t Sites::called_from(std::uint32_t caller, std::uint32_t site) {
  const std::lock_guard lock(mutex_);
  return find_or_add_called(caller, site);
}

std::uint32_t Sites::find_or_add_called(std::uint32_t caller, std::uint32_t site) {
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
    if (function_of(outer.site) == function_of(site))
      return outer.caller == 0 ? site : find_or_add_called(outer.caller, site);
  }
  const std::uint32_t added = next_site_++;
  const std::uint32_t first_caller = split(caller).first_on_same_line, first_site = split(site).first_on_same_line;
  const std::uint32_t first =
      first_caller == caller && first_site == site ? added : find_or_add_called(first_caller, first_site);
  called_[added] = {caller, site, first};
  return added;
}

Sites::Called Sites::split(std::uint32_t site) const {
  if (const auto found = called_.find(site); found != called_.end()) return found->second;
  const auto found = sites_.find(site);
  return {0, site, found != sites_.end() && found->second.line != nullptr ? found->second.line->first_site : site};
}

backend::Place Sites::place_of(std::uint32_t site, Role role) const {
  const std::shared_lock lock(mutex_);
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

std::uint32_t Sites::first_on_same_line(std::uint32_t site) const {
  const std::shared_lock lock(mutex_);
  return split(site).first_on_same_line;
}

std::uint32_t Sites::first_in_same_source(std::uint32_t site) const {
  const std::shared_lock lock(mutex_);
  const Called parts = split(site);
  const auto found = sites_.find(parts.site);
  return found != sites_.end() && found->second.line == nullptr ? found->second.function : parts.first_on_same_line;
}

bool Sites::may_be_copies(std::uint32_t site, std::uint32_t other) const {
  const std::shared_lock lock(mutex_);
  if (split(site).first_on_same_line != split(other).first_on_same_line) return false;
  for (Called at{.caller = site}; at.caller != 0;) {
    at = split(at.caller);
    const auto found = sites_.find(at.site);
    if (found != sites_.end() && found->second.line != nullptr && found->second.line->is_in_loop) return true;
  }
  return false;
}

void Sites::note_source(std::uint32_t site, Source source) {
  const std::lock_guard lock(mutex_);
  sources_[site] = std::move(source);
}

Sites::Source Sites::source_of(std::uint32_t site) const {
  const std::shared_lock lock(mutex_);
  const auto found = sources_.find(site);
  return found != sources_.end() ? found->second : Source();
}

}  // namespace twinwarp::sim::check
