#include "callback.hpp"

#include "arrays.hpp"

namespace opdock::python {
namespace {

struct Layout {
  explicit Layout(const Value& value)
      : dtype(value.dtype()), shape(value.shape()), strides(value.strides()) {}

  Tensor at(const void* data) const {
    return Tensor::borrow(const_cast<void*>(data), dtype, shape, strides);
  }

  DType dtype;
  Shape shape, strides;
};

struct Callback {
  /// The function gets copies. It or a traceback may keep them, and the run's memory is reused.
  void operator()(const void* const* sources, void* const* targets) const {
    nb::list arrays;
    for (size_t k = 0; k < reads.size(); ++k)
      arrays.append(array_of(reads[k].at(sources[k]).clone()));
    const nb::object results = call_python(function.get(), nb::tuple(arrays));
    for (size_t k = 0; k < writes.size(); ++k)
      writes[k].at(targets[k]).copy_from(tensor_of(results[k]));
  }

  std::shared_ptr<PyObject> function;
  std::vector<Layout> reads, writes;
};

int run_callback(const void* state, const void* const* sources, void* const* targets, od_run* run) {
  const std::optional<std::string> failure = in_python(
      [&](nb::object& /*trace*/) { (*static_cast<const Callback*>(state))(sources, targets); });
  return failure ? run->fail(run, failure->c_str(), nullptr, 0) : OD_OK;
}

}  // namespace

void add_callback(od_call* call, nb::handle function, const std::vector<Value>& reads,
                  const std::vector<Value>& writes) {
  const detail::Handles in(reads);
  const detail::Handles out(writes);
  Callback state{share(function), std::vector<Layout>(reads.begin(), reads.end()),
                 std::vector<Layout>(writes.begin(), writes.end())};
  const od_task task{
      sizeof(od_task), detail::kernel_with(std::move(state), 0, 1), run_callback, nullptr, 0, 0};
  detail::check(call->task(call, &task, in.get(), out.get()));
}

}  // namespace opdock::python
