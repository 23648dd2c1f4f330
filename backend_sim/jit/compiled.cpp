#include "backend_sim/jit/compiled.h"

#include <type_traits>

#include "backend_sim/jit/own_library.h"

namespace twinwarp::sim::jit {
namespace {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// The structured bindings stop compiling when a struct gains a field, which must then be listed here.
template <class Archive>
void transfer(Archive& archive, WaitSite& site) {
  auto& [kind, line, operands, results, mode, callee, matrix, constants, only_polls] = site;
  archive(kind, line, operands, results, mode, callee, matrix, only_polls);
  for (std::uint32_t& constant : constants) archive(constant);
}

template <class Archive>
void transfer(Archive& archive, bytecode::Op& op) {
  auto& [run, d, a, b, c, immediate] = op;
  archive(run, d, a, b, c, immediate);
}

template <class Archive>
void transfer(Archive& archive, bytecode::Native& native) {
  auto& [function, invoke] = native;
  archive(function, invoke);
}

template <class Archive>
void transfer(Archive& archive, std::uint32_t& word) {
  archive(word);
}

template <class Archive>
void transfer(Archive& archive, Compiled& compiled) {
  auto& [plan, natives, object, program, refusal, first_lines] = compiled;
  auto& [ops, lines, lists, called, entry, control_offset] = program;
  archive(ops, lines, lists, called, entry, control_offset, first_lines);
  auto& [schedule, width, frame_bytes, sites, needs_fibers, size] = plan;
  archive(schedule, width, frame_bytes, sites, needs_fibers, size, natives, object.file, object.stack_bytes, refusal);
}

class Writer {
 public:
  template <class... Field>
  void operator()(Field&&... fields) {
    (write(fields), ...);
  }

  std::optional<std::string> finish() { return is_portable_ ? std::optional(std::move(bytes_)) : std::nullopt; }

 private:
  void write(Number auto number) { bytes_.append(reinterpret_cast<const char*>(&number), sizeof number); }

  template <class T>
  void write(T* address) {
    const auto offset = address ? offset_in_own_library(reinterpret_cast<const void*>(address)) : 0;
    is_portable_ &= offset.has_value();
    write(offset.value_or(0));
  }

  void write(const std::string& text) {
    write(text.size());
    bytes_ += text;
  }

  template <class T>
  void write(std::vector<T>& items) {
    write(items.size());
    for (T& item : items) transfer(*this, item);
  }

  void write(const ir::Natives& natives) {
    write(natives.size());
    for (const auto& [name, native] : natives) (*this)(name, native.address);
  }

  std::string bytes_;
  bool is_portable_ = true;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Field>
  void operator()(Field&... fields) {
    (read(fields), ...);
  }

  bool has_read_exactly_all() const { return !is_cut_short_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t count) {
    is_cut_short_ |= count > rest_.size();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t take_word() {
    std::uint64_t word = 0;
    read(word);
    return word;
  }

  void read(Number auto& number) { take(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number); }

  template <class T>
  void read(T*& address) {
    const std::uint64_t offset = take_word();
    address = offset != 0 ? reinterpret_cast<T*>(address_in_own_library(offset)) : nullptr;
  }

  void read(std::string& text) { text = take(take_word()); }

  template <class T>
  void read(std::vector<T>& items) {
    for (auto count = take_word(); count != 0 && !is_cut_short_; --count) transfer(*this, items.emplace_back());
  }

  void read(ir::Natives& natives) {
    for (auto count = take_word(); count != 0 && !is_cut_short_; --count)
      read(natives[std::string(take(take_word()))].address);
  }

  std::string_view rest_;
  bool is_cut_short_ = false;
};

}  // namespace

std::optional<std::string> pack(Compiled& compiled) {
  Writer writer;
  transfer(writer, compiled);
  return writer.finish();
}

std::optional<Compiled> unpack(std::string_view bytes) {
  Reader reader(bytes);
  Compiled compiled;
  transfer(reader, compiled);
  return reader.has_read_exactly_all() ? std::optional(std::move(compiled)) : std::nullopt;
}

}  // namespace twinwarp::sim::jit
