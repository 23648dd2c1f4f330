#include "backend_sim/profile/block_profile.h"

#include <bit>

#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::profile {
namespace {

const unsigned kProfileSlot = observe::reserve_state_slot();

std::uint32_t site_of(std::uint32_t word) { return word / (sizeof(ptx::AccessCounters) / sizeof(std::uint64_t)); }

void add_request(ptx::AccessCounters::Traffic& traffic, Cost cost) {
  ++traffic.requests;
  traffic.units += cost.units;
  traffic.excess += cost.excess;
}

template <Subject kSubject, class Operand>
StrandNative widest_native() {
  return cpu::for_widest_vectors<BlockProfile::receive<kSubject, Operand>, const BlockContext*, std::uint32_t,
                                 std::uint32_t, std::uint32_t, std::uint32_t, const StrandOperands*>();
}

}  // namespace

BlockProfile::BlockProfile(backend::CountStore& store, BlockContext& context)
    : context_(context),
      counters_(store, backend::Counting::kProfile),
      regrouping_([this](std::uint32_t word, Event event, const Regrouping::Visit& visit) {
        count(word, event, visit.lanes, visit.values.data());
      }) {}

void BlockProfile::on_begin(const observe::LaunchInfo& launch, std::uint64_t /*index*/,
                            const observe::Attachments* /*cluster*/) {
  regrouping_.flush();  // A block that a failed assertion has stopped does not end.
  context_.observer_states[kProfileSlot] = this;
  words_ = counters_.of(launch, context_);
  constant_bytes_ = launch.kernel->source.layout.constant_bytes;
  split_warps_ = 0;
}

void BlockProfile::on_split(std::uint32_t warps) {
  if (split_warps_ == 0) ++words_.back();
  split_warps_ |= warps;
}

template <Subject kSubject, class Operand>
const LaneWords* BlockProfile::receive(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                       std::uint32_t word, std::uint32_t event, const StrandOperands* operands) {
  if (lanes == 0) return nullptr;
  BlockProfile& self = *static_cast<BlockProfile*>(block->observer_states[kProfileSlot]);
  auto own = std::bit_cast<Event>(event);
  own.subject = kSubject;  // So that `count` has no branch on it.
  if ((self.split_warps_ >> first_thread / kWarpSize & 1) != 0) [[unlikely]] {
    self.regroup<Operand>(first_thread, lanes, word, own, *operands);
  } else if constexpr (std::is_void_v<Operand>) {
    self.count<std::uint32_t>(word, own, lanes, nullptr);
  } else if (operands->is_uniform(0)) {
    std::array<Operand, kWarpSize> values;
    values.fill(operands->at<Operand>(0, 0));
    self.count(word, own, lanes, values.data());
  } else {
    self.count(word, own, lanes, operands->row<Operand>(0));
  }
  return nullptr;
}

template <class Operand>
[[gnu::noinline]] void BlockProfile::regroup(std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t word,
                                             Event event, const StrandOperands& operands) {
  const unsigned first_lane = first_thread % kWarpSize;
  Regrouping::Visit strand{.lanes = lanes << first_lane};
  if constexpr (!std::is_void_v<Operand>) {
    for (; lanes != 0; lanes &= lanes - 1)
      strand.values[first_lane + std::countr_zero(lanes)] = operands.at<Operand>(0, std::countr_zero(lanes));
  }
  regrouping_.add(first_thread / kWarpSize, word, event, strand);
}

template <class Operand>
void BlockProfile::count(std::uint32_t word, Event event, std::uint32_t lanes, const Operand* values) {
  switch (event.subject) {
    case Subject::kBranch: {
      const Operand first = values[std::countr_zero(lanes)];
      const std::uint32_t others = lanes_where(values, [&](Operand way) { return way != first; });
      at<ptx::RunCounters>(word).divergent += (others & lanes) != 0 ? 1 : 0;
      [[fallthrough]];
    }
    case Subject::kRun:
      ++at<ptx::RunCounters>(word).warps;
      at<ptx::RunCounters>(word).lanes += std::popcount(lanes);
      return;
    case Subject::kGeneric:
      return count_generic(word, event, lanes, values);
    case Subject::kGlobalSource:
      lanes &= lanes_where(values, [](Operand address) { return address != 0; });
      if (lanes == 0) return;
      [[fallthrough]];
    case Subject::kGlobal:
      return add_request(at<ptx::AccessCounters>(word).global,
                         sectors_.of(site_of(word), event.pattern, event.bytes, lanes, values));
    case Subject::kShared:
      return add_request(at<ptx::AccessCounters>(word).shared,
                         wavefronts_.of(site_of(word), event.pattern, event.bytes, lanes, values));
    case Subject::kLocal:
      return void(++at<ptx::AccessCounters>(word).local_requests);
    case Subject::kConstant:
      return void(++at<ptx::AccessCounters>(word).constant_requests);
  }
}

// Each state space that some lane points into gets a request. A kernel's parameters count as constant memory.
template <class Operand>
void BlockProfile::count_generic(std::uint32_t word, Event event, std::uint32_t lanes, const Operand* addresses) {
  const auto take = [&](std::uint64_t start, std::uint64_t bytes) {
    const std::uint32_t inside =
        lanes & lanes_where(addresses, [&](Operand address) { return address - start < bytes; });
    lanes &= ~inside;
    return inside;
  };
  const auto take_window = [&](Space space) { return take(context_.windows + window_offset(space), kWindowBytes); };
  auto& counters = at<ptx::AccessCounters>(word);
  if (const std::uint32_t shared = take_window(Space::kShared))
    add_request(counters.shared, wavefronts_.of(site_of(word), event.pattern, event.bytes, shared, addresses));
  if (take_window(Space::kLocal) != 0) ++counters.local_requests;
  if ((take_window(Space::kParam) | take(context_.constants, constant_bytes_)) != 0) ++counters.constant_requests;
  if (lanes != 0)
    add_request(counters.global, sectors_.of(site_of(word), event.pattern, event.bytes, lanes, addresses));
}

StrandNative native_for(Subject subject) {
  using enum Subject;
  // In the order of Subject.
  static const StrandNative kNatives[] = {
      widest_native<kRun, void>(),
      widest_native<kBranch, std::uint32_t>(),
      widest_native<kGeneric, std::uint64_t>(),
      widest_native<kGlobal, std::uint64_t>(),
      widest_native<kShared, std::uint32_t>(),
      widest_native<kGlobalSource, std::uint64_t>(),
      widest_native<kLocal, void>(),
      widest_native<kConstant, void>(),
  };
  static_assert(std::size(kNatives) == static_cast<std::size_t>(kConstant) + 1);
  return kNatives[static_cast<std::size_t>(subject)];
}

}  // namespace twinwarp::sim::profile
