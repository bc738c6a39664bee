#include <opdock/dlpack.hpp>

#include "c/handles.hpp"

using namespace opdock;
using namespace opdock::test;
using Values = std::vector<float>;

BOOST_AUTO_TEST_SUITE(tensors)

BOOST_AUTO_TEST_CASE(borrowed_memory_keeps_its_strides_and_is_converted_by_a_copy) {
  const int16_t elements[] = {1, 2, 3, 4, 5, 6};
  const int64_t shape[] = {3, 2};
  const int64_t strides[] = {-1, 3};
  CTensor view, dense;
  BOOST_TEST(
      ok(opdock_tensor_borrow_const(elements + 2, OD_INT16, 2, shape, strides, &view.handle)));
  BOOST_TEST(opdock_tensor_data(view) == elements + 2);
  BOOST_TEST(opdock_tensor_strides(view)[0] == -1);
  BOOST_TEST(ok(opdock_tensor_zeros(OD_FLOAT32, 2, shape, &dense.handle)));
  BOOST_TEST(elements_of(dense) == Values(6));
  BOOST_TEST(ok(opdock_tensor_copy(dense, view)));
  BOOST_TEST(elements_of(dense) == (Values{3, 6, 2, 5, 1, 4}));
  BOOST_TEST(fails(opdock_tensor_copy(view, dense), "read-only"));
}

BOOST_AUTO_TEST_CASE(a_file_is_saved_and_loaded) {
  const TempDir folder;
  CTensor loaded;
  BOOST_TEST(ok(opdock_tensor_save(Borrowed({1, 2}, {2, 1}), (folder / "x.npy").c_str())));
  BOOST_TEST(ok(opdock_tensor_load((folder / "x.npy").c_str(), &loaded.handle)));
  BOOST_TEST(elements_of(loaded) == (Values{1, 2}));
  BOOST_TEST(shape_of(loaded) == (Shape{2, 1}));
}

BOOST_AUTO_TEST_CASE(bad_arguments_give_a_message_and_a_null_handle) {
  const int64_t huge[] = {int64_t{1} << 40, int64_t{1} << 40};
  const Borrowed stale({1}, {});
  opdock_tensor* tensor = stale;
  BOOST_TEST(fails(opdock_tensor_zeros(99, 0, nullptr, &tensor), "no element type 99"));
  BOOST_TEST(tensor == nullptr);
  BOOST_TEST(fails(opdock_tensor_zeros(OD_INT8, -1, huge, &tensor), "rank -1"));
  BOOST_TEST(fails(opdock_tensor_zeros(OD_INT8, 1 << 30, huge, &tensor), "not from 0 to 32"));
  BOOST_TEST(fails(opdock_tensor_zeros(OD_INT8, 2, nullptr, &tensor), "the sizes is null"));
  BOOST_TEST(fails(opdock_tensor_zeros(OD_INT8, 2, huge, &tensor), "too large"));
  BOOST_TEST(fails(opdock_tensor_zeros(OD_INT8, 0, nullptr, nullptr), "the result is null"));
  BOOST_TEST(fails(opdock_tensor_borrow(nullptr, OD_INT8, 0, nullptr, nullptr, &tensor), "null"));
  BOOST_TEST(fails(opdock_tensor_load(nullptr, &tensor), "the path is null"));
  BOOST_TEST(fails(opdock_tensor_load("/no/such.npy", &tensor), "/no/such.npy"));
  BOOST_TEST(fails(opdock_tensor_copy(nullptr, stale), "the tensor is null"));
  BOOST_TEST(opdock_tensor_data(nullptr) == nullptr);
  BOOST_TEST(opdock_tensor_size(nullptr) == 0);
}

BOOST_AUTO_TEST_CASE(dlpack_holds_the_memory_after_the_handle_is_freed) {
  const int64_t shape[] = {3};
  DLManagedTensorVersioned* versioned = nullptr;
  DLManagedTensor* plain = nullptr;
  {
    CTensor made;
    BOOST_TEST(ok(opdock_tensor_zeros(OD_FLOAT32, 1, shape, &made.handle)));
    BOOST_TEST(ok(opdock_tensor_to_dlpack_versioned(made, &versioned)));
    BOOST_TEST(ok(opdock_tensor_to_dlpack(made, &plain)));
  }
  static_cast<float*>(versioned->dl_tensor.data)[1] = 5;
  CTensor first, second;
  BOOST_TEST(ok(opdock_tensor_from_dlpack_versioned(versioned, &first.handle)));
  BOOST_TEST(ok(opdock_tensor_from_dlpack(plain, &second.handle)));
  BOOST_TEST(elements_of(first) == (Values{0, 5, 0}));
  BOOST_TEST(elements_of(second) == (Values{0, 5, 0}));
}

BOOST_AUTO_TEST_CASE(dlpack_s_deleter_runs_once_even_if_the_call_fails) {
  float element = 0;
  int deletions = 0;
  DLManagedTensor managed{{&element, {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0},
                          &deletions,
                          [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  BOOST_TEST(fails(opdock_tensor_from_dlpack(&managed, nullptr), "the result is null"));
  BOOST_TEST(deletions == 1);
  managed.dl_tensor.device.device_type = kDLCUDA;
  CTensor tensor;
  BOOST_TEST(fails(opdock_tensor_from_dlpack(&managed, &tensor.handle), "must be on the CPU"));
  BOOST_TEST(deletions == 2);
}

BOOST_AUTO_TEST_SUITE_END()
