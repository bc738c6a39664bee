// Work as the engine holds it: steps that read and write views of buffers.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <opdock/error.hpp>
#include <opdock/tensor.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "registry/binding.hpp"
#include "tensor/layout.hpp"

namespace opdock::detail {

/// Elements of a buffer. The stride of an axis of size 1 is always 0, so equal views compare equal.
struct View {
  int buffer = 0;
  int64_t offset = 0;  ///< In bytes.
  DType dtype = DType::float32;
  Shape shape;
  Shape strides;

  int64_t size() const { return size_of_shape(shape); }
  int64_t bytes() const { return size() * size_of(dtype); }
  bool operator==(const View&) const = default;
};

/// How a buffer was made by putting zeros around a view.
struct Padding {
  View whole;
  View inside;
  Shape widths;
};

struct Buffer {
  enum class Kind { input, output, constant, temporary };

  Kind kind = Kind::temporary;
  Extent extent;                      ///< What views may touch.
  int index = 0;                      ///< Among the inputs or the outputs.
  std::byte* data = nullptr;          ///< A constant's elements; an input's, while building.
  std::shared_ptr<const void> owner;  ///< What keeps a constant's elements.
  std::shared_ptr<const Padding> padding;
  bool is_disposable = false;  ///< A constant that the builder computed, and that no step reads.
};

/// The Error of an op, whose message is what was called and then the cause.
class OpFailure : public Error {
 public:
  enum class Source { factory, kernel };

  OpFailure(const std::string& call, std::string_view cause, Source from)
      : Error(call + std::string(cause)), source(from), call_size_(call.size()) {}

  std::string cause() const { return what() + std::min(call_size_, std::strlen(what())); }

  Source source;

 private:
  size_t call_size_;
};

/// The call of an op that some work came from. Holding it keeps the op's plugin loaded.
struct Origin {
  std::shared_ptr<const Binding> op;
  std::string node;
  std::vector<std::pair<DType, Shape>> inputs;

  /// Throws an OpFailure that names the node, the op, its plugin and the inputs.
  [[noreturn]] void fail(std::string_view cause,
                         OpFailure::Source source = OpFailure::Source::factory) const;
};

/// A plugin's kernel, of one of the three kinds, or a cast of the engine's own.
struct Kernel {
  std::shared_ptr<const Origin> origin;  // First, so that the plugin outlives `state`.
  PluginState state = own_state(nullptr, nullptr);
  uint32_t flags = 0;
  int64_t cost = 1;
  int draw = -1;  ///< Which of the program's draws it makes, if any.
  od_map map{};
  od_fold fold{};
  od_task task{};
};

/// One map kernel of a chain. Slots number the step's reads first, then the chain's results.
struct Instruction {
  std::shared_ptr<const Kernel> kernel;
  std::vector<int> sources;
  DType dtype = DType::float32;
};

struct Step;

/// What a task does in the place of the maps that followed it; see od_epilogue.
struct Epilogue {
  std::vector<float> scale, shift;
  /// Empty while `scale` and `shift` give the very bits of the maps that they replace. Otherwise,
  /// for each channel, the largest shift on the way, as it shows in the result.
  std::vector<float> rounded_shift;
  bool has_residual = false;  ///< It is the step's last read.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  /// A map whose first read is the task's result, and whose others are single constants.
  std::shared_ptr<const Step> activation;
};

struct Step {
  enum class Kind { none, map, fold, task };

  Kind kind = Kind::none;
  /// For a map or a fold, the reads all have one shape. A map writes one view of that shape, and a
  /// fold one with its reduced axes at size 1.
  std::vector<View> reads, writes;
  /// What a map or a fold computes from its reads first. A copy has no instruction.
  std::vector<Instruction> chain;
  /// The slot that a map stores, or those that a fold reduces.
  std::vector<int> results;
  std::shared_ptr<const Kernel> kernel;  ///< Of a fold or a task.
  uint32_t axes = 0;                     ///< What a fold reduces.
  /// The strides of a fold's inputs before any fusion. They fix the order of its arithmetic.
  std::vector<Shape> guides;
  std::optional<Epilogue> epilogue;
  /// All the calls whose work it does.
  std::vector<std::shared_ptr<const Origin>> origins;

  /// The union of its kernels' flags, and the sum of their costs.
  uint32_t flags() const;
  int64_t cost() const;

  DType slot_type(int slot) const {
    return slot < std::ssize(reads) ? reads[slot].dtype : chain[slot - reads.size()].dtype;
  }
};

/// Steps in the order in which they run, and the buffers that they use.
struct Work {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
};

/// True if the view holds one element, however often it repeats.
bool is_uniform(const View& view);

/// True if the view holds each byte of the buffer exactly once.
bool covers(const View& view, const Buffer& buffer);

/// A tensor over a view of the buffer that begins at `base`.
Tensor tensor_over(const View& view, std::byte* base, std::shared_ptr<const void> owner);

}  // namespace opdock::detail
