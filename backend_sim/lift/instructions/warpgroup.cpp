// Warpgroup matrix multiply-accumulate. Each warp computes its own 16 rows when it issues the instruction. So no wgmma
// is ever in flight, and there is nothing to order or wait for.
#include <fmt/core.h>

#include <string>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/matrix_operands.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::warpgroup {
namespace {

bool read_choice(const Operands& in, std::size_t operand, int no, int yes) {
  const std::int64_t choice = read_constant(in, operand);
  if (choice != no && choice != yes) throw Refusal(fmt::format("operand {} must be {} or {}", operand + 1, no, yes));
  return choice == yes;
}

// Reads the trailing constants of a floating-point wgmma: two signs and, for 16-bit types, a transpose flag for each
// descriptor.
void read_options(const Operands& in, std::size_t first, tensor::Mma& mma) {
  const tensor::ElementInfo& type = type_of(mma.a);
  const std::size_t signs = type.is_float() ? 2 : 0, descriptors = mma.has(tensor::Mma::kSharedA) ? 2 : 1;
  const std::size_t count = first + signs + (type.bits == 16 ? descriptors : 0);
  if (in.instruction.operands.size() != count) throw Refusal(fmt::format("expected {} operands", count));
  if (signs != 0 && read_choice(in, first, 1, -1) != read_choice(in, first + 1, 1, -1))
    mma.flags |= tensor::Mma::kNegate;
  if (type.bits != 16) return;
  if (descriptors == 2 && read_choice(in, count - 2, 0, 1)) mma.flags |= tensor::Mma::kTransposedA;
  if (read_choice(in, count - 1, 0, 1)) mma.flags |= tensor::Mma::kTransposedB;
}

Results lift_wgmma(const Operands& in) {
  const ptx::Module& module = in.routine.program().module;
  if (module.architecture != 90 || !module.architecture_specific)
    throw Refusal("the instruction requires the target sm_90a");
  tensor::Mma mma = shape_of(in, tensor::MmaKind::kWgmma);
  mma.m /= 4;
  const std::vector<tensor::Element> types = element_types(in);
  set_types(mma, types[0], types[1], types[2], types[0]);

  const auto& operands = in.instruction.operands;
  const std::size_t scale = mma.has(tensor::Mma::kSparse) ? 5 : 3;
  if (operands.size() <= scale) throw Refusal("the instruction has too few operands");
  if (operands[1].kind != ptx::Operand::Kind::kVector) mma.flags |= tensor::Mma::kSharedA;
  read_options(in, scale + 1, mma);

  const auto descriptor = [&](std::size_t operand) {
    return split(read_operand(in.routine, operands[operand], kU64), 2);
  };
  const tensor::Fragment sums = mma.accumulator_fragment(mma.d);
  MmaInputs inputs = {.a = mma.has(tensor::Mma::kSharedA) ? descriptor(1) : read_fragment(in, 1, mma.fragment_a()),
                      .b = descriptor(2),
                      .c = read_fragment(in, 0, sums),
                      .adds_c = read_operand(in.routine, operands[scale], kBool)};
  if (mma.has(tensor::Mma::kSparse)) {
    inputs.metadata = read_operand(in.routine, operands[3], kU32);
    set_selector(mma, in, 4);
  }
  write_fragment(in, 0, sums, multiply_matrices(in.builder, mma, inputs, in.line()));
  return {};
}

Results lift_ordering(const Operands& /*in*/) { return {}; }

struct Kind {
  std::string_view types;
  unsigned k;
  bool is_integer = false;
  bool can_be_sparse = true;
};

constexpr Kind kKinds[] = {
    {".f16|f32.f16.f16", 16},
    {".f32.bf16.bf16", 16},
    {".f32.tf32.tf32", 8},
    {".f16|f32.e4m3|e5m2.e4m3|e5m2", 32},
    {"{.satfinite}.s32.s8|u8.s8|u8", 32, true},
    {".s32.b1.b1.and.popc", 256, true, false},
};

std::string form_of(const Kind& kind, bool is_sparse) {
  std::string shapes;
  for (unsigned n = 8; n <= 256; n += kind.is_integer && n >= 32 ? 16 : 8) {
    shapes += fmt::format("{}m64n{}k{}", shapes.empty() ? "" : "|", n, is_sparse ? 2 * kind.k : kind.k);
  }
  return fmt::format("wgmma.mma_async{}.sync.aligned.{}{} ...", is_sparse ? ".sp" : "", shapes, kind.types);
}

std::vector<std::string> product_forms() {
  std::vector<std::string> forms;
  for (const Kind& kind : kKinds) {
    forms.push_back(form_of(kind, false));
    if (kind.can_be_sparse) forms.push_back(form_of(kind, true));
  }
  return forms;
}

}  // namespace

Family family() {
  static const std::vector<std::string> kForms = product_forms();
  static const std::vector<Row> kRows = [] {
    std::vector<Row> rows = {
        {"wgmma.fence.sync.aligned", lift_ordering, ShadowRule::kOpaque},
        {"wgmma.commit_group.sync.aligned", lift_ordering, ShadowRule::kProductGroup, Effect::kSideEffects},
        {"wgmma.wait_group.sync.aligned pending", lift_ordering, ShadowRule::kProductGroup, Effect::kSideEffects}};
    for (const std::string& form : kForms)
      rows.push_back({form, lift_wgmma, ShadowRule::kAsyncProduct, Effect::kSideEffects});
    return rows;
  }();
  return {"Warpgroup matrices", kRows};
}

}  // namespace twinwarp::sim::lift::instructions::warpgroup
