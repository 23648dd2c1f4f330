#include "core/coverage/frames.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "support/text.h"

namespace twinwarp::internal::coverage {
namespace {

struct Directive {
  FrameLine line;
  std::uint32_t column = 0;
  bool is_inlined = false;
};

// The `.loc` directives on the PTX lines from `first` to before `end`. An instruction keeps only the last.
std::vector<Directive> directives_between(const counts::StoredModule& module, std::uint32_t first, std::uint32_t end) {
  std::vector<Directive> found;
  for (std::uint32_t number = first; number < end; ++number) {
    const std::string_view text = trim(module.line(number));
    // Lines that were recovered from a cubin repeat the whole chain of calls, and so say nothing more.
    if (!text.starts_with(".loc") || contains(text.substr(1), ".loc ")) continue;
    Directive each{.is_inlined = contains(text, "inlined_at")};
    if (std::istringstream(std::string(text.substr(4))) >> each.line.file >> each.line.line >> each.column)
      found.push_back(each);
  }
  return found;
}

// Two calls in one statement have the same place. But a compiler states that place just before each call's first
// line, and only then. The result is by Function::inlined_calls.
std::vector<bool> find_first_lines(const ptx::Function& function, std::uint32_t start,
                                   const counts::StoredModule& module) {
  std::vector<bool> is_first;
  for (const ptx::Instruction& instruction : function.body) {
    const Directive* before = nullptr;
    for (const Directive& each :
         directives_between(module, std::exchange(start, instruction.position.line), instruction.position.line)) {
      if (each.is_inlined && is_first.size() < function.inlined_calls.size()) {
        const ptx::InlinedCall& call = function.inlined_calls[is_first.size()];
        is_first.push_back(before != nullptr && before->line == FrameLine{0, call.file, call.line} &&
                           before->column == call.column);
      }
      before = &each;
    }
  }
  is_first.resize(function.inlined_calls.size());
  return is_first;
}

// The parser makes an entry for each directive, so those of one call are merged here.
void find_stated_frames(Frames& frames, const ptx::Function& function, std::uint32_t start, Sources& sources) {
  const std::vector<bool> is_first = find_first_lines(function, start, sources.module());
  std::map<std::tuple<FrameLine, std::uint32_t, std::string_view, std::int64_t>, std::uint32_t> latest;
  std::vector<std::uint32_t> by_call = {0};
  for (const ptx::InlinedCall& call : function.inlined_calls) {
    const FrameLine line{call.inlined_at < by_call.size() ? by_call[call.inlined_at] : 0, call.file, call.line};
    std::uint32_t& frame = latest[{line, call.column, call.name_label, call.name_offset}];
    if (frame == 0 || is_first[by_call.size() - 1]) {
      frame = frames.all.size();
      frames.all.push_back({line, std::string(sources.callee_of(function, call))});
    }
    by_call.push_back(frame);
  }
  for (const ptx::Instruction& instruction : function.body)
    frames.lines.push_back(
        {by_call.at(instruction.source.inlined_at), instruction.source.file, instruction.source.line});
}

// With -G, a directive does not say that its function was inlined. But the code is in the source's order, so a line of
// another function begins a call, and a line of a caller ends it.
class FrameStack {
 public:
  FrameStack(Frames& frames, Sources& sources) : frames_(frames), sources_(sources), stack_{frames.declaration} {}

  FrameLine visit(FrameLine line) {
    if (line.line == 0) return line;
    const auto is_same_function = [&](const FrameLine& open) {
      const SourceOutline& outline = sources_.outline_of(line.file);
      const SourceOutline::Function* own = outline.function_at(line.line);
      return open.file == line.file && (own == nullptr || own == outline.function_at(open.line));
    };
    if (const auto open = std::find_if(stack_.rbegin(), stack_.rend(), is_same_function); open != stack_.rend()) {
      stack_.erase(open.base(), stack_.end());
      line.frame = stack_.back().frame;
      return stack_.back() = line;
    }
    line.frame = frames_.all.size();
    frames_.all.push_back({.call = stack_.back()});
    return stack_.emplace_back(line);
  }

 private:
  Frames& frames_;
  Sources& sources_;
  std::vector<FrameLine> stack_;  // Each open frame's latest line.
};

void infer_frames(Frames& frames, const ptx::Function& function, std::uint32_t start, Sources& sources) {
  FrameStack stack(frames, sources);
  std::uint32_t previous = start;
  for (const ptx::Instruction& instruction : function.body) {
    for (const Directive& each : directives_between(sources.module(), previous, instruction.position.line))
      stack.visit(each.line);
    previous = instruction.position.line;
    frames.lines.push_back(stack.visit({0, instruction.source.file, instruction.source.line}));
  }
}

// A cubin's line table may lack the line of a function's head.
FrameLine guess_declaration(const Frames& frames, Sources& sources) {
  FrameLine earliest;
  for (const FrameLine& line : frames.lines) {
    const FrameLine own = frames.chain_of(line).back();
    if (own.line != 0 && sources.is_users(own.location()) &&
        (earliest.line == 0 || (own.file == earliest.file && own < earliest)))
      earliest = own;
  }
  if (const SourceOutline::Function* source = sources.outline_of(earliest.file).function_at(earliest.line))
    earliest.line = source->line;
  return earliest;
}

}  // namespace

Frames::Frames(const ptx::Function& function, bool is_optimized, Sources& sources) : all{{{}, function.name}} {
  if (function.body.empty()) return;
  const ptx::Instruction& first = function.body.front();
  // A function's position may be that of an earlier declaration.
  std::uint32_t start = first.position.line;
  const auto is_head = [](std::string_view text) { return contains(text, ".entry") || contains(text, ".func"); };
  while (start > function.position.line && !is_head(sources.module().line(start))) --start;
  const std::vector<Directive> leading = directives_between(sources.module(), start, first.position.line);
  declaration = leading.empty() ? FrameLine{0, first.source.file, first.source.line} : leading.front().line;
  if (is_optimized || !function.inlined_calls.empty()) {
    find_stated_frames(*this, function, start, sources);
  } else {
    infer_frames(*this, function, start, sources);
  }
  if (declaration.line == 0) declaration = guess_declaration(*this, sources);
}

bool Frames::is_within(std::uint32_t inner, std::uint32_t outer) const {
  while (inner > outer) inner = all[inner].call.frame;
  return inner == outer;
}

std::vector<FrameLine> Frames::chain_of(FrameLine line) const {
  std::vector<FrameLine> chain = {line};
  while (chain.back().frame != 0) chain.push_back(all[chain.back().frame].call);
  return chain;
}

}  // namespace twinwarp::internal::coverage
