// ONNX's ops that sort, and the plugin itself.
#include <numeric>

#include "common/formulas/sort_key.hpp"
#include "onnx_search.hpp"

namespace opdock::onnx {
namespace {

/// Each element's `sort_key`, shifted into the range of int64, where most integers are their own.
OPDOCK_PREPARING Value sort_keys(const Value& x) {
  const auto key = [](auto v) { return static_cast<int64_t>(sort_key(v) ^ (uint64_t{1} << 63)); };
  if (x.dtype() == DType::uint64) return map<int64_t(uint64_t)>(key, x);
  return is_float(x.dtype()) ? map<int64_t(double)>(key, x) : x.as(DType::int64);
}

OPDOCK_PREPARING void top_k(const Call& call) {
  const int64_t axis = integer(call, "axis");
  const Value x = call.input(0).move_axis(axis, -1);
  const int64_t k = call.optional_input(1) ? read_integer(call.input(1), "k") : integer(call, "k");
  const bool is_largest = flag(call, "largest");
  std::vector<Value> found = call.invoke_all(
      "top_k", is_largest ? x : map<int64_t(int64_t)>(std::bit_not<>{}, sort_keys(x)),
      {.iargs = {k}});
  if (!is_largest)
    found[0] = call.invoke("onnx.GatherElements", {x, found[1]}, {.attributes = {{"axis", -1}}});
  for (const Value& result : found) call.result(result.move_axis(-1, axis));
}

/// Groups equal rows of keys. Each output has room for as many groups as there are rows.
struct Grouping {
  int64_t rows, width, sorts;

  void operator()(const Run& /*run*/, const int64_t* keys, int64_t* firsts, int64_t* groups,
                  int64_t* sizes, int64_t* count, int64_t* order) const {
    const auto compare = [&](int64_t a, int64_t b) {
      return std::lexicographical_compare_three_way(keys + (a * width), keys + ((a + 1) * width),
                                                    keys + (b * width), keys + ((b + 1) * width));
    };
    std::iota(order, order + rows, 0);
    std::sort(order, order + rows, [&](int64_t a, int64_t b) {
      const auto comparison = compare(a, b);
      return comparison == 0 ? a < b : comparison < 0;
    });
    // For now, a row's group is its first equal row.
    for (int64_t k = 0; k < rows; ++k)
      groups[order[k]] =
          k > 0 && compare(order[k], order[k - 1]) == 0 ? groups[order[k - 1]] : order[k];
    std::fill_n(firsts, rows, 0);
    std::fill_n(sizes, rows, 0);
    *count = 0;
    for (int64_t k = 0; k < rows; ++k) {
      const int64_t row = sorts != 0 ? order[k] : k;
      const bool is_first = groups[row] == row;
      if (is_first) firsts[*count] = row;
      groups[row] = is_first ? (*count)++ : groups[groups[row]];
      ++sizes[groups[row]];
    }
  }
};

OPDOCK_PREPARING void unique(const Call& call) {
  const Value given = call.input(0);
  const Value x = call.has_attribute("axis") ? given : given.reshape({given.size()});
  const int64_t axis = normalize_axis(integer_or(call, "axis", 0), x.rank());
  const Value rows = x.move_axis(axis, 0);
  const auto list = [&] { return call.allocate(DType::int64, {rows.dim(0)}); };
  const Value firsts = list();
  const Value groups = list();
  const Value sizes = list();
  const Value count = call.allocate(DType::int64, {});
  call.run({sort_keys(rows)}, {firsts, groups, sizes, count, list()},
           Grouping{rows.dim(0), element_count(rows.shape(), 1), integer(call, "sorted")});
  call.result_up_to(call.invoke("gather", {x, firsts}, {.iargs = {axis}}), axis, count);
  call.result_up_to(firsts, 0, count);
  call.result(groups);
  call.result_up_to(sizes, 0, count);
}

OPDOCK_PREPARING void add_ordering(Ops& ops) {
  add(ops, "TopK", "x, k?", top_k,
      "the k largest or smallest along an axis, in order, and their positions; NaN is largest.")
      .attribute("axis", -1)
      .attribute("largest", 1)
      .attribute("sorted", 1)
      .optional_attribute<int64_t>("k")
      .uses("top_k", "onnx.GatherElements")
      .sample("float32[9,5] int64[1]=1 --attr=axis=0 --attr=largest=0");
  add(ops, "Unique", "x", unique,
      "the distinct elements, or slices along an axis; where each first is; which each is; their "
      "counts.")
      .optional_attribute<int64_t>("axis")
      .attribute("sorted", 1)
      .uses("gather")
      .sample("int32[3,2]=4,1,0,2,4,1 --attr=axis=0");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_search", "1.0", ops) {
  opdock::onnx::add_ordering(ops);
  opdock::onnx::add_ngrams(ops);
}
