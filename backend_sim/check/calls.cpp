#include "backend_sim/check/block_checks.h"

namespace twinwarp::sim {
namespace {

check::BlockChecks& at(const BlockContext* block, std::uint32_t thread, std::uint32_t line) {
  check::BlockChecks::of(block).note_site(thread, line);
  return check::BlockChecks::of(block);
}

AccessForm form_of(std::uint32_t bits) { return std::bit_cast<AccessForm>(bits); }

}  // namespace

void check_sync_point(const BlockContext* block, std::uint32_t thread, std::uint32_t line, SyncKind sync_kind) {
  check::BlockChecks::of(block).note_site(thread, line, sync_kind);
}

void check_use(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t origin, Use use) {
  if (origin != 0)
    at(block, thread, line)
        .use(thread, origin, use == Use::kBranch ? "is used in a branch condition" : "is used in an address");
}

void check_fence(const BlockContext* block, std::uint32_t thread, std::uint32_t is_cta_scope) {
  check::BlockChecks::of(block).fence(thread, is_cta_scope != 0);
}

std::uint32_t check_call(const BlockContext* block, std::uint32_t thread, std::uint32_t line) {
  return at(block, thread, line).enter_call(thread);
}

void check_return(const BlockContext* block, std::uint32_t thread, std::uint32_t /*line*/, std::uint32_t caller) {
  check::BlockChecks::of(block).leave_call(thread, caller);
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
