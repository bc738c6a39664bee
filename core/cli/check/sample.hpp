// Calls to try an op with.
#pragma once

#include <opdock/op.hpp>

namespace opdock::cli {

struct Sample {
  /// Parses "float32[2,3] int64[2]=3,2 --iargs=1".
  explicit Sample(std::string_view text);

  /// An attribute's tensor, written as an input is.
  static Tensor tensor_from(const std::string& word) { return Sample(word).tensors().at(0); }

  /// The same form, for a report.
  std::string text() const;

  /// The inputs. Those with no given values get the same made-up ones each time.
  std::vector<Tensor> tensors() const;

  /// The type of the first input with no given values, and the sizes found among all such inputs
  /// and the --shape flag.
  std::optional<DType> free_type() const;
  Shape free_sizes() const;

  /// This call with that type, or one of those sizes, replaced wherever it is free.
  Sample retyped(DType dtype) const;
  Sample resized(int64_t from, int64_t to) const;

  /// The number of elements in the largest input or requested shape.
  double largest() const;

  struct Input {
    DType dtype;
    Shape shape;
    std::string values;  ///< As written, with the '='; empty if they are to be made up.
  };
  std::vector<Input> inputs;
  Args args;
  bool mixed_signs = false;  ///< Made-up values are small and positive unless this is set.

 private:
  std::string flags_;
};

/// Calls that suit an op with no sample: a few inputs of one shape, a scalar, or a shape. Each
/// group is worth trying only if the op refuses all of those before it.
std::vector<std::vector<Sample>> plain_samples();

}  // namespace opdock::cli
