#include "frontends/cli/npy/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "core/system/files.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::npy {
namespace {

using enum Type::Kind;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxDimensions = 64;  // NumPy's own limit.

constexpr Dtype kDtypes[] = {
    {"bool", "b1", {kBool, 1}},          {"int8", "i1", {kSigned, 1}},          {"uint8", "u1", {kUnsigned, 1}},
    {"int16", "i2", {kSigned, 2}},       {"uint16", "u2", {kUnsigned, 2}},      {"int32", "i4", {kSigned, 4}},
    {"uint32", "u4", {kUnsigned, 4}},    {"int64", "i8", {kSigned, 8}},         {"uint64", "u8", {kUnsigned, 8}},
    {"float16", "f2", {kFloat, 2}},      {"float32", "f4", {kFloat, 4}},        {"float64", "f8", {kFloat, 8}},
    {"complex64", "c8", {kFloat, 4}, 2}, {"complex128", "c16", {kFloat, 8}, 2},
};

const Dtype* find_dtype(std::string_view Dtype::* field, std::string_view value) {
  const Dtype* found = std::ranges::find(kDtypes, value, field);
  return found != std::end(kDtypes) ? found : nullptr;
}

void swap_bytes(Array& array) {
  const std::size_t width = array.dtype->scalar.size;
  for (auto start = array.data.begin(); start != array.data.end(); start += width) std::reverse(start, start + width);
}

// In Fortran order the first index moves fastest, and in C order the last.
void reorder_from_fortran(Array& array) {
  const std::size_t width = array.dtype->size();
  const std::size_t rank = array.shape.size();
  std::vector<std::size_t> strides(rank, width);
  for (std::size_t axis = 1; axis < rank; ++axis) strides[axis] = strides[axis - 1] * array.shape[axis - 1];

  std::string ordered(array.data.size(), '\0');
  std::vector<std::size_t> index(rank);
  for (std::size_t to = 0, from = 0; to < ordered.size(); to += width) {
    std::memcpy(&ordered[to], &array.data[from], width);
    for (std::size_t axis = rank; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      from -= strides[axis] * array.shape[axis];
      index[axis] = 0;
    }
  }
  array.data = std::move(ordered);
}

class Parser {
 public:
  explicit Parser(std::string_view name) : name_(name) {}

  Array parse(std::string_view file) {
    const std::size_t data_start = find_header(file);
    read_header();
    const auto bytes = array_.size_in_bytes();
    require(bytes.has_value(), "its shape is too large");
    require(*bytes == file.size() - data_start,
            fmt::format("its shape needs {} bytes of data, and it has {}", *bytes, file.size() - data_start));
    require_fits_in_memory(*bytes, name_);
    array_.data = file.substr(data_start);
    if (big_endian_) swap_bytes(array_);
    if (*fortran_order_) reorder_from_fortran(array_);
    return std::move(array_);
  }

 private:
  void require(bool holds, std::string_view fault, std::string remedy = "Write it with numpy.save.") const {
    if (holds) return;
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("cannot read '{}' as a .npy file: {}", name_, fault),
                 .remedy = std::move(remedy)});
  }

  void require_syntax(bool holds) const { require(holds, "its header is damaged"); }

  // Returns the offset of the data.
  std::size_t find_header(std::string_view file) {
    require(!file.starts_with("PK"), "it is a .npz archive");
    require(file.starts_with(kMagic), "it lacks the .npy magic string");
    constexpr std::size_t kLengthStart = kMagic.size() + 2;
    require(file.size() >= kLengthStart + sizeof(std::uint32_t), "it is truncated");
    const int version = static_cast<unsigned char>(file[kMagic.size()]);
    require(version >= 1 && version <= 3, fmt::format("its version, {}, is unknown", version));
    const std::size_t header_start = kLengthStart + (version == 1 ? 2 : 4);
    std::uint32_t length = 0;
    std::memcpy(&length, &file[kLengthStart], header_start - kLengthStart);
    require(length <= file.size() - header_start, "it is truncated");
    text_ = file.substr(header_start, length);
    return header_start + length;
  }

  // The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
  void read_header() {
    require_syntax(take("{"));
    bool has_shape = false;
    while (!take("}")) {
      const std::string_view key = read_string();
      require_syntax(take(":"));
      if (key == "descr") {
        read_dtype();
      } else if (key == "fortran_order") {
        fortran_order_ = take("True");
        require_syntax(*fortran_order_ || take("False"));
      } else {
        require_syntax(key == "shape" && !std::exchange(has_shape, true));
        read_shape();
      }
      take(",");
    }
    require_syntax(array_.dtype != nullptr && fortran_order_ && has_shape);
  }

  bool take(std::string_view token) {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\n"), text_.size()));
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  std::string_view read_string() {
    const char quote = take("'") ? '\'' : '"';
    require_syntax((quote == '\'' || take("\"")) && text_.find(quote) != std::string_view::npos);
    const std::string_view string = text_.substr(0, text_.find(quote));
    text_.remove_prefix(string.size() + 1);
    return string;
  }

  void read_dtype() {
    require(!take("["), "it has a structured dtype", "Save its raw bytes: array.view(numpy.uint8).");
    const std::string_view descr = read_string();
    big_endian_ = descr.starts_with('>');
    array_.dtype = find_dtype(&Dtype::code, descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0));
    require(array_.dtype != nullptr, fmt::format("its dtype, '{}', is not supported", descr),
            fmt::format("Convert it to one of {}.", Dtype::all_names()));
  }

  void read_shape() {
    require_syntax(take("("));
    while (!take(")")) {
      const auto [end, error] = std::from_chars(text_.begin(), text_.end(), array_.shape.emplace_back());
      require_syntax(error == std::errc() && array_.shape.size() <= kMaxDimensions);
      text_.remove_prefix(end - text_.begin());
      take("L");  // As Python 2 wrote it.
      take(",");
    }
  }

  std::string_view name_;
  std::string_view text_;  // What is left of the header.
  Array array_;
  bool big_endian_ = false;
  std::optional<bool> fortran_order_;
};

}  // namespace

const Dtype* Dtype::named(std::string_view name) { return find_dtype(&Dtype::name, name); }

std::string Dtype::all_names() {
  std::string names;
  for (const Dtype& dtype : kDtypes) names.append(names.empty() ? "" : ", ").append(dtype.name);
  return names;
}

std::optional<std::size_t> Array::size_in_bytes() const {
  std::size_t bytes = dtype->size();
  for (const std::uint64_t length : shape) {
    if (__builtin_mul_overflow(bytes, length, &bytes)) return std::nullopt;
  }
  return bytes;
}

void require_fits_in_memory(std::uint64_t bytes, std::string_view name) {
  internal::system::require_at_most(bytes, internal::system::host_memory_bytes() / 2, fmt::format("'{}'", name),
                                    "The limit is half of the host's memory. Launch on parts of the array.");
}

Array parse_npy(std::string_view file, std::string_view name) { return Parser(name).parse(file); }

std::string npy_header(const Array& array) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPreambleBytes = kMagic.size() + 4;
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 array.dtype->size() == 1 ? '|' : '<', array.dtype->code, fmt::join(array.shape, ", "),
                                 array.shape.size() == 1 ? "," : "");
  text.append(kAlignment - 1 - (kPreambleBytes + text.size()) % kAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace twinwarp::cli::npy
