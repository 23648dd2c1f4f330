#include "core/signature/array_type.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/signature/numba_array.h"
#include "core/signature/scalar_types.h"
#include "core/symbols/spelling.h"
#include "support/round_up.h"
#include "support/text.h"

namespace twinwarp::internal::signature {
namespace {

constexpr std::size_t kWord = sizeof(Address);
constexpr std::size_t kMaxAxes = 64;
constexpr std::string_view kDynamicExtent = "18446744073709551615ul";
constexpr std::pair<std::string_view, Order> kOrders[] = {
    {"::layout_right", Order::kRight}, {"::layout_left", Order::kLeft}, {"::layout_stride", Order::kStrided}};

// Returns the template arguments of "SCOPE...NAME<...>". libcu++ puts an inline namespace between the two.
std::vector<std::string> arguments_of(std::string_view type, std::string_view scope, std::string_view name) {
  const std::string_view head = type.substr(0, type.find('<'));
  if (!head.starts_with(scope) || !head.ends_with(name) || !type.ends_with('>')) return {};
  return symbols::split_parameters(trim(type.substr(head.size() + 1, type.size() - head.size() - 2)));
}

std::optional<unsigned> number_of(std::string_view literal) {
  return to_number<unsigned>(literal.substr(0, literal.find_first_of("ul")));
}

std::optional<ArrayType> parse_mdspan(const std::vector<std::string>& parts) {
  const std::vector<std::string> extents = arguments_of(parts[1], "cuda::std", "::extents");
  const auto* order = std::ranges::find_if(
      kOrders, [&](const auto& row) { return parts[2].starts_with("cuda::std") && parts[2].ends_with(row.first); });
  const auto index = extents.empty() ? std::nullopt : scalar_named(extents.front());
  if (!index || index->size == 0 || order == std::end(kOrders)) return std::nullopt;
  if (arguments_of(parts[3], "cuda::std", "::default_accessor").empty()) return std::nullopt;
  ArrayType array{.element = parts[0], .order = order->second, .index = *index};
  for (const std::string& extent : std::span(extents).subspan(1)) {
    array.extents.push_back(number_of(extent));
    if (!array.extents.back() && extent != kDynamicExtent) return std::nullopt;
  }
  return array;
}

constexpr std::string_view kDenseAxis = "::1";

std::optional<ArrayType> parse_numba_notation(std::string_view spelling) {
  const std::size_t open = spelling.rfind('[');
  if (open == std::string_view::npos) return std::nullopt;
  const std::string_view axes = spelling.substr(open + 1, spelling.size() - open - 2);
  const std::size_t rank = axes.empty() ? 0 : std::ranges::count(axes, ',') + 1;
  if (rank > kMaxAxes) return std::nullopt;
  ArrayType array = ArrayType::numba(std::string(spelling.substr(0, open)), rank);
  if (axes.starts_with(kDenseAxis)) array.order = Order::kLeft;
  if (axes.ends_with(kDenseAxis)) array.order = Order::kRight;
  return array;
}

}  // namespace

std::optional<ArrayType> ArrayType::parse(std::string_view spelling) {
  if (spelling.ends_with(']')) return parse_numba_notation(spelling);
  spelling = unqualified(spelling);
  if (const auto parts = arguments_of(spelling, "cuda::std", "::mdspan"); parts.size() == 4) return parse_mdspan(parts);
  const auto parts = arguments_of(spelling, "twinwarp", "::NumbaArray");
  const auto rank = parts.size() == 2 ? number_of(parts[1]) : std::nullopt;
  return rank && *rank <= kMaxAxes ? std::optional(numba(parts[0], *rank)) : std::nullopt;
}

ArrayType ArrayType::numba(std::string element, std::size_t rank) {
  return {.layout = ArrayLayout::kNumba,
          .element = std::move(element),
          .extents = std::vector<std::optional<unsigned>>(rank)};
}

std::string ArrayType::in_numba_notation() const {
  std::vector<std::string_view> axes(extents.size(), ":");
  if (!axes.empty() && order != Order::kStrided) (order == Order::kRight ? axes.back() : axes.front()) = kDenseAxis;
  return fmt::format("{}[{}]", element, fmt::join(axes, ", "));
}

// libcu++'s mdspan stores the pointer, the dynamic extents, and for `layout_stride` every stride.
std::size_t ArrayType::bytes() const {
  if (layout == ArrayLayout::kNumba) return numba_array_words(extents.size()) * kWord;
  const auto dynamic = std::ranges::count_if(extents, [](const auto& extent) { return !extent; });
  const std::size_t indices = dynamic + (order == Order::kStrided ? extents.size() : 0);
  return kWord + round_up(indices * index.size, kWord);
}

}  // namespace twinwarp::internal::signature
