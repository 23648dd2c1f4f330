// Reads what the matrix instructions have in common. All of these throw Refusal.
#pragma once

#include <vector>

#include "backend_sim/lift/runtime/fragment.h"
#include "backend_sim/lift/table.h"

namespace twinwarp::sim {

// The element types among the modifiers, in the order written.
std::vector<Element> element_types(const Operands& in);

// The shape and the flags that the modifiers give, with no types.
Product shape_of(const Operands& in, Unit unit);
void set_types(Product& product, Element d, Element a, Element b, Element c);
void set_selector(Product& product, const Operands& in, std::size_t operand);

std::int64_t read_constant(const Operands& in, std::size_t operand);

// Registers in braces, as words. A 64-bit register is two.
Values read_words(const Operands& in, std::size_t operand, unsigned registers, Scalar type = kU32);
void write_words(const Operands& in, std::size_t operand, const Values& words, Scalar type = kU32);

// These take or give only the distinct words of a fragment whose registers repeat.
Values read_fragment(const Operands& in, std::size_t operand, const Fragment& fragment);
void write_fragment(const Operands& in, std::size_t operand, const Fragment& fragment, const Values& words);

}  // namespace twinwarp::sim
