// Ops that choose elements by a condition, or make conditions from indices.
#include <algorithm>

#include "common/formulas/condition.hpp"
#include "common/operands/views.hpp"
#include "indexing.hpp"

namespace opdock::indexing {
namespace {

struct Choose {
  // Conditions are read as bytes, since g++ does not vectorise a choice by bool.
  template <class T>
  void block(Stretch stretch, T* out, const bool* condition, const T* x, const T* y) const {
    const auto* flags = reinterpret_cast<const uint8_t*>(condition);
    OPDOCK_INDEPENDENT
    for (int64_t i = 0; i < stretch.size; ++i) {
      const T if_true = x[i];
      const T if_false = y[i];
      out[i] = flags[i] != 0 ? if_true : if_false;
    }
  }
};

OPDOCK_PREPARING Value choose(const Call& call, const Value& condition, const Value& x,
                              const Value& y) {
  const DType type = call.dtype(result_type({x, y}));
  return dispatch<WideTypes>(
             wide_type(type),
             [&]<class T>() { return map<T(bool, T, T)>(Choose{}, condition, x, y); })
      .as(type);
}

OPDOCK_PREPARING Value select(const Call& call) {
  Value condition = call.input(0);
  const Value x = call.input(1);
  if (condition.rank() == 1 && x.rank() > 1 && condition.dim(0) == x.dim(0))
    condition = condition.reshape(joined({x.dim(0)}, Shape(x.rank() - 1, 1)));
  return choose(call, condition, x, call.input(2));
}

OPDOCK_PREPARING Value where(const Call& call) {
  if (call.input_count() > 1) return select(call);
  const Value condition = call.input(0);
  const int64_t count = std::ranges::count(elements<bool>(condition), true);
  const Value result = call.allocate(DType::int64, {count, condition.rank()});
  const Shape sizes = condition.shape();
  const int64_t total = condition.size();
  call.run({condition}, {result}, [=](const Run& /*run*/, const bool* flags, int64_t* out) {
    const int64_t last = std::ssize(sizes) - 1;
    const int64_t width = sizes[last];
    std::array<int64_t, OD_MAX_RANK> place{};
    for (const bool* row = flags; row < flags + total; row += width) {
      for (int64_t column = 0; column < width; ++column) {
        if (!row[column]) continue;
        for (int64_t axis = 0; axis < last; ++axis) *out++ = place[axis];
        *out++ = column;
      }
      for (int64_t axis = last - 1; axis >= 0 && ++place[axis] == sizes[axis]; --axis)
        place[axis] = 0;
    }
  });
  return result;
}

/// x with the successive elements of `source` where the condition holds, as NumPy's `place`.
OPDOCK_PREPARING Value placed(const Call& call, const Value& condition, const Value& x,
                              const Value& source) {
  const Value result = call.allocate(x.dtype(), x.shape());
  call.run({condition, x, source.as(x.dtype())}, {result},
           [size = x.size(), given = source.size(), width = size_of(x.dtype())](
               const Run& /*run*/, const bool* flags, const std::byte* kept, const std::byte* next,
               std::byte* out) {
             const int64_t needed = std::count(flags, flags + size, true);
             require(needed <= given, "{} elements are to be replaced, but y has {}", needed,
                     given);
             std::memcpy(out, kept, size * width);
             for (int64_t i = 0, taken = 0; i < size; ++i)
               if (flags[i]) std::memcpy(out + (i * width), next + (taken++ * width), width);
           });
  return result;
}

/// Despite its name, ND4J's op is NumPy's `where` only for one input or a vector condition.
OPDOCK_PREPARING void where_np(const Call& call) {
  const Value condition = call.input(0);
  if (call.input_count() == 1) {
    require(condition.rank() > 0, "needs a condition of rank 1 or more, but got a scalar");
    const Value coordinates = where(call);
    for (int64_t axis = 0; axis < condition.rank(); ++axis)
      call.result(picked(coordinates, 1, axis));
    return;
  }
  const Value x = call.input(1);
  const Value y = call.input(2);
  if (condition.shape() != x.shape()) return call.result(select(call));
  call.result(y.size() == 1 ? choose(call, condition, y.reshape({}).as(x.dtype()), x)
                            : placed(call, condition, x, y));
}

OPDOCK_PREPARING void elements_that_meet(const Call& call) {
  Value x = call.input(0);
  Value y = call.input_count() > 1 ? call.input(1) : call.constant(call.param(0));
  if (x.rank() == 0 && y.rank() > 0) std::swap(x, y);
  require(y.size() == 1 || y.size() == x.size(), "y must have 1 element or {}, but has shape {}",
          x.size(), y.shape());
  elementwise::Condition condition{.mode = call.iarg(0)};
  condition.prepare(call);
  const Value chosen = call.allocate(compute_type(x.dtype()), {x.size()});
  const Value count = call.allocate(DType::int64, {});
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x, y}, {chosen, count},
             [condition, size = x.size(), step = y.size() > 1 ? 1 : 0](
                 const Run& /*run*/, const T* values, const T* others, T* out, int64_t* found) {
               *found = 0;
               for (int64_t i = 0; i < size; ++i)
                 if (condition.holds(values[i], others[i * step])) out[(*found)++] = values[i];
             });
  });
  call.result_up_to(chosen.as(x.dtype()), 0, count);
  call.result(count);
}

/// `compare(j, indices[...])` for j below `count`, with j along a new axis.
template <class Compare>
Value compare_with_positions(const Call& call, const Value& indices, int64_t axis, int64_t count) {
  require(count >= 0, "the size of the new axis must not be negative, but is {}", count);
  axis = normalize_axis(axis, indices.rank() + 1);
  const Value positions = generate<int64_t()>(call, Progression{}, {count});
  const bool is_narrow = wide_type(indices.dtype()) == DType::int32 && count <= INT32_MAX;
  return dispatch<Types<int32_t, int64_t>>(is_narrow ? DType::int32 : DType::int64, [&]<class T>() {
    return map<bool(T, T)>(Compare{},
                           positions.reshape(joined({count}, Shape(indices.rank() - axis, 1))),
                           with_axis(indices, axis));
  });
}

OPDOCK_PREPARING Value onehot(const Call& call) {
  const auto level = [&](int64_t which, double fallback) {
    if (call.input_count() <= 2 + which)
      return call.constant(call.param(which, fallback)).as(call.dtype(DType::float32));
    const Value given = call.input(2 + which);
    require(given.size() == 1, "on and off must be single values, but got shape {}", given.shape());
    return given.reshape({});
  };
  const Value hot = compare_with_positions<std::equal_to<>>(call, call.input(0), call.iarg(0, -1),
                                                            iarg_or_input(call, 1, 1, "the depth"));
  return choose(call, hot, level(0, 1), level(1, 0));
}

OPDOCK_PREPARING Value sequence_mask(const Call& call) {
  int64_t width =
      call.input_count() > 1 ? read_integer(call.input(1), "the width") : call.iarg(0, 0);
  width = std::max<int64_t>(width, 0);
  for_each_integer(call.input(0), "lengths",
                   [&](int64_t length) { width = std::max(width, length); });
  return compare_with_positions<std::less<>>(call, call.input(0), -1, width)
      .as(call.dtype(DType::boolean));
}

}  // namespace

OPDOCK_PREPARING void add_masking(Ops& ops) {
  ops.op("select", select)
      .doc("x where the condition holds, else y; a vector condition chooses along axis 0")
      .sample("bool[2,2]=1,0,0,1 float32[2,2] float32[2,2]");
  ops.op("Where", where)
      .doc("As select; given only a condition, the coordinates of its true elements")
      .sample("bool[2]=1,0 float32[2,3] float32[2,3]")
      .sample("bool[2,2]=1,0,1,1");
  ops.op("where_np", where_np)
      .doc(
          "The coordinates of a condition's true elements, an output for each axis. Given x and y "
          "too: x, with the successive elements of y where a condition of its shape holds, and "
          "otherwise as select")
      .sample("bool[2,2]=1,0,1,1")
      .sample("bool[2,2]=1,0,0,1 float32[2,2] float32[2,2]");
  ops.op("choose", elements_that_meet)
      .doc("The elements of x that meet condition `mode` against y or `compare`, and their count")
      .params("mode,compare")
      .sample("float32[3,4] --iargs=3 --params=0.7");
  ops.op("onehot", onehot)
      .doc(
          "A new axis that is `on` at each index and `off` elsewhere; depth, on and off may be "
          "further inputs")
      .attribute("axis", -1)
      .optional_attribute<int64_t>("depth")
      .attribute("on", 1.0)
      .attribute("off", 0.0)
      .sample("int32[3]=2,0,-1 --iargs=-1,4");
  ops.op("sequence_mask", sequence_mask)
      .doc(
          "j < length along a new last axis, as wide as the second input, `width` or the largest "
          "length")
      .params("width=0")
      .sample("int32[3]=2,0,3 --iargs=4");
}

}  // namespace opdock::indexing
