// Each operation is a function of one lane, in a loop that the compiler vectorises. Where LLVM's result is poison, any
// value will do.
#include <cmath>
#include <concepts>
#include <limits>

#include "backend_sim/bytecode/handlers.h"
#include "backend_sim/bytecode/machine.h"
#include "backend_sim/x86/half_conversions.h"

namespace twinwarp::sim::bytecode {
namespace {

// The standard's traits leave out 128 bits.
template <class T>
concept Integer = !std::floating_point<T>;
template <class T>
concept Unsigned = Integer<T> && T(-1) > T(0);
template <class T>
concept Signed = Integer<T> && !Unsigned<T>;
template <class T>
concept Word = Unsigned<T> && sizeof(T) <= sizeof(std::uint64_t);
template <class T>
concept Wrapping = Unsigned<T> || std::floating_point<T>;

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

template <class T>
using Bits = std::conditional_t<sizeof(T) == sizeof(U128), U128, BitsOf<T>>;

template <class T>
T immediate_of(const Op& op) {
  return std::bit_cast<T>(static_cast<Bits<T>>(op.immediate));
}

template <class Result, class Function, class... Operand>
void map_lanes(Result* __restrict results, const Function& function, const Operand* __restrict... operands) {
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) results[lane] = function(operands[lane]...);
}

// 128 bits have no vector form.
template <class T, Handler kHandler>
Handler for_type() {
  if constexpr (sizeof(T) == sizeof(U128)) {
    return kHandler;
  } else {
    return widest<kHandler>();
  }
}

template <class Visit>
Handler with_type(Type type, const Visit& visit) {
  switch (type) {
    case Type::kU32:
      return visit(std::uint32_t{});
    case Type::kS32:
      return visit(std::int32_t{});
    case Type::kU64:
      return visit(std::uint64_t{});
    case Type::kS64:
      return visit(std::int64_t{});
    case Type::kU128:
      return visit(U128{});
    case Type::kS128:
      return visit(__int128{});
    case Type::kF32:
      return visit(float{});
    default:
      return visit(double{});
  }
}

template <class T, class Function>
const Op* run_unary(const Op* op, Machine& machine) {
  map_lanes(machine.lanes<std::invoke_result_t<Function, T>>(op->d), Function(), machine.lanes<T>(op->a));
  return op + 1;
}

template <class T, class Function, bool kHasImmediate>
const Op* run_binary(const Op* op, Machine& machine) {
  constexpr bool kCompares = std::same_as<std::invoke_result_t<Function, T, T>, bool>;
  const auto function = [inverts = op->c](T a, T b) {
    if constexpr (kCompares) {
      return static_cast<std::uint32_t>(Function()(a, b)) ^ inverts;
    } else {
      return Function()(a, b);
    }
  };
  auto* results = machine.lanes<std::conditional_t<kCompares, std::uint32_t, T>>(op->d);
  if constexpr (kHasImmediate) {
    map_lanes(results, [&, b = immediate_of<T>(*op)](T a) { return function(a, b); }, machine.lanes<T>(op->a));
  } else {
    map_lanes(results, function, machine.lanes<T>(op->a), machine.lanes<T>(op->b));
  }
  return op + 1;
}

template <class T, class Function>
const Op* run_ternary(const Op* op, Machine& machine) {
  map_lanes(machine.lanes<T>(op->d), Function(), machine.lanes<T>(op->a), machine.lanes<T>(op->b),
            machine.lanes<T>(op->c));
  return op + 1;
}

// The next three take a generic lambda, whose constraints say which types it has.

template <class Function>
Handler unary_of(Type type, Function /*function*/) {
  return with_type(type, []<class T>(T) -> Handler {
    if constexpr (std::invocable<Function, T>) return for_type<T, run_unary<T, Function>>();
    return nullptr;
  });
}

template <class Function>
Handler binary_of(Type type, bool has_immediate, Function /*function*/) {
  return with_type(type, [&]<class T>(T) -> Handler {
    if constexpr (std::invocable<Function, T, T>)
      return has_immediate ? for_type<T, run_binary<T, Function, true>>()
                           : for_type<T, run_binary<T, Function, false>>();
    return nullptr;
  });
}

template <class Function>
Handler ternary_of(Type type, Function /*function*/) {
  return with_type(type, []<class T>(T) -> Handler {
    if constexpr (std::invocable<Function, T, T, T>) return for_type<T, run_ternary<T, Function>>();
    return nullptr;
  });
}

template <class T>
T blend(bool condition, T yes, T no) {
  const Bits<T> mask = -static_cast<Bits<T>>(condition);
  return std::bit_cast<T>((std::bit_cast<Bits<T>>(yes) & mask) | (std::bit_cast<Bits<T>>(no) & ~mask));
}

// A double holds any quotient of 32-bit integers closely enough to truncate it, and has a vector form.
template <class T>
T divide(T a, T b) {
  if constexpr (std::floating_point<T>) {
    return a / b;
  } else if constexpr (std::same_as<T, std::int32_t>) {
    const bool may_trap = (b == 0) | (b == -1);
    const auto quotient = static_cast<T>(static_cast<double>(a) / blend(may_trap, 1, b));
    return blend(may_trap, static_cast<T>(-static_cast<Bits<T>>(a)), quotient);
  } else {
    if (Signed<T> && b == T(-1)) return static_cast<T>(-static_cast<Bits<T>>(a));
    return b == 0 ? 0 : a / b;
  }
}

// As LLVM's minimumnum and maximumnum: a NaN loses, and -0 is below +0.
template <bool kIsMax, class T>
T extreme(T a, T b) {
  const T chosen = blend(kIsMax ? a > b : a < b, a, b);
  if constexpr (std::floating_point<T>) {
    const auto x = std::bit_cast<Bits<T>>(a), y = std::bit_cast<Bits<T>>(b);
    const T number = blend(a == b, std::bit_cast<T>(kIsMax ? x & y : x | y), chosen);
    return blend(std::isnan(b), blend(std::isnan(a), a + a, a), number);
  }
  return chosen;
}

template <class T>
T reverse_bits(T x) {
  T mask = ~T{0};
#pragma GCC unroll 6
  for (unsigned width = kBits<T> / 2; width != 0; width /= 2) {
    mask ^= mask << width;
    x = (x >> width & mask) | (x << width & ~mask);
  }
  return x;
}

template <class To>
struct Convert {
  template <class From>
  To operator()(From x) const {
    if constexpr (std::floating_point<From> && Integer<To>) {
      constexpr auto kEnd = static_cast<From>(Bits<To>{1} << (kBits<To> - 1)) * (Signed<To> ? 1 : 2);
      x = blend((x < kEnd) & (Signed<To> ? x >= -kEnd : x > -1), x, From{0});
    }
    return static_cast<To>(x);
  }
};

template <class T>
const Op* run_splat(const Op* op, Machine& machine) {
  T value = immediate_of<T>(*op);
  if constexpr (std::same_as<T, U128>) value |= U128{op->a} << 64 | U128{op->b} << 96;
  map_lanes(machine.lanes<T>(op->d), [value] { return value; });
  return op + 1;
}

template <class T, bool kHasImmediate>
const Op* run_selection(const Op* op, Machine& machine) {
  const auto* conditions = machine.lanes<std::uint32_t>(op->a);
  if constexpr (kHasImmediate) {
    const auto choose = [when = op->c, number = immediate_of<T>(*op)](std::uint32_t condition, T other) {
      return blend(condition == when, number, other);
    };
    map_lanes(machine.lanes<T>(op->d), choose, conditions, machine.lanes<T>(op->b));
  } else {
    const auto choose = [](std::uint32_t condition, T yes, T no) { return blend(condition == 0, no, yes); };
    map_lanes(machine.lanes<T>(op->d), choose, conditions, machine.lanes<T>(op->b), machine.lanes<T>(op->c));
  }
  return op + 1;
}

const Op* run_look_up(const Op* op, Machine& machine) {
  const auto find = [table = machine.lists + op->b, last = op->c](std::uint32_t index) { return table[index & last]; };
  map_lanes(machine.lanes<std::uint32_t>(op->d), find, machine.lanes<std::uint32_t>(op->a));
  return op + 1;
}

const Op* run_from_half(const Op* op, Machine& machine) {
  cpu::widen_halves<kWarpSize>(machine.lanes<std::uint32_t>(op->a), machine.lanes<float>(op->d));
  return op + 1;
}

const Op* run_to_half(const Op* op, Machine& machine) {
  cpu::round_to_halves<kWarpSize>(machine.lanes<float>(op->a), machine.lanes<std::uint32_t>(op->d));
  return op + 1;
}

}  // namespace

Handler unary(Unary operation, Type type) {
  switch (operation) {
    case Unary::kCopy:
      return unary_of(type, []<Unsigned T>(T a) { return a; });
    case Unary::kCountOnes:
      return unary_of(type, []<Word T>(T a) -> T { return std::popcount(a); });
    case Unary::kLeadingZeros:
      return unary_of(type, []<Word T>(T a) -> T { return std::countl_zero(a); });
    case Unary::kTrailingZeros:
      return unary_of(type, []<Word T>(T a) -> T { return std::countr_zero(a); });
    case Unary::kReverseBits:
      return unary_of(type, []<Word T>(T a) { return reverse_bits(a); });
    case Unary::kSquareRoot:
      return unary_of(type, []<std::floating_point T>(T a) { return std::sqrt(a); });
    case Unary::kFloor:
      return unary_of(type, []<std::floating_point T>(T a) { return blend(std::isnan(a), a + a, std::floor(a)); });
    case Unary::kCeil:
      return unary_of(type, []<std::floating_point T>(T a) { return blend(std::isnan(a), a + a, std::ceil(a)); });
    case Unary::kTrunc:
      return unary_of(type, []<std::floating_point T>(T a) { return blend(std::isnan(a), a + a, std::trunc(a)); });
    case Unary::kRoundEven:
      return unary_of(type, []<std::floating_point T>(T a) { return blend(std::isnan(a), a + a, std::rint(a)); });
    case Unary::kFromHalf:
      return type == Type::kF32 ? run_from_half : nullptr;
    default:
      return type == Type::kF32 ? run_to_half : nullptr;
  }
}

Handler binary(Binary operation, Type type, bool b_is_immediate) {
  const auto of = [&](auto function) { return binary_of(type, b_is_immediate, function); };
  switch (operation) {
    case Binary::kAdd:
      return of([]<Wrapping T>(T a, T b) { return a + b; });
    case Binary::kSubtract:
      return of([]<Wrapping T>(T a, T b) { return a - b; });
    case Binary::kSubtractFrom:
      return of([]<Wrapping T>(T a, T b) { return b - a; });
    case Binary::kMultiply:
      return of([]<Wrapping T>(T a, T b) { return a * b; });
    case Binary::kDivide:
      return of([]<class T>(T a, T b) { return divide(a, b); });
    case Binary::kRemainder:
      return of([]<Integer T>(T a, T b) -> T { return Bits<T>(a) - Bits<T>(divide(a, b)) * Bits<T>(b); });
    case Binary::kAnd:
      return of([]<Unsigned T>(T a, T b) { return a & b; });
    case Binary::kOr:
      return of([]<Unsigned T>(T a, T b) { return a | b; });
    case Binary::kXor:
      return of([]<Unsigned T>(T a, T b) { return a ^ b; });
    case Binary::kShiftLeft:
      return of([]<Unsigned T>(T a, T b) { return a << (b & (kBits<T> - 1)); });
    case Binary::kShiftRight:
      return of([]<Integer T>(T a, T b) { return a >> (b & (kBits<T> - 1)); });
    case Binary::kMin:
      return of([]<class T>(T a, T b) { return extreme<false>(a, b); });
    case Binary::kMax:
      return of([]<class T>(T a, T b) { return extreme<true>(a, b); });
    case Binary::kExtendSign:
      return of([]<Signed T>(T a, T b) { return static_cast<T>(Bits<T>(a) << b) >> b; });
    case Binary::kEqual:
      return of([]<Wrapping T>(T a, T b) { return a == b; });
    case Binary::kLess:
      return of([]<class T>(T a, T b) { return a < b; });
    case Binary::kGreater:
      return of([]<class T>(T a, T b) { return a > b; });
    case Binary::kLessOrEqual:
      return of([]<std::floating_point T>(T a, T b) { return a <= b; });
    case Binary::kGreaterOrEqual:
      return of([]<std::floating_point T>(T a, T b) { return a >= b; });
    case Binary::kLessOrGreater:
      return of([]<std::floating_point T>(T a, T b) -> bool { return (a < b) | (a > b); });
    default:
      return of([]<std::floating_point T>(T a, T b) { return std::isunordered(a, b); });
  }
}

Handler ternary(Ternary operation, Type type) {
  switch (operation) {
    case Ternary::kMultiplyAdd:
      return ternary_of(type, []<std::floating_point T>(T a, T b, T c) { return std::fma(a, b, c); });
    case Ternary::kFunnelLeft:
      return ternary_of(type, []<Word T>(T high, T low, T count) {
        return high << (count & (kBits<T> - 1)) | low >> 1 >> (~count & (kBits<T> - 1));
      });
    default:
      return ternary_of(type, []<Word T>(T high, T low, T count) {
        return high << 1 << (~count & (kBits<T> - 1)) | low >> (count & (kBits<T> - 1));
      });
  }
}

Handler conversion(Type from, Type to) {
  return with_type(from, [&]<class From>(From) {
    return with_type(to, []<class To>(To) -> Handler {
      using Wider = std::conditional_t<(sizeof(From) > sizeof(To)), From, To>;
      constexpr bool kAreIntegers = Integer<From> && Integer<To>;
      if constexpr (kAreIntegers ? Unsigned<To> && sizeof(From) != sizeof(To) : sizeof(Wider) < sizeof(U128))
        return for_type<Wider, run_unary<From, Convert<To>>>();
      return nullptr;
    });
  });
}

Handler splat(Type type) {
  return with_type(type, []<class T>(T) { return for_type<T, run_splat<Bits<T>>>(); });
}

Handler selection(Type type, bool has_immediate) {
  return with_type(type, [&]<class T>(T) {
    return has_immediate ? for_type<T, run_selection<Bits<T>, true>>() : for_type<T, run_selection<Bits<T>, false>>();
  });
}

Handler look_up() { return widest<run_look_up>(); }

}  // namespace twinwarp::sim::bytecode
