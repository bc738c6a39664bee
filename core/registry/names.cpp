#include "registry/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <opdock/message.hpp>
#include <set>
#include <utility>

namespace opdock {
namespace {

using enum Category;

constexpr std::pair<Category, std::string_view> category_names[] = {
    {transform_float, "transform_float"},
    {transform_same, "transform_same"},
    {transform_bool, "transform_bool"},
    {transform_strict, "transform_strict"},
    {transform_any, "transform_any"},
    {reduce_float, "reduce_float"},
    {reduce_same, "reduce_same"},
    {reduce_long, "reduce_long"},
    {reduce_bool, "reduce_bool"},
    {index_reduce, "index_reduce"},
    {scalar, "scalar"},
    {scalar_bool, "scalar_bool"},
    {scalar_int, "scalar_int"},
    {broadcast, "broadcast"},
    {broadcast_bool, "broadcast_bool"},
    {broadcast_int, "broadcast_int"},
    {pairwise, "pairwise"},
    {pairwise_bool, "pairwise_bool"},
    {pairwise_int, "pairwise_int"},
    {reduce3, "reduce3"},
    {summary_stats, "summary_stats"},
    {aggregate, "aggregate"},
    {Category::random, "random"},
    {custom, "custom"},
};

constexpr std::array<uint64_t, 256> hash_table = [] {
  std::array<uint64_t, 256> table{};
  uint64_t state = 0x544B2FBACAAF1684;
  for (uint64_t& entry : table) {
    for (int step = 0; step < 31; ++step) {
      state ^= state >> 7;
      state ^= state << 11;
      state ^= state >> 10;
    }
    entry = state;
  }
  return table;
}();

/// Insertions, deletions and changes between two texts, ignoring case.
[[gnu::cold]] size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool differs = std::tolower(letter) != std::tolower(static_cast<unsigned char>(b[j]));
      diagonal =
          std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + differs}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view name(Category category) {
  for (const auto& [value, text] : category_names)
    if (value == category) return text;
  return {};
}

std::optional<Category> category_named(std::string_view name) {
#pragma GCC unroll 32  // Comparing with a constant takes no call.
  for (const auto& [value, candidate] : category_names)
    if (candidate == name) return value;
  return std::nullopt;
}

int64_t custom_op_number(std::string_view name) {
  uint64_t hash = 0xBB40E64DA205B064;
  for (const unsigned char letter : name)
    for (const int byte : {int{letter}, 0})  // UTF-16LE, as Java holds it.
      hash = hash * 7664345821815920749U ^ hash_table[byte];
  return static_cast<int64_t>(hash);
}

namespace detail {

[[gnu::cold]] std::string key_text(Key key) {
  return fmt::format("{}/{}", name(key.category), key.number);
}

[[gnu::cold]] std::string qualified(Category category, std::string_view op_name) {
  return category == custom ? std::string(op_name) : fmt::format("{}/{}", name(category), op_name);
}

[[gnu::cold]] std::string listed(const std::vector<std::string>& names) {
  constexpr size_t most_shown = 20;
  std::string text = names.empty() ? "none" : "";
  for (size_t i = 0; i < std::min(names.size(), most_shown); ++i)
    text += message_of("{}'{}'", i == 0 ? "" : ", ", names[i]);
  return names.size() > most_shown ? text + ", ..." : text;
}

[[gnu::cold]] std::string suggest(std::string_view wanted,
                                  const std::vector<std::string>& candidates) {
  constexpr size_t longest = 200;
  if (wanted.size() > longest) return "";
  const auto tail = [](std::string_view text) { return text.substr(text.rfind('/') + 1); };
  const size_t tolerated = std::clamp<size_t>(tail(wanted).size() / 2, 1, 3);
  std::set<std::tuple<size_t, size_t, std::string_view>> near;
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(tail(wanted), tail(candidate));
    if (distance <= tolerated) near.emplace(distance, edit_distance(wanted, candidate), candidate);
  }
  std::string text;
  size_t shown = 0;
  for (auto entry = near.begin(); entry != near.end() && shown < 4; ++entry, ++shown)
    text.append(shown == 0 ? "; did you mean " : ", ").append(std::get<2>(*entry));
  return text.empty() ? text : text + "?";
}

}  // namespace detail
}  // namespace opdock
