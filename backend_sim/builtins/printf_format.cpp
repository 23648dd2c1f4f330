// A GPU copies the arguments of the conversions that it knows, and the host's C library formats them. A GPU prints any
// other conversion literally or as an arbitrary number, depending on what follows it. We always print it literally.
#include "backend_sim/builtins/printf_format.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

#include "support/round_up.h"

namespace twinwarp::sim::builtins {
namespace {

constexpr int kMaxArguments = 32;

// About the size of a GPU's whole printf buffer. It keeps a huge field width from exhausting the host's memory.
constexpr int kMaxFieldWidth = 1 << 20;

constexpr std::string_view kDigits = "0123456789";

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

int number_in(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = std::min(10 * value + (digit - '0'), kMaxFieldWidth);
  return value;
}

struct ConversionSpec {
  bool is_integer() const { return is_among(letter, "diouxX"); }
  bool is_float() const { return is_among(letter, "eEfFgGaA"); }
  int arguments() const { return width == "*" ? 2 : 1; }
  bool is_known_to_device() const { return size != "hh" && (is_integer() || is_float() || is_among(letter, "cpsSn")); }
  // A conversion with `hh` consumes an argument that was copied for a later conversion.
  bool takes_arguments() const { return is_known_to_device() || is_integer(); }

  std::string_view whole, flags, width, size;
  int precision = -1;
  char letter = '\0';
};

class FormatString {
 public:
  explicit FormatString(std::string_view text) : rest_(text) {}

  bool empty() const { return rest_.empty(); }
  std::string_view take_text() { return take(rest_.find('%')); }

  // Returns an empty conversion at the end of the text.
  ConversionSpec take_conversion() {
    const std::string_view start = rest_;
    ConversionSpec found;
    take(1);
    found.flags = take_among("-+ #0");
    found.width = rest_.starts_with('*') ? take(1) : take_among(kDigits);
    if (rest_.starts_with('.') && !take(1).empty()) found.precision = number_in(take_among(kDigits));
    if (rest_.starts_with('h') || rest_.starts_with('l'))
      found.size = take(rest_.substr(1).starts_with(rest_[0]) ? 2 : 1);
    if (!rest_.empty()) found.letter = take(1)[0];
    found.whole = start.substr(0, start.size() - rest_.size());
    return found;
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_among(std::string_view set) { return take(rest_.find_first_not_of(set)); }

  std::string_view rest_;
};

int copied_arguments(FormatString format) {
  int count = 0;
  while (!format.empty()) {
    format.take_text();
    const ConversionSpec conversion = format.take_conversion();
    if (!conversion.is_known_to_device()) continue;
    if (count + conversion.arguments() > kMaxArguments) break;
    count += conversion.arguments();
  }
  return count;
}

// This class must have no destructor, since a read that faults does not return.
class PrintfFormatter {
 public:
  PrintfFormatter(const PrintfMemory& memory, std::uint64_t arguments, int count, std::string& to)
      : memory_(memory), next_argument_(arguments), arguments_left_(count), to_(to) {}

  void run(FormatString format) {
    while (!format.empty()) {
      to_ += format.take_text();
      const ConversionSpec conversion = format.take_conversion();
      if (!convert(conversion)) to_ += conversion.letter == '%' ? "%" : conversion.whole;
    }
  }

 private:
  std::uint64_t argument(unsigned bytes) {
    const std::uint64_t address = round_up(next_argument_, bytes);
    next_argument_ = address + bytes;
    return memory_.read(address, bytes);
  }

  // Returns false if the conversion has no value to print.
  bool convert(const ConversionSpec& conversion) {
    if (!conversion.takes_arguments()) return false;
    arguments_left_ -= conversion.arguments();
    if (arguments_left_ < 0) return false;
    const int width = conversion.width == "*"
                          ? std::clamp(static_cast<int>(argument(4)), -kMaxFieldWidth, kMaxFieldWidth)
                          : number_in(conversion.width);
    const bool is_long = conversion.size.starts_with('l');
    const char letter = conversion.letter;
    const std::uint64_t word = argument((conversion.is_integer() || letter == 'c') && !is_long ? 4 : 8);
    if (conversion.is_integer() && is_long) {
      emit(conversion, "ll", width, static_cast<long long>(word));
    } else if (conversion.is_integer() || letter == 'c') {
      emit(conversion, conversion.size, width, static_cast<int>(word));
    } else if (conversion.is_float() && conversion.size != "ll") {
      emit(conversion, "", width, std::bit_cast<double>(word));
    } else if (letter == 'p') {
      emit(conversion, "", width, reinterpret_cast<void*>(word));
    } else if (letter == 's' && !is_long) {
      emit(conversion, "", width, string_at(word, conversion.precision < 0 ? std::string::npos : conversion.precision));
    } else {
      return false;
    }
    return true;
  }

  // The C library prints all of "(null)" or none of it.
  const char* string_at(std::uint64_t address, std::size_t limit) const {
    thread_local std::string text;
    text.clear();
    memory_.append_string(address, text, limit);
    return text.size() <= limit ? text.c_str() : "";
  }

  void emit(const ConversionSpec& conversion, std::string_view size, int width, auto value) {
    const std::string specification =
        "%" + std::string(conversion.flags) + "*.*" + std::string(size) + conversion.letter;
    const int length = std::snprintf(nullptr, 0, specification.c_str(), width, conversion.precision, value);
    if (length <= 0) return;
    to_.resize(to_.size() + length);
    std::snprintf(&to_[to_.size() - length], length + 1, specification.c_str(), width, conversion.precision, value);
  }

  const PrintfMemory& memory_;
  std::uint64_t next_argument_;
  int arguments_left_;
  std::string& to_;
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
  const int count = copied_arguments(FormatString(text));
  PrintfFormatter(memory, arguments, count, to).run(FormatString(text));
  return count;
}

}  // namespace twinwarp::sim::builtins
