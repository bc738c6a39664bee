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

BOOST_AUTO_TEST_CASE(the_versioned_kind_has_the_layout_that_dlpack_1_gives_it) {
  BOOST_TEST(offsetof(DLManagedTensorVersioned, manager_ctx) == 8);
  BOOST_TEST(offsetof(DLManagedTensorVersioned, deleter) == 16);
  BOOST_TEST(offsetof(DLManagedTensorVersioned, flags) == 24);
  BOOST_TEST(offsetof(DLManagedTensorVersioned, dl_tensor) == 32);
}

BOOST_AUTO_TEST_CASE(the_versioned_kind_keeps_memory_read_only) {
  float elements[] = {1, 2};
  for (const bool is_writable : {true, false}) {
    const Tensor x = is_writable ? Tensor::borrow(elements, {2})
                                 : Tensor::borrow(static_cast<const float*>(elements), {2});
    DLManagedTensorVersioned* shared = to_dlpack_versioned(x);
    BOOST_TEST(shared->version.major == 1);
    BOOST_TEST(shared->flags == (is_writable ? 0 : 1));
    const Tensor back = from_dlpack_versioned(shared);
    BOOST_TEST(back.data() == x.data());
    BOOST_TEST(back.is_writable() == is_writable);
  }
}

BOOST_FIXTURE_TEST_CASE(a_later_minor_version_is_taken_and_a_later_major_one_deleted, Foreign) {
  DLManagedTensorVersioned versioned{
      {1, 7},
      &deletions,
      [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      0,
      managed.dl_tensor};
  BOOST_TEST(from_dlpack_versioned(&versioned).data() == &elements[1]);
  versioned.version.major = 2;
  BOOST_TEST(throws([&] { from_dlpack_versioned(&versioned); }, "is of version 2"));
  BOOST_TEST(deletions == 2);
}

BOOST_AUTO_TEST_SUITE_END()
