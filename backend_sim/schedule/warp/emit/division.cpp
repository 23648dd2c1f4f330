#include "backend_sim/schedule/warp/emit/division.h"

namespace twinwarp::sim::schedule::warp::emit {
namespace {

// A double holds the quotient of two 32-bit numbers closely enough to truncate.
llvm::Value* divide_as_doubles(Lanes& lanes, bool is_signed, llvm::Value* a, llvm::Value* b) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const auto to_double = [&](llvm::Value* value) {
    return ir.CreateCast(is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP, value,
                         lanes.vector_type(ir.getDoubleTy()));
  };
  return ir.CreateCast(is_signed ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI,
                       ir.CreateFDiv(to_double(a), to_double(b)), a->getType());
}

// Rounds down. The quotient must be below 2^32. Unlike integer division this cannot trap, so LLVM can hoist it out of
// loops.
llvm::Value* quotient_by_double(llvm::IRBuilder<>& ir, llvm::Value* a, llvm::Value* b) {
  llvm::Value* near = ir.CreateFDiv(ir.CreateSIToFP(a, ir.getDoubleTy()), ir.CreateSIToFP(b, ir.getDoubleTy()));
  near = ir.CreateFPToSI(near, ir.getInt64Ty());
  return ir.CreateSub(near, ir.CreateZExt(ir.CreateICmpUGT(ir.CreateMul(near, b), a), ir.getInt64Ty()));
}

// Granlund and Montgomery, "Division by invariant integers using multiplication", figure 4.1.
llvm::Value* divide_by_multiplying(Lanes& lanes, llvm::Value* a, llvm::Value* divisor) {
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Value* one = ir.getInt32(1);
  divisor = ir.CreateBinaryIntrinsic(llvm::Intrinsic::umax, divisor, one);
  llvm::Value* zeros = ir.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, ir.CreateSub(divisor, one), ir.getFalse());
  llvm::Value* bits = ir.CreateSub(ir.getInt32(32), zeros);
  llvm::Value* wide = ir.CreateZExt(divisor, ir.getInt64Ty());
  llvm::Value* excess = ir.CreateSub(ir.CreateShl(ir.getInt64(1), ir.CreateZExt(bits, ir.getInt64Ty())), wide);
  llvm::Value* factor = ir.CreateTrunc(quotient_by_double(ir, ir.CreateShl(excess, 32), wide), ir.getInt32Ty());
  llvm::Value* first_shift = ir.CreateBinaryIntrinsic(llvm::Intrinsic::umin, bits, one);

  llvm::Type* products = lanes.vector_type(ir.getInt64Ty());
  llvm::Value* product =
      ir.CreateMul(ir.CreateZExt(a, products), ir.CreateZExt(lanes.splat(ir.CreateAdd(factor, one)), products));
  llvm::Value* high = ir.CreateTrunc(ir.CreateLShr(product, 32), a->getType());
  llvm::Value* sum = ir.CreateAdd(high, ir.CreateLShr(ir.CreateSub(a, high), lanes.splat(first_shift)));
  return ir.CreateLShr(sum, lanes.splat(ir.CreateSub(bits, first_shift)));
}

llvm::Value* divide_by_uniform(Lanes& lanes, bool is_signed, llvm::Value* a, llvm::Value* divisor) {
  if (!is_signed) return divide_by_multiplying(lanes, a, divisor);
  llvm::IRBuilder<>& ir = lanes.ir();
  const auto size_of = [&](llvm::Value* value) {
    return ir.CreateBinaryIntrinsic(llvm::Intrinsic::abs, value, ir.getFalse());
  };
  llvm::Value* sign = ir.CreateAShr(ir.CreateXor(a, lanes.splat(divisor)), 31);
  return ir.CreateSub(ir.CreateXor(divide_by_multiplying(lanes, size_of(a), size_of(divisor)), sign), sign);
}

}  // namespace

llvm::Value* divide_lanes(Lanes& lanes, const llvm::Instruction& division) {
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
  llvm::Value* a = lanes.vector(division.getOperand(0));
  llvm::Value* divisor = division.getOperand(1);
  llvm::Value* quotient = lanes.shape_of(divisor).is_uniform() && divisor->getType()->isIntegerTy(32)
                              ? divide_by_uniform(lanes, is_signed, a, lanes.emitted(divisor))
                              : divide_as_doubles(lanes, is_signed, a, lanes.vector(divisor));
  if (opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::UDiv) return quotient;
  return lanes.ir().CreateSub(a, lanes.ir().CreateMul(quotient, lanes.vector(divisor)));
}

}  // namespace twinwarp::sim::schedule::warp::emit
