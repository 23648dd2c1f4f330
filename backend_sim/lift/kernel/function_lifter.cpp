#include "backend_sim/lift/kernel/function_lifter.h"
#include <fmt/core.h>
#include "backend_sim/lift/kernel/branch_targets.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/table/form.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::lift::kernel {

namespace {

Results lift_by_row(const Row& row, const Operands& in) {
  if (row.fit != Fit::kEachHalf || in.type.count == 1) return row.lift(in);
  const unsigned bits = in.type.element.bits;
  Values halves;
  for (unsigned i = 0; i < 2; ++i) {
    Operands half = in;
    half.type.count = 1;
    for (Value* input : {&half.a, &half.b, &half.c}) {
      if (input->exists()) *input = split(input->to(unsigned_of(2 * bits)), 2)[i].as(in.type.element);
    }
    halves.push_back(row.lift(half)[0]);
  }
  return join(halves);
}

const Row& fma_row(const Type& type) {
  return *table::match_form(
              {.opcode = "fma", .modifiers = {"rn", std::string(type.name)}, .operands = std::vector<ptx::Operand>(4)})
              .row;
}

bool may_branch_back(const ptx::Function& function, const ptx::Instruction& instruction, const Row& row) {
  if (row.shadow != ShadowRule::kBranch) return row.shadow == ShadowRule::kIndirectBranch;
  const ptx::Symbol target = instruction.operands[0].symbol;
  return target.kind == ptx::Symbol::Kind::kLabel &&
         function.labels[target.index].instruction <= &instruction - function.body.data();
}

class FunctionLifter {
 public:
  FunctionLifter(const Program& program, const ptx::Function& source, bool notes_loops)
      : routine_(program, source), source_(source), builder_(program.builder), notes_loops_(notes_loops) {}

  void run(std::span<const Instrumenter::HooksFactory> instrumenters);

 private:
  void for_each_instruction(const std::function<void(std::uint32_t index)>& visit) const;
  void lift_instruction(const ptx::Instruction& instruction, const Match& match);
  [[noreturn]] void refuse(const ptx::Instruction& instruction, std::string_view why) const;

  Routine routine_;
  const ptx::Function& source_;
  Builder& builder_;
  bool notes_loops_;
  std::vector<std::unique_ptr<FunctionHooks>> hooks_;
};

void FunctionLifter::run(std::span<const Instrumenter::HooksFactory> instrumenters) {
  std::vector<Match> matches;
  for_each_instruction([&](std::uint32_t index) { matches.push_back(table::match_form(source_.body[index])); });

  const Values arguments = builder_.begin(routine_.program().functions.at(&source_));
  std::vector<BuilderHooks*> builder_hooks;
  for (const auto& make_hooks : instrumenters) builder_hooks.push_back(hooks_.emplace_back(make_hooks(routine_)).get());
  builder_.set_hooks(std::move(builder_hooks));
  routine_.enter(arguments, branch_targets(source_));
  for_each_instruction([&](std::uint32_t index) {
    routine_.begin_instruction(index);
    lift_instruction(source_.body[index], matches[index]);
  });
  routine_.finish([&] {
    for (const auto& hooks : hooks_) hooks->before_end();
  });
  builder_.set_hooks({});
}

void FunctionLifter::for_each_instruction(const std::function<void(std::uint32_t index)>& visit) const {
  for (std::uint32_t index = 0; index < source_.body.size(); ++index) {
    try {
      visit(index);
    } catch (const Refusal& refusal) {
      refuse(source_.body[index], refusal.what());
    }
  }
}

void FunctionLifter::lift_instruction(const ptx::Instruction& instruction, const Match& match) {
  const Row& row = *match.row;
  builder_.set_line(instruction.position.line);
  if (notes_loops_ && may_branch_back(source_, instruction, row)) builder_.note_loop();
  const Value guard = instruction.guard ? read_operand(routine_, *instruction.guard, kBool) : Value();
  if (std::ranges::any_of(hooks_, [&](const auto& hooks) { return hooks->replace(instruction, guard); })) return;
  for (const auto& hooks : hooks_) hooks->before_guard(instruction, row);
  const auto run = [&] {
    Operands in = read_operands(routine_, instruction, match);
    for (const auto& hooks : hooks_) hooks->after_inputs(in, row);
    routine_.contraction().note_factors(instruction, in.a, in.b);
    const bool is_contracted = routine_.contraction().contract(instruction, in.type, in.a, in.b, in.c);
    const Results results = lift_by_row(is_contracted ? fma_row(in.type) : row, in);
    write_results(in, match, results);
    for (const auto& hooks : hooks_) hooks->after_results(in, match, results);
  };

  if (row.effect == Effect::kTerminator) routine_.registers().leave_block();
  if (!guard.exists()) {
    run();
    routine_.registers().commit();
  } else if (row.effect == Effect::kPure) {
    run();
    routine_.registers().commit_if(guard);
  } else if (row.effect == Effect::kTerminator) {
    builder_.when(guard, run);
  } else {
    const BlockRef skipped = builder_.current_block();
    const BlockRef then = builder_.new_block();
    const BlockRef next = builder_.new_block();
    builder_.branch(guard, then, next);
    builder_.enter(then);
    run();
    routine_.registers().commit_at_join(skipped, next);
  }
  if (row.effect == Effect::kTerminator) return;
  for (const auto& hooks : hooks_) hooks->after_instruction(instruction);
}

void FunctionLifter::refuse(const ptx::Instruction& instruction, std::string_view why) const {
  const ptx::Module& module = routine_.program().module;
  std::string place = fmt::format("line {} of {}", instruction.position.line, module.name);
  if (const auto file = module.files.find(instruction.source.file); file != module.files.end()) {
    place += fmt::format(", from {}:{}", file->second, instruction.source.line);
  }
  if (!source_.is_kernel) place += fmt::format(", in function '{}'", source_.name);
  throw Error({
      .code = Code::kNotSupported,
      .cause = fmt::format("the simulator cannot run `{}` in kernel '{}' ({}): {}", instruction.mnemonic(),
                           routine_.program().kernel.name, place, why),
      .remedy = "Run the kernel on a GPU, or use only the instructions that docs/ptx.md lists.",
  });
}

}  // namespace

void lift_function(const Program& program, const ptx::Function& source,
                   std::span<const Instrumenter::HooksFactory> instrumenters, bool notes_loops) {
  FunctionLifter(program, source, notes_loops).run(instrumenters);
}

}  // namespace twinwarp::sim::lift::kernel
