// Checks loads, stores and atomics, and tracks uninitialised values through them.
#include <fmt/core.h>

#include <cstring>

#include "backend_sim/check/races.h"

namespace twinwarp::sim::check {
namespace {

std::uint32_t origin_of(std::uint64_t shadow) { return shadow >> 32; }
std::uint64_t shadow_of(std::uint32_t unset_bits, std::uint32_t origin) {
  return unset_bits == 0 ? 0 : std::uint64_t{origin} << 32 | unset_bits;
}

bool holds(const std::byte* memory, std::uint32_t value, unsigned bytes) {
  return bytes == sizeof value ? std::memcmp(memory, &value, sizeof value) == 0
                               : std::memcmp(memory, &value, bytes) == 0;
}

bool is_same(AccessForm a, AccessForm b) { return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b); }

void renew(Shadow& shadow, std::uint64_t bytes) {
  if (shadow.bytes() == bytes) return shadow.unset_all();
  shadow = Shadow(bytes, /*is_unset=*/true);
}

// Matches the libraries' namespaces, and the local variables of their functions.
bool is_of_cub_or_thrust(std::string_view symbol) {
  return std::ranges::any_of(std::array{"_ZN3cub", "_ZZN3cub", "_ZN6thrust", "_ZZN6thrust"},
                             [&](const char* prefix) { return symbol.starts_with(prefix); });
}

}  // namespace

Launch::Launch(std::string_view kernel, const std::vector<Variable>& variables, std::uint32_t first_site,
               std::uint32_t shared_end, const backend::CheckOptions& options)
    : variables(&variables),
      first_site(first_site),
      shared_end(shared_end),
      findings(options, Checker::get().sites),
      trusts_shared_memory(!options.strict && is_of_cub_or_thrust(kernel)),
      is_library_(is_of_cub_or_thrust(kernel)) {
  for (const Variable& variable : variables) {
    if (variable.storage == Variable::Storage::kShared && !is_of_cub_or_thrust(variable.name))
      callers_shared.push_back(&variable);
  }
}

// A piece's end may be the next one's start. Thrust's reverse iterators start at an end, so there it is neither's.
std::shared_ptr<const Piece> Launch::find_piece(Address root) const {
  Pieces& pieces = Checker::get().pieces;
  std::shared_ptr<const Piece> piece = pieces.find(root, *task);
  const bool may_be_end = is_library_ && piece != nullptr && piece->start == root && pieces.find(root - 1, *task);
  return may_be_end ? nullptr : piece;
}

void BlockChecks::on_begin(const observe::LaunchInfo& info, std::uint64_t index, const observe::Attachments* cluster) {
  checker_.yield_lock();
  Launch& launch = *info.attachments.find<Launch>();
  context_.observer_states[kSlot] = this;
  context_.first_site = launch.first_site;
  const Task& task = *launch.task;
  const std::uint32_t threads = task.block.volume();
  launch_ = &launch;
  own_cluster_ = {};
  cluster_ = cluster != nullptr ? &cluster->get<ClusterChecks>() : &own_cluster_;
  cluster_->blocks.push_back(this);
  first_in_cluster_ = task.first_block + index - index % task.cluster.volume();
  blocks_in_cluster_ = task.cluster.volume();
  order_.start(task, task.first_block + index, threads);
  renew(shared_, kSharedStart + context_.shared_bytes);
  renew(local_, std::uint64_t{threads} * context_.local_bytes);
  threads_.assign(threads, {});
  barriers_ = {};
  repeats_.clear();
  checker_.timeline.start(task);
  checker_.objects.forget_below(task.settled_below);
}

Record BlockChecks::record_of(std::uint32_t thread, AccessForm form) const {
  return {.block = order_.block(),
          .thread = thread,
          .is_store = form.is_store,
          .is_strong = form.is_strong || (form.is_speculative && !launch_->findings.is_strict()),
          .is_cta_scope = form.is_cta_scope,
          .is_speculative = form.is_speculative && !form.is_strong,
          .time = order_.time(),
          .site = threads_[thread].site};
}

backend::Place BlockChecks::here(std::uint32_t thread, Role role) const {
  return place_of(record_of(thread, {}), launch_->task.get(), role);
}

void BlockChecks::use(std::uint32_t thread, std::uint32_t origin, std::string_view how) {
  struct Source {
    std::uint32_t flag;
    FindingKind kind;
    std::string_view what;
    Role role;
  };
  static constexpr Source kSources[] = {
      {kFromNonMember, FindingKind::kBadMask, "a value shuffled from a lane outside the mask", Role::kFetched},
      {kFromOutOfBounds, FindingKind::kOutOfBounds, "a value that a vector load read out of bounds", Role::kRead},
      {0, FindingKind::kUninitialized, "an uninitialised value", Role::kRead},
  };
  const Source& source =
      *std::ranges::find_if(kSources, [&](const Source& each) { return (origin & each.flag) == each.flag; });
  launch_->findings.add(source.kind, threads_[thread].site, origin & kSiteBits, [&] {
    return backend::Finding{
        .message = fmt::format("{} {}", source.what, how),
        .places = {here(thread, Role::kUsed), checker_.sites.place_of(origin & kSiteBits, source.role)}};
  });
}

std::uint64_t BlockChecks::read_shadow(const Target& target, std::uint32_t thread, unsigned bytes) {
  const Word word = target.shadow->page(target.offset).word(target.offset % Page::kBytes);
  if (word.unset_bits == 0 || (target.is_trusted && word.origin == 0)) return 0;
  const std::uint32_t origin = word.origin != 0 ? word.origin : threads_[thread].site;
  const std::uint64_t shadow =
      shadow_of((word.unset_bits & field_of(target.offset, bytes)) >> 8 * (target.offset % 4), origin);
  if (shadow != 0 && launch_->findings.is_strict()) use(thread, origin, "is read");
  return shadow;
}

void BlockChecks::write_shadow(const Target& target, std::uint32_t thread, unsigned bytes, std::uint64_t shadow) {
  const std::uint32_t field = field_of(target.offset, bytes);
  Word word{static_cast<std::uint32_t>(shadow) << 8 * (target.offset % 4) & field, origin_of(shadow)};
  if (target.object != nullptr && word.unset_bits != 0) {
    const bool is_result = (word.origin & kComputed) != 0;
    if (is_result) use(thread, word.origin, "is used in a result that is stored to global memory");
    // One finding is enough, and memory that the host may write unobserved counts as initialised.
    if (is_result || target.object->visibility != memory::Visibility::kDevice) word = {};
  }
  target.shadow->page(target.offset).write(target.offset % Page::kBytes, field, word);
}

void BlockChecks::synchronize_at(const Target& target, std::uint32_t thread, AccessForm form, bool reads, bool writes) {
  auto& releases = target.shadow->releases;
  const std::uint64_t word = target.offset / 4;
  if (const auto found = releases.empty() ? releases.end() : releases.find(word); found != releases.end()) {
    if (reads) order_.strong_read(thread, found->second, form.acquires, form.is_cta_scope);
    if (!reads && form.bytes == 4)
      releases.erase(found);  // An atomic continues a release sequence, and a store ends it.
  }
  if (!writes || !(form.releases || order_.has_fenced(thread))) return;
  order_.strong_write(thread, releases[word], form.releases, form.is_cta_scope);
  if (target.object != nullptr && target.object->visibility == memory::Visibility::kHost)
    checker_.timeline.host_waits(*launch_->task);
}

BlockChecks::Target BlockChecks::locate_fast(std::uint32_t thread, AccessForm form, std::uint64_t address,
                                             std::uint64_t anchor) {
  if ((address & (form.bytes - 1)) != 0) return {};
  if (form.space == static_cast<std::uint32_t>(Space::kShared)) {
    const std::uint64_t number = (anchor - kOnePointer - kVariableAnchor) >> kVariableShift;
    if (number >= launch_->variables->size()) return {};
    const Variable& variable = (*launch_->variables)[number];
    const std::uint64_t bytes = variable.storage == Variable::Storage::kShared          ? variable.bytes
                                : variable.storage == Variable::Storage::kDynamicShared ? context_.dynamic_shared_bytes
                                                                                        : 0;
    if (address - variable.start >= bytes || address - variable.start + form.bytes > bytes) return {};
    return {&shared_,       address,
            Space::kShared, launch_->trusts(address),
            nullptr,        context_.shared_memory + (address - kSharedStart)};
  }
  const std::uint64_t in_range = address - context_.range_start;
  if (form.space > static_cast<std::uint32_t>(Space::kGlobal) || (in_range & context_.outside_range_bits) != 0)
    return {};
  Object* object = checker_.objects.at_or_before(address, threads_[thread].site);
  if (object == nullptr || object->freed || !object->holds(address, form.bytes) ||
      anchor - kOnePointer - object->start > object->bytes || overrun_piece(form, address, anchor) != nullptr)
    return {};
  return {&object->shadow, object->offset_of(address), Space::kGlobal, false, object, context_.range_memory + in_range};
}

std::uint64_t BlockChecks::load_any(std::uint32_t thread, AccessForm form, std::uint64_t address,
                                    std::uint64_t anchor) {
  // The compiler widens a load of three words to four, so the tail of a load counts only if it is used.
  const bool is_tail = (address & (form.whole_bytes - 1)) != 0 && !launch_->findings.is_strict();
  Target target = locate_fast(thread, form, address, anchor);
  if (target.shadow == nullptr) target = locate(thread, form, address, anchor, /*reports=*/!form.is_strong && !is_tail);
  if (target.is_out_of_bounds && !threads_[thread].is_out_of_bounds) {
    return shadow_of(field_of(0, form.bytes), threads_[thread].site | kFromOutOfBounds | kComputed);
  }
  if (target.shadow == nullptr) return 0;
  if (form.is_strong) {
    synchronize_at(target, thread, form, true, false);
    note_observed(target, record_of(thread, form), form.bytes);
  }
  check_races(target, record_of(thread, form), form.bytes, false);
  return form.is_widened ? 0 : read_shadow(target, thread, form.bytes);
}

void BlockChecks::store_any(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                            std::uint64_t shadow, std::uint32_t value) {
  Target target = locate_fast(thread, form, address, anchor);
  if (target.shadow == nullptr) target = locate(thread, form, address, anchor, /*reports=*/!form.is_strong);
  if (target.shadow == nullptr) return;
  const bool changes_nothing = !form.is_strong && target.host != nullptr && !launch_->findings.is_strict() &&
                               holds(target.host, value, form.bytes);
  check_races(target, record_of(thread, form), form.bytes, changes_nothing);
  if (form.is_strong) synchronize_at(target, thread, form, false, true);
  write_shadow(target, thread, form.bytes, shadow);
}

// Specialises the common case, a plain 32-bit access. `flatten` reaches the whole folder in a unity build, so each slow
// path that it can call must be `noinline`.
[[gnu::flatten]] std::uint64_t BlockChecks::load(std::uint32_t thread, AccessForm form, std::uint64_t address,
                                                 std::uint64_t anchor) {
  const AccessForm plain{.space = form.space, .bytes = 4, .whole_bytes = form.whole_bytes};
  if (is_same(form, plain)) return load_any(thread, plain, address, anchor);
  return load_any(thread, form, address, anchor);
}

[[gnu::flatten]] void BlockChecks::store(std::uint32_t thread, AccessForm form, std::uint64_t address,
                                         std::uint64_t anchor, std::uint64_t shadow, std::uint32_t value) {
  const AccessForm plain{.space = form.space, .bytes = 4, .whole_bytes = form.whole_bytes, .is_store = 1};
  if (is_same(form, plain)) return store_any(thread, plain, address, anchor, shadow, value);
  store_any(thread, form, address, anchor, shadow, value);
}

std::uint64_t BlockChecks::update(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                                  std::uint64_t shadow, std::uint32_t operand) {
  const Target target = locate(thread, form, address, anchor, /*reports=*/false);
  if (target.shadow == nullptr) return 0;
  // An atomic that acquires is ordered after what it acquires.
  synchronize_at(target, thread, form, true, false);
  if (!form.is_result_unused) note_observed(target, record_of(thread, form), form.bytes);
  check_races(target, record_of(thread, form), form.bytes, false);
  synchronize_at(target, thread, form, true, true);
  if (form.is_widened) {
    target.shadow->set_bytes(target.offset - target.offset % 4, 4);
    return 0;
  }
  const std::uint64_t old = read_shadow(target, thread, form.bytes);
  const auto kind = static_cast<Update>(form.update);
  if ((old | shadow) == 0) return 0;
  const std::uint32_t origin = std::max(origin_of(old), origin_of(shadow));
  if (kind == Update::kCompute) {
    shadow = shadow_of(static_cast<std::uint32_t>(old | shadow) != 0 ? ~0U : 0, origin | kComputed);
  } else if (kind != Update::kExchange) {
    shadow = shadow_of(shadow | (old & (kind == Update::kAnd ? operand : ~operand)), origin);
  }
  write_shadow(target, thread, form.bytes, shadow);
  return old;
}

void BlockChecks::on_native_write(std::uint32_t thread, Space space, std::uint64_t address, std::uint32_t bytes) {
  for (const std::uint64_t end = address + bytes; address < end; ++address) {
    const Target target = locate(thread, {.space = static_cast<std::uint32_t>(space), .bytes = 1}, address, 0, false);
    if (target.shadow != nullptr) target.shadow->set_bytes(target.offset, 1);
  }
}

}  // namespace twinwarp::sim::check
