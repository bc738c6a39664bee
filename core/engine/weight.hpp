#pragma once

#include "base/mutex.hpp"
#include "engine/step.hpp"

namespace opdock::detail {

/// A large saved constant. Once a plan has packed it, only the packed copy is held, and whoever
/// still wants the elements as they were saved gets them unpacked. Threads may share one.
class Weight {
 public:
  /// Whether a tensor is large enough to be worth it, and row-major.
  static bool suits(const Tensor& tensor);

  explicit Weight(Tensor saved);

  /// The elements as saved, unpacked if need be. While anyone holds the result, further calls give
  /// the same pointer. The caller must hold no Mutex.
  std::shared_ptr<const Tensor> elements();

  /// Lets go of the elements if `steps`, which wrote `packed`, copied each of them there from the
  /// buffer `source`.
  void replace_by(const Buffer& packed, std::span<const Step> steps, int source);

  const DType dtype;
  const Shape shape;

 private:
  struct Packing {
    std::shared_ptr<const void> elements;
    std::vector<std::pair<View, View>> copies;  ///< From the saved elements, to the packed ones.
  };

  Mutex mutex_;
  std::shared_ptr<const Tensor> saved_;  ///< Null once it is replaced.
  std::weak_ptr<const Tensor> lent_;
  std::shared_ptr<const Packing> packing_;
};

}  // namespace opdock::detail
