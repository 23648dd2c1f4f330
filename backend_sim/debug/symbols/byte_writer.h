// Appends DWARF's little-endian encodings to a string.
#pragma once

#include <llvm/Support/LEB128.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace twinwarp::sim::debug {

struct ByteWriter {
  ByteWriter& fixed(std::uint64_t number, std::size_t size) {
    return raw({reinterpret_cast<const char*>(&number), size});
  }
  ByteWriter& u8(std::uint64_t number) { return fixed(number, 1); }
  ByteWriter& raw(std::string_view more) {
    bytes += more;
    return *this;
  }
  ByteWriter& raw(std::span<const std::uint8_t> more) {
    return raw({reinterpret_cast<const char*>(more.data()), more.size()});
  }
  ByteWriter& text(std::string_view characters) { return raw(characters.substr(0, characters.find('\0'))).u8(0); }
  ByteWriter& uleb(std::uint64_t number) {
    llvm::raw_string_ostream stream(bytes);
    llvm::encodeULEB128(number, stream);
    return *this;
  }
  ByteWriter& sleb(std::int64_t number) {
    llvm::raw_string_ostream stream(bytes);
    llvm::encodeSLEB128(number, stream);
    return *this;
  }
  ByteWriter& with_length(const ByteWriter& inner) { return fixed(inner.bytes.size(), 4).raw(inner.bytes); }

  std::string bytes;
};

}  // namespace twinwarp::sim::debug
