#include "backend_sim/debug/symbols/program_map.h"

#include <algorithm>
#include <set>

#include "backend_sim/debug/symbols/join_tails.h"
#include "backend_sim/lift/kernel/branch_targets.h"
#include "ptx/parser/lazy_module.h"
#include "support/round_up.h"

namespace twinwarp::sim::debug {
namespace {

constexpr std::size_t kMaxInlineDepth = 200;
constexpr std::uint64_t kMaxResultBytes = 1 << 16;

// Inlined code, and the lines of one function or inlined copy, in the order in which the PTX first has them.
struct Scope {
  struct Item {
    SourceLine line;
    std::optional<std::size_t> inner;  // The scope that this line calls. Without one, the item is the line itself.
    SlotId slot = kNoSlot;
  };

  std::string symbol;
  std::vector<Item> items;
  std::map<SourceLine, std::size_t> lines;                                               // Their items.
  std::map<std::tuple<SourceLine, std::uint32_t, std::string_view>, std::size_t> calls;  // Their scopes.
};

class FunctionMapper {
 public:
  FunctionMapper(ProgramMap& program, const std::map<std::uint32_t, std::uint32_t>& file_numbers,
                 const ptx::Function& function)
      : program_(program), file_numbers_(file_numbers), function_(function) {}

  std::optional<FunctionMap> run(std::optional<std::size_t> unit) {
    const auto first =
        std::ranges::find_if(function_.body, [&](const auto& each) { return outermost(each).line != 0; });
    if (first == function_.body.end() && !function_.is_kernel) return std::nullopt;
    map_ = {.symbol = function_.name, .is_kernel = function_.is_kernel, .entry = next_slot()};
    const SourceLine declared = first != function_.body.end() ? outermost(*first) : SourceLine();
    program_.slots.push_back({declared, /*starts_row=*/true});
    program_.slots.push_back({declared});
    map_.body = map_.end = next_slot();
    if (declared.line == 0) return std::move(map_);

    // Compilers give a prologue the function's own line, with no column.
    prologue_end_ = std::ranges::find_if(first, function_.body.end(),
                                         [&](const ptx::Instruction& each) {
                                           return each.source.column != 0 ||
                                                  (each.source.line != 0 && line_of(each.source) != declared);
                                         }) -
                    function_.body.begin();
    map_.unit = unit;
    unit ? follow_ptx() : group_by_line();
    map_.end = next_slot();
    if (function_.results.size() == 1 && function_.variables[function_.results[0]].size() <= kMaxResultBytes)
      map_.frame.result_bytes = function_.variables[function_.results[0]].size();
    map_.frame.bytes += round_up(map_.frame.result_bytes + 1, 16);
    return std::move(map_);
  }

 private:
  SlotId next_slot() const { return program_.slots.size(); }

  SourceLine line_of(const ptx::SourceLocation& at) const {
    const auto file = file_numbers_.find(at.file);
    if (file == file_numbers_.end() || at.line == 0 || program_.is_builtin(file->second)) return {};
    return {file->second, at.line};
  }

  // From the function's own line to the innermost inlined one.
  std::vector<const ptx::SourceLocation*> chain_of(const ptx::Instruction& instruction) const {
    std::vector<const ptx::SourceLocation*> chain = {&instruction.source};
    while (chain.back()->inlined_at != 0) chain.push_back(&function_.inlined_calls[chain.back()->inlined_at - 1]);
    std::ranges::reverse(chain);
    return chain;
  }

  SourceLine outermost(const ptx::Instruction& instruction) const { return line_of(*chain_of(instruction).front()); }

  void assign(const ptx::Instruction& instruction, SlotId slot) { map_.slots.emplace(position_of(instruction), slot); }

  // A label starts a slot, since it may start a variable's scope or location.
  void follow_ptx() {
    std::multimap<std::uint32_t, std::string_view> labels;
    for (const ptx::Label& label : function_.labels) labels.emplace(label.instruction, label.name);
    const std::set<std::uint32_t> targets = lift::kernel::branch_targets(function_);
    const std::vector<bool> is_in_tail = find_join_tails(function_);
    bool needs_row = false;
    for (std::uint32_t index = 0; index <= function_.body.size(); ++index) {
      if (index == prologue_end_) map_.body = next_slot();
      const PtxPosition position =
          index < function_.body.size() ? position_of(function_.body[index]) : PtxPosition(~0U, 0);
      const auto [first_label, last_label] = labels.equal_range(index);
      for (auto label = first_label; label != last_label; ++label)
        map_.labels.try_emplace(std::string(label->second), index == 0 ? map_.entry : next_slot(), position);
      if (index == function_.body.size()) break;
      const ptx::Instruction& instruction = function_.body[index];
      const SourceLine before = program_.slots.back().source,
                       line = is_in_tail[index] ? SourceLine() : line_of(instruction.source);
      needs_row |= index == prologue_end_ || (index > prologue_end_ && targets.contains(index));
      const bool starts_row = line.line != 0 && (needs_row || line != before);
      if (starts_row || (index != 0 && first_label != last_label))
        program_.slots.push_back({starts_row ? line : before, starts_row});
      needs_row &= !starts_row;
      if (line.line != 0) assign(instruction, next_slot() - 1);
    }
    map_.variables = function_.variables;
  }

  void group_by_line() {
    std::vector<std::tuple<const ptx::Instruction*, std::size_t, std::size_t>> items;  // With a scope and its item.
    scopes_.emplace_back();
    for (std::size_t index = 0; index < function_.body.size(); ++index) {
      const ptx::Instruction& instruction = function_.body[index];
      if (index < prologue_end_) {
        assign(instruction, map_.prologue());
      } else if (const auto item = add_item(instruction)) {
        items.emplace_back(&instruction, item->first, item->second);
      }
    }
    if (items.empty()) return;
    program_.slots.push_back({.source = scopes_[0].items[0].line, .starts_row = true, .is_statement = false});
    map_.inlined = lay_out(0, kNoSlot);
    for (const auto& [instruction, scope, item] : items) assign(*instruction, scopes_[scope].items[item].slot);
  }

  // A built-in function's code belongs to the line that calls it.
  std::optional<std::pair<std::size_t, std::size_t>> add_item(const ptx::Instruction& instruction) {
    std::vector<const ptx::SourceLocation*> chain = chain_of(instruction);
    if (chain.back()->line == 0) return std::nullopt;
    chain.erase(std::ranges::find_if(chain, [&](const auto* at) { return line_of(*at).line == 0; }), chain.end());
    chain.resize(std::min(chain.size(), kMaxInlineDepth));
    for (std::size_t level = 0, scope = 0; level < chain.size(); ++level) {
      const SourceLine line = line_of(*chain[level]);
      const auto [item, is_new_line] = scopes_[scope].lines.try_emplace(line, scopes_[scope].items.size());
      if (is_new_line) scopes_[scope].items.push_back({line});
      if (level + 1 == chain.size()) return std::pair(scope, item->second);
      const std::string_view callee = program_.units[0].name_of(static_cast<const ptx::InlinedCall&>(*chain[level]));
      const auto [call, is_new_call] =
          scopes_[scope].calls.try_emplace({line, chain[level]->column, callee}, scopes_.size());
      const std::size_t inner = call->second;
      if (is_new_call) {
        scopes_[scope].items.push_back({line, inner});
        scopes_.push_back({std::string(callee)});
      }
      scope = inner;
    }
    return std::nullopt;
  }

  std::vector<InlinedCopy> lay_out(std::size_t index, SlotId call_site) {
    std::vector<InlinedCopy> copies;
    Scope& scope = scopes_[index];
    for (Scope::Item& item : scope.items) {
      item.slot = next_slot();
      if (!item.inner) {
        program_.slots.push_back({item.line, /*starts_row=*/true, call_site});
        continue;
      }
      std::vector<InlinedCopy> inner = lay_out(*item.inner, scope.items[scope.lines.at(item.line)].slot);
      copies.push_back({scopes_[*item.inner].symbol, item.line, item.slot, next_slot(), std::move(inner)});
    }
    return copies;
  }

  ProgramMap& program_;
  const std::map<std::uint32_t, std::uint32_t>& file_numbers_;
  const ptx::Function& function_;
  FunctionMap map_;
  std::size_t prologue_end_ = 0;
  std::vector<Scope> scopes_;
};

// Finds the unit that describes a function, by the labels that it refers to.
class UnitFinder {
 public:
  explicit UnitFinder(const std::vector<ptx::DebugUnit>& units) : units_(units), references_(units.size()) {
    for (std::size_t index = 0; index < units.size(); ++index) {
      const auto info = units[index].sections.find(".debug_info");
      if (info == units[index].sections.end()) continue;
      for (const ptx::DebugSection::Reference& each : info->second.references) references_[index].insert(each.symbol);
    }
  }

  std::optional<std::size_t> find(const ptx::Function& function) const {
    for (std::size_t index = 0; index < units_.size(); ++index) {
      const auto is_named = [&](const ptx::Label& label) { return references_[index].contains(label.name); };
      const bool is_listed = !units_[index].functions || units_[index].functions->contains(function.name);
      if (is_listed && std::ranges::any_of(function.labels, is_named)) return index;
    }
    return std::nullopt;
  }

 private:
  const std::vector<ptx::DebugUnit>& units_;
  std::vector<std::set<std::string_view>> references_;
};

}  // namespace

SlotId FunctionMap::slot_of(const ptx::Instruction& instruction) const {
  const auto found = slots.find(position_of(instruction));
  return found != slots.end() ? found->second : kNoSlot;
}

SlotId FunctionMap::slot_at(std::uint32_t ptx_line) const {
  const auto found = slots.lower_bound({ptx_line, 0});
  return found != slots.end() && found->first.first == ptx_line ? found->second : kNoSlot;
}

ProgramMap::ProgramMap(std::string_view text) : slots(kFirstFreeSlot), units(1) {
  if (text.empty()) return;
  ptx::LazyModule parsed(text, "the PTX", ptx::LazyModule::Bodies::kMayWait);
  const ptx::Module& module = parsed.module();
  std::map<std::uint32_t, std::uint32_t> file_numbers;
  for (const auto& [number, path] : module.files) file_numbers[number] = file_number(path);
  if (!files.empty()) {
    units = ptx::read_linked_debug_units(text);
    units.insert(units.begin(), ptx::read_own_debug_unit(text));
  }
  for (std::uint32_t index = 0; index < module.variables.size(); ++index)
    statics.push_back({module.variables[index].name, std::nullopt, index});

  const UnitFinder finder(units);
  for (std::uint32_t index = 0; index < module.functions.size(); ++index) {
    const auto add = [&](const ptx::Function& function) {
      const std::optional<std::size_t> unit = finder.find(function);
      if (auto map = FunctionMapper(*this, file_numbers, function).run(unit)) functions.emplace(index, std::move(*map));
      for (std::uint32_t variable = 0; unit && variable < function.variables.size(); ++variable) {
        if (function.variables[variable].space == ptx::Space::kShared)
          statics.push_back({function.variables[variable].name, index, variable});
      }
    };
    const ptx::Function& function = module.functions[index];
    if (function.is_defined) files.empty() ? add(function) : parsed.inspect(function, add);
  }
}

std::uint32_t ProgramMap::file_number(std::string_view path) {
  // A bundle names the folder in which it was built this way.
  constexpr std::string_view kWorkingDirectory = "/proc/self/cwd/";
  if (path.starts_with(kWorkingDirectory)) path.remove_prefix(kWorkingDirectory.size());
  const auto known = std::ranges::find(files, path);
  if (known != files.end()) return known - files.begin() + 1;
  files.emplace_back(path);
  return files.size();
}

// The headers that wrap single instructions, which a user does not think of as calls.
bool ProgramMap::is_builtin(std::uint32_t file) const {
  constexpr std::string_view kHeaders[] = {"/include/crt/",
                                           "/include/sm_",
                                           "/include/device_atomic_functions.",
                                           "/include/vector_functions.",
                                           "/include/texture_indirect_functions.",
                                           "/include/surface_indirect_functions.",
                                           "/include/cuda_fp16.",
                                           "/include/cuda_bf16.",
                                           "/include/cuda_fp8.",
                                           "/include/__clang_cuda_",
                                           "/include/assert.h",
                                           "/include/cooperative_groups"};
  const std::string& path = files[file - 1];
  return std::ranges::any_of(kHeaders, [&](std::string_view part) { return path.find(part) != std::string::npos; });
}

}  // namespace twinwarp::sim::debug
