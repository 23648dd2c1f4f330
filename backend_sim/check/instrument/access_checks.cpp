#include "backend_sim/check/instrument/access_checks.h"

#include "backend_sim/check/instrument/matrix_shadows.h"
#include "backend_sim/check/instrument/rules.h"
#include "backend_sim/lift/operands.h"

namespace twinwarp::sim::check::instrument {
namespace {

constexpr unsigned kPieceBytes = 4, kRowPieces = 4;

Values pieces_of(Value value) {
  return value.width() > 8 * kPieceBytes ? split(value.bits(), value.width() / (8 * kPieceBytes))
                                         : Values{value.bits().to(kU32)};
}

Update update_of(const Operands& in) {
  if (in.has("exch")) return Update::kExchange;
  if (in.has("and")) return Update::kAnd;
  return in.has("or") ? Update::kOr : Update::kCompute;
}

// Whether it is ldmatrix or stmatrix, and not wmma.
bool moves_rows(const Operands& in) { return in.has("m8n8"); }
TileLayout fragment_layout(const Operands& in) {
  return in.has("trans") ? TileLayout::kTransposedFragment : TileLayout::kFragment;
}

// Writes the shadows of consecutive pieces to a register.
void write_pieces(Shadows& shadows, const ptx::Operand& result, std::span<const WordShadow> pieces, Scalar type) {
  Values bits;
  Value origin = pieces[0].origin.like(0);
  for (const WordShadow& piece : pieces) {
    bits.push_back(piece.bits.to(unsigned_of(type.bits / pieces.size())));
    origin = either_origin(origin, piece.origin);
  }
  shadows.write(result, (bits.size() == 1 ? bits[0] : join(bits)).as(type), origin);
}

}  // namespace

AccessChecks::AccessChecks(Routine& routine, Shadows& shadows, const Idioms& idioms, ParameterShadow parameter_shadow)
    : routine_(routine),
      builder_(routine.builder()),
      shadows_(shadows),
      idioms_(idioms),
      parameter_shadow_(parameter_shadow),
      polls_(idioms.find_polls(routine.source())),
      widened_(idioms.find_widened_accesses(routine.source())),
      spare_loads_(idioms.find_spare_loads(routine)) {
  for (const auto& [store, load] : spare_loads_) spares_.try_emplace(load);
}

void AccessChecks::before_guard(const ptx::Instruction& instruction) {
  current_ = Current();
  current_.instruction = &instruction;
  const auto spare = spares_.find(&instruction);
  if (spare == spares_.end()) return;
  Registers& registers = routine_.registers();
  spare->second.first = registers.add(3);
  for (unsigned i = 0; i < 3; ++i) registers.write(spare->second.first + i, builder_.u64(0));
  registers.commit();
}

AccessForm AccessChecks::form_of(const Operands& in) const {
  const ptx::Instruction& instruction = in.instruction;
  const ShadowRule rule = current_.rule;
  Strength strength = idioms_.is_speculative(instruction) ? Strength::kSpeculative : Strength::kWeak;
  if (is_ordered(instruction, rule))
    strength = in.has("cta") ? Strength::kBlock : in.has("cluster") ? Strength::kCluster : Strength::kDevice;
  if (in.has("volatile") && !polls_.contains(&instruction)) strength = Strength::kVolatileData;
  return AccessForm{
      .strength = strength,
      .acquires = acquires(instruction),
      .releases = releases(instruction),
      .is_read_only = in.has("nc") || in.has("proxy::readonly") || rule == ShadowRule::kUniformLoad,
      .update = update_of(in),
      .is_result_unused = rule == ShadowRule::kReduction ||
                          (rule == ShadowRule::kAtomic && !shadows_.is_ever_read(instruction.operands[0])),
      .aspect = spares_.contains(&instruction) ? Aspect::kValue : Aspect::kAll};
}

void AccessChecks::add_stored(const ptx::Operand& operand, Scalar type) {
  if (operand.kind == ptx::Operand::Kind::kSink) return;
  const Value origin = shadows_.origin({&operand, 1});
  for (const Value bits : pieces_of(shadows_.undefined_bits(operand, type))) current_.stored.push_back({bits, origin});
}

void AccessChecks::after_inputs(const Operands& in, ShadowRule rule, Value anchor) {
  const ptx::Instruction& instruction = in.instruction;
  current_.rule = rule;
  current_.anchor = anchor;
  current_.form = form_of(in);
  if (const auto found = widened_.find(&instruction); found != widened_.end() && (is_load(rule) || is_atomic(rule))) {
    if (const ptx::Variable* unrounded = routine_.variable_of(*found->second))
      current_.byte_in_word =
          read_operand(routine_, *found->second, unsigned_of(scalar_of(*unrounded).bits)).to(kU64) & 3;
  }
  if (rule == ShadowRule::kMatrixAccess) return begin_matrix_access(in);
  if (rule != ShadowRule::kStore && !is_atomic(rule)) return;
  check_spare_loads(instruction);
  const ptx::Operand& stored = instruction.operands[rule != ShadowRule::kAtomic ? 1 : in.has("cas") ? 3 : 2];
  for (const ptx::Operand& element : in.vector_size == 1 ? std::vector{stored} : elements_of(routine_, stored))
    add_stored(element, in.type.scalar());
  for (const Value element : in.elements) {
    if (element.exists()) std::ranges::copy(pieces_of(element), std::back_inserter(current_.stored_values));
  }
}

void AccessChecks::begin_matrix_access(const Operands& in) {
  if (may_have_result(in.instruction)) {
    if (!moves_rows(in)) return;
    current_.row_cell = builder_.new_cell(kU32, std::size_t{2} * kRowPieces);
    for (unsigned i = 0; i < 2 * kRowPieces; ++i)
      builder_.write_cell(current_.row_cell, builder_.u32(0), i * sizeof(std::uint32_t));
    return;
  }
  for (const ptx::Operand& item : in.instruction.operands[1].items) add_stored(item, in.has("f64") ? kU64 : kU32);
  if (!moves_rows(in)) return;
  const auto row =
      move_tile_shadows(in, {current_.stored.begin(), current_.stored.end()}, fragment_layout(in), TileLayout::kRows);
  current_.stored.assign(row.begin(), row.end());
}

void AccessChecks::finish_matrix_load(const Operands& in) {
  std::vector<WordShadow>& loaded = current_.loaded;
  if (moves_rows(in)) {
    for (std::size_t i = 0; i < kRowPieces; ++i)
      loaded[i] = {builder_.read_cell(current_.row_cell, kU32, 8 * i),
                   builder_.read_cell(current_.row_cell, kU32, 8 * i + 4)};
    loaded = move_tile_shadows(in, loaded, TileLayout::kRows, fragment_layout(in));
  }
  const Scalar type = in.has("f64") ? kU64 : kU32;
  const std::size_t pieces = type.bits / 8 / current_.piece_bytes;
  const std::vector<ptx::Operand>& results = in.instruction.operands[0].items;
  for (std::size_t i = 0; i < results.size(); ++i)
    write_pieces(shadows_, results[i], std::span(loaded).subspan(i * pieces % loaded.size(), pieces), type);
}

void AccessChecks::check(const Call& call) {
  const AccessForm form = call.form;
  const bool loads = !form.is_store || (form.is_atomic && !form.is_result_unused);
  const Values results =
      builder_.call_per_strand({"check_access", check_access}, current_.instruction->position.line,
                               std::bit_cast<std::uint32_t>(form), call.operands, loads ? 2 * form.pieces() : 0);
  for (std::size_t i = 0; i < results.size(); i += 2) current_.loaded.push_back({results[i], results[i + 1]});
  for (std::size_t i = 0; current_.row_cell.exists() && i < results.size(); ++i)
    builder_.write_cell(current_.row_cell, results[i], i * sizeof(std::uint32_t));
}

void AccessChecks::begin(AccessForm form, Value address, unsigned element_bytes, unsigned count, const Values& values) {
  const bool may_be_widened = form.strength != Strength::kWeak && element_bytes * count == kPieceBytes;
  if (may_be_widened && current_.byte_in_word.exists()) {
    form.is_part_of_word = element_bytes = count = 1;
    address = address + current_.byte_in_word;
  } else if (may_be_widened && idioms_.rounds_addresses() && !routine_.source().is_kernel &&
             (!form.is_store || current_.instruction->has("cas"))) {
    form.strength = Strength::kWidened;
  }
  form.piece_bytes = current_.piece_bytes = std::min(element_bytes, kPieceBytes);
  form.bytes = element_bytes * count;
  const Value zero = builder_.u32(0);
  Call call{form, {address.to(kU64), current_.anchor.exists() ? current_.anchor : builder_.u64(0)}};
  // A store with sinks is several accesses, each with the next shadows.
  for (unsigned piece = 0; form.is_store && piece < form.pieces(); ++piece) {
    const WordShadow shadow = current_.stored.empty() ? WordShadow{zero, zero} : current_.stored.front();
    call.operands.insert(call.operands.end(), {piece < values.size() ? values[piece] : zero,
                                               shadow.bits >> current_.stored_bits, shadow.origin});
    if (current_.rule == ShadowRule::kMatrixAccess)
      current_.stored_bits = (current_.stored_bits + 8 * form.piece_bytes) % 32;
    if (current_.stored_bits == 0 && !current_.stored.empty()) current_.stored.pop_front();
  }
  if (const auto spare = spares_.find(current_.instruction); spare != spares_.end()) {
    spare->second.form = form;
    for (unsigned i = 0; i < 3; ++i)
      routine_.registers().write(spare->second.first + i, i < 2 ? call.operands[i] : builder_.u64(1));
  }
  if (!form.is_ordered) return check(call);
  builder_.call_per_strand({"check_opening", check_opening, StrandTiming::kOpensAccess},
                           current_.instruction->position.line, std::bit_cast<std::uint32_t>(form),
                           {call.operands[0], call.operands[1]});
  current_.opened = std::move(call);
}

void AccessChecks::check_spare_loads(const ptx::Instruction& store) {
  const auto [first, end] = spare_loads_.equal_range(&store);
  for (auto entry = first; entry != end; ++entry) {
    const ptx::Instruction& load = *entry->second;
    const Spare& spare = spares_.at(&load);
    AccessForm form = spare.form;
    form.aspect = Aspect::kRaces;
    const auto kept = [&](unsigned index) { return routine_.registers().read(spare.first + index, kU64); };
    const Values operands = {kept(0), kept(1)};
    builder_.when(kept(2) != 0, [&] {
      builder_.call_per_strand({"check_access", check_access}, load.position.line, std::bit_cast<std::uint32_t>(form),
                               operands);
    });
  }
}

void AccessChecks::before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored) {
  if (access.space == Space::kParam || current_.instruction == nullptr) return;
  AccessForm form = current_.form;
  form.space = access.space;
  form.is_store = !stored.empty();
  form.is_ordered = access.is_strong();
  if (form.is_ordered && form.strength == Strength::kWeak) form.strength = Strength::kDevice;
  Values values;
  for (const Value value : stored) std::ranges::copy(pieces_of(value), std::back_inserter(values));
  begin(form, address, element.bits / 8, count, values);
}

// The first element of a vector atomic covers the whole vector.
void AccessChecks::before_atomic(Space space, Value address, unsigned bytes) {
  if (current_.opened) return;
  AccessForm form = current_.form;
  form.space = space;
  form.is_store = form.is_atomic = form.is_ordered = 1;
  if (form.strength == Strength::kWeak) form.strength = Strength::kDevice;
  const unsigned count = std::max<unsigned>(current_.stored.size(), (bytes + kPieceBytes - 1) / kPieceBytes);
  begin(form, address, bytes / count, count, current_.stored_values);
}

void AccessChecks::after_access() {
  if (const std::optional<Call> call = std::exchange(current_.opened, {})) check(*call);
}

void AccessChecks::after_results(const Operands& in, const Results& results) {
  const ShadowRule rule = current_.rule;
  if (rule == ShadowRule::kStore && in.location.kind == Location::Kind::kCell) store_in_cell(in);
  if (rule == ShadowRule::kMatrixAccess && may_have_result(in.instruction)) finish_matrix_load(in);
  if (is_load(rule) || rule == ShadowRule::kAtomic) finish_load(in, results);
  current_ = Current();
}

void AccessChecks::finish_load(const Operands& in, const Results& results) {
  const ptx::Operand& result = in.instruction.operands[0];
  const auto elements = in.vector_size == 1 ? std::vector{result} : elements_of(routine_, result);
  const Scalar type = in.type.scalar();
  const std::size_t pieces = std::max(type.bits / (8 * kPieceBytes), 1U);
  const Location& at = in.location;
  std::vector<WordShadow>& loaded = current_.loaded;
  loaded.resize(elements.size() * pieces, {builder_.u32(0), builder_.u32(0)});
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Value anchor = anchor_of_loaded(results[i].as(type));
    for (unsigned piece = i * pieces; at.kind == Location::Kind::kCell && piece < (i + 1) * pieces; ++piece) {
      unsigned shift = 0;
      const std::size_t slot = slot_in_cell(in, piece, shift);
      const Value shadow = builder_.read_cell(at.address, kU64, slot);
      loaded[piece] = {shadow.to(kU32) >> shift, (shadow >> 32).to(kU32)};
      if (piece == i * pieces) anchor = builder_.read_cell(at.address, kU64, slot + sizeof(std::uint64_t));
    }
    write_pieces(shadows_, elements[i], std::span(loaded).subspan(i * pieces, pieces), type);
    shadows_.write_anchor(elements[i], anchor);
  }
}

// Returns the offset of a piece's shadow in a parameter's cell, and its bit position in `shift`. The anchor follows the
// shadow.
std::size_t AccessChecks::slot_in_cell(const Operands& in, unsigned piece, unsigned& shift) const {
  const Location& at = in.location;
  const std::size_t offset = at.offset + piece * std::min(in.type.scalar().bits / 8, kPieceBytes);
  shift = 8 * (offset % kPieceBytes);
  return parameter_shadow_.offset(at.offset + at.bytes_left) + offset / kPieceBytes * 2 * sizeof(std::uint64_t);
}

void AccessChecks::store_in_cell(const Operands& in) {
  const Value cell = in.location.address;
  const std::uint64_t ones = ~std::uint32_t{0} >> (32 - std::min(in.type.scalar().bits, 32U));
  const Value anchor = in.vector_size == 1 ? shadows_.anchor(in.instruction.operands[1]) : builder_.u64(0);
  for (unsigned piece = 0; piece < current_.stored.size(); ++piece) {
    unsigned shift = 0;
    const std::size_t slot = slot_in_cell(in, piece, shift);
    const WordShadow& shadow = current_.stored[piece];
    const Value old = builder_.read_cell(cell, kU64, slot), kept = old.to(kU32) & ~(ones << shift);
    const Value origin = either_origin(shadow.origin, select(kept != 0, (old >> 32).to(kU32), 0));
    builder_.write_cell(cell, join({kept | shadow.bits << shift, origin}), slot);
    builder_.write_cell(cell, anchor, slot + sizeof(std::uint64_t));
  }
}

}  // namespace twinwarp::sim::check::instrument
