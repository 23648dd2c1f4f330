#include "tests/backend_sim/schedule/generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <vector>

namespace twinwarp::test {
namespace {

constexpr int kValues = 6;  // %v0 and so on.

// What a statement may assume about the threads that reach it.
struct Place {
  int depth = 0;
  bool is_whole_block = true;       // All that have not exited: it may use a barrier.
  std::string members = "-1";       // The lanes of the warp that do; empty if that is not known.
  std::vector<std::string> exits;   // Labels that it may jump to.
  std::string uniform = "%scalar";  // A register that is the same for all of them.
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  GeneratedKernel run() {
    const Dim3 block =
        pick<Dim3>({32, 64, 96, 128, 7, 45, 100, {16, 4}, {8, 8}, {32, 3}, {4, 4, 4}, {5, 3, 3}, {48, 2}});
    threads_ = block.volume();
    total_ = threads_ * kBlocks;
    prologue();
    statements({}, 4 + below(8));
    text_ += "END:\n";
    for (int i = 0; i < kValues; ++i) line("st.global.u32 [%column+{}], %v{};", 4 * i * total_, i);
    line("ret;\n}}");
    return {text_, {kBlocks, block}, has_tangle_};
  }

 private:
  static constexpr std::uint32_t kBlocks = 3;

  std::uint32_t below(std::size_t bound) { return random_() % bound; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  const char* word(const std::vector<const char*>& choices) { return pick(choices); }

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }
  std::string label() { return fmt::format("L{}", labels_++); }
  std::string fresh() { return fmt::format("%r{}", registers_++); }
  std::string value() { return fmt::format("%v{}", below(kValues)); }

  std::string number() {
    return std::to_string(
        pick<std::int64_t>({0,  1,  2,   3,  4,  7,   8,   15,         16,         31,          32,
                            33, 64, 255, -1, -5, -16, -32, 0x7fffffe9, 0x7ffffff8, -0x7ffffff0, 0x9e3779b}));
  }

  std::string operand() {
    if (below(3) > 0) return value();
    return word({"%thread", "%global", "%x", "%y", "%scalar", "%lane", "%block"});
  }

  void prologue() {
    text_ = fmt::format(R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry generated(.param .u64 in, .param .u64 out, .param .u64 common, .param .u32 scalar) {{
  .reg .b32 %v<{0}>, %r<4000>, %thread, %global, %x, %y, %scalar, %lane, %block, %a, %b, %c, %d, %cell;
  .reg .b64 %in, %out, %common, %column, %row, %w, %pointer;
  .reg .b16 %h;
  .reg .pred %p, %q;
  .shared .align 16 .u32 cells[{1}];
  .local .align 16 .u32 own[4];
  ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u64 %common, [common]; ld.param.u32 %scalar, [scalar];
  mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %block, %ctaid.x; mov.u32 %lane, %laneid;
  mov.u32 %a, %tid.z; mov.u32 %b, %ntid.y; mad.lo.u32 %a, %a, %b, %y; mov.u32 %b, %ntid.x; mad.lo.u32 %thread, %a, %b, %x;
  mad.lo.u32 %global, %block, {1}, %thread;
  mad.wide.s32 %row, %global, 32, %out;
  mad.wide.s32 %column, %global, 4, %out; add.u64 %column, %column, {2};
  mov.u32 %cell, cells; mad.lo.u32 %cell, %thread, 4, %cell;
  st.shared.u32 [%cell], %global; st.local.v4.u32 [own], {{%x, %y, %block, %scalar}};
  mad.wide.u32 %w, %global, 4, %in; ld.global.u32 %v0, [%w]; ld.global.u32 %v1, [%w+4096];
  mov.u32 %v2, %thread; mov.u32 %v3, %global; mov.u32 %v4, %scalar; mov.u32 %v5, %x;
)",
                        kValues, threads_, 32 * total_);
  }

  void statements(const Place& place, int count) {
    using Statement = void (Generator::*)(const Place&);
    std::vector<Statement> choices = {&Generator::compute,    &Generator::compute,    &Generator::compute,
                                      &Generator::widen,      &Generator::load,       &Generator::store,
                                      &Generator::jump,       &Generator::own_memory, &Generator::load_around_overflow,
                                      &Generator::load_fields};
    if (place.depth < 3) {
      choices.insert(choices.end(), {&Generator::branch, &Generator::branch, &Generator::loop, &Generator::loop,
                                     &Generator::tangle, &Generator::walk, &Generator::share});
    }
    if (place.is_whole_block) choices.insert(choices.end(), 2, &Generator::exchange);
    if (!place.members.empty() && uses_collectives_) {
      choices.insert(choices.end(),
                     {&Generator::collective, &Generator::collective, &Generator::meet_from_two_branches});
    }
    while (count-- > 0) (this->*pick(choices))(place);
  }

  void body(Place place) {
    ++place.depth;
    statements(place, 1 + below(3));
  }

  void condition(const char* predicate = "%p") {
    const std::string a = operand();
    if (below(2)) {
      const std::string b = below(2) ? operand() : number();
      line("setp.{}.{} {}, {}, {};", word({"lt", "le", "gt", "ge", "ne"}), word({"s32", "u32"}), predicate, a, b);
    } else {
      line("and.b32 %a, {}, {}; setp.eq.u32 {}, %a, 0;", a, pick<int>({1, 2, 3, 8, 16, 32, 48}), predicate);
    }
  }

  void compute(const Place& /*place*/) {
    const std::string result = value(), a = operand(), b = below(2) ? operand() : number();
    switch (below(8)) {
      case 0:
        return line("{} {}, {}, {};", word({"shl.b32", "shr.u32", "shr.s32"}), result, a, pick<int>({1, 2, 4, 5, 31}));
      case 1:
        return line("and.b32 %a, {}, 255; add.u32 %a, %a, 1; {}.{} {}, {}, %a;", b, word({"div", "rem"}),
                    word({"s32", "u32"}), result, a);
      case 2:
        condition();
        return line("selp.b32 {}, {}, {}, %p;", result, a, b);
      case 3:
        return line("cvt.u16.u32 %h, {}; cvt.s32.{} {}, %h;", a, word({"s16", "u16", "s8"}), result);
      default:
        line("{} {}, {}, {};",
             word({"add.u32", "add.u32", "sub.u32", "mul.lo.u32", "and.b32", "or.b32", "xor.b32", "min.s32"}), result,
             a, b);
    }
  }

  // The high word shows whether a lane's index overflowed.
  void widen(const Place& /*place*/) {
    const std::string a = operand(), b = number();
    line("{}.u32 %a, {}, {};", word({"add", "sub"}), below(2) ? a : b, below(2) ? b : operand());
    line("mul.wide.{} %w, %a, {}; add.u64 %w, %w, {};", word({"s32", "u32"}), pick<int>({1, 4, 12}), number());
    line("mov.b64 {{%a, %b}}, %w; mad.lo.u32 {}, %b, 77, %a;", value());
  }

  void load(const Place& /*place*/) {
    const int words = pick<int>({1, 1, 2, 4});
    if (below(2)) {
      line("and.b32 %a, {}, 1023;", operand());
    } else {
      line("mad.lo.s32 %a, {}, {}, 1200;", word({"%global", "%x", "%y", "%lane", "%block"}),
           pick<int>({1, 1, 2, 3, -1}));
    }
    line("mad.wide.s32 %w, %a, {}, %in; mov.u32 %b, 0; mov.u32 %d, 0;", 4 * words);
    const char* form = words == 4   ? "v4.u32 {%a, %b, %c, %d}"
                       : words == 2 ? "v2.u32 {%a, %b}"
                                    : word({"u32 %a", "s8 %a", "u16 %a"});
    line("ld{}.{}, [%w]; xor.b32 %a, %a, %b; add.u32 {}, %a, %d;", word({".global", ""}), form, value());
  }

  // Some of the neighbours of one address, in any order. In the thread's own row, a store may come between.
  void load_fields(const Place& /*place*/) {
    const bool is_own = below(3) == 0;
    const int bytes = pick<int>({1, 2, 4, 4});
    line("and.b32 %a, {}, {};", operand(), is_own ? 3 : 1023);
    line("mad.wide.{} %w, %a, {}, {};", word({"s32", "u32"}), is_own ? bytes : bytes * pick<int>({1, 3}),
         is_own ? "%row" : "%in");
    const std::string sum = value();
    for (int loads = 2 + below(6); loads > 0; --loads) {
      if (is_own && below(4) == 0) line("st.global.u{} [%w+{}], {};", 8 * bytes, bytes * below(5), sum);
      line("ld.global.u{0} %a, [%w+{1}]; mad.lo.u32 {2}, {2}, 3, %a;", 8 * bytes, bytes * below(5), sum);
    }
  }

  // An index that overflows for some lanes; those on one side of the overflow use it.
  void load_around_overflow(const Place& /*place*/) {
    const bool is_signed = below(2);
    const std::int64_t least = is_signed ? -(std::int64_t{1} << 31) : 0;
    const std::int64_t start = least + (std::int64_t{1} << 32) - 1 - below(total_);
    const bool after = below(2);
    const char* type = is_signed ? "s32" : "u32";
    line("add.u32 %a, %global, {0}; setp.{1}.{2} %p, %a, {0};", start, after ? "lt" : "ge", type);
    line("mad.wide.{} %w, %a, 4, %in; sub.s64 %w, %w, {}; @%p ld.global.u32 {}, [%w];", type,
         4 * (after ? least : start), value());
  }

  void walk(const Place& /*place*/) {
    const std::string again = label(), left = fresh();
    below(2) ? line("add.s32 %a, %global, %scalar;") : line("and.b32 %a, {}, 1023;", operand());
    line("and.b32 {}, {}, 3; mad.wide.s32 %pointer, %a, 4, %in;", left, operand());
    line("{0}: ld.global.u32 %a, [%pointer]; add.u32 {1}, {1}, %a; add.u64 %pointer, %pointer, 260;", again, value());
    line("setp.ne.u32 %p, {0}, 0; sub.u32 {0}, {0}, 1; @%p bra {1};", left, again);
    line("ld.global.u32 {}, [%pointer];", value());
  }

  void store(const Place& /*place*/) {
    const std::string a = operand(), b = operand();
    switch (below(5)) {
      case 0:
        return line("st.global.v4.u32 [%row+{0}], {{{1}, {2}, {2}, {1}}};", 16 * below(2), a, b);
      case 1:
        return line("st.global.{} [%row+{}], {};", word({"u32", "u8"}), 4 * below(8), a);
      case 2:
        line("and.b32 %a, {}, 3; mad.lo.u32 %a, %global, 4, %a; mad.wide.u32 %w, %a, 8, %out;", b);
        return below(2) ? line("st.global.v2.u32 [%w], {{{}, {}}};", a, b) : line("st.global.u16 [%w+2], {};", a);
      default:
        line("st.global.u32 [%column+{}], {};", 4 * (kValues + below(6)) * total_, a);
    }
  }

  void own_memory(const Place& /*place*/) {
    if (below(2))
      return line("ld.shared.u32 %a, [%cell]; st.shared.u32 [%cell], {0}; xor.b32 {1}, {1}, %a;", operand(), value());
    line("and.b32 %a, {}, 3; mov.u64 %w, own; mad.wide.u32 %w, %a, 4, %w;", operand());
    const char* space = word({".local", ""});
    if (!*space) line("cvta.local.u64 %w, %w;");
    below(2) ? line("st{}.u32 [%w], {};", space, operand()) : line("ld{}.u32 {}, [%w];", space, value());
  }

  // Sums that do not depend on order: by an atomic, by compare-and-swap, or under a lock.
  void share(const Place& /*place*/) {
    const std::string term = operand(), again = label();
    switch (below(6)) {
      case 0:
        line("mov.u32 %a, 0; {}: mov.u32 %b, %a; add.u32 %c, %b, {};", again, term);
        return line("atom.global.cas.b32 %a, [%common+16], %b, %c; setp.ne.u32 %p, %a, %b; @%p bra {};", again);
      case 1:
        line("{0}: atom.acquire.gpu.global.cas.b32 %a, [%common+20], 0, 1; setp.ne.u32 %p, %a, 0; @%p bra {0};", again);
        line("ld.global.u32 %a, [%common+24]; add.u32 %a, %a, {}; st.global.u32 [%common+24], %a;", term);
        return line("st.release.gpu.global.u32 [%common+20], 0;");
      default:
        line("and.b32 %a, {}, 3; mad.wide.u32 %w, %a, 4, %common; red.global.add.u32 [%w], {};", operand(), term);
    }
  }

  void jump(const Place& place) {
    condition();
    condition("%q");
    line("and.pred %p, %p, %q;");
    if (!place.exits.empty()) return line("@%p bra {};", pick(place.exits));
    below(2) ? line("@%p bra END;") : line("@%p ret;");
  }

  // Sets %p, and returns the places of the threads for which it holds and of those for which it does not.
  std::pair<Place, Place> part(const Place& place) {
    if (place.members.empty() || !uses_collectives_) {
      Place unknown = place;
      unknown.is_whole_block = false;
      unknown.members.clear();
      return {unknown, unknown};
    }
    Place yes = place, no = place;
    yes.is_whole_block = no.is_whole_block = false;
    line("vote.sync.ballot.b32 {}, %p, {};", yes.members = fresh(), place.members);
    line("vote.sync.ballot.b32 {}, !%p, {};", no.members = fresh(), place.members);
    return {yes, no};
  }

  void branch(const Place& place) {
    const bool is_uniform = below(3) == 0;
    is_uniform ? line("and.b32 %a, {}, {}; setp.ne.u32 %p, %a, 0;", place.uniform, 1 + below(3)) : condition();
    const auto [yes, no] = is_uniform ? std::pair(place, place) : part(place);
    const std::string other = label(), end = label();
    line("@!%p bra {};", other);
    body(yes);
    line("bra {};\n{}:", end, other);
    if (below(2)) body(no);
    line("{}:", end);
  }

  void loop(const Place& place) {
    const std::string count = fresh(), round = fresh(), head = label(), next = label(), end = label();
    const bool is_uniform = below(2);
    line("and.b32 {}, {}, 3; mov.u32 {}, 0;", count, is_uniform ? place.uniform : operand(), round);
    Place inside = place;
    inside.uniform = round;
    const bool has_jumps = below(3) == 0;
    if (has_jumps || !is_uniform) inside.is_whole_block = false;
    if (has_jumps || !uses_collectives_) inside.members.clear();
    if (has_jumps) inside.exits.insert(inside.exits.end(), {next, end});
    if (!inside.members.empty()) line("mov.u32 {}, {};", inside.members = fresh(), place.members);

    line("{}: setp.le.u32 %p, {}, {};", head, round, count);
    if (!inside.members.empty()) line("vote.sync.ballot.b32 {0}, %p, {0};", inside.members);
    line("@!%p bra {0}; add.u32 {1}, {1}, {2};", end, value(), round);
    body(inside);
    line("{0}: add.u32 {1}, {1}, 1; bra {2};\n{3}:", next, round, head, end);
  }

  // Blocks that are each an entry, and jump to each other until the fuel is spent.
  void tangle(const Place& place) {
    const std::string fuel = fresh(), end = label();
    has_tangle_ = true;
    std::vector<std::string> knots(2 + below(3));
    std::ranges::generate(knots, [&] { return label(); });
    const auto jump_to_some_knot = [&] {
      condition();
      line("@%p bra {}; bra {};", pick(knots), pick(knots));
    };
    line("and.b32 {}, {}, 7;", fuel, operand());
    jump_to_some_knot();
    for (const std::string& knot : knots) {
      line("{}:", knot);
      statements({3, false, "", place.exits}, 1);
      line("setp.eq.u32 %p, {0}, 0; sub.u32 {0}, {0}, 1; @%p bra {1};", fuel, end);
      jump_to_some_knot();
    }
    line("{}:", end);
  }

  void exchange(const Place& /*place*/) {
    line("st.shared.u32 [%cell], {};", operand());
    if (below(4) == 0) {
      const std::string other = label(), end = label();
      condition();
      line("@%p bra {0}; barrier.sync 0; add.u32 {2}, {2}, 1; bra {1};\n{0}: barrier.sync 0;\n{1}:", other, end,
           value());
    } else {
      line("barrier.sync 0;");
    }
    below(2) ? line("rem.u32 %a, {}, {};", operand(), threads_) : line("sub.u32 %a, {}, %thread;", threads_ - 1);
    line("mov.u32 %b, cells; mad.lo.u32 %a, %a, 4, %b; ld.shared.u32 {}, [%a];", value());
    if (below(3)) return line("barrier.sync 0;");
    condition();
    line("barrier.red.popc.u32 {}, 0, %p;", value());
  }

  void collective(const Place& place) {
    const std::string result = value(), a = operand();
    switch (below(4)) {
      case 0:
        condition();
        return line("vote.sync.ballot.b32 {}, %p, {};", result, place.members);
      case 1:
        return line("{} {}, {}, {};", word({"redux.sync.add.u32", "redux.sync.max.s32", "match.any.sync.b32"}), result,
                    a, place.members);
      default:  // A source lane that has exited gives no defined value.
        line("setp.eq.u32 %p, 0, 0; vote.sync.ballot.b32 %d, %p, {}; and.b32 %b, {}, 31;", place.members, operand());
        line("shfl.sync.idx.b32 %c, {}, %b, 31, {};", a, place.members);
        line("shr.u32 %d, %d, %b; and.b32 %d, %d, 1; mul.lo.u32 {}, %c, %d;", result);
    }
  }

  void meet_from_two_branches(const Place& place) {
    const std::string other = label(), end = label();
    condition();
    line("@%p bra {};", other);
    for (const std::string& after : {fmt::format("bra {};\n{}:", end, other), end + ":"}) {
      const std::string result = value();
      line("redux.sync.add.u32 {}, {}, {}; {}", result, operand(), place.members, after);
    }
  }

  std::mt19937_64 random_;
  bool uses_collectives_ = below(2);  // Without them, a strand may be narrower than a warp.
  std::uint32_t threads_ = 0, total_ = 0;
  bool has_tangle_ = false;
  std::string text_;
  int labels_ = 0, registers_ = 0;
};

}  // namespace

GeneratedKernel generate_kernel(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace twinwarp::test
