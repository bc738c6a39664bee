#pragma once

#include "engine/step.hpp"

namespace opdock::detail {

/// Where a constant came from, in full: two with equal text have equal elements.
struct Provenance {
  /// A saved constant's address or a small one's elements; or else each step that computes it, with
  /// the provenance of what the step reads.
  std::string text;
  /// The constants that the text knows by address. While they live, no other can have that address.
  std::vector<std::shared_ptr<const void>> sources;

  /// Each adds to the text, and returns false if it cannot: the constant is neither given nor
  /// small, a kernel's state is not plain, or the text would be too long to be worth comparing.
  bool add_source(const Buffer& constant);
  bool add_step(const Step& step, const std::vector<Buffer>& buffers);
  bool add_computed(const Provenance& other, int64_t write);
  bool add_kernel(const Kernel& kernel);
  void add_numbers(std::initializer_list<int64_t> numbers);
};

}  // namespace opdock::detail
