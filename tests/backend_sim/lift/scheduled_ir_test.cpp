// The IR that the schedules emit: memory order, and the calls of instrumenters.
#include <gmock/gmock.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>
#include <sstream>
#include "backend_sim/check/instrument/instrumenter.h"
#include "backend_sim/jit/object_code.h"
#include "backend_sim/lift/kernel/lift_kernel.h"
#include "backend_sim/observe/instrument/instrumenter.h"
#include "backend_sim/schedule/thread/thread_schedule.h"
#include "backend_sim/schedule/warp/emit/warp_schedule.h"
#include "ptx/parser/parse.h"
#include "tests/backend_sim/lift/snippet.h"

namespace twinwarp::sim {

namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// `same` is one address for all threads, `own` is consecutive, and `scattered` comes from memory.
constexpr std::string_view kPrologue = R"(.entry k(.param .u64 data) {
  .reg .b64 same, own, scattered;
  .reg .b32 t, x, y;
  .reg .pred p;
  ld.param.u64 same, [data];
  mov.u32 t, %tid.x;
  mad.wide.u32 own, t, 8, same;
  ld.global.u64 scattered, [own];
)";

struct Scheduled {
  ExecutionPlan plan;
  std::vector<std::string> lines;
};

class ScheduledIr : public testing::TestWithParam<Schedule> {
 protected:
  static Scheduled compile(std::string_view body, lift::Instrumenters instrumenters = {}) {
    const ptx::Module source = ptx::parse(fmt::format("{}{}{} }}", kHeader, kPrologue, body), "test.ptx");
    const layout::KernelPlan plan(source, *source.find_function("k"));
    llvm::LLVMContext context;
    llvm::Module module("test", context);
    jit::set_target(module);
    ir::LiftedKernel kernel = lift::kernel::lift_kernel(
        {source, layout::lay_out_module(source), plan, model::device_models().front(), std::move(instrumenters)},
        module);
    Scheduled result{GetParam() == Schedule::kThread ? schedule::thread::schedule_threads(kernel, /*counts_work=*/false)
                                                     : schedule::warp::emit::schedule_warps(
                                                           kernel, {Dim3(64), plan.footprint, cpu::vector_unit()})};
    EXPECT_FALSE(llvm::verifyModule(module, &llvm::errs()));
    std::string text;
    llvm::raw_string_ostream(text) << module;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) result.lines.push_back(line);
    return result;
  }

  static std::vector<std::string> ir_of(std::string_view body) { return compile(body).lines; }
};

TEST_P(ScheduledIr, ScalarAccessesAreAtomicWithTheirOrder) {
  EXPECT_THAT(ir_of("ld.acquire.gpu.global.u32 x, [same];"), Contains(ContainsRegex("load atomic .* acquire")));
  EXPECT_THAT(ir_of("ld.relaxed.gpu.global.u32 x, [same];"), Contains(ContainsRegex("load atomic .* monotonic")));
  EXPECT_THAT(ir_of("st.release.gpu.global.u32 [same], t;"), Contains(ContainsRegex("store atomic .* release")));
  EXPECT_THAT(ir_of("st.relaxed.gpu.global.u32 [same], t;"), Contains(ContainsRegex("store atomic .* monotonic")));
}

TEST_P(ScheduledIr, VectorAccessesHaveFences) {
  for (const char* address : {"same", "own", "scattered"}) {
    const auto load = ir_of(fmt::format("ld.acquire.gpu.global.v2.u32 {{x, y}}, [{}];", address));
    EXPECT_THAT(load, Contains(HasSubstr("fence acquire"))) << address;
    EXPECT_THAT(load, Not(Contains(HasSubstr("fence release")))) << address;
    const auto store = ir_of(fmt::format("st.release.gpu.global.v2.u32 [{}], {{t, t}};", address));
    EXPECT_THAT(store, Contains(HasSubstr("fence release"))) << address;
    EXPECT_THAT(store, Not(Contains(HasSubstr("fence acquire")))) << address;
  }
}

TEST_P(ScheduledIr, AccessesOfEachLaneKeepTheirOrder) {
  for (const char* address : {"own", "scattered"}) {
    EXPECT_THAT(ir_of(fmt::format("ld.acquire.gpu.global.u32 x, [{}];", address)),
                Contains(ContainsRegex("(load atomic .*|fence) acquire")));
    EXPECT_THAT(ir_of(fmt::format("st.release.gpu.global.u32 [{}], t;", address)),
                Contains(ContainsRegex("(store atomic .*|fence) release")));
  }
}

TEST_P(ScheduledIr, WeakAndVolatileAccessesHaveNoOrder) {
  EXPECT_THAT(ir_of("ld.volatile.global.u32 x, [same]; st.global.u32 [own], x;"),
              Not(Contains(ContainsRegex("atomic|fence"))));
}

TEST_P(ScheduledIr, EachAccessIsReportedByOneCall) {
  const auto lines =
      compile("ld.global.v2.u32 {x, y}, [scattered]; red.global.add.v2.f32 [own], {x, y}; st.global.u32 [same], x;",
              {observe::instrument::make_instrumenter({.accesses = true})})
          .lines;
  EXPECT_THAT(lines, Contains(ContainsRegex("call .*observe_access")).Times(4));  // With the prologue's load.
  EXPECT_THAT(lines, Not(Contains(HasSubstr("observe_line"))));
}

TEST_P(ScheduledIr, ObservingASpinLoopChangesNoWait) {
  constexpr std::string_view kSpin = "again: ld.acquire.gpu.global.u32 x, [same]; setp.eq.u32 p, x, 0; @p bra again;";
  const Scheduled plain = compile(kSpin);
  const Scheduled observed =
      compile(kSpin, {observe::instrument::make_instrumenter({.lines = true, .accesses = true})});
  EXPECT_EQ(observed.plan.width, plain.plan.width);
  ASSERT_EQ(observed.plan.sites.size(), 1);
  ASSERT_EQ(plain.plan.sites.size(), 1);
  EXPECT_TRUE(plain.plan.sites[0].only_polls);
  EXPECT_TRUE(observed.plan.sites[0].only_polls);
  EXPECT_THAT(observed.lines, Contains(HasSubstr("note_iteration")));
  EXPECT_THAT(observed.lines, Not(Contains(HasSubstr("note_progress"))));
}

TEST_P(ScheduledIr, SeveralInstrumentersCanBeActive) {
  const auto lines = compile("st.global.u32 [own], t;", {check::instrument::make_instrumenter(),
                                                         observe::instrument::make_instrumenter({.lines = true})})
                         .lines;
  EXPECT_THAT(lines, Contains(ContainsRegex("call .*check_access")));
  EXPECT_THAT(lines, Contains(ContainsRegex("call .*observe_line")));
}

INSTANTIATE_TEST_SUITE_P(Both, ScheduledIr, testing::Values(Schedule::kThread, Schedule::kWarp), schedule_name);

}  // namespace

}  // namespace twinwarp::sim
