// Products of bytes and of few rows, and positions in short rows, against plain loops.
#include <cmath>
#include <opdock/opdock.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

/// (a - x) @ (b - y), for matrices and a y with one for each column.
template <class T>
Tensor plain_product(const Tensor& a, const Tensor& b, T x, const std::vector<T>& y) {
  const auto left = a.to_vector<T>();
  const auto right = b.to_vector<T>();
  const int64_t k = a.dim(1);
  const int64_t n = b.dim(1);
  std::vector<T> c(a.dim(0) * n);
  for (int64_t i = 0; i < a.dim(0); ++i)
    for (int64_t s = 0; s < k; ++s)
      for (int64_t j = 0; j < n; ++j)
        c[(i * n) + j] += (left[(i * k) + s] - x) * (right[(s * n) + j] - y[j]);
  return Tensor::of(c, {a.dim(0), n});
}

void check_bytes(const Tensor& a, const Tensor& b, const Tensor& x, const Tensor& y) {
  const Tensor want =
      plain_product(a, b, x.to_vector<int64_t>()[0], y.to_vector<int64_t>()).astype(DType::int32);
  const auto check = [&] {
    BOOST_TEST(
        identical(default_registry().at("integer_matmul").run(std::vector{a, b, x, y})[0], want));
  };
  for_each_isa(check);
  for_each_thread_count(check);
}

Tensor octets(DType type, const Shape& shape, uint64_t seed, int spread = 128) {
  const int middle = type == DType::uint8 ? 128 : 0;
  return random_tensor(DType::int32, shape, seed, 256 + middle - spread, 256 + middle + spread)
      .astype(type);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(thin_and_narrow)

BOOST_AUTO_TEST_CASE(byte_products_are_exact) {
  std::mt19937 random(1);
  const Shape sizes[] = {{1, 1, 1},     {1, 9000, 17}, {5, 3, 130}, {53, 1100, 25},
                         {13, 62, 200}, {50, 515, 9},  {2, 8, 64}};
  for (const Shape& size : sizes)
    for (int variant = 0; variant < (sanitized ? 1 : 4); ++variant) {
      const DType first = random() % 2 == 0 ? DType::uint8 : DType::int8;
      const DType second = variant % 2 == 0 ? DType::int8 : DType::uint8;
      // Narrow weights take a quicker kernel, but for the panels of those few that are not.
      const Tensor b = octets(second, {size[1], size[2]}, random(), variant < 2 ? 64 : 128);
      b.slice(1, size[2] / 2, 1).copy_from(octets(second, {size[1], 1}, random()));
      const Tensor y =
          variant == 0 ? Tensor::zeros(second, {size[2]}) : octets(second, {size[2]}, random());
      BOOST_TEST_CONTEXT(size[0] << " x " << size[1] << " x " << size[2] << ", variant " << variant)
      check_bytes(with_layout(octets(first, {size[0], size[1]}, random()), Layout(random() % 4)),
                  with_layout(b, Layout(random() % 4)), octets(first, {}, random()), y);
    }
}

BOOST_AUTO_TEST_CASE(extreme_bytes_do_not_saturate_and_long_sums_wrap) {
  const Tensor zero = Tensor::zeros(DType::int8, {2});
  for (const int weight : {127, -128, 64, 65, -64, -65})
    for (const int64_t k : {8, 70000})
      check_bytes(Tensor::scalar(uint8_t{255}).broadcast({2, k}),
                  Tensor::scalar(static_cast<int8_t>(weight)).broadcast({k, 2}),
                  Tensor::scalar(uint8_t{0}), zero);
}

BOOST_AUTO_TEST_CASE(few_rows_give_the_same_packed_or_not) {
  for (const int64_t m : {1, 3, 8})
    for (const auto& [k, n] : {std::pair<int64_t, int64_t>{3, 4500}, {1301, 21}, {66, 203}})
      for (const DType type : {DType::float32, DType::float64}) {
        const Tensor a = random_tensor(type, {m, k}, 1);
        const Tensor b = random_tensor(type, {k, n}, 2);
        const Tensor want = plain_product(a, b, 0.0, std::vector<double>(n)).astype(type);
        const double tolerance = type == DType::float32 ? 5e-5 : 1e-12;
        BOOST_TEST_CONTEXT(m << " x " << k << " x " << n)
        for_each_layout([&](Layout layout) {
          for_each_isa([&] {
            BOOST_TEST(close(default_registry().at("matmul")(a, with_layout(b, layout)), want, 0,
                             tolerance));
          });
        });
      }
}

BOOST_AUTO_TEST_CASE(short_rows_have_the_first_position_of_their_extreme) {
  const float choices[] = {-1, 0, 1, NAN, INFINITY, -INFINITY};
  std::mt19937 random(2);
  for (const int64_t length : {2, 3, 4, 5}) {
    constexpr int64_t rows = 301;
    std::vector<float> x(rows * length);
    for (float& value : x) value = choices[random() % std::size(choices)];
    for (const auto& [op, sign] : {std::pair{"index_reduce/arg_max", 1.0F}, {"argmin", -1.0F}}) {
      const auto key = [sign](float value) { return std::isnan(value) ? -INFINITY : sign * value; };
      Shape want;
      for (auto row = x.begin(); row != x.end(); row += length)
        want.push_back(std::ranges::max_element(row, row + length, {}, key) - row);
      for_each_isa([&, op] {
        BOOST_TEST(
            identical(default_registry().at(op)(Tensor::of(x, {rows, length}), {.axes = {1}}),
                      Tensor::of(want)));
      });
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
