#pragma once

#include <llvm/IR/PatternMatch.h>

#include <cstdint>

namespace twinwarp::sim::schedule {

struct Displaced {
  llvm::Value* base;
  std::int64_t offset = 0;
};

// Splits an address into a base and a small constant.
inline Displaced split_address(llvm::Value* address) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* base = nullptr;
  const llvm::APInt* constant = nullptr;
  const bool is_sum = pattern::match(address, pattern::m_Add(pattern::m_Value(base), pattern::m_APInt(constant)));
  return is_sum && constant->isSignedIntN(32) ? Displaced{base, constant->getSExtValue()} : Displaced{address};
}

}  // namespace twinwarp::sim::schedule
