#pragma once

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
    return {call_, call_->inputs.data[index]};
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
  OPDOCK_DETAIL_HIDDEN void run(const std::vector<Value>& reads, const std::vector<Value>& writes,
                                Kernel kernel, uint32_t flags = 0) const {
    static_assert(
        detail::TaskKernel<Kernel>,
        "opdock: write the kernel as [=](const Run& run, const T* in..., T* out...), with "
        "no mutable, no auto and no result");
    if constexpr (detail::TaskKernel<Kernel>) {
      using Signature = decltype(detail::signature_of(&Kernel::operator()));
      using State = std::pair<Kernel, Isa>;
      const auto thunk = [](const void* erased, const void* const* sources, void* const* targets,
                            od_run* host) {
        const State& state = *static_cast<const State*>(erased);
        return detail::guarded(host, [&] {
          Signature::invoke(state.first, Run(host, sources, targets, state.second));
        });
      };
      const detail::Handles in = fit(reads, writes, Signature::dtypes, Signature::reads);
      const detail::Handles out(writes);
      const od_task task{sizeof(od_task),
                         detail::kernel_with(State(std::move(kernel), isa()), flags, 1), thunk};
      detail::check(call_->task(call_, &task, in.get(), out.get()));
    }
  }

  /// Makes a value the op's next output. An op with one output may return it instead.
  void result(const Value& value) const { detail::check(call_->result(call_, value.handle())); }

  /// The handle of the C interface.
  od_call* handle() const { return call_; }

 private:
  OPDOCK_DETAIL_COLD static Shape list(od_ints ints) { return {ints.data, ints.data + ints.count}; }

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
