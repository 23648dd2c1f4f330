// A parsed PTX module. Names are resolved, constant expressions are folded, and nested scopes are flattened. What an
// instruction means, and which of its forms exist, is not known here.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax/architecture.h"

namespace twinwarp::ptx {

// A position in the PTX text, from 1.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

// A location in the CUDA source, from `.loc`. File 0 means that there is none.
struct SourceLocation {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t inlined_at = 0;  // In Function::inlined_calls, from 1.
};

// The place of a call whose callee was inlined.
struct InlinedCall : SourceLocation {
  // Where the callee's symbol lies in the debug sections. ptx/debug/units.h reads it.
  std::string name_label;
  std::int64_t name_offset = 0;
};

// The types that a variable can have. Instructions name more, in their modifiers.
// clang-format off
enum class Type : std::uint8_t {
  kPred,
  kB8, kB16, kB32, kB64, kB128,
  kU8, kU16, kU32, kU64,
  kS8, kS16, kS32, kS64,
  kF16, kF16x2, kBf16, kBf16x2, kF32, kF64,
  kTexref, kSamplerref, kSurfref,
};
// clang-format on

std::uint32_t size_of(Type type);     // In bytes; 1 for a predicate.
std::string_view name_of(Type type);  // With no dot.

enum class Space : std::uint8_t { kReg, kParam, kLocal, kShared, kGlobal, kConst, kTex };
enum class Linkage : std::uint8_t { kInternal, kVisible, kExtern, kWeak, kCommon };

// What a name stands for.
struct Symbol {
  enum class Kind : std::uint8_t {
    kLocal,     // In Function::variables: a register, a parameter, or a variable of the body.
    kVariable,  // In Module::variables.
    kFunction,  // In Module::functions.
    kLabel,     // In Function::labels.
  };
  Kind kind = Kind::kLocal;
  std::uint32_t index = 0;

  friend bool operator==(const Symbol&, const Symbol&) = default;
};

// An address among a variable's initial bytes.
struct Relocation {
  std::uint64_t offset = 0;  // The field's offset, in bytes.
  std::uint32_t size = 8;
  std::uint32_t shift = 0;  // `0xff00(name)` puts the address, shifted right by 8, into a field of one byte.
  Symbol target;
  std::int64_t addend = 0;
  bool generic = false;  // `generic(name)`, and not the address in the variable's own space.
};

struct Variable {
  std::string name;
  Position position;
  Space space = Space::kReg;
  Linkage linkage = Linkage::kInternal;
  Type type = Type::kB32;
  std::uint32_t vector = 1;
  std::uint64_t elements = 1;   // The product of all dimensions; 0 for `name[]` with no initialiser.
  std::uint32_t alignment = 1;  // As declared, or else the natural one.
  bool is_array = false;
  bool is_pointer = false;            // A kernel parameter with `.ptr`.
  bool managed = false;               // `.attribute(.managed)`
  std::vector<std::uint8_t> initial;  // The leading bytes; the rest are 0.
  std::vector<Relocation> relocations;

  std::uint64_t size() const { return elements * vector * size_of(type); }
};

struct Operand {
  enum class Kind : std::uint8_t {
    kSymbol,   // `symbol`, plus `integer` bytes in `name+4` and `name[1]`.
    kSpecial,  // A special register: `name` is "tid", and `selector` is "x".
    kInteger,  // `integer`; WARP_SZ too.
    kFloat32,  // `integer` holds the bits of a 0f literal.
    kFloat64,  // `integer` holds the bits of a 0d or decimal literal.
    kSink,     // `_`
    kAddress,  // `[items[0] + integer]`, or `[integer]` with no items; a texture's or tensor's further items follow.
    kVector,   // `{items}`
    kList,     // `(items)`
    kPair,     // `items[0]|items[1]`
    kElement,  // `name[items[0] + 1]`, with a register for an index: `symbol`, plus `integer` bytes for the constant.
  };
  Kind kind = Kind::kSink;
  bool negated = false;  // `!p`, or `-a` in a video instruction.
  bool indexed = false;  // `name[1]`, which means `[name+4]` where an address is expected.
  Symbol symbol;
  std::int64_t integer = 0;
  std::string name;
  std::string selector;  // After a register's dot: "x", "b0", "h10".
  std::vector<Operand> items;
  Position position;

  bool names_symbol() const { return kind == Kind::kSymbol || kind == Kind::kElement; }
};

struct Instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // In the order written, types too: {"global", "L1::evict_last", "v2", "f32"}.
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  Position position;
  SourceLocation source;

  std::string mnemonic() const;  // "ld.global.L1::evict_last.v2.f32"
  bool has(std::string_view modifier) const;
};

struct Label {
  enum class Kind : std::uint8_t { kCode, kBranchTargets, kCallTargets, kCallPrototype };
  std::string name;
  Kind kind = Kind::kCode;
  std::uint32_t instruction = 0;              // kCode: the index of the next instruction, which may be the body's end.
  std::vector<Symbol> targets;                // kBranchTargets and kCallTargets.
  std::vector<Variable> results, parameters;  // kCallPrototype.
  bool forbids_unrolling = false;             // `.pragma "nounroll"` follows it.
};

// The ptxas options that affect a function's results, or the launches that it allows.
struct Optimization {
  bool contracts = true;  // FMA contraction is enabled.
  bool folds = true;      // ptxas cancels double reciprocals, and folds the reciprocals of constants.
  bool unrolls = true;
  std::uint32_t max_registers = 0;  // 0: no limit.

  friend bool operator==(const Optimization&, const Optimization&) = default;
};
inline constexpr Optimization kUnoptimized = {false, false, false};

struct Function {
  std::string name;
  Position position;
  Linkage linkage = Linkage::kInternal;
  bool is_kernel = false;
  bool is_defined = false;  // A declaration and its definition are one Function.
  bool no_return = false;
  // A range such as `%r<100>` contributes only the registers that the body uses.
  std::vector<Variable> variables;
  std::vector<std::uint32_t> results, parameters;  // In `variables`.
  std::vector<Label> labels;
  std::vector<Instruction> body;
  std::vector<InlinedCall> inlined_calls;
  // Performance and cluster directives, by name with no dot: {"maxntid", {256, 1, 1}}, {"explicitcluster", {}}.
  std::map<std::string, std::vector<std::uint32_t>, std::less<>> directives;
  Optimization optimization;  // See ptx/parser/optimization.h.

  // Whether the operand is a whole scalar register of this function.
  bool is_scalar_register(const Operand& operand) const;
};

struct Module {
  std::string name;                    // For messages.
  int version = 0;                     // 90 for `.version 9.0`.
  int architecture = 0;                // 90 for `.target sm_90`.
  bool architecture_specific = false;  // sm_90a
  bool family_specific = false;        // sm_100f
  bool debug = false;
  int address_size = 64;                       // Without the directive, the driver takes that of the host.
  std::map<std::uint32_t, std::string> files;  // By `.file`.
  std::vector<Variable> variables;
  std::vector<Function> functions;  // A use of an `.alias` resolves to its target.

  Architecture target() const { return {architecture, architecture_specific ? 'a' : family_specific ? 'f' : '\0'}; }
  const Function* find_function(std::string_view symbol) const;
};

// Returns the offset of each kernel parameter in the packed parameters.
std::vector<std::uint32_t> parameter_offsets(const Function& kernel);

}  // namespace twinwarp::ptx
