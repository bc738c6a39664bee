// Ops that give parts of a tensor. All are views.
#include <algorithm>

#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

OPDOCK_PREPARING void unstack(const Call& call) {
  const Value x = call.input(0).move_axis(call.iarg(0, 0), 0);
  require_part_count(x.dim(0));
  for (int64_t index = 0; index < x.dim(0); ++index) call.result(picked(x, 0, index));
}

OPDOCK_PREPARING void split(const Call& call) {
  const bool axis_first = call.input_count() > 1 && call.input(0).rank() == 0;
  const Value x = call.input(axis_first ? 1 : 0);
  const int64_t axis = call.input_count() > 1
                           ? iarg_or_input(call, 1, axis_first ? 0 : 1, "the axis")
                           : call.iarg(1, 0);
  const int64_t count = call.iarg(0);
  require_part_count(count);
  require(count > 0 && x.dim(axis) % count == 0, "axis {} of {} does not split into {} equal parts",
          axis, x.shape(), count);
  const int64_t size = x.dim(axis) / count;
  for (int64_t part = 0; part < count; ++part) call.result(x.slice(axis, part * size, size));
}

OPDOCK_PREPARING void split_v(const Call& call) {
  const Value x = call.input(0);
  const Shape sizes = read_list(call.input(1), "sizes");
  const int64_t axis =
      call.input_count() > 2 ? iarg_or_input(call, 0, 2, "the axis") : call.iarg(0, 0);
  int64_t given = 0;
  bool open = false;
  for (const int64_t size : sizes) {
    require(size >= 0 || (size == -1 && !open), "sizes {} may have one -1 and no other negative",
            sizes);
    open = open || size == -1;
    given = checked_sum(given, std::max<int64_t>(size, 0));
  }
  require(open ? given <= x.dim(axis) : given == x.dim(axis),
          "sizes {} do not add up to axis {} of {}", sizes, axis, x.shape());
  int64_t first = 0;
  for (const int64_t size : sizes) {
    const int64_t count = size == -1 ? x.dim(axis) - given : size;
    call.result(x.slice(axis, first, count));
    first += count;
  }
}

OPDOCK_PREPARING Value slice(const Call& call) {
  const Value x = call.input(0);
  const bool from_inputs = call.input_count() > 1;
  const Shape begin =
      from_inputs ? read_list(call.input(1), "starts") : subshape(call.iargs(), 0, x.rank());
  const Shape sizes = from_inputs ? read_list(call.input(2), "sizes")
                                  : subshape(call.iargs(), std::ssize(begin), 2 * x.rank());
  require(std::ssize(begin) == x.rank() && std::ssize(sizes) == x.rank(),
          "shape {} needs a start and a size for each axis, but got {} and {}", x.shape(), begin,
          sizes);
  Value part = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    require(begin[axis] >= 0 && begin[axis] <= x.dim(axis) && sizes[axis] >= -1 &&
                sizes[axis] <= x.dim(axis) - begin[axis],
            "sizes {} from {} do not fit shape {}", sizes, begin, x.shape());
    part = part.slice(axis, begin[axis], sizes[axis] < 0 ? x.dim(axis) - begin[axis] : sizes[axis]);
  }
  return part;
}

/// The entries of a NumPy subscript, as TensorFlow encodes them.
class Subscript {
 public:
  /// The masks, in the order of the integer arguments.
  enum Flag { open_begin, ellipsis, open_end, new_axis, single_index, flag_count };

  OPDOCK_PREPARING explicit Subscript(const Call& call) : arguments_(call.iargs()) {
    const int64_t listed = std::ssize(arguments_) - flag_count;
    if (listed > 0) {
      require(listed % 3 == 0, "needs 5 masks, then three lists of one length, but got {}",
              arguments_);
      const int64_t count = listed / 3;
      begin = subshape(arguments_, flag_count, flag_count + count);
      end = subshape(arguments_, flag_count + count, flag_count + (2 * count));
      steps = subshape(arguments_, flag_count + (2 * count));
    } else {
      begin = read_list(call.input(1), "starts");
      end = read_list(call.input(2), "ends");
      steps = call.input_count() > 3 ? read_list(call.input(3), "steps") : Shape(begin.size(), 1);
    }
    require(end.size() == begin.size() && steps.size() == begin.size() && begin.size() <= 64,
            "starts {}, ends {} and steps {} must have one length, up to 64", begin, end, steps);
    arguments_.resize(flag_count);
  }

  int64_t size() const { return std::ssize(begin); }
  bool has(Flag flag, int64_t entry) const { return (arguments_[flag] >> entry & 1) != 0; }

  Shape begin, end, steps;

 private:
  Shape arguments_;
};

OPDOCK_PREPARING Value strided_slice(const Call& call) {
  using enum Subscript::Flag;
  Value x = call.input(0);
  const Subscript subscript(call);
  int64_t ellipses = 0;
  int64_t unnamed = x.rank();
  for (int64_t k = 0; k < subscript.size(); ++k) {
    ellipses += subscript.has(ellipsis, k);
    unnamed -= !subscript.has(ellipsis, k) && !subscript.has(new_axis, k);
  }
  require(ellipses <= 1, "a subscript may have one ellipsis, but has {}", ellipses);
  require(unnamed >= 0, "shape {} has fewer than the {} axes that the subscript names", x.shape(),
          x.rank() - unnamed);
  Shape sizes;
  int64_t axis = 0;
  for (int64_t k = 0; k < subscript.size(); ++k) {
    const int64_t begin = subscript.begin[k];
    if (subscript.has(ellipsis, k)) {
      sizes = joined(sizes, subshape(x.shape(), axis, axis + unnamed));
      axis += unnamed;
    } else if (subscript.has(new_axis, k)) {
      sizes.push_back(1);
    } else if (subscript.has(single_index, k)) {
      require(begin >= -x.dim(axis) && begin < x.dim(axis),
              "index {} is out of range for axis {} of size {}", begin, axis, x.dim(axis));
      x = x.slice(axis, begin < 0 ? begin + x.dim(axis) : begin, 1);
      ++axis;
    } else {
      require(subscript.steps[k] != 0, "steps {} must not be 0", subscript.steps);
      x = python_slice(x, axis, subscript.has(open_begin, k) ? std::nullopt : std::optional(begin),
                       subscript.has(open_end, k) ? std::nullopt : std::optional(subscript.end[k]),
                       subscript.steps[k]);
      sizes.push_back(x.dim(axis++));
    }
  }
  return x.reshape(joined(sizes, subshape(x.shape(), axis)));
}

/// Each input after the first is one of ND4J's indices: its kind, two numbers of no use here, and
/// then a position, or (begin, end, step, whether the end is included).
OPDOCK_PREPARING Value create_view(const Call& call) {
  enum Kind : int64_t { point, interval, all, new_axis };
  Value x = call.input(0);
  Shape sizes;
  int64_t axis = 0;
  for (int64_t k = 1; k < call.input_count(); ++k) {
    const Shape index = read_list(call.input(k), "an index");
    const int64_t kind = index.empty() ? -1 : index[0];
    require(kind == all || kind == new_axis || (kind == point && index.size() >= 4) ||
                (kind == interval && index.size() >= 7 && index[5] != 0),
            "{} is not a point, an interval, a whole axis or a new one", index);
    if (kind == new_axis) {
      sizes.push_back(1);
      continue;
    }
    const auto place = [size = x.dim(axis)](int64_t at) { return at < 0 ? at + size : at; };
    if (kind == point) x = x.slice(axis, place(index[3]), 1);
    if (kind == interval) {
      const int64_t beyond = index[6] == 0 ? 0 : index[5] > 0 ? 1 : -1;
      const int64_t end = checked_sum(place(index[4]), beyond);
      x = python_slice(
          x, axis, index[3],
          end < 0 && index[5] < 0 ? std::nullopt : std::optional(std::max<int64_t>(end, 0)),
          index[5]);
    }
    if (kind != point) sizes.push_back(x.dim(axis));
    ++axis;
  }
  return x.reshape(joined(sizes, subshape(x.shape(), axis)));
}

OPDOCK_PREPARING Value reverse(const Call& call) {
  Value x = call.input(0);
  const Shape axes = input_or_iargs(call, 1, "axes");
  if (!axes.empty())
    for (const int64_t axis : normalize_axes(axes, x.rank())) x = flipped(x, axis);
  return x;
}

}  // namespace

OPDOCK_PREPARING void add_slicing(Ops& ops) {
  ops.op("unstack", unstack)
      .alias("unpack")
      .doc("Each slice of x along an axis, without that axis")
      .attribute("axis", 0)
      .sample("float32[2,3] --iargs=1");
  ops.op("split", split)
      .doc("x in equal parts along an axis, which may also be a scalar input before or after x")
      .attribute<int64_t>("count")
      .optional_attribute<int64_t>("axis")
      .sample("float32[2,6] --iargs=3,1");
  ops.op("split_v", split_v)
      .doc("x along an axis in parts of the sizes in the second input; one -1 takes the rest")
      .optional_attribute<int64_t>("axis")
      .sample("float32[2,6] int32[3]=1,-1,2 --iargs=1");
  ops.op("slice", slice)
      .doc(
          "The box of x with the starts and sizes in two further inputs or the arguments; size -1 "
          "runs to the end")
      .params("starts...,sizes...")
      .sample("float32[3,4] int32[2]=1,1 int32[2]=2,-1");
  ops.op("strided_slice", strided_slice)
      .alias("stridedslice")
      .doc(
          "NumPy's basic indexing, with starts, ends and steps after the masks or in three "
          "further inputs")
      .params(
          "begin_mask=0,ellipsis_mask=0,end_mask=0,new_axis_mask=0,shrink_mask=0,starts...,"
          "ends...,steps...")
      .sample("float32[3,4] --iargs=0,0,2,0,1,1,-1,2,0,1,-2");
  ops.op("create_view", create_view)
      .doc("The part of x that further inputs name, each encoding one of ND4J's indices")
      .sample("float32[3,4] int64[5]=0,1,1,2,1 int64[7]=1,2,1,1,3,1,0");
  ops.op("reverse", reverse)
      .alias("reverse_v2")
      .doc("x flipped along the axes in the second input or the arguments")
      .optional_attribute<Shape>("axes")
      .sample("float32[2,3] --iargs=1");
}

}  // namespace opdock::shape_ops
