#pragma once

#include <opdock/sdk/arguments.hpp>
#include <opdock/sdk/run.hpp>
#include <opdock/sdk/value.hpp>
#include <optional>
#include <span>

namespace opdock {

/// One call of an op, while it is being prepared: its inputs and arguments, and the means to say
/// what is to be computed. An argument that is asked for with no default must have been given.
class Call {
 public:
  explicit Call(od_call* call) : call_(call) {}

  int64_t input_count() const { return call_->inputs.count; }

  OPDOCK_DETAIL_COLD Value input(int64_t index) const {
    require(index >= 0 && index < input_count(), "needs at least {} inputs, but got {}", index + 1,
            input_count());
    require(call_->inputs.data[index] != nullptr, "needs input {}, which is left out", index);
    return {call_, call_->inputs.data[index]};
  }

  /// Nothing if the input is left out, or the call has too few; see `OpSpec::optional_inputs`.
  std::optional<Value> optional_input(int64_t index) const {
    if (index >= input_count() || (index >= 0 && !call_->inputs.data[index])) return std::nullopt;
    return input(index);
  }

  OPDOCK_DETAIL_COLD std::vector<Value> inputs() const {
    std::vector<Value> all;
    all.reserve(input_count());
    for (int64_t index = 0; index < input_count(); ++index) all.push_back(input(index));
    return all;
  }

  /// The operand of a scalar op, if one was given.
  std::optional<Value> scalar() const {
    return call_->scalar ? std::optional(Value(call_, call_->scalar)) : std::nullopt;
  }

  /// An attribute that the op declares. T is a number, bool, std::string, a std::vector of numbers
  /// or strings, or Value.
  template <class T>
  OPDOCK_DETAIL_HIDDEN T attribute(const char* name) const {
    return detail::read_attribute<T>(call_, name);
  }

  /// False for an optional attribute that was not given.
  bool has_attribute(const char* name) const { return call_->has_attribute(call_, name) != 0; }

  /// How many outputs are wanted, or 0 for all. An op may give more, and those are dropped.
  int64_t output_count() const { return call_->output_count; }

  /// The version of the op's domain that the model asks for, or 0.
  int64_t opset() const { return call_->opset; }

  /// Float arguments.
  std::vector<double> params() const { return {call_->params, call_->params + call_->param_count}; }
  double param(int64_t index) const {
    require(index >= 0 && index < call_->param_count,
            "needs at least {} float arguments, but got {}", index + 1, call_->param_count);
    return call_->params[index];
  }
  double param(int64_t index, double fallback) const {
    return index >= 0 && index < call_->param_count ? call_->params[index] : fallback;
  }

  /// Integer arguments.
  Shape iargs() const { return list(call_->iargs); }
  OPDOCK_DETAIL_COLD int64_t iarg(int64_t index) const {
    require(index >= 0 && index < call_->iargs.count,
            "needs at least {} integer arguments, but got {}", index + 1, iargs());
    return call_->iargs.data[index];
  }
  int64_t iarg(int64_t index, int64_t fallback) const { return at(call_->iargs, index, fallback); }

  /// Bool and type arguments.
  bool barg(int64_t index, bool fallback) const { return at(call_->bargs, index, fallback) != 0; }
  DType darg(int64_t index, DType fallback) const {
    return static_cast<DType>(at(call_->dargs, index, static_cast<int64_t>(fallback)));
  }

  /// The members of `Args` with these names. In a graph, `dtype` is the node's first output type.
  Shape axes() const { return list(call_->axes); }
  bool keep_dims() const { return call_->keep_dims != 0; }
  bool all_distances() const { return call_->all_distances != 0; }
  std::optional<Shape> shape() const {
    return call_->shape ? std::optional(list(*call_->shape)) : std::nullopt;
  }
  DType dtype(DType fallback) const {
    return call_->dtype != 0 ? static_cast<DType>(call_->dtype) : fallback;
  }

  /// The category under which the op was found.
  Category category() const { return static_cast<Category>(call_->key.category); }

  /// What kernels may use.
  Isa isa() const { return static_cast<Isa>(call_->isa); }
  int64_t threads() const { return call_->threads; }

  /// True in a run with no rewrites. The op should then compute by its plain formula, even if a
  /// faster one that rounds differently exists.
  bool as_written() const { return (call_->flags & OD_AS_WRITTEN) != 0; }

  /// Uninitialised memory that lasts until the factory returns, for work that grows with the data.
  /// Unlike a std::vector, it counts towards a run's memory limit.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  OPDOCK_DETAIL_HIDDEN std::span<T> scratch(int64_t count) const {
    void* memory = call_->scratch(call_, checked_product(count, sizeof(T)));
    detail::check(memory == nullptr ? OD_FAILED : OD_OK);
    return {static_cast<T*>(memory), static_cast<size_t>(count)};
  }

  /// A dense value whose elements are not yet set: a result or scratch for `run`, or the target of
  /// `Value::assign`.
  Value allocate(DType type, const Shape& sizes) const {
    return {call_, call_->allocate(call_, static_cast<int32_t>(type), detail::as_ints(sizes))};
  }

  /// The same with the axes in the order that those of `model` have in memory, so that
  /// channels-last data stays so. It is not row-major, so it suits `Value::assign` best.
  Value allocate_like(const Value& model, DType type, const Shape& sizes) const {
    return {call_, call_->allocate_like(call_, model.handle(), static_cast<int32_t>(type),
                                        detail::as_ints(sizes))};
  }

  /// A value with these elements, in row-major order.
  template <class T>
  OPDOCK_DETAIL_HIDDEN Value constant(const std::vector<T>& elements, const Shape& sizes) const {
    require(std::ssize(elements) == element_count(sizes), "{} elements do not fill shape {}",
            elements.size(), sizes);
    return constant_at(elements.data(), sizes);
  }

  /// A value of rank 0.
  template <class T>
  OPDOCK_DETAIL_HIDDEN Value constant(T element) const {
    return constant_at(&element, {});
  }

  /// Runs a kernel over whole tensors: `[=](const Run& run, const float* x, float* y) { ... }`.
  /// Its pointers to const are `reads`, in order, each made dense and converted to the pointer's
  /// type; std::byte takes any type as it is. The others are `writes`, whose types must match.
  /// The two kinds may come in any order. Nothing runs if all of `writes` are empty. `flags` are
  /// the C interface's task flags.
  template <class Kernel>
  OPDOCK_DETAIL_COLD void run(const std::vector<Value>& reads, const std::vector<Value>& writes,
                              Kernel kernel, uint32_t flags = 0) const {
    static_assert(
        detail::TaskKernel<Kernel>,
        "opdock: write the kernel as [=](const Run& run, const T* in..., T* out...), with "
        "no mutable, no auto and no result");
    if constexpr (detail::TaskKernel<Kernel>) {
      using Signature = decltype(detail::signature_of(&Kernel::operator()));
      using State = detail::TaskState<Kernel>;
      const auto thunk = [](const void* erased, const void* const* sources, void* const* targets,
                            od_run* host) {
        const State& state = *static_cast<const State*>(erased);
        const Run run(host, sources, targets, Isa(state.isa[0]));
        return detail::guarded(host, [&] { Signature::invoke(state.kernel, run); });
      };
      const detail::Handles in = fit(reads, writes, Signature::dtypes, Signature::reads);
      const detail::Handles out(writes);
      const od_task task{
          sizeof(od_task),
          detail::kernel_with(State{{static_cast<uint8_t>(isa())}, std::move(kernel)}, flags, 1),
          thunk,
          nullptr,
          0,
          0};
      detail::check(call_->task(call_, &task, in.get(), out.get()));
    }
  }

  /// `run` for a kernel that computes each row of its writes from the same row of its reads, so
  /// that it can run tile by tile with the ops around it. A row is a position along axis 0. The
  /// kernel computes `Run::row_count()` of them, and its pointers lead to the first of those.
  template <detail::TaskKernel Kernel>
  OPDOCK_DETAIL_COLD void run_rows(const std::vector<Value>& reads,
                                   const std::vector<Value>& writes, Kernel kernel,
                                   RowOptions options = {}) const {
    using Signature = decltype(detail::signature_of(&Kernel::operator()));
    using Task = detail::RowTask<Kernel>;
    require(!writes.empty(), "its task writes nothing");
    const detail::Handles in = fit(reads, writes, Signature::dtypes, Signature::reads);
    const detail::Handles out(writes);
    const od_task task{sizeof(od_task),
                       detail::kernel_with(Task{writes[0].dim(0),
                                                {{static_cast<uint8_t>(isa())}, std::move(kernel)}},
                                           options.flags, 1),
                       &Task::run_all,
                       &Task::run_rows,
                       options.whole_reads,
                       options.fewest_rows};
    detail::check(call_->task(call_, &task, in.get(), out.get()));
  }

  /// Adds the work of another op to this one's, where it fuses as in a graph, and gives its first
  /// output: `invoke("reduce_mean", {x}, {.axes = {-1}})`. `op` is as for `Registry::at`, and must
  /// be among `OpSpec::uses`. An override's own name means the op beneath it.
  OPDOCK_DETAIL_COLD Value invoke(const std::string& op, const CalleeInputs& in) const {
    od_arguments none{};
    none.size = sizeof none;
    return first(op, detail::invoke(call_, op.c_str(), in.handles(), &none));
  }
  OPDOCK_DETAIL_COLD Value invoke(const std::string& op, const CalleeInputs& in,
                                  const CalleeArgs& args) const {
    return first(op, invoke_all(op, in, args));
  }

  /// The same, for all of its outputs.
  OPDOCK_DETAIL_COLD std::vector<Value> invoke_all(const std::string& op, const CalleeInputs& in,
                                                   const CalleeArgs& args = {}) const {
    return detail::invoke(call_, op.c_str(), in.handles(), args);
  }

  /// The same with this call's own arguments. Attributes go by name to an op that has those names,
  /// and by position to one that declares none.
  OPDOCK_DETAIL_COLD std::vector<Value> forward(const std::string& op,
                                                const CalleeInputs& in) const {
    return detail::invoke(call_, op.c_str(), in.handles(), nullptr);
  }

  /// Makes a value the op's next output. An op with one output may return it instead.
  void result(const Value& value) const { detail::check(call_->result(call_, value.handle())); }

  /// The same for an output whose size depends on elements: it is the first `count` positions of
  /// `value` along `axis`. `count` is one integer that the op's work computes.
  void result_up_to(const Value& value, int64_t axis, const Value& count) const {
    detail::check(call_->result_up_to(call_, value.handle(),
                                      static_cast<int32_t>(normalize_axis(axis, value.rank())),
                                      count.as(DType::int64).handle()));
  }

  /// The handle of the C interface.
  od_call* handle() const { return call_; }

 private:
  OPDOCK_DETAIL_COLD static Shape list(od_ints ints) { return {ints.data, ints.data + ints.count}; }

  OPDOCK_DETAIL_COLD static Value first(const std::string& op, const std::vector<Value>& results) {
    require(!results.empty(), "{} gives no output; use invoke_all", op);
    return results[0];
  }

  static int64_t at(od_ints ints, int64_t index, int64_t fallback) {
    return index >= 0 && index < ints.count ? ints.data[index] : fallback;
  }

  template <class T>
  OPDOCK_DETAIL_HIDDEN Value constant_at(const T* elements, const Shape& sizes) const {
    const auto type = static_cast<int32_t>(dtype_of<T>());
    return {call_, call_->constant(call_, type, detail::as_ints(sizes), elements)};
  }

  OPDOCK_DETAIL_COLD static detail::Handles fit(std::vector<Value> reads,
                                                const std::vector<Value>& writes,
                                                std::span<const int32_t> types, size_t read_count) {
    require(read_count <= reads.size() && types.size() - read_count <= writes.size(),
            "its kernel has more pointer parameters than tensors");
    for (size_t i = 0; i < reads.size(); ++i) {
      const bool strided = reads[i].strided_;
      if (i < read_count && types[i] != 0 && reads[i].handle()->dtype != types[i]) {
        require(!strided, "its kernel reads strided {} as {}", reads[i].dtype(), DType(types[i]));
        reads[i] = reads[i].as(DType(types[i]));
      }
      if (!strided) reads[i] = reads[i].dense();
    }
    for (size_t i = read_count; i < types.size(); ++i) {
      const DType actual = writes[i - read_count].dtype();
      require(types[i] == 0 || actual == DType(types[i]), "its kernel writes {} as {}", actual,
              DType(types[i]));
    }
    return detail::Handles(reads);
  }

  od_call* call_;
};

}  // namespace opdock
