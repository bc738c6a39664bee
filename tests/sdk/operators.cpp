// Arithmetic and comparisons on Values.
#include "helpers.hpp"

namespace opdock::test {
namespace {

using Formula = Value (*)(Value a, Value b);

Tensor apply(Formula formula, const Tensor& a, const Tensor& b = {}) {
  // They need no plugin.
  const Registry empty;
  return compose([=](const Call& call) { return formula(call.input(0), call.input(1)); }, empty)(a,
                                                                                                 b);
}

template <class T>
Tensor list(const std::vector<T>& values) {
  return Tensor::of(values);
}

}  // namespace

#define FORMULA(text) \
  []([[maybe_unused]] Value a, [[maybe_unused]] Value b) -> Value { return text; }

BOOST_AUTO_TEST_SUITE(operators)

BOOST_AUTO_TEST_CASE(arithmetic_broadcasts_and_takes_numbers_on_either_side) {
  const Tensor x = matrix({1, 2, 4, 8});
  const Tensor row = list<float>({1, 2});
  BOOST_TEST(identical(apply(FORMULA((a + b) * b - a / b), x, row), matrix({1, 7, 1, 16})));
  BOOST_TEST(identical(apply(FORMULA(1 + 2 * a - 0.5), x), matrix({2.5, 4.5, 8.5, 16.5})));
  BOOST_TEST(identical(apply(FORMULA(10 - 8 / a), x), matrix({2, 6, 8, 9})));
  BOOST_TEST(identical(apply(FORMULA(-a / 2), list<float>({0, 3})), list<float>({-0.0, -1.5})));
  BOOST_TEST(identical(apply(FORMULA((((a += b) *= 4) -= 2) /= 2), x, row), matrix({3, 7, 9, 19})));
}

BOOST_AUTO_TEST_CASE(comparisons_give_bools) {
  const Tensor x = list<float>({1, 2, 3, NAN});
  BOOST_TEST(identical(apply(FORMULA(a < 2), x), list<bool>({true, false, false, false})));
  BOOST_TEST(identical(apply(FORMULA(a <= 2), x), list<bool>({true, true, false, false})));
  BOOST_TEST(identical(apply(FORMULA(2 < a), x), list<bool>({false, false, true, false})));
  BOOST_TEST(identical(apply(FORMULA(a >= 2), x), list<bool>({false, true, true, false})));
  BOOST_TEST(identical(apply(FORMULA(2 > a), x), list<bool>({true, false, false, false})));
  BOOST_TEST(identical(apply(FORMULA(a == b), x, x), list<bool>({true, true, true, false})));
  BOOST_TEST(identical(apply(FORMULA(2 != a), x), list<bool>({true, false, true, true})));
  BOOST_TEST(
      identical(apply(FORMULA((a > 1) * b), x, list<float>({5})), list<float>({0, 5, 5, 0})));
}

BOOST_AUTO_TEST_CASE(a_number_takes_the_type_beside_it) {
  const Tensor half = list<float>({300}).astype(DType::float16);
  BOOST_TEST(identical(apply(FORMULA(1 / (a * a) * 90000), half),
                       list<float>({1}).astype(DType::float16)));
  BOOST_TEST(identical(apply(FORMULA(a == 0.1), list<double>({0.1}).astype(DType::float16)),
                       list<bool>({true})));
  BOOST_TEST(identical(apply(FORMULA(a + 0.1), list<double>({0})), list<double>({0.1})));
  BOOST_TEST(identical(apply(FORMULA(a + 1), list<int8_t>({127})), list<int8_t>({-128})));
  BOOST_TEST(identical(apply(FORMULA(a + 1), list<int64_t>({int64_t{1} << 60})),
                       list<int64_t>({(int64_t{1} << 60) + 1})));
  BOOST_TEST(identical(apply(FORMULA(a * 0.5), list<int32_t>({3})), list<float>({1.5})));
  BOOST_TEST(identical(apply(FORMULA(a * 3), list<bool>({true})), list<int64_t>({3})));
  BOOST_TEST(
      identical(apply(FORMULA(a > 16777216.5), list<int32_t>({16777217})), list<bool>({true})));
  BOOST_TEST(throws([] { apply(FORMULA(a + 256), list<uint8_t>({1})); }, "256 does not fit uint8"));
  BOOST_TEST(throws([] { apply(FORMULA(a > -1), list<uint64_t>({1})); }, "-1 does not fit uint64"));
}

BOOST_AUTO_TEST_CASE(two_values_meet_in_their_common_type) {
  BOOST_TEST(identical(apply(FORMULA(a + b), list<int8_t>({100}), list<int32_t>({1000})),
                       list<int32_t>({1100})));
  BOOST_TEST(identical(apply(FORMULA(a + b), list<float>({1}), list<double>({1e-10})),
                       list<double>({1 + 1e-10})));
  BOOST_TEST(identical(apply(FORMULA(a / b), list<int32_t>({1, 1}), list<int32_t>({2, 0})),
                       list<float>({0.5, INFINITY})));
  BOOST_TEST(throws([] { apply(FORMULA(a < b), list<uint64_t>({1}), list<int64_t>({1})); },
                    "no integer type holds both"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
