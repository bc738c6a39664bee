#pragma once

#include <cstddef>
#include <cstring>
#include <opdock/sdk/shape.hpp>
#include <utility>

namespace opdock {

namespace detail {
OPDOCK_DETAIL_HIDDEN inline od_ints as_ints(const Shape& list) {
  return {list.data(), std::ssize(list)};
}
}  // namespace detail

/// A tensor while an op is being prepared: its type and layout are known, its elements not yet.
/// Views cost nothing when the op runs. A Value is of no use once preparing is over, so a kernel
/// must capture sizes, not Values.
class Value {
 public:
  /// Wraps a handle of the C interface; a null one passes the host's failure on.
  Value(od_call* call, const od_value* handle) : call_(call), handle_(handle) {
    detail::check(handle == nullptr ? OD_FAILED : OD_OK);
  }

  DType dtype() const { return static_cast<DType>(handle_->dtype); }
  int64_t rank() const { return handle_->rank; }
  OPDOCK_DETAIL_COLD Shape shape() const { return {handle_->shape, handle_->shape + rank()}; }
  OPDOCK_DETAIL_COLD Shape strides() const { return {handle_->strides, handle_->strides + rank()}; }

  /// The size and the stride of one axis; a negative axis counts from the end.
  int64_t dim(int64_t axis) const { return handle_->shape[normalize_axis(axis, rank())]; }
  int64_t stride(int64_t axis) const { return handle_->strides[normalize_axis(axis, rank())]; }

  /// The number of elements.
  OPDOCK_DETAIL_COLD int64_t size() const { return element_count(shape()); }

  /// Whether it is a constant, such as a saved weight, or a view of one. Work on those is done only
  /// once. What this call's own kernels compute does not count.
  bool is_constant() const { return call_->is_constant(call_, handle_) != 0; }

  /// The elements, now, in row-major order and converted to T. For values that decide shapes: the
  /// op is prepared again whenever the inputs that they come from change.
  template <class T = int64_t>
  OPDOCK_DETAIL_COLD std::vector<T> read() const {
    const void* elements = call_->read(call_, handle_, static_cast<int32_t>(dtype_of<T>()));
    detail::check(elements == nullptr ? OD_FAILED : OD_OK);
    return std::vector<T>(static_cast<const T*>(elements),
                          static_cast<const T*>(elements) + size());
  }

  /// The same for an input that must hold exactly one element.
  template <class T = int64_t>
  OPDOCK_DETAIL_COLD T read_one() const {
    require(size() == 1, "expected a single value, but got shape {}", shape());
    return read<T>().front();
  }

  /// Converted to a type.
  Value as(DType type) const {
    return {call_, call_->convert(call_, handle_, static_cast<int32_t>(type), 0)};
  }

  /// In row-major order with no gaps.
  Value dense() const { return {call_, call_->convert(call_, handle_, handle_->dtype, 1)}; }

  /// The same elements, in row-major order, under another shape.
  Value reshape(const Shape& sizes) const {
    return {call_, call_->reshape(call_, handle_, detail::as_ints(sizes))};
  }

  /// Any part of the memory, read as `type`, from `offset` such elements past the first. The host
  /// checks its bounds.
  OPDOCK_DETAIL_COLD Value view(int64_t offset, const Shape& sizes, const Shape& steps,
                                DType type) const {
    require(sizes.size() == steps.size(), "shape {} does not fit strides {}", sizes, steps);
    const od_value layout{sizes.data(), steps.data(), static_cast<int32_t>(sizes.size()),
                          static_cast<int32_t>(type)};
    return {call_, call_->view(call_, handle_, offset, &layout)};
  }
  Value view(int64_t offset, const Shape& sizes, const Shape& steps) const {
    return view(offset, sizes, steps, dtype());
  }

  /// A view whose axis k is this value's axis `axes[k]`.
  OPDOCK_DETAIL_COLD Value permute(const Shape& axes) const {
    require(std::ssize(axes) == rank() && std::ssize(normalize_axes(axes, rank())) == rank(),
            "{} is not a permutation of the axes of {}", axes, shape());
    Shape sizes = axes;
    Shape steps = axes;
    for (size_t k = 0; k < axes.size(); ++k) {
      sizes[k] = dim(axes[k]);
      steps[k] = stride(axes[k]);
    }
    return view(0, sizes, steps);
  }

  /// A view in which one axis has moved to another place.
  OPDOCK_DETAIL_COLD Value move_axis(int64_t from, int64_t to) const {
    from = normalize_axis(from, rank());
    Shape axes;
    for (int64_t axis = 0; axis < rank(); ++axis)
      if (axis != from) axes.push_back(axis);
    axes.insert(axes.begin() + normalize_axis(to, rank()), from);
    return permute(axes);
  }

  /// A view of `count` positions along an axis, from `first`, `step` apart.
  OPDOCK_DETAIL_COLD Value slice(int64_t axis, int64_t first, int64_t count,
                                 int64_t step = 1) const {
    axis = normalize_axis(axis, rank());
    const int64_t last = count > 0 ? checked_sum(first, checked_product(count - 1, step)) : 0;
    require(count == 0 ||
                (count > 0 && first >= 0 && first < dim(axis) && last >= 0 && last < dim(axis)),
            "{} positions from {} in steps of {} do not fit axis {} of {}", count, first, step,
            axis, shape());
    Shape sizes = shape();
    Shape steps = strides();
    sizes[axis] = count;
    if (count > 1) steps[axis] *= step;
    return view(count > 0 ? first * stride(axis) : 0, sizes, steps);
  }

  /// A view that repeats this value, as NumPy's `broadcast_to`.
  OPDOCK_DETAIL_COLD Value broadcast(const Shape& sizes) const {
    require(broadcast_shapes(shape(), sizes) == sizes, "shape {} does not broadcast to {}", shape(),
            sizes);
    Shape steps(sizes.size(), 0);
    for (int64_t back = 1; back <= rank(); ++back)
      if (dim(-back) != 1) steps[steps.size() - back] = stride(-back);
    return view(0, sizes, steps);
  }

  /// With zeros around it; `widths` holds (before, after) for each axis.
  OPDOCK_DETAIL_COLD Value pad(const Shape& widths) const {
    require(std::ssize(widths) == 2 * rank(), "padding {} does not fit shape {}", widths, shape());
    return {call_, call_->pad(call_, handle_, widths.data())};
  }

  /// For a kernel that can supply zero padding itself: what lies inside the padding that an earlier
  /// op put around this value, and the widths. With no such op, this value and zeros.
  std::pair<Value, Shape> unpad() const {
    Shape widths(2 * rank());
    const Value inside(call_, call_->unpad(call_, handle_, widths.data()));
    return {inside, std::move(widths)};
  }

  /// For a kernel that can work from the inputs of the map that made this value: those inputs, or
  /// none. See `unmap` in abi.h.
  OPDOCK_DETAIL_COLD std::vector<Value> unmap(uint32_t formula) const {
    od_values found{};
    detail::check(call_->unmap(call_, handle_, formula, &found));
    std::vector<Value> inputs;
    inputs.reserve(found.count);
    for (int64_t k = 0; k < found.count; ++k) inputs.emplace_back(call_, found.data[k]);
    return inputs;
  }

  /// Overwrites this value, which comes from `Call::allocate` or is a view of one that does, with
  /// `source`, converted and broadcast.
  void assign(const Value& source) const {
    detail::check(call_->copy(call_, handle_, source.handle_));
  }

  /// Tells `Call::run` to pass this value with the strides that it has, not as a dense copy.
  Value strided() const {
    Value marked = *this;
    marked.strided_ = true;
    return marked;
  }

  /// The handles of the C interface.
  od_call* call() const { return call_; }
  const od_value* handle() const { return handle_; }

 private:
  friend class Call;
  od_call* call_;
  const od_value* handle_;
  bool strided_ = false;
};

#pragma GCC visibility push(hidden)

namespace detail {

/// The handles of some values, as the C interface lists them.
class Handles {
 public:
  OPDOCK_PREPARING explicit Handles(const std::vector<Value>& values) : handles_(values.size()) {
    for (size_t i = 0; i < values.size(); ++i) handles_[i] = values[i].handle();
  }
  od_values get() const { return {handles_.data(), std::ssize(handles_)}; }

 private:
  std::vector<const od_value*> handles_;
};

/// How many leading bytes of a state the host compares. An empty class's one byte is undefined.
template <class T>
constexpr size_t content_bytes = std::is_empty_v<T> ? 0 : sizeof(T);

/// A kernel header that owns a copy of some bytes, of which the first `content` matter.
OPDOCK_PREPARING inline od_kernel kernel_with_bytes(const void* state, size_t size, size_t content,
                                                    uint32_t flags, int32_t cost) {
  return {flags | OD_STATE_BYTES(content), cost, std::memcpy(::operator new(size), state, content),
          [](void* owned) { ::operator delete(owned); }};
}

/// A kernel header that owns a copy of `state`.
template <class State>
od_kernel kernel_with(State state, uint32_t flags, int32_t cost) {
  if constexpr (std::is_trivially_copyable_v<State> && sizeof(State) <= 1024 &&
                alignof(State) <= alignof(std::max_align_t)) {
#if __has_builtin(__builtin_clear_padding)
    // Stray padding only makes the host run a kernel once more. g++ 12 clears the wrong bytes if
    // the state has an array of over 64 bytes.
    if constexpr (sizeof(State) <= 64) __builtin_clear_padding(__builtin_addressof(state));
#endif
    return kernel_with_bytes(__builtin_addressof(state), sizeof(State), content_bytes<State>, flags,
                             cost);
  } else {
    return {flags, cost, new State(std::move(state)),
            [](void* owned) { delete static_cast<State*>(owned); }};
  }
}

}  // namespace detail

#pragma GCC visibility pop

}  // namespace opdock
