#include "backend_sim/lift/check/checks.h"

#include "backend_sim/lift/check/idioms.h"
#include "backend_sim/lift/check/rules.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim {
namespace {

constexpr unsigned kPieceBytes = 4;

bool is_atomic(const ptx::Instruction& instruction) {
  return instruction.opcode == "atom" || instruction.opcode == "red";
}
bool is_load(const ptx::Instruction& instruction) { return instruction.opcode == "ld" || instruction.opcode == "ldu"; }
bool is_barrier(const ptx::Instruction& instruction) {
  return instruction.opcode == "bar" || instruction.opcode == "barrier";
}

// A warp moves a matrix as one, whichever lane has which part.
bool moves_matrix(const Operands& in) {
  const std::string& opcode = in.instruction.opcode;
  return opcode == "ldmatrix" || opcode == "stmatrix" || (opcode == "wmma" && !in.has("mma"));
}

// What an address starts from: a register or a variable.
const ptx::Operand* base_of(const ptx::Operand& operand) {
  if (operand.kind == ptx::Operand::Kind::kAddress) return operand.items.empty() ? nullptr : &operand.items[0];
  return operand.indexed ? &operand : nullptr;
}

bool copies_between_addresses(const Operands& in) {
  const std::vector<ptx::Operand>& operands = in.instruction.operands;
  return in.instruction.opcode == "cp" && !in.has("tensor") && operands.size() > 2 && base_of(operands[0]) &&
         base_of(operands[1]);
}

AccessForm form_of(const Operands& in) {
  const Update update = in.has("exch")  ? Update::kExchange
                        : in.has("and") ? Update::kAnd
                        : in.has("or")  ? Update::kOr
                                        : Update::kCompute;
  return {.is_narrow = in.has("cta"),
          .acquires = in.has("acquire") || in.has("acq_rel"),
          .releases = in.has("release") || in.has("acq_rel"),
          .update = static_cast<std::uint32_t>(update)};
}

Meeting meeting_of(const Operands& in) {
  if (!is_barrier(in.instruction) || in.has("cluster")) return Meeting::kNone;
  if (in.has("warp")) return Meeting::kWarpSync;
  if (in.instruction.opcode != "bar" && !in.has("aligned")) return Meeting::kNone;
  return in.b.exists() ? Meeting::kWarpAligned : Meeting::kBlockAligned;
}

Values pieces_of(Value value) {
  return value.width() > 8 * kPieceBytes ? split(value.bits(), value.width() / (8 * kPieceBytes))
                                         : Values{value.bits().to(kU32)};
}

// Operands: the source lane, the unset bits, their origin, and the origin of a value from no lane.
void shuffle_shadows(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if ((members >> lane & 1) == 0) continue;
    const std::uint32_t source = operands[0][lane] % kWarpSize;
    const bool is_member = (members >> source & 1) != 0;
    results[0][lane] = is_member ? operands[1][source] : ~0U;
    results[1][lane] = is_member ? operands[2][source] : operands[3][lane];
  }
}

void only_meet(std::uint32_t /*members*/, const LaneWords* /*operands*/, LaneWords* /*results*/) {}

}  // namespace

Checks::Checks(Routine& routine)
    : routine_(routine),
      builder_(routine.builder()),
      shadows_(routine),
      guesses_(find_guesses(routine.program().module, routine.source())),
      widened_(find_widened(routine.source())),
      anchor_(builder_.u64(0)) {
  builder_.set_observer(this);
}

Checks::~Checks() { builder_.set_observer(nullptr); }

Value Checks::call(std::string_view name, auto native, auto... arguments) {
  return builder_.call_native(name, Purity::kImpure, native, builder_.block(), builder_.thread_index(),
                              builder_.u32(line_), arguments...);
}

void Checks::use(Value origin, Use use) {
  if (origin.known() != 0) call("check_use", check_use, origin, builder_.u32(static_cast<std::uint32_t>(use)));
}

void Checks::meet_warp() {
  call("check_place", check_place, builder_.u32(static_cast<std::uint32_t>(Meeting::kWarpSync)));
  builder_.collective({"check_meet", only_meet, 0}, builder_.u32(~0U), {}, line_);
}

void Checks::at_guard(const ptx::Instruction& instruction, const Row& row) {
  line_ = instruction.position.line;
  if (instruction.guard && row.effect != Effect::kPure) use(shadows_.origin({&*instruction.guard, 1}), Use::kBranch);
}

// Of each piece of the value that an instruction writes to memory.
Values Checks::shadows_of(const ptx::Operand& operand, const Operands& in) {
  Values shadows;
  for (const ptx::Operand& element : in.vector_size == 1 ? std::vector{operand} : elements_of(routine_, operand)) {
    const Value origin = shadows_.origin({&element, 1}).to(kU64) << 32;
    for (const Value bits : pieces_of(shadows_.unset_bits(element, in.type.scalar())))
      shadows.push_back(origin | bits.to(kU64));
  }
  return shadows;
}

void Checks::before(const Operands& in, const Row& row) {
  if (row.effect == Effect::kPure) return;
  const ptx::Instruction& instruction = in.instruction;
  const std::span operands(instruction.operands);
  form_ = form_of(in);
  form_.is_guess = guesses_.contains(&instruction);
  form_.is_blind = instruction.opcode == "red" || (instruction.opcode == "atom" && !shadows_.is_ever_read(operands[0]));
  is_proxy_fence_ = in.has("proxy");
  if (const auto found = widened_.find(&instruction);
      found != widened_.end() && (is_load(instruction) || is_atomic(instruction))) {
    if (const ptx::Variable* unrounded = routine_.variable_of(*found->second))
      byte_in_word_ = read_operand(routine_, *found->second, unsigned_of(scalar_of(*unrounded).bits)).to(kU64) & 3;
  }
  for (const ptx::Operand& operand : operands) {
    const ptx::Operand* base = base_of(operand);
    if (!base) continue;
    use(shadows_.origin({base, 1}), Use::kAddress);
    anchor_ = shadows_.anchor(*base);
  }
  if (instruction.opcode == "brx") use(shadows_.origin(operands), Use::kBranch);
  if (instruction.opcode == "st" || is_atomic(instruction)) {
    given_shadows_ = shadows_of(operands[instruction.opcode != "atom" ? 1 : in.has("cas") ? 3 : 2], in);
    for (const Value element : in.elements) std::ranges::copy(pieces_of(element), std::back_inserter(given_values_));
  } else if (copies_between_addresses(in)) {
    call("check_copy_anchors", check_copy_anchors, shadows_.anchor(*base_of(operands[0])),
         shadows_.anchor(*base_of(operands[1])));
  } else if (instruction.opcode == "call") {
    caller_ = call("check_call", check_call);
  } else if (moves_matrix(in)) {
    meet_warp();
  } else if (!is_load(instruction) && instruction.opcode != "bra" && instruction.opcode != "ret") {
    call("check_place", check_place, builder_.u32(static_cast<std::uint32_t>(meeting_of(in))));
  }
}

void Checks::after(const Operands& in, const Match& match, const Results& results) {
  const ptx::Instruction& instruction = in.instruction;
  const std::string& opcode = instruction.opcode;
  if (is_atomic(instruction)) after_atomics();
  if (opcode == "st" && in.location.kind == Location::Kind::kCell) store_in_cell(in);
  if (moves_matrix(in)) meet_warp();
  if (opcode == "call" && builder_.is_open()) call("check_return", check_return, caller_);
  if (is_load(instruction) || opcode == "atom") {
    finish_load(in, results);
  } else if (may_have_result(instruction) && match.row->effect != Effect::kJumps) {
    const ptx::Operand& result = instruction.operands[0];
    const bool computes = match.row->effect == Effect::kPure || opcode == "vote" || opcode == "redux";
    if (computes) pass_on_unset_bits(shadows_, in, match);
    if (!computes && opcode != "shfl") shadows_.write_whole(result, builder_.u32(0));
    computes ? pass_on_anchor(shadows_, in) : shadows_.write_anchor(result, builder_.u64(0));
  }
  form_ = {};
  byte_in_word_ = {};
  anchor_ = builder_.u64(0);
  for (Values* values : {&given_shadows_, &given_values_, &loaded_}) values->clear();
}

void Checks::shuffle(const Operands& in, Value source_lane) {
  const std::span operands(in.instruction.operands);
  const Value site = builder_.context_field(kU32, offsetof(BlockContext, first_site)) + line_;
  const Values inputs = {source_lane, shadows_.unset_bits(operands[1], kU32), shadows_.origin(operands.subspan(1, 1)),
                         site | (kFromNoLane | kComputed)};
  const Values fetched = builder_.collective({"check_shuffle", shuffle_shadows, 2}, in.e, inputs, line_);
  const bool is_pair = operands[0].kind == ptx::Operand::Kind::kPair;
  shadows_.write(is_pair ? operands[0].items[0] : operands[0], fetched[0], fetched[1]);
  if (is_pair) shadows_.write_whole(operands[0].items[1], builder_.u32(0));
}

void Checks::add_pieces(AccessForm form, Value address, unsigned element_bytes, unsigned count, const Values& values) {
  if (byte_in_word_.exists() && (form.is_strong || form.is_guess) && element_bytes * count == kPieceBytes) {
    form.is_widened = element_bytes = count = 1;
    address = address + byte_in_word_;
  }
  form.bytes = std::min(element_bytes, kPieceBytes);
  form.whole_bytes = element_bytes * count;
  for (unsigned offset = 0; offset < element_bytes * count; offset += form.bytes) {
    const auto given = [&](const Values& list, Value otherwise) {
      return pieces_.size() < list.size() ? list[pieces_.size()] : otherwise;
    };
    pieces_.push_back({form, address + offset, given(given_shadows_, builder_.u64(0)), given(values, builder_.u32(0))});
  }
}

void Checks::check_their_bounds() {
  for (const Piece& piece : pieces_) {
    call("check_bounds", check_bounds, builder_.u32(std::bit_cast<std::uint32_t>(piece.form)), piece.address, anchor_);
  }
}

void Checks::check_pieces(bool are_updates) {
  for (const Piece& piece : std::exchange(pieces_, {})) {
    const Value form = builder_.u32(std::bit_cast<std::uint32_t>(piece.form));
    if (are_updates) {
      loaded_.push_back(call("check_update", check_update, form, piece.address, anchor_, piece.shadow, piece.value));
    } else if (piece.form.is_store) {
      call("check_store", check_store, form, piece.address, anchor_, piece.shadow, piece.value);
    } else {
      loaded_.push_back(call("check_load", check_load, form, piece.address, anchor_));
    }
  }
}

void Checks::before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored) {
  if (access.space == Space::kParam) return;
  AccessForm form = form_;
  form.space = static_cast<std::uint32_t>(access.space);
  form.is_store = !stored.empty();
  form.is_strong = access.ordered;
  Values values;
  for (const Value value : stored) std::ranges::copy(pieces_of(value), std::back_inserter(values));
  add_pieces(form, address, element.bits / 8, count, values);
  access.ordered ? check_their_bounds() : check_pieces(false);
}

void Checks::after_access() { check_pieces(false); }

// The first element of a vector stands for the whole.
void Checks::before_atomic(Space space, Value address, unsigned bytes) {
  if (!pieces_.empty()) return;
  AccessForm form = form_;
  form.space = static_cast<std::uint32_t>(space);
  form.is_store = form.is_strong = 1;
  const unsigned count = std::max<unsigned>(given_shadows_.size(), (bytes + kPieceBytes - 1) / kPieceBytes);
  add_pieces(form, address, bytes / count, count, given_values_);
  check_their_bounds();
}

void Checks::after_atomics() { check_pieces(true); }

void Checks::at_fence(Reach reach) {
  if (is_proxy_fence_) return;
  builder_.call_native("check_fence", Purity::kImpure, check_fence, builder_.block(), builder_.thread_index(),
                       builder_.u32(reach == Reach::kBlock));
}

// For each four bytes, a shadow and an anchor.
std::size_t Checks::cell_bytes(std::size_t parameter_bytes) { return 5 * round_up(parameter_bytes, 8); }

void Checks::finish_load(const Operands& in, const Results& results) {
  const ptx::Operand& result = in.instruction.operands[0];
  const auto elements = in.vector_size == 1 ? std::vector{result} : elements_of(routine_, result);
  const Scalar type = in.type.scalar();
  const unsigned pieces = std::max(type.bits / (8 * kPieceBytes), 1U);
  const Location& at = in.location;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Value origin = builder_.u32(0), anchor = anchor_of_loaded(results[i].as(type));
    Values bits;
    for (unsigned piece = i * pieces; piece < (i + 1) * pieces; ++piece) {
      Value shadow = piece < loaded_.size() ? loaded_[piece] : builder_.u64(0);
      unsigned shift = 0;
      if (at.kind == Location::Kind::kCell) {
        const std::size_t slot = slot_in_cell(in, piece, shift);
        shadow = builder_.read_cell(at.address, kU64, slot);
        if (piece == i * pieces) anchor = builder_.read_cell(at.address, kU64, slot + sizeof(std::uint64_t));
      }
      bits.push_back(shadow.to(kU32) >> shift);
      origin = either_origin(origin, (shadow >> 32).to(kU32));
    }
    shadows_.write(elements[i], (pieces == 1 ? bits[0].to(unsigned_of(type.bits)) : join(bits)).as(type), origin);
    shadows_.write_anchor(elements[i], anchor);
  }
}

// Where the shadow of a piece lies in a parameter's cell, and how far up in it. The anchor follows.
std::size_t Checks::slot_in_cell(const Operands& in, unsigned piece, unsigned& shift) {
  const Location& at = in.location;
  const std::size_t offset = at.offset + piece * std::min(in.type.scalar().bits / 8, kPieceBytes);
  shift = 8 * (offset % kPieceBytes);
  return round_up(at.offset + at.room, 8) + offset / kPieceBytes * 2 * sizeof(std::uint64_t);
}

void Checks::store_in_cell(const Operands& in) {
  const Value cell = in.location.address;
  const std::uint64_t ones = ~std::uint32_t{0} >> (32 - std::min(in.type.scalar().bits, 32U));
  const Value anchor = in.vector_size == 1 ? shadows_.anchor(in.instruction.operands[1]) : builder_.u64(0);
  for (unsigned piece = 0; piece < given_shadows_.size(); ++piece) {
    unsigned shift = 0;
    const std::size_t slot = slot_in_cell(in, piece, shift);
    const Value shadow = given_shadows_[piece], old = builder_.read_cell(cell, kU64, slot);
    const Value kept = old.to(kU32) & ~(ones << shift);
    const Value origin = either_origin((shadow >> 32).to(kU32), select(kept != 0, (old >> 32).to(kU32), 0));
    builder_.write_cell(cell, join({kept | shadow.to(kU32) << shift, origin}), slot);
    builder_.write_cell(cell, anchor, slot + sizeof(std::uint64_t));
  }
}

}  // namespace twinwarp::sim
