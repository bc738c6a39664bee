// Checks of an op's operands. Each returns the value that it was given; `role` names it in errors.
#pragma once

#include <opdock/plugin.hpp>

namespace opdock {

OPDOCK_PREPARING inline Value expect_float(const Value& value, const char* role) {
  require(is_float(value.dtype()), "{} must have a float type, but has {}", role, value.dtype());
  return value;
}

OPDOCK_PREPARING inline Value expect_integer(const Value& value, const char* role) {
  require(is_integer(value.dtype()), "{} must have an integer type, but has {}", role,
          value.dtype());
  return value;
}

OPDOCK_PREPARING inline Value expect_rank(const Value& value, int64_t rank, const char* role) {
  require(value.rank() == rank, "{} must have rank {}, but has shape {}", role, rank,
          value.shape());
  return value;
}

OPDOCK_PREPARING inline Value expect_rank_from(const Value& value, int64_t rank, const char* role) {
  require(value.rank() >= rank, "{} must have rank {} or more, but has shape {}", role, rank,
          value.shape());
  return value;
}

/// Axes of size 1 do not count, since ND4J often holds a vector as one row; the result has `shape`.
OPDOCK_PREPARING inline Value expect_shape(const Value& value, const Shape& shape,
                                           const char* role) {
  Shape given = value.shape();
  Shape wanted = shape;
  std::erase(given, 1);
  std::erase(wanted, 1);
  require(given == wanted, "{} must have shape {}, but has {}", role, shape, value.shape());
  return value.reshape(shape);
}

/// A single number that comes as an input if the call has that many, else as a float argument.
OPDOCK_PREPARING inline Value input_or_param(const Call& call, int64_t input, int64_t param,
                                             const char* role) {
  if (input < call.input_count()) return expect_shape(call.input(input), {}, role);
  return call.constant(call.param(param));
}

}  // namespace opdock
