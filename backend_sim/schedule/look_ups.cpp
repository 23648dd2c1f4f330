#include "backend_sim/schedule/look_ups.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace twinwarp::sim {
namespace {

constexpr unsigned kRegisterWords = 16;  // Of AVX-512.

unsigned size_of(const llvm::Value* vector) {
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

// AVX2's gathers are slower than loads by a list of indices, and one load fetches a word of each table.
llvm::SmallVector<llvm::Value*, 2> load_rows(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Constant*> tables,
                                             llvm::Value* indices, llvm::Value* scratch) {
  const unsigned rows = size_of(tables[0]), lanes = size_of(indices), words = tables.size();
  llvm::SmallVector<llvm::Constant*> joined;
  for (unsigned i = 0; i < rows * words; ++i) joined.push_back(tables[i % words]->getAggregateElement(i / words));
  llvm::Value* start = address_in(ir, llvm::ConstantVector::get(joined), ir.getInt32(0));
  ir.CreateAlignedStore(ir.CreateAnd(indices, rows - 1), scratch, llvm::Align(32));

  llvm::Type* row = ir.getIntNTy(32 * words);
  llvm::Value* packed = llvm::PoisonValue::get(llvm::FixedVectorType::get(row, lanes));
  // Where the host's shuffles, which work in halves of a register, want each lane's pair.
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
  return ir.CreateShuffleVector(vector, llvm::createSequentialMask(first, kRegisterWords, 0));
}

// One permute reads two registers of the table, and the index's higher bits choose among the results.
llvm::Value* permute(llvm::IRBuilderBase& ir, llvm::Constant* table, unsigned first, unsigned count,
                     llvm::Value* indices) {
  const unsigned half = count / 2;
  if (half <= kRegisterWords) {
    return ir.CreateIntrinsic(
        llvm::Intrinsic::x86_avx512_vpermi2var_d_512,
        {register_at(ir, table, first), indices, register_at(ir, table, first + count - kRegisterWords)});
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
    if (other->getParent() != look_up.getParent() || size_of(table_of(*other)) != size_of(table_of(look_up))) continue;
    if (other != &look_up) sharing.push_back(other);
  }
  return sharing.size() == 1 ? sharing[0] : nullptr;
}

llvm::SmallVector<llvm::Value*, 2> look_up_lanes(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Constant*> tables,
                                                 llvm::Value* indices, llvm::Value* scratch, VectorUnit unit) {
  // Inactive lanes may hold anything.
  indices = ir.CreateFreeze(indices);
  // The hosts with mask registers are those with AVX-512, whose permutes are several times faster than loads.
  if (!unit.has_mask_registers || size_of(tables[0]) < kRegisterWords || size_of(indices) % kRegisterWords != 0) {
    return load_rows(ir, tables, indices, scratch);
  }
  llvm::SmallVector<llvm::Value*, 2> found;
  for (llvm::Constant* table : tables) {
    llvm::SmallVector<llvm::Value*, 2> parts;
    for (unsigned first = 0; first < size_of(indices); first += kRegisterWords) {
      parts.push_back(permute(ir, table, 0, size_of(table), register_at(ir, indices, first)));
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
    llvm::Value* index = ir.CreateAnd(ir.CreateFreeze(instruction.getOperand(1)), size_of(table) - 1);
    instruction.replaceAllUsesWith(ir.CreateLoad(ir.getInt32Ty(), address_in(ir, table, index)));
    instruction.eraseFromParent();
  }
}

}  // namespace twinwarp::sim
