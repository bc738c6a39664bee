// What the aggregates share. Each treats its tensors as flat row-major buffers of one float type.
#pragma once

#include <opdock/plugin.hpp>

namespace opdock::aggregate {

void add_blas(Ops& ops);
void add_word2vec(Ops& ops);

/// An input as a dense vector of the type in which it is computed. For a dense float32 or float64
/// input, that is the input's own memory.
class Buffer {
 public:
  Buffer(const Call& call, int64_t index, const char* name);

  const Value& flat() const { return flat_; }

  /// The first n elements, which it must have.
  Value first(int64_t n) const;

  /// The number of whole rows of n elements that it holds, if n > 0.
  int64_t rows(int64_t n) const { return flat_.size() / n; }

  /// Fails unless it has such a row.
  void require_row(int64_t row, int64_t n) const;

  /// Carries changes to the vector over to the input.
  void store() const { input_.assign(flat_.reshape(input_.shape())); }

 private:
  const char* name_;
  Value input_, flat_;
};

/// An integer argument that must not be negative.
int64_t count_argument(const Call& call, int64_t index, const char* name);

}  // namespace opdock::aggregate
