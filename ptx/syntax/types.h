#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

struct TypeRow {
  std::string_view name;
  std::uint32_t size;
};

// In the order of `Type`.
// clang-format off
inline constexpr auto kTypes = std::to_array<TypeRow>({
    {"pred", 1},
    {"b8", 1}, {"b16", 2}, {"b32", 4}, {"b64", 8}, {"b128", 16},
    {"u8", 1}, {"u16", 2}, {"u32", 4}, {"u64", 8},
    {"s8", 1}, {"s16", 2}, {"s32", 4}, {"s64", 8},
    {"f16", 2}, {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4}, {"f32", 4}, {"f64", 8},
    {"texref", 8}, {"samplerref", 8}, {"surfref", 8},
});
// clang-format on
static_assert(kTypes.size() == static_cast<std::size_t>(Type::kSurfref) + 1);

constexpr bool is_integer(Type type) { return type >= Type::kB8 && type <= Type::kS64; }
constexpr bool is_opaque(Type type) { return type >= Type::kTexref; }

}  // namespace twinwarp::ptx
