// Vector operations for which portable LLVM IR compiles badly. VectorUnit says which of them the host has.
#pragma once

namespace llvm {
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace twinwarp::sim::cpu {

constexpr unsigned kPermuteLanes = 16;

// For each index, returns that word of `low` followed by `high`. Indices wrap, and each operand is kPermuteLanes of
// i32.
llvm::Value* permute_words(llvm::IRBuilderBase& ir, llvm::Value* low, llvm::Value* high, llvm::Value* indices);

constexpr unsigned kSignBitLanes = 8;

// Packs the sign bits of kSignBitLanes of i32 into an i32.
llvm::Value* sign_bits(llvm::IRBuilderBase& ir, llvm::Value* words);

}  // namespace twinwarp::sim::cpu
