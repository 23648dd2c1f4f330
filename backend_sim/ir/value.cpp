#include "backend_sim/ir/value.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <array>

#include "backend_sim/ir/builder.h"
#include "backend_sim/ir/marks.h"

namespace twinwarp::sim::ir {
namespace {

using Op = llvm::Instruction;
using Predicate = llvm::CmpInst::Predicate;
namespace intrinsic = llvm::Intrinsic;

llvm::IRBuilderBase& ir_of(Value value) { return value.builder().ir(); }
Value typed_like(Value model, llvm::Value* raw) { return {model.builder(), raw, model.type()}; }

template <class T>
T by_kind(Value value, T if_unsigned, T if_signed, T if_float) {
  if (value.type().is_float()) return if_float;
  return value.type().is_signed() ? if_signed : if_unsigned;
}

// Folds identity and absorbing constants, so that a general formula costs nothing in the common case.
Value binary(Op::BinaryOps op, Value a, const Term& term) {
  const Value b = a.like(term);
  llvm::Type* type = a.raw()->getType();
  if (!a.type().is_float()) {
    if (b.raw() == llvm::ConstantExpr::getBinOpIdentity(op, type, true)) return a;
    if (a.raw() == llvm::ConstantExpr::getBinOpIdentity(op, type)) return b;
    llvm::Value* absorber = llvm::ConstantExpr::getBinOpAbsorber(op, type);
    if (a.raw() == absorber || b.raw() == absorber) return typed_like(a, absorber);
  }
  return typed_like(a, ir_of(a).CreateBinOp(op, a.raw(), b.raw()));
}

Value apply(intrinsic::ID id, Value a, llvm::ArrayRef<llvm::Value*> others = {}) {
  llvm::SmallVector<llvm::Value*, 3> arguments = {a.raw()};
  arguments.append(others.begin(), others.end());
  llvm::CallInst* call = ir_of(a).CreateIntrinsic(id, {a.raw()->getType()}, arguments);
  // Fold eagerly, since ptxas evaluates an approximate function differently if its input is a constant.
  llvm::SmallVector<llvm::Constant*, 3> constants;
  for (llvm::Value* argument : arguments) {
    if (auto* constant = llvm::dyn_cast<llvm::ConstantFP>(argument)) constants.push_back(constant);
  }
  llvm::Constant* folded = constants.size() == arguments.size()
                               ? llvm::ConstantFoldCall(call, call->getCalledFunction(), constants)
                               : nullptr;
  if (folded == nullptr) return typed_like(a, call);
  call->eraseFromParent();
  return typed_like(a, folded);
}

Value apply_folded(intrinsic::ID id, Value a, const Term& b) {
  return typed_like(a, ir_of(a).CreateBinaryIntrinsic(id, a.raw(), a.like(b).raw()));
}

}  // namespace

std::optional<std::uint64_t> Value::known() const {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(raw_);
  return constant ? constant->getValue().tryZExtValue() : std::nullopt;
}

Value Value::like(const Term& term) const {
  if (const auto* value = std::get_if<Value>(&term)) return value->to(type_);
  const auto* whole = std::get_if<std::int64_t>(&term);
  if (!type_.is_float()) return builder_->constant(type_, *whole);
  const double number = whole ? static_cast<double>(*whole) : std::get<double>(term);
  return typed_like(*this, llvm::ConstantFP::get(raw_->getType(), number));
}

Value Value::to(Scalar type) const {
  if (type == type_) return *this;
  llvm::Type* target = builder_->type_of(type);
  const auto op = llvm::CastInst::getCastOpcode(raw_, type_.is_signed(), target, type.is_signed());
  return {*builder_, builder_->ir().CreateCast(op, raw_, target), type};
}

Value Value::as(Scalar type) const {
  llvm::Type* target = builder_->type_of(type);
  const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(raw_);
  if (cast && cast->getSrcTy() == target) return {*builder_, cast->getOperand(0), type};
  return {*builder_, builder_->ir().CreateBitCast(raw_, target), type};
}

Value operator+(Value a, const Term& b) { return binary(by_kind(a, Op::Add, Op::Add, Op::FAdd), a, b); }
Value operator-(Value a, const Term& b) { return binary(by_kind(a, Op::Sub, Op::Sub, Op::FSub), a, b); }
Value operator*(Value a, const Term& b) { return binary(by_kind(a, Op::Mul, Op::Mul, Op::FMul), a, b); }
Value operator/(Value a, const Term& b) { return binary(by_kind(a, Op::UDiv, Op::SDiv, Op::FDiv), a, b); }
Value operator%(Value a, const Term& b) { return binary(a.type().is_signed() ? Op::SRem : Op::URem, a, b); }
Value operator&(Value a, const Term& b) { return binary(Op::And, a, b); }
Value operator|(Value a, const Term& b) { return binary(Op::Or, a, b); }
Value operator^(Value a, const Term& b) { return binary(Op::Xor, a, b); }
Value operator<<(Value a, const Term& count) { return binary(Op::Shl, a, count); }
Value operator>>(Value a, const Term& count) { return binary(a.type().is_signed() ? Op::AShr : Op::LShr, a, count); }
Value operator-(Value a) { return a.type().is_float() ? typed_like(a, ir_of(a).CreateFNeg(a.raw())) : a.like(0) - a; }
Value operator~(Value a) { return a ^ -1; }

Value compare(unsigned outcomes, Value a, const Term& b) {
  // LLVM numbers its float predicates as sets of outcomes too.
  static_assert(Predicate::FCMP_ULE == (kUnordered | kLess | kEqual) && Predicate::FCMP_OGT == +kGreater);
  constexpr std::array kUnsignedPredicates = {Predicate::ICMP_EQ,  Predicate::ICMP_UGT, Predicate::ICMP_UGE,
                                              Predicate::ICMP_ULT, Predicate::ICMP_ULE, Predicate::ICMP_NE};
  auto predicate = static_cast<Predicate>(outcomes);
  if (!a.type().is_float()) predicate = kUnsignedPredicates.at(outcomes % kUnordered - 1);
  if (a.type().is_signed()) predicate = llvm::ICmpInst::getSignedPredicate(predicate);
  return {a.builder(), ir_of(a).CreateCmp(predicate, a.raw(), a.like(b).raw()), kBool};
}

Value select(Value condition, const Term& yes, const Term& no) {
  const Value model = std::get<Value>(std::holds_alternative<Value>(yes) ? yes : no);
  if (const auto holds = condition.known()) return model.like(*holds ? yes : no);
  return typed_like(model, ir_of(model).CreateSelect(condition.raw(), model.like(yes).raw(), model.like(no).raw()));
}

Value min(Value a, const Term& b) {
  return apply_folded(by_kind(a, intrinsic::umin, intrinsic::smin, intrinsic::minimumnum), a, b);
}
Value max(Value a, const Term& b) {
  return apply_folded(by_kind(a, intrinsic::umax, intrinsic::smax, intrinsic::maximumnum), a, b);
}
Value abs(Value a) {
  if (a.type().is_float()) return apply(intrinsic::fabs, a);
  return a.type().is_signed() ? max(a, -a) : a;
}

Value fma(Value a, const Term& b, const Term& c) {
  return apply(intrinsic::fma, a, {a.like(b).raw(), a.like(c).raw()});
}
Value sqrt(Value a) { return apply(intrinsic::sqrt, a); }
Value copysign(Value magnitude, Value sign) { return apply_folded(intrinsic::copysign, magnitude, sign); }
Value floor(Value a) { return apply(intrinsic::floor, a); }
Value ceil(Value a) { return apply(intrinsic::ceil, a); }
Value trunc(Value a) { return apply(intrinsic::trunc, a); }
Value round_even(Value a) { return apply(intrinsic::roundeven, a); }

// Each select is one host instruction. No NaN gets through, so its bits need not be canonical.
Value saturate_to_unit(Value a) {
  if (mark_of(a.raw()) == Mark::kCanonicalNan)
    a = {a.builder(), llvm::cast<llvm::User>(a.raw())->getOperand(0), a.type()};
  const Value not_negative = select(a > 0, a, 0);
  return select(not_negative < 1, not_negative, 1);
}

bool is_saturated_to_unit(Value a) {
  using namespace llvm::PatternMatch;
  llvm::Value *x = nullptr, *y = nullptr;
  return match(a.raw(),
               m_Select(m_SpecificFCmp(llvm::CmpInst::FCMP_OLT, m_Value(y), m_FPOne()), m_Deferred(y), m_FPOne())) &&
         match(y, m_Select(m_SpecificFCmp(llvm::CmpInst::FCMP_OGT, m_Value(x), m_PosZeroFP()), m_Deferred(x),
                           m_PosZeroFP()));
}

Value from_half(Value bits) {
  llvm::IRBuilderBase& ir = ir_of(bits);
  const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(bits.raw());
  llvm::Value* half = cast ? cast->getOperand(0) : ir.CreateBitCast(bits.raw(), ir.getHalfTy());
  return {bits.builder(), ir.CreateFPExt(half, ir.getFloatTy()), kF32};
}
Value to_half(Value single) {
  llvm::IRBuilderBase& ir = ir_of(single);
  return {single.builder(), ir.CreateBitCast(ir.CreateFPTrunc(single.raw(), ir.getHalfTy()), ir.getInt16Ty()), kU16};
}

Value count_ones(Value a) { return apply(intrinsic::ctpop, a); }
Value leading_zeros(Value a) { return apply(intrinsic::ctlz, a, {ir_of(a).getFalse()}); }
Value trailing_zeros(Value a) { return apply(intrinsic::cttz, a, {ir_of(a).getFalse()}); }
Value reverse_bits(Value a) { return apply(intrinsic::bitreverse, a); }
Value funnel_left(Value high, Value low, Value count) { return apply(intrinsic::fshl, high, {low.raw(), count.raw()}); }
Value funnel_right(Value high, Value low, Value count) {
  return apply(intrinsic::fshr, high, {low.raw(), count.raw()});
}

Values split(Value whole, unsigned parts) {
  const unsigned width = whole.width() / parts;
  // A chain of operations on packed halves then packs only its last result.
  namespace pattern = llvm::PatternMatch;
  llvm::Value *low = nullptr, *high = nullptr;
  const auto joined =
      pattern::m_Or(pattern::m_ZExt(pattern::m_Value(low)),
                    pattern::m_Shl(pattern::m_ZExt(pattern::m_Value(high)), pattern::m_SpecificInt(width)));
  if (parts == 2 && pattern::match(whole.raw(), joined) && low->getType()->isIntegerTy(width) &&
      high->getType() == low->getType())
    return {{whole.builder(), low, unsigned_of(width)}, {whole.builder(), high, unsigned_of(width)}};
  Values result;
  for (unsigned i = 0; i < parts; ++i) result.push_back((whole.bits() >> i * width).to(unsigned_of(width)));
  return result;
}

// nvcc packs separate bytes into a word for a dot product, and LLVM's vector code would really pack and unpack them.
Value field(Value word, unsigned index, unsigned width) {
  namespace pattern = llvm::PatternMatch;
  const llvm::DataLayout& layout = ir_of(word).GetInsertBlock()->getDataLayout();
  llvm::Value* source = word.raw();
  unsigned first = index * width;
  const auto holds_field = [&](const llvm::Value* value) {
    return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() >= first + width;
  };
  const auto known = [&](const llvm::Value* value) {
    return llvm::computeKnownBits(value, layout).extractBits(width, first);
  };
  for (;;) {
    llvm::Value *a = nullptr, *b = nullptr;
    std::uint64_t count = 0;
    if ((pattern::match(source, pattern::m_ZExt(pattern::m_Value(a))) && holds_field(a)) ||
        pattern::match(source, pattern::m_Trunc(pattern::m_Value(a))) ||
        (pattern::match(source, pattern::m_And(pattern::m_Value(a), pattern::m_Value(b))) && known(b).isAllOnes())) {
      source = a;
    } else if (pattern::match(source, pattern::m_Shl(pattern::m_Value(a), pattern::m_ConstantInt(count))) &&
               count <= first) {
      source = a;
      first -= count;
    } else if (pattern::match(source, pattern::m_Or(pattern::m_Value(a), pattern::m_Value(b))) &&
               (known(a).isZero() || known(b).isZero())) {
      source = known(a).isZero() ? b : a;
    } else {
      break;
    }
  }
  const Value moved = Value(word.builder(), source, unsigned_of(source->getType()->getIntegerBitWidth())) >> first;
  const Value bits = moved.to(unsigned_of(word.width()));
  const unsigned spare = word.width() - width;
  return word.type().is_signed() ? (bits.as_signed() << spare) >> spare : bits & ((std::uint64_t{1} << width) - 1);
}

Value join(const Values& parts) {
  const unsigned width = parts[0].width();
  Value whole = parts[0].builder().constant(unsigned_of(width * parts.size()), 0);
  for (std::size_t i = 0; i < parts.size(); ++i) whole = whole | whole.like(parts[i].bits()) << i * width;
  return whole;
}

}  // namespace twinwarp::sim::ir
