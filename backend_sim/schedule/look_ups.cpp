#include "backend_sim/schedule/look_ups.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include "backend_sim/x86/intrinsics.h"

namespace twinwarp::sim::schedule {
namespace {

unsigned lane_count(const llvm::Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

llvm::Value* address_in(llvm::IRBuilderBase& ir, llvm::Constant* table, llvm::Value* index) {
  llvm::Module& module = *ir.GetInsertBlock()->getModule();
  const auto found = llvm::find_if(module.globals(), [table](const llvm::GlobalVariable& global) {
    return global.hasInitializer() && global.getInitializer() == table;
  });
  auto* global = found != module.global_end()
                     ? &*found
                     : new llvm::GlobalVariable(module, table->getType(), true, llvm::Function::PrivateLinkage, table);
  return ir.CreateGEP(ir.getInt32Ty(), global, index);
}

// Without permutes, a host's gathers are slower than loads by a list of indices, and one load fetches a word of each
// table.
llvm::SmallVector<llvm::Value*, 2> load_rows(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Constant*> tables,
                                             llvm::Value* indices, llvm::Value* scratch) {
  const unsigned rows = lane_count(tables[0]), lanes = lane_count(indices), words = tables.size();
  llvm::SmallVector<llvm::Constant*> joined;
  for (unsigned i = 0; i < rows * words; ++i) joined.push_back(tables[i % words]->getAggregateElement(i / words));
  llvm::Value* start = address_in(ir, llvm::ConstantVector::get(joined), ir.getInt32(0));
  ir.CreateAlignedStore(ir.CreateAnd(indices, rows - 1), scratch, llvm::Align(32));

  llvm::Type* row = ir.getIntNTy(32 * words);
  llvm::Value* packed = llvm::PoisonValue::get(llvm::FixedVectorType::get(row, lanes));
  // Host shuffles work within register halves, so each lane's pair goes where they need it.
  const auto place_of = [words](unsigned lane) {
    return words == 2 ? (lane & ~6U) | (lane & 2) << 1 | (lane & 4) >> 1 : lane;
  };
  // Volatile loads stay in this order, which needs few registers.
  for (unsigned lane = 0; lane < lanes; ++lane) {
    llvm::Value* index = ir.CreateLoad(ir.getInt32Ty(), ir.CreateConstGEP1_32(ir.getInt32Ty(), scratch, lane), true);
    llvm::Value* address = ir.CreateGEP(row, start, ir.CreateZExt(index, ir.getInt64Ty()));
    packed = ir.CreateInsertElement(packed, ir.CreateAlignedLoad(row, address, llvm::Align(4), true), place_of(lane));
  }
  packed = ir.CreateBitCast(packed, llvm::FixedVectorType::get(ir.getInt32Ty(), lanes * words));
  llvm::SmallVector<llvm::Value*, 2> found;
  for (unsigned word = 0; word < words; ++word) {
    llvm::SmallVector<int> picks;
    for (unsigned lane = 0; lane < lanes; ++lane) picks.push_back(place_of(lane) * words + word);
    found.push_back(ir.CreateShuffleVector(packed, picks));
  }
  return found;
}

llvm::Value* register_at(llvm::IRBuilderBase& ir, llvm::Value* vector, unsigned first) {
  return ir.CreateShuffleVector(vector, llvm::createSequentialMask(first, cpu::kPermuteLanes, 0));
}

// One permute reads two registers of the table, and the index's higher bits choose among the results.
llvm::Value* permute(llvm::IRBuilderBase& ir, llvm::Constant* table, unsigned first, unsigned count,
                     llvm::Value* indices) {
  const unsigned half = count / 2;
  if (half <= cpu::kPermuteLanes) {
    return cpu::permute_words(ir, register_at(ir, table, first),
                              register_at(ir, table, first + count - cpu::kPermuteLanes), indices);
  }
  llvm::Value* lower = permute(ir, table, first, half, indices);
  llvm::Value* upper = permute(ir, table, first + half, half, indices);
  return ir.CreateSelect(ir.CreateIsNull(ir.CreateAnd(indices, half)), lower, upper);
}

}  // namespace

llvm::Constant* table_of(const llvm::Value& value) {
  const auto* extract = llvm::dyn_cast<llvm::ExtractElementInst>(&value);
  if (!extract || !extract->getType()->isIntegerTy(32)) return nullptr;
  return llvm::dyn_cast<llvm::ConstantDataVector>(extract->getOperand(0));
}

const llvm::Instruction* partner_of(const llvm::Instruction& look_up) {
  const llvm::Value* index = look_up.getOperand(1);
  if (!llvm::isa<llvm::Instruction>(index)) return nullptr;
  llvm::SmallVector<const llvm::Instruction*, 2> sharing;
  for (const llvm::User* user : index->users()) {
    if (!table_of(*user)) continue;
    const auto* other = llvm::cast<llvm::Instruction>(user);
    if (other->getParent() != look_up.getParent() || lane_count(table_of(*other)) != lane_count(table_of(look_up)))
      continue;
    if (other != &look_up) sharing.push_back(other);
  }
  return sharing.size() == 1 ? sharing[0] : nullptr;
}

llvm::SmallVector<llvm::Value*, 2> look_up_lanes(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Constant*> tables,
                                                 llvm::Value* indices, llvm::Value* scratch, cpu::VectorUnit unit) {
  // Inactive lanes may hold anything.
  indices = ir.CreateFreeze(indices);
  // Where the host has permutes, they are several times faster than loads.
  if (!unit.has_permute || lane_count(tables[0]) < cpu::kPermuteLanes ||
      lane_count(indices) % cpu::kPermuteLanes != 0) {
    return load_rows(ir, tables, indices, scratch);
  }
  llvm::SmallVector<llvm::Value*, 2> found;
  for (llvm::Constant* table : tables) {
    llvm::SmallVector<llvm::Value*, 2> parts;
    for (unsigned first = 0; first < lane_count(indices); first += cpu::kPermuteLanes) {
      parts.push_back(permute(ir, table, 0, lane_count(table), register_at(ir, indices, first)));
    }
    found.push_back(parts.size() == 1 ? parts[0] : llvm::concatenateVectors(ir, parts));
  }
  return found;
}

void lower_look_ups(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Constant* table = table_of(instruction);
    if (!table) continue;
    llvm::IRBuilder<> ir(&instruction);
    llvm::Value* index = ir.CreateAnd(ir.CreateFreeze(instruction.getOperand(1)), lane_count(table) - 1);
    instruction.replaceAllUsesWith(ir.CreateLoad(ir.getInt32Ty(), address_in(ir, table, index)));
    instruction.eraseFromParent();
  }
}

}  // namespace twinwarp::sim::schedule
