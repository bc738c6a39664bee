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

BOOST_AUTO_TEST_CASE(attention_in_turns_matches_that_with_all_its_weights) {
  const OpClass attend = default_registry().at("dot_product_attention");
  const std::vector<Tensor> inputs{random_tensor(DType::float32, {2, 4, 1100}, 1),
                                   random_tensor(DType::float32, {2, 4, 900}, 2),
                                   random_tensor(DType::float32, {2, 3, 900}, 3),
                                   random_tensor(DType::int32, {2, 900}, 4, 0, 2)};
  BOOST_TEST(close(attend.run(inputs, {.iargs = {1, 0}})[0],
                   attend.run(inputs, {.iargs = {1, 1}})[0], 0, 1e-6));
}

BOOST_AUTO_TEST_CASE(a_long_gru_matches_its_parts) {
  const auto floats = [](const Shape& shape) { return random_tensor(DType::float32, shape, 1); };
  const Tensor x = floats({3000, 8, 2});
  std::vector<Tensor> inputs{x, floats({8, 16}), floats({2, 48}),
                             random_tensor(DType::float32, {16, 48}, 2, -0.2, 0.2), floats({48})};
  const Tensor whole = default_registry().at("gru").run(inputs)[0];
  for (int64_t first = 0; first < 3000; first += 100) {
    inputs[0] = x.slice(0, first, 100);
    const Tensor part = default_registry().at("gru").run(inputs)[0];
    BOOST_TEST(close(whole.slice(0, first, 100), part, 0, 1e-5));
    inputs[1] = part.slice(0, 99, 1).reshape({8, 16});
  }
}

BOOST_AUTO_TEST_CASE(a_long_product_of_narrow_integers_wraps) {
  const Tensor a = random_tensor(DType::uint8, {700, 1500}, 1, 0, 256);
  const Tensor b = random_tensor(DType::uint8, {1500, 9}, 2, 0, 256);
  const OpClass matmul = default_registry().at("matmul");
  const Tensor exact = matmul(a.astype(DType::float64), b.astype(DType::float64));
  BOOST_TEST(identical(matmul(a, b), exact.astype(DType::int64).astype(DType::uint8)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
