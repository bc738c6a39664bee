#include "aggregate.hpp"

namespace opdock::aggregate {

Buffer::Buffer(const Call& call, int64_t index, const char* name)
    : name_(name),
      input_(call.input(index)),
      flat_(input_.as(compute_type(input_.dtype())).dense().reshape({input_.size()})) {
  const DType dtype = call.input(0).dtype();
  require(is_float(dtype), "takes floats, but got {}", dtype);
  require(input_.dtype() == dtype || input_.size() == 0,
          "its tensors must have one type, {}, but {} is {}", dtype, name, input_.dtype());
  flat_ = flat_.as(compute_type(dtype));
}

Value Buffer::first(int64_t n) const {
  require(n <= flat_.size(), "{} needs {} elements, but has {}", name_, n, flat_.size());
  return flat_.slice(0, 0, n);
}

void Buffer::require_row(int64_t row, int64_t n) const {
  require(row >= 0 && row < rows(n), "row {} is outside {}, which has {} rows of {} elements", row,
          name_, rows(n), n);
}

int64_t count_argument(const Call& call, int64_t index, const char* name) {
  const int64_t count = call.iarg(index);
  require(count >= 0, "{} must not be negative, but is {}", name, count);
  return count;
}

}  // namespace opdock::aggregate

OPDOCK_PLUGIN("aggregate", "1.0", ops) {
  opdock::aggregate::add_blas(ops);
  opdock::aggregate::add_word2vec(ops);
}
