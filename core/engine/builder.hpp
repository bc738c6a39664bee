#pragma once

#include <opdock/op.hpp>

#include "engine/constants.hpp"
#include "engine/program.hpp"

namespace opdock::detail {

struct BuildOptions {
  Target target = Target::current();
  /// A graph's plan serves other inputs later, so its ops may not look at their elements or change
  /// them, and it is worth computing all constants once.
  bool is_plan = false;
  ConstantPool* pool = nullptr;
  int64_t most_bytes = std::numeric_limits<int64_t>::max();
  bool as_written = false;  ///< Gives factories OD_AS_WRITTEN.
  /// A larger result is left to the run, even if it depends on constants alone.
  int64_t most_folded_bytes = std::numeric_limits<int64_t>::max();
};

/// Thrown by `Builder::add` if the op wants elements that are not known yet. Nothing was added.
struct NeedsElements {};

/// A result that a program is to give.
struct Export {
  View view;
  /// True: a row-major tensor of its own. False: as it lies, perhaps sharing an input's memory.
  bool dense = true;
};

/// For each of the first outputs of an op, the type that it is converted to, if any.
using OutputTypes = std::vector<std::optional<DType>>;

/// Collects the work of one op or of many, and turns it into a Program.
class Builder {
 public:
  explicit Builder(BuildOptions options = {}) : options_(options) {}

  /// The program's next input. The tensor must outlive the builder.
  View input(const Tensor& tensor);

  /// A tensor that will not change.
  View constant(const Tensor& tensor);

  /// Runs an op's factory and returns its outputs.
  std::vector<View> add(const OpClass& op, const std::vector<View>& inputs, const Args& args,
                        const std::string& node = {}, const OutputTypes& types = {});

  /// The elements of a view, if it is constant.
  std::optional<Tensor> known(const View& view) const;

  /// Says that no view of a buffer will be used again, so that a constant computed for it can go.
  void release(int buffer);

  /// The size of the constants that it has computed and still holds.
  int64_t constant_bytes() const { return constant_bytes_; }

  /// True if any of its kernels draws random numbers.
  bool draws() const { return !interface_.draws.empty(); }

  /// Rewrites the work and plans its memory. The builder is spent afterwards.
  Program finish(const std::vector<Export>& exports);

  // What factories do; od_call describes each. They throw Error if misused.

  Tensor read(const View& value, DType dtype);
  Tensor scratch(int64_t bytes);
  View constant(DType dtype, const Shape& shape, const void* elements);
  View allocate(DType dtype, const Shape& shape);
  View view(const View& value, int64_t offset, DType dtype, Shape shape, Shape strides) const;
  View reshape(const View& value, const Shape& shape);
  View convert(const View& value, DType dtype, bool dense);
  View pad(const View& value, const Shape& widths);
  std::pair<View, Shape> unpad(const View& value) const;
  void copy(const View& to, const View& from);
  View map(std::shared_ptr<Kernel> kernel, std::vector<View> inputs, DType dtype,
           const Shape& shape);
  View fold(std::shared_ptr<Kernel> kernel, std::vector<View> inputs, DType dtype, uint32_t axes);
  void task(std::shared_ptr<Kernel> kernel, std::vector<View> reads, std::vector<View> writes);

  const BuildOptions& options() const { return options_; }

 private:
  View add_buffer(Buffer buffer, const Tensor& tensor);
  View allocate_like(DType dtype, const Shape& shape, const std::vector<View>& models);
  std::optional<std::vector<View>> attempt(const std::shared_ptr<const Binding>& op,
                                           const std::vector<View>& inputs, const Args& args,
                                           const std::string& node, const OutputTypes& types);
  int64_t spare_bytes() const { return options_.most_bytes - constant_bytes_ - factory_bytes_; }
  void emit(Step step);
  void note_draw(Kernel& kernel, int64_t count);

  BuildOptions options_;
  Work work_;
  Interface interface_;
  std::shared_ptr<const Origin> origin_;  ///< The call being added, if any.
  size_t first_own_buffer_ = 0;           ///< Buffers before it belong to earlier calls.
  int64_t constant_bytes_ = 0;
  int64_t factory_bytes_ = 0;  ///< The scratch and converted elements of the running factory.
};

/// Calls an op's factory through the C interface. Nothing if it declines.
std::optional<std::vector<View>> run_factory(Builder& builder,
                                             const std::shared_ptr<const Origin>& origin,
                                             const std::vector<View>& inputs, const Args& args);

}  // namespace opdock::detail
