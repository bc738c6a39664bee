// Handles of the C API that free themselves, and verdicts on its statuses.
#pragma once

#include <opdock/c_api.h>

#include <memory>

#include "support/support.hpp"

namespace opdock::test {

template <class Handle, void (*Free)(Handle*)>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  ~Owned() { Free(handle); }
  operator Handle*() const { return handle; }

  Handle* handle = nullptr;
};

using CTensor = Owned<opdock_tensor, opdock_tensor_free>;
using COp = Owned<opdock_op, opdock_op_free>;
using CGraph = Owned<opdock_graph, opdock_graph_free>;

inline Verdict ok(opdock_status status) {
  return status == OPDOCK_OK ? passed() : failed(opdock_last_error());
}

inline Verdict fails(opdock_status status, std::string_view part,
                     opdock_status expected = OPDOCK_FAILED) {
  if (status != expected) return failed("the status is " + std::to_string(status));
  return contains(opdock_last_error(), part);
}

struct Borrowed : CTensor {
  Borrowed(std::vector<float> values, const Shape& shape) : elements(std::move(values)) {
    BOOST_REQUIRE(ok(opdock_tensor_borrow(elements.data(), OD_FLOAT32, std::ssize(shape),
                                          shape.data(), nullptr, &handle)));
  }

  std::vector<float> elements;
};

template <class T = float>
std::vector<T> elements_of(const opdock_tensor* tensor) {
  BOOST_REQUIRE(opdock_tensor_dtype(tensor) == static_cast<int32_t>(dtype_of<T>()));
  const auto* first = static_cast<const T*>(opdock_tensor_data(tensor));
  return {first, first + opdock_tensor_size(tensor)};
}

inline Shape shape_of(const opdock_tensor* tensor) {
  return {opdock_tensor_shape(tensor), opdock_tensor_shape(tensor) + opdock_tensor_rank(tensor)};
}

}  // namespace opdock::test
