#include "lift/runtime/printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

#include "round_up.h"

namespace twinwarp::sim {
namespace {

// A GPU's whole buffer for printf is of this order, and a wild width must not exhaust the host's memory.
constexpr int kWidestField = 1 << 20;

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// It has no destructor, as a read may not return.
class Formatter {
 public:
  Formatter(const PrintfMemory& memory, std::string_view format, std::uint64_t arguments, std::string& to)
      : memory_(memory), rest_(format), next_argument_(arguments), to_(to) {}

  int run() {
    while (!rest_.empty()) {
      to_ += take(rest_.find('%'));
      if (!rest_.empty()) convert();
    }
    return used_;
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_among(std::string_view set) { return take(rest_.find_first_not_of(set)); }
  bool take_if(char c) { return rest_.starts_with(c) && !take(1).empty(); }

  std::uint64_t argument(unsigned bytes) {
    const std::uint64_t address = round_up(next_argument_, bytes);
    next_argument_ = address + bytes;
    ++used_;
    return memory_.read(address, bytes);
  }

  int number() {
    if (take_if('*')) return std::clamp(static_cast<int>(argument(4)), -kWidestField, kWidestField);
    int value = 0;
    for (const char digit : take_among("0123456789")) value = std::min(10 * value + (digit - '0'), kWidestField);
    return value;
  }

  void convert() {
    const std::string_view whole = rest_;
    take(1);
    flags_ = take_among("-+ #0");
    width_ = number();
    precision_ = take_if('.') ? number() : -1;
    const std::string_view size = take_among("hlzjtL");
    conversion_ = rest_.empty() ? '\0' : take(1)[0];

    if (conversion_ == '%') {
      to_ += '%';
    } else if (is_among(conversion_, "diouxX") && !size.empty() && size[0] != 'h') {
      emit("ll", static_cast<long long>(argument(8)));
    } else if (is_among(conversion_, "diouxXc")) {
      emit(conversion_ == 'c' ? "" : size.substr(0, 2), static_cast<int>(argument(4)));
    } else if (is_among(conversion_, "eEfFgGaA")) {
      emit("", std::bit_cast<double>(argument(8)));
    } else if (conversion_ == 'p') {
      emit("", reinterpret_cast<void*>(argument(8)));
    } else if (conversion_ == 's') {
      emit("", string_at(argument(8)));
    } else {
      to_ += whole.substr(0, whole.size() - rest_.size());
    }
  }

  const char* string_at(std::uint64_t address) const {
    thread_local std::string text;
    text.clear();
    memory_.append_string(address, text, precision_ < 0 ? std::string::npos : precision_);
    return text.c_str();
  }

  // As with a GPU, the host's C library has the last word.
  void emit(std::string_view size, auto value) {
    const std::string specification = "%" + std::string(flags_) + "*.*" + std::string(size) + conversion_;
    const int length = std::snprintf(nullptr, 0, specification.c_str(), width_, precision_, value);
    if (length <= 0) return;
    to_.resize(to_.size() + length);
    std::snprintf(&to_[to_.size() - length], length + 1, specification.c_str(), width_, precision_, value);
  }

  const PrintfMemory& memory_;
  std::string_view rest_;
  std::uint64_t next_argument_;
  std::string& to_;
  int used_ = 0;

  std::string_view flags_;
  int width_ = 0, precision_ = -1;
  char conversion_ = 0;
};

}  // namespace

void PrintfMemory::append_string(std::uint64_t address, std::string& to, std::size_t limit) const {
  if (address == 0) {
    to += "(null)";
    return;
  }
  for (std::size_t i = 0; i < limit; ++i) {
    const auto c = static_cast<char>(read(address + i, 1));
    if (c == '\0') break;
    to += c;
  }
}

int format_printf(const PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments, std::string& to) {
  thread_local std::string text;
  text.clear();
  memory.append_string(format, text);
  return Formatter(memory, text, arguments, to).run();
}

}  // namespace twinwarp::sim
