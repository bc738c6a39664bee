#pragma once

#include <unordered_map>

#include "engine/step.hpp"

namespace opdock::detail {

/// For each of the first outputs of an op, the type that it is converted to, if any.
using OutputTypes = std::vector<std::optional<DType>>;

/// The work that the factories of one plan have described. Models repeat their layers, and a
/// factory depends on its call alone, so a like call gets a copy of the steps in far less time.
class LikeCalls {
 public:
  /// `op`, `args` and `types` must outlive the LikeCalls.
  struct Call {
    const Binding& op;
    const std::vector<View>& inputs;
    const Args& args;
    const OutputTypes& types;
  };

  explicit LikeCalls(Work& work) : work_(work) {}

  /// Adds the work of an earlier like call for `node`, and gives its outputs. Nothing if none is
  /// known.
  std::optional<std::vector<Output>> repeat(const Call& call, const std::string& node);

  /// Notes the work of a call, which is all from `first_step` and `first_buffer` on. `read` lists
  /// the buffers whose elements its factory looked at.
  void note(const Call& call, size_t first_step, size_t first_buffer, const std::vector<int>& read,
            const std::vector<Output>& results);

 private:
  /// All that a factory can learn of an input.
  struct Input {
    View view;
    Extent extent;
    uintptr_t misalignment;
    bool is_constant;
    std::optional<std::string> elements;  ///< If it looked at them.
    std::shared_ptr<const Making> making;
  };

  struct Noted {
    const Binding* op;
    const Args* args;
    const OutputTypes* types;
    std::vector<Input> inputs;
    int first_buffer;
    std::vector<Buffer> buffers;
    std::vector<Step> steps;
    std::vector<Output> results;
  };

  /// A call's inputs, and then all that its factory can reach through `unmap`.
  using Seen = Few<const View*, 8>;
  Seen seen_by(const Call& call) const;
  bool is_like(const Noted& noted, const Call& call, const Seen& seen) const;

  Work& work_;
  std::unordered_map<size_t, std::vector<Noted>> by_hash_;
};

}  // namespace opdock::detail
