#include <opdock/dlpack.hpp>

#include "support/support.hpp"

using namespace opdock;
using namespace opdock::test;

namespace {

/// Another library's vector of the last three of four floats, which counts its deletions.
struct Foreign {
  float elements[4] = {1, 2, 3, 4};
  int64_t size = 3;
  int deletions = 0;
  DLManagedTensor managed{
      {elements, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &size, nullptr, sizeof(float)},
      &deletions,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(dlpack)

BOOST_AUTO_TEST_CASE(every_type_and_layout_goes_out_and_back_with_no_copy) {
  using enum DType;
  const std::pair<DType, int> codes[] = {
      {boolean, 6},         {int8, kDLInt},      {int16, kDLInt},     {int32, kDLInt},
      {int64, kDLInt},      {uint8, kDLUInt},    {uint16, kDLUInt},   {uint32, kDLUInt},
      {uint64, kDLUInt},    {float16, kDLFloat}, {float32, kDLFloat}, {float64, kDLFloat},
      {bfloat16, kDLBfloat}};
  for (const auto& entry : codes) {
    for (const Shape& shape : {Shape{}, Shape{0, 2}, Shape{2, 3}}) {
      for_each_layout([&](Layout layout) {
        const Tensor x = with_layout(random_tensor(entry.first, shape, 1, 0, 9), layout);
        DLManagedTensor* shared = to_dlpack(x);
        BOOST_TEST(shared->dl_tensor.dtype.code == entry.second);
        BOOST_TEST(shared->dl_tensor.dtype.bits == 8 * size_of(entry.first));
        const Tensor back = from_dlpack(shared);
        BOOST_TEST(back.data() == x.data());
        BOOST_TEST(identical(back, x));
      });
    }
  }
}

BOOST_AUTO_TEST_CASE(an_export_holds_the_memory_until_it_is_deleted) {
  const auto memory = std::make_shared<float>(2);
  DLManagedTensor* shared = to_dlpack(Tensor::borrow(memory.get(), DType::float32, {}, {}, memory));
  BOOST_TEST(memory.use_count() == 2);
  shared->deleter(shared);
  BOOST_TEST(memory.use_count() == 1);
}

BOOST_FIXTURE_TEST_CASE(an_import_is_deleted_with_its_last_view, Foreign) {
  Tensor view = from_dlpack(&managed).slice(0, 1, 2);
  BOOST_TEST(view.data() == &elements[2]);
  BOOST_TEST(deletions == 0);
  view = {};
  BOOST_TEST(deletions == 1);
}

BOOST_FIXTURE_TEST_CASE(what_cannot_be_shared_is_refused, Foreign) {
  const DLTensor sound = managed.dl_tensor;
  const auto is_refused = [&](std::string_view cause) {
    Verdict verdict = throws([&] { from_dlpack(&managed); }, cause);
    managed.dl_tensor = sound;
    return verdict;
  };
  managed.dl_tensor.device.device_type = kDLCUDA;
  BOOST_TEST(is_refused("device type 2"));
  managed.dl_tensor.dtype.lanes = 4;
  BOOST_TEST(is_refused("4 lanes"));
  managed.dl_tensor.dtype = {kDLComplex, 64, 1};
  BOOST_TEST(is_refused("code 5"));
  managed.dl_tensor.ndim = -1;
  BOOST_TEST(is_refused("rank -1"));
  managed.dl_tensor.byte_offset = 1;
  BOOST_TEST(is_refused("align"));
  BOOST_TEST(deletions == 5);

  const Tensor fixed = Tensor::borrow(static_cast<const float*>(elements), {4});
  BOOST_TEST(throws([&] { static_cast<void>(to_dlpack(fixed)); }, "read-only"));
}

BOOST_AUTO_TEST_SUITE_END()
