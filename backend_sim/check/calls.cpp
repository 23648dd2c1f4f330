#include "backend_sim/check/block_checks.h"

namespace twinwarp::sim {
namespace {

check::BlockChecks& at(const BlockContext* block, std::uint32_t thread, std::uint32_t line) {
  block->checks->note_place(thread, line);
  return *block->checks;
}

AccessForm form_of(std::uint32_t bits) { return std::bit_cast<AccessForm>(bits); }

}  // namespace

void check_place(const BlockContext* block, std::uint32_t thread, std::uint32_t line, Meeting meeting) {
  block->checks->note_place(thread, line, meeting);
}

void check_use(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t origin, Use use) {
  if (origin != 0)
    at(block, thread, line).use(thread, origin, use == Use::kBranch ? "steers a branch" : "goes into an address");
}

void check_fence(const BlockContext* block, std::uint32_t thread, std::uint32_t is_narrow) {
  block->checks->order().fence(thread, is_narrow != 0);
}

std::uint32_t check_call(const BlockContext* block, std::uint32_t thread, std::uint32_t line) {
  return at(block, thread, line).enter_call(thread);
}

void check_return(const BlockContext* block, std::uint32_t thread, std::uint32_t /*line*/, std::uint32_t caller) {
  block->checks->leave_call(thread, caller);
}

void check_copy_anchors(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint64_t to,
                        std::uint64_t from) {
  at(block, thread, line).note_anchors(thread, to, from);
}

void check_bounds(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                  std::uint64_t address, std::uint64_t anchor) {
  at(block, thread, line).locate(thread, form_of(form), address, anchor, /*reports=*/true);
}

std::uint64_t check_load(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                         std::uint64_t address, std::uint64_t anchor) {
  return at(block, thread, line).load(thread, form_of(form), address, anchor);
}

void check_store(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                 std::uint64_t address, std::uint64_t anchor, std::uint64_t shadow, std::uint32_t value) {
  at(block, thread, line).store(thread, form_of(form), address, anchor, shadow, value);
}

std::uint64_t check_update(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                           std::uint64_t address, std::uint64_t anchor, std::uint64_t shadow, std::uint32_t operand) {
  return at(block, thread, line).update(thread, form_of(form), address, anchor, shadow, operand);
}

}  // namespace twinwarp::sim
