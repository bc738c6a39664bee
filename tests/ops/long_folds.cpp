// Reductions of many elements: no drift, no 32-bit limit, and the same bits on any threads.
#include <cmath>
#include <opdock/registry.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

#ifdef NDEBUG
constexpr bool optimised = true;
#else
constexpr bool optimised = false;
#endif

/// For cases that read so many elements that they would take minutes otherwise.
auto if_optimised() { return boost::unit_test::enable_if<optimised>(); }

Tensor reduce(const char* op, const Tensor& x, const Shape& axes = {}) {
  return default_registry().at(op)(x, {.axes = axes});
}

Tensor filled(DType dtype, const Shape& shape, double value) {
  return Tensor::scalar(value).astype(dtype).broadcast(shape);
}

struct Direction {
  Shape shape, axes, result;
};

/// Each way in which `n` elements of one sum can lie in memory.
std::vector<Direction> directions(int64_t n) {
  return {{{n}, {}, {}}, {{2, n}, {1}, {2}}, {{n, 2}, {0}, {2}}, {{n / 64, 2, 64}, {0, 2}, {2}}};
}

long double exact_variance(const std::vector<double>& values) {
  long double mean = 0;
  for (const double value : values) mean += value - values[0];
  mean = values[0] + (mean / values.size());
  long double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (values.size() - 1);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(long_folds)

// Adding one at a time would stop at 2^24.
BOOST_AUTO_TEST_CASE(float32_ones_sum_exactly_in_every_direction, *if_optimised()) {
  constexpr int64_t n = 1 << 25;
  const Tensor ones = filled(DType::float32, {2 * n}, 1).clone();
  for (const auto& [shape, axes, result] : directions(n)) {
    BOOST_TEST_INFO_SCOPE("rank " << shape.size() << ", first size " << shape[0]);
    const Tensor x = ones.slice(0, 0, result.empty() ? n : 2 * n).reshape(shape);
    BOOST_TEST(identical(reduce("reduce_same/sum", x, axes), filled(DType::float32, result, n)));
  }
}

BOOST_AUTO_TEST_CASE(inexact_terms_do_not_drift) {
  constexpr int64_t n = 1 << 20;
  auto ways = directions(n);
  ways.push_back({{n, 70}, {0}, {70}});
  for (const auto& [shape, axes, result] : ways) {
    const Tensor x = filled(DType::float32, {shape.back()}, 0.1).clone().broadcast(shape);
    if (!optimised && x.size() > 2 * n) continue;
    BOOST_TEST(
        close(reduce("reduce_float/mean", x, axes), filled(DType::float32, result, 0.1), 2e-6));
  }
}

// In their own type, sums of ones would stop at 2048 and 256, and these squares would overflow.
BOOST_AUTO_TEST_CASE(halves_accumulate_in_a_wider_type) {
  constexpr int64_t n = 1 << 14;
  for (const DType dtype : {DType::float16, DType::bfloat16})
    for (const auto& [shape, axes, result] : directions(n)) {
      BOOST_TEST_INFO_SCOPE(name(dtype) << " of rank " << shape.size());
      const Tensor ones = filled(dtype, shape, 1).clone();
      const Tensor large = filled(dtype, shape, 256).clone();
      const auto each = [&, &kept = result](double value) { return filled(dtype, kept, value); };
      BOOST_TEST(identical(reduce("reduce_same/sum", ones, axes), each(n)));
      BOOST_TEST(identical(reduce("reduce_float/mean", large, axes), each(256)));
      BOOST_TEST(identical(reduce("reduce_float/norm2", large, axes), each(256 * 128)));
      BOOST_TEST(
          identical(default_registry().at("reduce3/dot")(ones, ones, {.axes = axes}), each(n)));
    }
}

BOOST_AUTO_TEST_CASE(variance_survives_a_large_mean) {
  constexpr int64_t n = 50001;
  for (const auto& [dtype, mean] :
       {std::pair(DType::float32, 1e6), std::pair(DType::float64, 1e14)}) {
    const Tensor line = random_tensor(dtype, {n}, 1, mean - 1, mean + 1);
    const auto want = static_cast<double>(exact_variance(line.to_vector<double>()));
    const Tensor rows = line.broadcast({3, n}).clone();
    const Tensor columns = rows.permute({1, 0}).clone();
    const char* op = "summary_stats/variance";
    const double rtol = dtype == DType::float32 ? 1e-5 : 1e-9;
    for_each_isa([&, type = dtype] {
      BOOST_TEST(close(reduce(op, line), filled(type, {}, want), rtol));
      BOOST_TEST(close(reduce(op, rows, {1}), filled(type, {3}, want), rtol));
      BOOST_TEST(close(reduce(op, columns, {0}), filled(type, {3}, want), rtol));
    });
  }
}

BOOST_AUTO_TEST_CASE(counts_and_positions_pass_32_bits, *if_optimised()) {
  std::vector<float> column(1025);
  column.back() = 1;
  const Tensor x = Tensor::of(column, {1025, 1}).broadcast({1025, 1 << 22});
  const Tensor zeros = Tensor::scalar(int64_t{1} << 32);
  BOOST_TEST(identical(reduce("reduce_long/count_zero", x), zeros));
  BOOST_TEST(identical(reduce("index_reduce/arg_max", x), zeros));
}

BOOST_AUTO_TEST_CASE(every_fold_has_the_same_bits_on_any_threads) {
  const Tensor values = random_tensor(DType::float32, {2, 120000}, 2, 0.5, 1.5);
  const Direction ways[] = {{{120000}, {}, {}},     {{3, 40000}, {1}, {}},
                            {{24000, 5}, {1}, {}},  {{40000, 3}, {0}, {}},
                            {{100, 1200}, {0}, {}}, {{40, 30, 100}, {0, 2}, {}}};
  int folds = 0;
  for (const OpClass& op : default_registry().ops()) {
    const std::string_view family = name(op.category());
    if (family.find("reduce") == std::string_view::npos && family != "summary_stats") continue;
    ++folds;
    for (const Direction& way : ways) {
      BOOST_TEST_INFO_SCOPE(family << '/' << op.name() << " of first size " << way.shape[0]);
      std::vector inputs{values.slice(0, 0, 1).reshape(way.shape)};
      if (family == "reduce3") inputs.push_back(values.slice(0, 1, 1).reshape(way.shape));
      std::optional<Tensor> on_one_thread;
      for_each_thread_count([&] {
        const Tensor result = op.run(inputs, {.params = {1}, .axes = way.axes}).at(0);
        if (!on_one_thread) on_one_thread = result;
        BOOST_TEST(identical(result, *on_one_thread));
      });
    }
  }
  BOOST_TEST(folds == 48);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
