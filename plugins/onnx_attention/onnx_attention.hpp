#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

void add_rotary_embedding(Ops& ops);
void add_linear_attention(Ops& ops);

/// [batch, steps, heads * size] as a view [batch, heads, steps, size]. The attribute counts the
/// heads.
OPDOCK_PREPARING inline Value by_heads(const Call& call, const Value& x, const char* attribute) {
  expect_rank(x, 3, "an input");
  const int64_t heads = integer(call, attribute);
  require(heads > 0 && x.dim(2) % heads == 0, "{} is {}, which does not divide the last axis of {}",
          attribute, heads, x.shape());
  return x.reshape({x.dim(0), x.dim(1), heads, x.dim(2) / heads}).move_axis(2, 1);
}

/// The same for an input that may already have an axis of heads.
OPDOCK_PREPARING inline Value heads_of(const Call& call, const Value& x, const char* attribute) {
  return x.rank() == 4 ? x : by_heads(call, x, attribute);
}

/// The reverse of `by_heads`.
OPDOCK_PREPARING inline Value merged_heads(const Value& x) {
  return x.move_axis(1, 2).reshape({x.dim(0), x.dim(2), checked_product(x.dim(1), x.dim(3))});
}

/// How many heads of the queries share each of the keys.
OPDOCK_PREPARING inline int64_t group_size(const Value& queries, const Value& keys,
                                           const Value& values) {
  require(keys.dim(1) > 0 && queries.dim(1) % keys.dim(1) == 0 && queries.dim(0) == keys.dim(0) &&
              queries.dim(3) == keys.dim(3) &&
              subshape(keys.shape(), 0, 3) == subshape(values.shape(), 0, 3),
          "by heads, queries {}, keys {} and values {} do not match", queries.shape(), keys.shape(),
          values.shape());
  return queries.dim(1) / keys.dim(1);
}

}  // namespace opdock::onnx
