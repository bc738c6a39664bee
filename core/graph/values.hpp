// The values of one run's variables, and the memory that they take.
#pragma once

#include <atomic>

#include "engine/weight.hpp"
#include "graph/model.hpp"

namespace opdock::detail {

class Sequence;

/// A variable's value in one run. With no tensor it is dead, as in a branch that was not taken.
struct Held {
  std::shared_ptr<const Tensor> tensor;
  bool is_constant = false;  ///< A plan may compute with its elements ahead of time.
  bool is_own = false;       ///< It is row-major and shares nothing with an input or a weight.
  std::shared_ptr<const Sequence> sequence{};  ///< If set, the tensor means nothing.

  static Held of(Tensor tensor, bool is_own = false) {
    return {std::make_shared<const Tensor>(std::move(tensor)), false, is_own};
  }

  /// For a tensor that outlives the run.
  static Held lent(const Tensor& tensor, bool is_constant) {
    return {std::shared_ptr<const Tensor>(std::shared_ptr<void>(), &tensor), is_constant};
  }
};

class Values {
 public:
  Values(const Model& model, int64_t most_bytes)
      : model_(model), held_(model.variables.size()), most_bytes_(most_bytes) {}

  /// The variable's saved Weight. Null if it has none, or the run gave it a value.
  Weight* weight(int variable) const {
    return held_[variable].tensor ? nullptr : model_.variables[variable].weight.get();
  }

  /// A weight may have to be unpacked for this.
  Held operator[](int variable) const {
    if (held_[variable].tensor) return held_[variable];
    if (Weight* large = weight(variable)) return {large->elements(), true};
    const Variable& saved = model_.variables[variable];
    return saved.kind == Variable::Kind::constant && saved.value ? Held::lent(*saved.value, true)
                                                                 : Held{};
  }

  void set(int variable, Held held) { held_[variable] = std::move(held); }

  /// A row-major tensor, which counts towards the run's limit for as long as it is in use.
  Tensor allocate(DType dtype, const Shape& shape);

  /// A row-major copy, counted likewise.
  Tensor copy(const Tensor& tensor, DType dtype);

  /// Tensors end to end along an axis, counted likewise. There must be at least one.
  Tensor concatenate(const std::vector<Tensor>& parts, int64_t axis, DType dtype);

  /// Counts memory for as long as the result is held, and throws if that is over the limit.
  std::shared_ptr<const void> reserve(int64_t bytes);

  /// Counts memory that is held until the run ends, and throws if that is over the limit.
  void charge(int64_t bytes);

  /// What is left of the run's limit.
  int64_t spare_bytes() const { return most_bytes_ - *used_bytes_; }

 private:
  const Model& model_;
  std::vector<Held> held_;
  int64_t most_bytes_;
  std::shared_ptr<std::atomic<int64_t>> used_bytes_ = std::make_shared<std::atomic<int64_t>>(0);
};

}  // namespace opdock::detail
