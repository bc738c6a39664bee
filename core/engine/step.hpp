// Work as the engine holds it: steps that read and write views of buffers.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <opdock/error.hpp>
#include <opdock/tensor.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "registry/binding.hpp"
#include "tensor/layout.hpp"

namespace opdock::detail {

/// A vector that needs no allocation for up to N elements.
template <class T, size_t N>
using Few = boost::container::small_vector<T, N>;

/// Elements of a buffer. The stride of an axis of size 1 is always 0, so equal views compare equal.
struct View {
  int buffer = 0;
  int64_t offset = 0;  ///< In bytes.
  DType dtype = DType::float32;
  Dims shape;
  Dims strides;

  int64_t size() const { return size_of_shape(shape); }
  int64_t bytes() const { return size() * size_of(dtype); }
  bool operator==(const View&) const = default;
};

struct Origin;
class Weight;

/// How a buffer was made by putting zeros around a view.
struct Padding {
  View whole;
  View inside;
  Shape widths;
};

/// The map that made a buffer, kept for `unmap`. The reads have the shape of the result.
struct Making {
  uint32_t formula;
  View result;
  std::vector<View> reads;
};

/// Trims a result to its first `count` positions along an axis, where the run computes `count`.
struct Cut {
  int axis = 0;
  View count;
  std::shared_ptr<const Origin> origin;

  /// That part of `whole`. Throws if the count is out of range.
  Tensor apply(const Tensor& whole, const Tensor& counted) const;
};

/// An output of an op.
struct Output {
  View view;
  std::optional<Cut> cut{};
};

struct Buffer {
  enum class Kind { input, output, constant, temporary };

  Kind kind = Kind::temporary;
  Extent extent;              ///< What views may touch.
  int index = 0;              ///< Among the inputs or the outputs.
  std::byte* data = nullptr;  ///< A constant's elements, once computed; an input's, while building.
  std::shared_ptr<const void> owner;  ///< What keeps a constant's elements.
  std::shared_ptr<const Padding> padding;
  std::shared_ptr<const Making> making;
  Weight* weight = nullptr;  ///< Where a saved constant gets its elements when they are needed.
  bool is_source = false;    ///< Some `making` reads it.
  bool is_given = false;     ///< A constant from outside the builder, which its address identifies.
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
  Few<std::optional<std::pair<DType, Dims>>, 3> inputs;  ///< None for one left out.
  std::shared_ptr<const Origin> caller{};                ///< The call that invoked it, if any.

  /// The outermost call, which alone has a node.
  const Origin& root() const { return caller ? caller->root() : *this; }

  /// Throws an OpFailure that names the node, and the op, its plugin and the inputs of each call.
  [[noreturn]] void fail(std::string_view cause,
                         OpFailure::Source source = OpFailure::Source::factory) const;
};

using Origins = Few<std::shared_ptr<const Origin>, 2>;

/// A plugin's kernel, of one of the three kinds, or a cast of the engine's own.
struct Kernel {
  std::shared_ptr<const Origin> origin;  // First, so that the plugin outlives `state`.
  PluginState state = own_state(nullptr, nullptr);
  std::shared_ptr<const Kernel>
      original;  ///< For a copy with another origin: the owner of `state`.
  uint32_t flags = 0;
  int64_t cost = 1;
  int draw = -1;  ///< Which of the program's draws it makes, if any.
  od_map map{};
  od_fold fold{};
  od_task task{};
};

using SlotList = Few<int, 4>;

/// What a float32 map is known to compute. Those of two inputs come first.
enum class Formula : uint8_t {
  sum,
  difference,
  product,
  quotient,
  magnitude,
  square_root,
  clamp,
  none
};

/// One map kernel of a chain. Slots number the step's reads first, then the chain's results.
struct Instruction {
  std::shared_ptr<const Kernel> kernel;
  SlotList sources;
  DType dtype = DType::float32;
  Formula formula = Formula::none;
  float low = 0, high = 0;  ///< A clamp's bounds.
};

struct Step;
struct Tiling;

/// What an epilogue multiplies each channel by, and then adds to it.
struct Affine {
  std::vector<float> scale, shift;
  /// Empty while `scale` and `shift` give the very bits of the maps that they replace. Otherwise,
  /// for each channel, the largest shift on the way, as it shows in the result.
  std::vector<float> rounded_shift;
};

Affine neutral_affine(int64_t channels);

/// What a task does in the place of the maps that followed it; see od_epilogue.
struct Epilogue {
  std::shared_ptr<const Affine> affine;  ///< Plans may share it. Null changes nothing.
  bool has_residual = false;             ///< It is the step's last read.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  /// A map whose first read is the task's result, and whose others are single constants.
  std::shared_ptr<const Step> activation;
};

struct Step {
  enum class Kind { none, map, fold, task, tiles };

  Step() = default;
  /// These two keep their views in `memory`. A plain copy does not, so it may outlive that.
  Step(Kind which, std::pmr::memory_resource& memory)
      : kind(which), reads(&memory), writes(&memory) {}
  Step(const Step& other, std::pmr::memory_resource& memory) : Step(other.kind, memory) {
    *this = other;
  }
  Step(const Step&) = default;
  Step& operator=(const Step&) = default;
  // Else a vector of them would copy as it grows. Moving a Few allocates nothing.
  Step(Step&&) noexcept = default;  // NOLINT(bugprone-exception-escape)
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): views in other memory are copied.
  Step& operator=(Step&&) = default;

  Kind kind = Kind::none;
  /// For a map or a fold, the reads all have one shape. A map writes one view of that shape, and a
  /// fold one with its reduced axes at size 1.
  std::pmr::vector<View> reads, writes;
  /// What a map or a fold computes from its reads first. A copy has no instruction.
  Few<Instruction, 1> chain;
  /// The slot that a map stores, or those that a fold reduces.
  SlotList results;
  std::shared_ptr<const Kernel> kernel;  ///< Of a fold or a task.
  uint32_t axes = 0;                     ///< What a fold reduces.
  /// The strides of a fold's inputs before any fusion. They fix the order of its arithmetic.
  std::vector<Dims> guides;
  std::optional<Epilogue> epilogue;
  /// The steps that a `tiles` step is made of. Its own reads and writes are those that outlast it.
  std::shared_ptr<const Tiling> tiling;
  /// For one tile of a step: what only the whole can decide.
  struct Whole {
    bool folds_by_rows = false;  ///< See FoldGeometry.
    bool is_uncached = false;    ///< Its result is too large for any cache.
  };
  std::optional<Whole> whole;
  /// All the calls whose work it does.
  Origins origins;

  /// The union of its kernels' flags, and the sum of their costs.
  uint32_t flags() const;
  int64_t cost() const;

  DType slot_type(int slot) const {
    return slot < std::ssize(reads) ? reads[slot].dtype : chain[slot - reads.size()].dtype;
  }
};

/// Steps in the order in which they run, and the buffers that they use.
struct Work {
  /// For the many small things that end with the work. Planning follows a run, which leaves the
  /// heap's free lists out of the cache.
  std::pmr::monotonic_buffer_resource memory;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
};

/// True if the view holds one element, however often it repeats.
bool is_uniform(const View& view);

/// True if the view holds each byte of the buffer exactly once.
bool covers(const View& view, const Buffer& buffer);

/// The bytes of a constant that has few, and has been computed.
std::optional<std::string_view> small_elements_of(const Buffer& buffer);
inline constexpr int64_t most_small_bytes = 256;

/// Whether two constants are contiguous, of at most `most_small_bytes`, and equal bit for bit.
bool are_small_and_equal(const Tensor& a, const Tensor& b);

/// A tensor over a view of the buffer that begins at `base`.
Tensor tensor_over(const View& view, std::byte* base, std::shared_ptr<const void> owner);

}  // namespace opdock::detail
