// An integer that is narrower than its lanes is kept zero-extended. So a signed operation first extends its operands'
// signs, and an operation that may set higher bits clears them afterwards.
#include "backend_sim/schedule/interpreted/arithmetic.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::interpreted {
namespace {

using bytecode::Binary;
using bytecode::Ternary;
using bytecode::Unary;
using Opcode = llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

Type signed_type(Type type) { return type >= Type::kF32 ? type : static_cast<Type>(static_cast<unsigned>(type) | 1); }
Type bits_type(Type type) { return type < Type::kF32 ? type : type == Type::kF32 ? Type::kU32 : Type::kU64; }

// How many bits of a lane lie above the value.
unsigned spare_bits(const llvm::Value& value) {
  const llvm::Type* type = value.getType();
  return type->isIntegerTy() ? 8 * lane_bytes(lane_type_of(type)) - type->getIntegerBitWidth() : 0;
}

struct BinaryRow {
  unsigned code;  // An opcode, or an intrinsic's ID.
  Binary operation;
  bool is_signed = false;
  bool sets_spare_bits = false;
};

constexpr BinaryRow kOperators[] = {
    {Opcode::Add, Binary::kAdd, false, true},
    {Opcode::Sub, Binary::kSubtract, false, true},
    {Opcode::Mul, Binary::kMultiply, false, true},
    {Opcode::And, Binary::kAnd},
    {Opcode::Or, Binary::kOr},
    {Opcode::Xor, Binary::kXor},
    {Opcode::Shl, Binary::kShiftLeft, false, true},
    {Opcode::LShr, Binary::kShiftRight},
    {Opcode::AShr, Binary::kShiftRight, true, true},
    {Opcode::FAdd, Binary::kAdd},
    {Opcode::FSub, Binary::kSubtract},
    {Opcode::FMul, Binary::kMultiply},
    {Opcode::FDiv, Binary::kDivide},
    {Opcode::UDiv, Binary::kDivide},
    {Opcode::SDiv, Binary::kDivide, true, true},
    {Opcode::URem, Binary::kRemainder},
    {Opcode::SRem, Binary::kRemainder, true, true},
};

constexpr BinaryRow kBinaryIntrinsics[] = {
    {intrinsic::umin, Binary::kMin},       {intrinsic::smin, Binary::kMin, true, true},
    {intrinsic::umax, Binary::kMax},       {intrinsic::smax, Binary::kMax, true, true},
    {intrinsic::minimumnum, Binary::kMin}, {intrinsic::maximumnum, Binary::kMax},
};

constexpr std::pair<intrinsic::ID, Unary> kUnaryIntrinsics[] = {
    {intrinsic::ctpop, Unary::kCountOnes},     {intrinsic::ctlz, Unary::kLeadingZeros},
    {intrinsic::cttz, Unary::kTrailingZeros},  {intrinsic::bitreverse, Unary::kReverseBits},
    {intrinsic::sqrt, Unary::kSquareRoot},     {intrinsic::floor, Unary::kFloor},
    {intrinsic::ceil, Unary::kCeil},           {intrinsic::trunc, Unary::kTrunc},
    {intrinsic::roundeven, Unary::kRoundEven},
};

constexpr std::pair<intrinsic::ID, Ternary> kTernaryIntrinsics[] = {
    {intrinsic::fma, Ternary::kMultiplyAdd},
    {intrinsic::fshl, Ternary::kFunnelLeft},
    {intrinsic::fshr, Ternary::kFunnelRight},
};

class ArithmeticEmitter {
 public:
  ArithmeticEmitter(Assembler& assembler, llvm::Instruction& instruction)
      : out_(assembler), instruction_(instruction), type_(lane_type_of(instruction.getType())) {}

  void run() {
    if (const auto* row = std::ranges::find(kOperators, instruction_.getOpcode(), &BinaryRow::code);
        row != std::end(kOperators))
      return emit_binary(*row);
    if (auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction_)) return emit_cast(*cast);
    if (auto* test = llvm::dyn_cast<llvm::CmpInst>(&instruction_)) return emit_comparison(*test);
    if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(&instruction_)) return emit_selection(*choice);
    if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction_)) return emit_intrinsic(*call);
    if (instruction_.getOpcode() == Opcode::FNeg) return void(with_number(Binary::kXor, result(), operand(0), sign()));
    const auto* step = llvm::dyn_cast<llvm::GEPOperator>(&instruction_);
    llvm::APInt offset(64, 0);
    if (step == nullptr || !step->accumulateConstantOffset(instruction_.getDataLayout(), offset)) refuse();
    with_number(Binary::kAdd, result(), operand(0), offset.getZExtValue());
  }

 private:
  [[noreturn]] void refuse() const {
    throw warp::NotVectorizable(std::string("its '") + instruction_.getOpcodeName() + "' has no vector form");
  }

  Register result() { return out_.result(instruction_); }
  Register temporary() { return out_.temporary(type_); }
  Register operand(unsigned index) { return out_.operand(instruction_.getOperand(index)); }
  std::uint64_t sign() const { return std::uint64_t{1} << (8 * lane_bytes(type_) - 1); }

  Register with_number(Binary operation, Register d, Register a, std::uint64_t number) {
    return out_.emit({.run = binary(operation, bits_type(type_), true), .d = d, .a = a, .immediate = number});
  }

  Register extended(llvm::Value* value, bool is_signed) {
    const Register plain = out_.operand(value);
    if (!is_signed || spare_bits(*value) == 0) return plain;
    const Type type = signed_type(lane_type_of(value->getType()));
    return out_.emit({.run = binary(Binary::kExtendSign, type, true),
                      .d = out_.temporary(type),
                      .a = plain,
                      .immediate = spare_bits(*value)});
  }

  void clear_spare_bits(Register whole) {
    const unsigned width = instruction_.getType()->getIntegerBitWidth();
    if (width <= 64)
      return void(with_number(Binary::kAnd, result(), whole, llvm::maskTrailingOnes<std::uint64_t>(width)));
    with_number(Binary::kShiftRight, result(), with_number(Binary::kShiftLeft, temporary(), whole, 128 - width),
                128 - width);
  }

  void finish(Op op, bool sets_spare_bits, unsigned work = 1) {
    sets_spare_bits &= spare_bits(instruction_) != 0;
    op.d = sets_spare_bits ? temporary() : result();
    out_.emit(op, work);
    if (sets_spare_bits) clear_spare_bits(op.d);
  }

  Op with_operands(Binary operation, llvm::Value* a, llvm::Value* b, bool is_signed) {
    const Type lanes = lane_type_of(a->getType());
    const std::optional<std::uint64_t> number = is_signed && spare_bits(*b) != 0 ? std::nullopt : immediate_bits(b);
    return {.run = binary(operation, is_signed ? signed_type(lanes) : lanes, number.has_value()),
            .a = extended(a, is_signed),
            .b = number ? 0 : extended(b, is_signed),
            .immediate = number.value_or(0)};
  }

  void emit_binary(BinaryRow row) {
    constexpr unsigned kScalarWork = 12;
    llvm::Value *a = instruction_.getOperand(0), *b = instruction_.getOperand(1);
    if (immediate_bits(a) && (instruction_.isCommutative() || row.operation == Binary::kSubtract)) {
      std::swap(a, b);
      if (row.operation == Binary::kSubtract) row.operation = Binary::kSubtractFrom;
    }
    const bool is_scalar = instruction_.isIntDivRem() || type_ == Type::kU128;
    finish(with_operands(row.operation, a, b, row.is_signed), row.sets_spare_bits, is_scalar ? kScalarWork : 1);
  }

  void emit_comparison(const llvm::CmpInst& test) {
    using Predicate = llvm::CmpInst::Predicate;
    llvm::Value *a = test.getOperand(0), *b = test.getOperand(1);
    Predicate predicate = test.getPredicate();
    if (immediate_bits(a)) {
      std::swap(a, b);
      predicate = test.getSwappedPredicate();
    }
    static constexpr std::pair<Predicate, Binary> kTests[] = {
        {Predicate::ICMP_EQ, Binary::kEqual},          {Predicate::ICMP_ULT, Binary::kLess},
        {Predicate::ICMP_SLT, Binary::kLess},          {Predicate::ICMP_UGT, Binary::kGreater},
        {Predicate::ICMP_SGT, Binary::kGreater},       {Predicate::FCMP_OEQ, Binary::kEqual},
        {Predicate::FCMP_OLT, Binary::kLess},          {Predicate::FCMP_OGT, Binary::kGreater},
        {Predicate::FCMP_OLE, Binary::kLessOrEqual},   {Predicate::FCMP_OGE, Binary::kGreaterOrEqual},
        {Predicate::FCMP_ONE, Binary::kLessOrGreater}, {Predicate::FCMP_UNO, Binary::kUnordered},
    };
    for (const auto& [known, operation] : kTests) {
      if (predicate != known && predicate != llvm::CmpInst::getInversePredicate(known)) continue;
      Op op = with_operands(operation, a, b, test.isSigned());
      op.c = predicate != known ? 1 : 0;
      return finish(op, false);
    }
    refuse();
  }

  void emit_selection(llvm::SelectInst& choice) {
    for (const bool when : {true, false}) {
      const std::optional<std::uint64_t> number = immediate_bits(choice.getOperand(when ? 1 : 2));
      if (!number) continue;
      return finish({selection(type_, true), 0, operand(0), operand(when ? 2 : 1), when ? 1U : 0U, *number}, false);
    }
    finish({selection(type_, false), 0, operand(0), operand(1), operand(2)}, false);
  }

  void emit_cast(llvm::CastInst& cast) {
    const unsigned opcode = cast.getOpcode();
    if (cast.getSrcTy()->isHalfTy()) return finish({.run = unary(Unary::kFromHalf, type_), .a = operand(0)}, false);
    Type from = lane_type_of(cast.getSrcTy());
    if (cast.getDestTy()->isHalfTy()) return finish({.run = unary(Unary::kToHalf, from), .a = operand(0)}, false);

    const bool is_from_signed = opcode == Opcode::SExt || opcode == Opcode::SIToFP;
    if (from == type_ && opcode == Opcode::SExt && spare_bits(cast) == 0) {
      const unsigned spare = spare_bits(*cast.getOperand(0));
      return finish({binary(Binary::kExtendSign, signed_type(from), true), 0, operand(0), 0, 0, spare}, false);
    }
    const Register source = extended(cast.getOperand(0), is_from_signed);
    if (from == type_) return clear_spare_bits(source);
    if (is_from_signed) from = signed_type(from);
    finish({.run = conversion(from, opcode == Opcode::FPToSI ? signed_type(type_) : type_), .a = source},
           opcode != Opcode::ZExt);
  }

  void emit_intrinsic(const llvm::IntrinsicInst& call) {
    const intrinsic::ID id = call.getIntrinsicID();
    if (const auto* row = std::ranges::find(kBinaryIntrinsics, id, &BinaryRow::code);
        row != std::end(kBinaryIntrinsics))
      return emit_binary(*row);
    if (id == intrinsic::fabs) return void(with_number(Binary::kAnd, result(), operand(0), sign() - 1));
    if (id == intrinsic::copysign) {
      return finish({.run = binary(Binary::kOr, bits_type(type_), false),
                     .a = with_number(Binary::kAnd, temporary(), operand(0), sign() - 1),
                     .b = with_number(Binary::kAnd, temporary(), operand(1), sign())},
                    false);
    }
    if (spare_bits(call) != 0) refuse();
    for (const auto& [known, operation] : kUnaryIntrinsics) {
      if (id == known) return finish({.run = unary(operation, type_), .a = operand(0)}, false);
    }
    for (const auto& [known, operation] : kTernaryIntrinsics) {
      if (id == known) return finish({ternary(operation, type_), 0, operand(0), operand(1), operand(2)}, false);
    }
    refuse();
  }

  Assembler& out_;
  llvm::Instruction& instruction_;
  Type type_;
};

}  // namespace

void emit_arithmetic(Assembler& assembler, llvm::Instruction& instruction) {
  ArithmeticEmitter(assembler, instruction).run();
}

}  // namespace twinwarp::sim::schedule::interpreted
