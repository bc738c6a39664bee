#pragma once

#include <opdock/op.hpp>

#include "engine/like_calls.hpp"
#include "engine/precomputer.hpp"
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
  int64_t most_precomputed_bytes = std::numeric_limits<int64_t>::max();
};

/// Thrown by `Builder::add` if the op wants elements that are not known yet. Nothing was added.
struct NeedsElements {};

/// A result that a program is to give.
struct Export {
  Output output;
  /// True: a row-major tensor of its own. False: as it lies, perhaps sharing an input's memory.
  bool dense = true;
};

/// A call of an op, with views for all that is a tensor.
struct Request {
  const Args& args;
  std::vector<const View*> inputs{};  ///< Null for one that is left out.
  std::optional<View> scalar{};
  std::map<std::string, View> tensors{};  ///< For the attributes of that type.
};

/// Collects the work of one op or of many, and turns it into a Program.
class Builder {
 public:
  explicit Builder(BuildOptions options = {});

  /// Makes room for the work of about this many ops.
  void reserve(size_t ops) {
    work_.steps.reserve(2 * ops);
    work_.buffers.reserve(4 * ops);
  }

  /// The program's next input. The tensor must outlive the builder.
  View input(const Tensor& tensor);

  /// A tensor that will not change.
  View constant(const Tensor& tensor);
  /// The same, with elements that are fetched only if they are needed. It must outlive the pool.
  View constant(Weight& weight);

  /// Runs an op's factory and returns its outputs. With a pool, `args` and `types` must outlive the
  /// builder.
  std::vector<Output> add(const OpClass& op, const std::vector<View>& inputs, const Args& args,
                          const std::string& node = {}, const OutputTypes& types = {});

  /// The elements of a view, if it is constant.
  std::optional<Tensor> known(const View& view);

  /// Those of a small constant that has been computed; else empty.
  std::string_view small_elements(int buffer) const {
    return small_elements_of(work_.buffers[buffer]).value_or("");
  }
  bool is_constant(int buffer) const {
    return work_.buffers[buffer].kind == Buffer::Kind::constant;
  }

  /// Says that no view of a buffer will be used again, so that a constant computed for it can go.
  void release(int buffer) { precomputer_.release(buffer); }

  /// The size of the constants that it has computed and still holds.
  int64_t constant_bytes() const { return copied_bytes_ + precomputer_.bytes(); }

  /// True if any of its kernels draws random numbers.
  bool draws() const { return !interface_.draws.empty(); }

  /// Rewrites the work and plans its memory. The builder is spent afterwards.
  Program finish(const std::vector<Export>& exports);

  // What factories do; od_call describes each. They throw Error if misused.

  Tensor read(const View& value, DType dtype);
  Tensor scratch(int64_t bytes);
  View constant(DType dtype, const Dims& shape, const void* elements);
  View allocate(DType dtype, const Dims& shape, const View* model = nullptr);
  View view(const View& value, int64_t offset, DType dtype, Dims shape, Dims strides) const;
  View reshape(const View& value, const Dims& shape);
  View convert(const View& value, DType dtype, bool dense);
  View pad(const View& value, const Shape& widths);
  std::pair<View, Shape> unpad(const View& value) const;
  std::vector<View> unmap(const View& value, uint32_t formula) const;
  void copy(const View& to, const View& from);
  View map(std::shared_ptr<Kernel> kernel, std::vector<View> inputs, DType dtype,
           const Dims& shape);
  View fold(std::shared_ptr<Kernel> kernel, std::vector<View> inputs, DType dtype, uint32_t axes);
  void task(std::shared_ptr<Kernel> kernel, const std::vector<View>& reads,
            const std::vector<View>& writes);

  std::vector<View> invoke(const std::shared_ptr<const Binding>& op, const Request& request);

  /// The op that the running factory means by a name.
  std::shared_ptr<const Binding> callee(std::string_view name) const;

  const BuildOptions& options() const { return options_; }

 private:
  /// A factory that is running.
  struct OpenCall {
    std::shared_ptr<const Origin> origin;
    size_t first_step, first_buffer;  ///< Those before belong to other calls.
  };

  View add_buffer(Buffer buffer, const Tensor& tensor);
  View add_constant(const Tensor& tensor, bool is_given);
  std::vector<Output> describe(const LikeCalls::Call& given, const OpClass& op,
                               const std::string& node);
  std::vector<Output> call(std::shared_ptr<const Binding> op, const Request& request,
                           const std::string& node);
  std::optional<std::vector<Output>> attempt(const std::shared_ptr<const Origin>& origin,
                                             const Request& request);
  std::vector<Tensor> evaluate(const std::vector<View>& values);
  void use_elements(int buffer);
  int64_t spare_bytes() const { return options_.most_bytes - constant_bytes() - factory_bytes_; }
  void check_write(int buffer);
  void emit(Step step);
  void note_making(uint32_t formula, const View& result, std::vector<View> reads);
  void note_draw(Kernel& kernel, int64_t count);

  BuildOptions options_;
  Work work_;
  Precomputer precomputer_;
  LikeCalls like_calls_{work_};
  std::vector<int> read_buffers_;  ///< Those whose elements the op being added has looked at.
  Interface interface_;
  std::vector<OpenCall> calls_;       ///< Each was invoked by the one before.
  const Callees* callees_ = nullptr;  ///< Those of the op being added.
  int64_t copied_bytes_ = 0;          ///< The constants that factories gave.
  int64_t factory_bytes_ = 0;         ///< The scratch and converted elements of the open calls.
};

}  // namespace opdock::detail
