// Reads the operands and modifiers that the matrix instructions share. These functions throw Refusal.
#pragma once

#include <vector>

#include "backend_sim/lift/row.h"
#include "backend_sim/tensor/fragment.h"

namespace twinwarp::sim::lift::instructions {

// The element types among the modifiers, in the order written.
std::vector<tensor::Element> element_types(const Operands& in);

// The shape and flags from the modifiers. The types are left unset.
tensor::Mma shape_of(const Operands& in, tensor::MmaKind kind);
void set_types(tensor::Mma& mma, tensor::Element d, tensor::Element a, tensor::Element b, tensor::Element c);
void set_selector(tensor::Mma& mma, const Operands& in, std::size_t operand);

std::int64_t read_constant(const Operands& in, std::size_t operand);

// Reads or writes registers in braces as 32-bit words. A 64-bit register is two words.
Values read_words(const Operands& in, std::size_t operand, unsigned registers, Scalar type = kU32);
void write_words(const Operands& in, std::size_t operand, const Values& words, Scalar type = kU32);

// If a fragment's registers repeat, these take or return only the distinct words.
Values read_fragment(const Operands& in, std::size_t operand, const tensor::Fragment& fragment);
void write_fragment(const Operands& in, std::size_t operand, const tensor::Fragment& fragment, const Values& words);

// Each matrix is a lane's distinct words, or the two words of a descriptor.
struct MmaInputs {
  Values a, b, c;
  Value metadata;  // For a sparse A.
  Value adds_c;    // A predicate. Without one, C is added.
};

// Emits the collective of abi/matrix_calls.h, and returns the words of D.
Values multiply_matrices(Builder& builder, const tensor::Mma& mma, const MmaInputs& inputs, unsigned line);

}  // namespace twinwarp::sim::lift::instructions
