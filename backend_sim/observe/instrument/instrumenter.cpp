#include "backend_sim/observe/instrument/instrumenter.h"
#include <fmt/core.h>
#include <bit>
#include <utility>

namespace twinwarp::sim::observe::instrument {

namespace {

class EventHooks final : public lift::FunctionHooks {
 public:
  EventHooks(const lift::Routine& routine, KernelEvents events)
      : builder_(routine.builder()), events_(events), line_(routine.source().position.line) {}

  void before_guard(const ptx::Instruction& instruction, const lift::Row& /*row*/) override {
    line_ = instruction.position.line;
    if (events_.lines) builder_.call_per_strand({"observe_line", observe_line}, line_);
  }

  void before_access(ir::Access access, ir::Value address, ir::Scalar element, unsigned count,
                     const ir::Values& stored) override {
    report(stored.empty() ? AccessKind::kLoad : AccessKind::kStore, access.space, element.bits / 8 * count, address);
  }

  // A vector atomic is one access.
  void before_atomic(Space space, ir::Value address, unsigned bytes) override {
    if (!std::exchange(is_in_atomic_, true)) report(AccessKind::kAtomic, space, bytes, address);
  }
  void after_atomics() override { is_in_atomic_ = false; }

 private:
  void report(AccessKind kind, Space space, std::uint32_t bytes, ir::Value address) {
    if (!events_.accesses) return;
    builder_.call_per_strand({"observe_access", observe_access}, line_,
                             std::bit_cast<std::uint32_t>(ObservedAccess{kind, space, bytes}), {address});
  }

  ir::Builder& builder_;
  KernelEvents events_;
  std::uint32_t line_;
  bool is_in_atomic_ = false;
};

class EventInstrumenter final : public lift::Instrumenter {
 public:
  explicit EventInstrumenter(KernelEvents events) : events_(events) {}

  std::string name() const override {
    const auto [lines, accesses] = events_;  // Stops compiling when an event is added, which must then be named here.
    return fmt::format("events({},{})", lines, accesses);
  }

  HooksFactory begin_kernel(const lift::Program& /*program*/, lift::ParameterShadow /*shadow*/) const override {
    return [events = events_](lift::Routine& routine) { return std::make_unique<EventHooks>(routine, events); };
  }

 private:
  KernelEvents events_;
};

}  // namespace

std::shared_ptr<const lift::Instrumenter> make_instrumenter(KernelEvents events) {
  return std::make_shared<EventInstrumenter>(events);
}

}  // namespace twinwarp::sim::observe::instrument
