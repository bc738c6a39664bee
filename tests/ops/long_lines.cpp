// Ops that work along an axis, against plain loops, at sizes that reach every tile, block and tail.
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <opdock/registry.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

using Line = std::vector<double>;
using Formula = std::function<Line(Line)>;

/// (outer, length, inner): short and long rows, then few and many columns.
std::vector<Shape> shapes() {
  return {{70, 24, 1}, {9, 25, 1}, {3, 2053, 1}, {2, 70, 5}, {2, 67, 32}, {2, 9, 549}};
}

/// A formula applied along axis 1 of a tensor of rank 3.
Tensor along_lines(const Tensor& x, const Formula& formula) {
  const Line all = x.permute({0, 2, 1}).to_vector<double>();
  Line results;
  for (auto first = all.begin(); first != all.end(); first += x.dim(1)) {
    const Line result = formula({first, first + x.dim(1)});
    results.insert(results.end(), result.begin(), result.end());
  }
  const int64_t length = std::ssize(results) / x.dim(0) / x.dim(2);
  return Tensor::of(results, {x.dim(0), x.dim(2), length}).permute({0, 2, 1});
}

void check(const char* op, const Shape& iargs, const Formula& formula) {
  for (const Shape& shape : shapes())
    for (const DType dtype : {DType::float32, DType::float64}) {
      BOOST_TEST_INFO_SCOPE(fmt::format("{} of {}{}", op, name(dtype), shape));
      const Tensor x = random_tensor(dtype, shape, 1, -9, 9);
      const Tensor want = along_lines(x, formula).astype(dtype);
      const double tolerance = dtype == DType::float32 ? 2e-6 : 1e-12;
      const auto compare = [&] {
        BOOST_TEST(
            close(default_registry().at(op)(x, {.iargs = iargs}), want, tolerance, tolerance));
      };
      for_each_isa(compare);
      for_each_thread_count(compare);
    }
}

Line log_softmax(Line line) {
  double sum = 0;
  for (const double x : line) sum += std::exp(x);
  for (double& x : line) x -= std::log(sum);
  return line;
}

/// The positions of a line by falling value, and those of equal values in order.
Line ranking(const Line& line) {
  std::vector<size_t> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(-line[i], i); });
  return {order.begin(), order.end()};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(long_lines)

BOOST_AUTO_TEST_CASE(softmax_matches_plain_loops) {
  check("log_softmax", {1}, log_softmax);
  check("softmax", {1}, [](Line line) {
    line = log_softmax(line);
    for (double& x : line) x = std::exp(x);
    return line;
  });
}

BOOST_AUTO_TEST_CASE(standardize_matches_plain_loops) {
  check("standardize", {1}, [](Line line) {
    const auto count = static_cast<double>(line.size());
    const double mean = std::accumulate(line.begin(), line.end(), 0.0) / count;
    for (double& x : line) x -= mean;
    const double squares = std::inner_product(line.begin(), line.end(), line.begin(), 0.0);
    for (double& x : line) x /= std::sqrt(squares / count);
    return line;
  });
}

BOOST_AUTO_TEST_CASE(cumsum_matches_plain_loops) {
  check("cumsum", {0, 1, 1}, [](Line line) {
    std::partial_sum(line.rbegin(), line.rend(), line.rbegin());
    return line;
  });
}

// Rising rows are the worst case for top_k, in which every element is a candidate.
BOOST_AUTO_TEST_CASE(ranking_ops_match_a_sort) {
  const Tensor with_ties = random_tensor(DType::int32, {5, 700, 1}, 2, -200, 200);
  const auto sorted = [](Line line) {
    std::ranges::sort(line);
    return line;
  };
  const Tensor rising = along_lines(with_ties, sorted).astype(DType::int32).reshape({5, 700});
  for (const Tensor& x : {with_ties.reshape({5, 700}), rising}) {
    const Tensor order = along_lines(x.reshape({5, 700, 1}), ranking).reshape({5, 700});
    for (const int64_t k : {1, 6, 340, 700})
      for_each_thread_count([&] {
        BOOST_TEST_INFO_SCOPE("k = " << k);
        const auto top = default_registry().at("top_k").run(x, {.iargs = {k}});
        BOOST_TEST(identical(top.at(0), rising.slice(1, 699, k, -1)));
        BOOST_TEST(identical(top.at(1), order.slice(1, 0, k).astype(DType::int64)));
        const Tensor nth = default_registry().at("nth_element")(x, Tensor::scalar(k - 1));
        BOOST_TEST(identical(nth, rising.slice(1, k - 1, 1).reshape({5})));
      });
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
