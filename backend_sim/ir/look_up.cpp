#include "backend_sim/ir/look_up.h"

#include <llvm/IR/IRBuilder.h>

#include <bit>

#include "backend_sim/ir/builder.h"

namespace twinwarp::sim::ir {

Value look_up(std::span<const std::uint32_t> table, Value index) {
  llvm::IRBuilderBase& ir = index.builder().ir();
  std::vector<std::uint32_t> words(table.begin(), table.end());
  words.resize(std::bit_ceil(words.size()));
  llvm::Constant* vector = llvm::ConstantDataVector::get(ir.getContext(), words);
  return {index.builder(), ir.CreateExtractElement(vector, (index & (words.size() - 1)).raw()), kU32};
}

}  // namespace twinwarp::sim::ir
