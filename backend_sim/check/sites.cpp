#include "check/sites.h"

#include "abi/check_calls.h"

namespace twinwarp::sim::check {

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
    // Line 0 is the compiler's own code, which counts with what comes before it.
    if (key.size() > 1) {
      const auto [entry, is_new] = lines_.try_emplace(key, Line{site});
      for (std::size_t i = 1; is_new && i < key.size(); i += 2)
        entry->second.source.push_back({module.files.at(key[i]), key[i + 1]});
      line = &entry->second;
    }
    sites_.try_emplace(site, Site{name, instruction.position.line, line, instruction.mnemonic()});
  }
}

backend::Place Sites::place_of(std::uint32_t site, std::string role) const {
  backend::Place place{.role = std::move(role)};
  const auto found = sites_.find(site);
  if (found == sites_.end()) return place;
  if (found->second.line != nullptr) place.source = found->second.line->source;
  place.ptx = {*found->second.module, found->second.ptx_line};
  place.instruction = found->second.instruction;
  return place;
}

std::uint32_t Sites::first_on_same_line(std::uint32_t site) const {
  const auto found = sites_.find(site);
  return found != sites_.end() && found->second.line != nullptr ? found->second.line->first_site : site;
}

}  // namespace twinwarp::sim::check
