// Tensors: views, borrowed memory and conversions.
#include <bit>
#include <cmath>

#include "support/support.hpp"

namespace opdock::test {
namespace {

using Ints = std::vector<int32_t>;

Tensor two_by_three() { return Tensor::of<int32_t>({0, 1, 2, 3, 4, 5}, {2, 3}); }

template <class T = double>
std::vector<uint16_t> bits_as(DType dtype, const std::vector<T>& values) {
  const Tensor converted = Tensor::of(values).astype(dtype);
  const auto* first = static_cast<const uint16_t*>(converted.data());
  return {first, first + converted.size()};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(tensor)

BOOST_AUTO_TEST_CASE(views_share_their_elements) {
  const Tensor x = two_by_three();
  BOOST_TEST(x.permute({1, 0}).to_vector<int32_t>() == (Ints{0, 3, 1, 4, 2, 5}));
  BOOST_TEST(x.slice(-1, 2, 2, -2).to_vector<int32_t>() == (Ints{2, 0, 5, 3}));
  BOOST_TEST(x.slice(1, 1, 1).broadcast({2, 2}).to_vector<int32_t>() == (Ints{1, 1, 4, 4}));
  BOOST_TEST(x.reshape({3, 2}).data() == x.data());
  BOOST_TEST(x.permute({1, 0}).reshape({6}).to_vector<int32_t>() == (Ints{0, 3, 1, 4, 2, 5}));
  x.slice(0, 1, 1).copy_from(Tensor::scalar(9.5));
  BOOST_TEST(x.to_vector<int32_t>() == (Ints{0, 1, 2, 9, 9, 9}));
}

BOOST_AUTO_TEST_CASE(an_overlapping_copy_gives_the_out_of_place_result) {
  const Tensor x = two_by_three().reshape({6});
  x.copy_from(x.slice(0, 5, 6, -1));
  BOOST_TEST(x.to_vector<int32_t>() == (Ints{5, 4, 3, 2, 1, 0}));
  x.slice(0, 1, 5).copy_from(x.slice(0, 0, 5));
  BOOST_TEST(x.to_vector<int32_t>() == (Ints{5, 5, 4, 3, 2, 1}));
}

BOOST_AUTO_TEST_CASE(borrowed_memory_keeps_its_owner_and_its_constness) {
  auto owner = std::make_shared<Ints>(Ints{1, 2, 3});
  const std::weak_ptr<Ints> watched = owner;
  const void* elements = owner->data();
  Tensor view = Tensor::borrow(elements, DType::int32, {3}, {}, std::move(owner)).slice(0, 1, 2);
  BOOST_TEST(view.to_vector<int32_t>() == (Ints{2, 3}));
  BOOST_TEST(throws([&] { view.copy_from(Tensor::scalar(0)); }, "read-only"));
  BOOST_TEST(!watched.expired());
  view = {};
  BOOST_TEST(watched.expired());
}

BOOST_AUTO_TEST_CASE(bad_shapes_and_views_are_refused) {
  const Tensor x = two_by_three();
  BOOST_TEST(throws([] { Tensor::empty(DType::float32, Shape(33, 1)); }, "32"));
  BOOST_TEST(throws([] { Tensor::empty(DType::float32, {-1}); }, "-1"));
  BOOST_TEST(throws([] { Tensor::empty(DType::float32, {1LL << 40, 1LL << 40}); }));
  BOOST_TEST(throws([] { Tensor::empty(DType::float32, {1LL << 50}); }, "cannot allocate"));
  BOOST_TEST(throws([&] { x.reshape({4}); }, "[2, 3]"));
  BOOST_TEST(throws([&] { x.permute({0, 0}); }));
  BOOST_TEST(throws([&] { x.slice(1, 2, 2); }));
  BOOST_TEST(throws([&] { x.broadcast({3, 3}); }));
  BOOST_TEST(throws([&] { x.data<float>(); }, "int32"));
}

BOOST_AUTO_TEST_CASE(every_type_converts_to_every_other) {
  const Tensor values = random_tensor(DType::int32, {67}, 1, 0, 100);
  for_each_isa([&] {
    for (const DType from : all_types)
      for (const DType to : all_types) {
        Ints want = values.to_vector<int32_t>();
        if (from == DType::boolean || to == DType::boolean)
          for (int32_t& value : want) value = value != 0;
        BOOST_TEST(values.astype(from).astype(to).to_vector<int32_t>() == want);
      }
  });
}

BOOST_AUTO_TEST_CASE(floats_saturate_and_integers_wrap) {
  BOOST_TEST(
      Tensor::of<float>({-1e30F, -2.9F, NAN, 300}).astype(DType::int8).to_vector<int32_t>() ==
      (Ints{-128, -2, 0, 127}));
  BOOST_TEST(Tensor::of<int32_t>({-1, 300}).astype(DType::uint8).to_vector<int32_t>() ==
             (Ints{255, 44}));
}

BOOST_AUTO_TEST_CASE(half_types_round_to_nearest_even) {
  for_each_isa([] {
    BOOST_TEST(bits_as(DType::float16, {1, -2, 65504, 65520, 0x1p-24, 0x1p-25, 2049, 2051}) ==
               (std::vector<uint16_t>{0x3C00, 0xC000, 0x7BFF, 0x7C00, 1, 0, 0x6800, 0x6802}));
    BOOST_TEST(bits_as(DType::bfloat16, {1, -2, 257, 259, INFINITY}) ==
               (std::vector<uint16_t>{0x3F80, 0xC000, 0x4380, 0x4382, 0x7F80}));
  });
}

BOOST_AUTO_TEST_CASE(float32_rounds_to_float16_on_both_sides_of_every_tie) {
  std::vector<float> values{std::bit_cast<float>(0x7F802000U)};  // A NaN keeps its payload.
  std::vector<uint16_t> want{0x7E01};
  for (int bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = std::max(bits >> 10, 1);
    const float tie =
        std::ldexp(static_cast<float>(bits - (exponent - 1) * 1024) + 0.5F, exponent - 25);
    values.insert(values.end(), {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, INFINITY)});
    for (const int up : {0, bits & 1, 1}) want.push_back(static_cast<uint16_t>(bits + up));
  }
  for_each_isa([&] { BOOST_TEST((bits_as(DType::float16, values) == want)); });
}

BOOST_AUTO_TEST_CASE(every_half_survives_float32) {
  std::vector<uint16_t> all(1 << 16);
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<uint16_t>(i);
  for_each_isa([&] {
    for (const DType dtype : {DType::float16, DType::bfloat16}) {
      const Tensor halves =
          Tensor::borrow(static_cast<void*>(all.data()), dtype, {std::ssize(all)});
      BOOST_TEST(identical(halves.astype(DType::float32).astype(dtype), halves));
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
