// ONNX's ops that make, convert, join, pad and rearrange tensors.
#include "common/operands/memory_order.hpp"
#include "onnx_shape.hpp"

namespace opdock::onnx {
namespace {

/// ONNX leaves a float that is out of range undefined. Its own runtimes wrap it into the narrower
/// integer types, so models may count on that.
OPDOCK_PREPARING Value cast(const Value& x, DType type) {
  const bool wraps = is_float(x.dtype()) && is_integer(type);
  return (wraps ? x.as(wide_type(type)) : x).as(type);
}

OPDOCK_PREPARING Value concat(const Call& call) {
  for (int64_t k = 0; k < call.input_count(); ++k)
    expect_rank_from(input_like(call, k), 1, "a part");
  return call.invoke("concat", call.inputs(), {.iargs = {integer(call, "axis")}});
}

OPDOCK_PREPARING Value tile(const Call& call) {
  const Value repeats = expect_shape(call.input(1), {call.input(0).rank()}, "the repeats");
  return call.invoke("tile", {call.input(0), repeats});
}

OPDOCK_PREPARING Value range(const Call& call) {
  return call.invoke("range", {call.input(0), input_like(call, 1), input_like(call, 2)});
}

enum class Margin { constant, reflect, edge, wrap };

/// Where each position of a padded axis comes from.
struct Sources {
  int64_t size, before, margin;

  void block(Stretch stretch, int64_t* out) const {
    const bool wraps = Margin(margin) == Margin::wrap;
    const int64_t period = wraps ? size : std::max<int64_t>(2 * (size - 1), 1);
    for (int64_t i = 0; i < stretch.size; ++i) {
      const int64_t position = stretch.first + i - before;
      const int64_t phase = (position % period) + (position % period < 0 ? period : 0);
      out[i] = Margin(margin) == Margin::edge ? std::clamp<int64_t>(position, 0, size - 1)
               : phase < size                 ? phase
                                              : period - phase;
    }
  }
};

/// `widths` holds (before, after) for each axis. Negative ones crop, which comes first.
OPDOCK_PREPARING Value padded(Value x, Shape widths, Margin margin, const Value& value) {
  const Call call(x.call());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t front = std::min<int64_t>(widths[2 * axis], 0);
    const int64_t back = std::min<int64_t>(widths[(2 * axis) + 1], 0);
    const int64_t kept = checked_sum(x.dim(axis) + front, back);
    x = kept > 0 ? x.slice(axis, -front, kept) : x.slice(axis, 0, 0);
    if (kept >= 0) continue;
    int64_t& other_side = widths[(2 * axis) + (front < 0 ? 1 : 0)];
    other_side = checked_sum(other_side, kept);
    require(other_side >= 0, "the pads crop more than axis {} has", axis);
  }
  for (int64_t& width : widths) width = std::max<int64_t>(width, 0);
  if (margin == Margin::constant)
    return call.invoke("pad", {x, call.constant(widths, {x.rank(), 2}), value});
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.dim(axis);
    const int64_t whole = checked_sum(size, checked_sum(widths[2 * axis], widths[(2 * axis) + 1]));
    if (whole == size) continue;
    require(size > 0, "axis {} is empty, so it has nothing to repeat", axis);
    const Sources sources{size, widths[2 * axis], static_cast<int64_t>(margin)};
    const MemoryOrder order(x);
    x = order.undone(call.invoke("gather",
                                 {order.applied(x), generate<int64_t()>(call, sources, {whole})},
                                 {.iargs = {order.place_of(axis)}}));
  }
  return x;
}

OPDOCK_PREPARING Value pad(const Call& call) {
  const Value x = call.input(0);
  const Shape pads = required_list(call, 1, "pads");
  const Shape axes = call.optional_input(3)
                         ? distinct_axes(read_list(call.input(3), "axes"), x.rank())
                         : counting(0, x.rank());
  require(pads.size() == 2 * axes.size(), "pads {} must have two entries for each of {} axes", pads,
          axes.size());
  Shape widths(2 * x.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    widths[2 * axes[k]] = pads[k];
    widths[(2 * axes[k]) + 1] = pads[axes.size() + k];
  }
  return padded(x, widths, Margin(choice(call, "mode", {"constant", "reflect", "edge", "wrap"})),
                filled_input(call, 2) ? input_like(call, 2) : number_like(x, real(call, "value")));
}

OPDOCK_PREPARING Value center_crop_pad(const Call& call) {
  const Value x = call.input(0);
  const Shape sizes = read_shape(call.input(1));
  const Shape axes = call.has_attribute("axes")
                         ? distinct_axes(call.attribute<Shape>("axes"), x.rank())
                         : counting(0, x.rank());
  require(sizes.size() == axes.size(), "shape {} does not suit axes {}", sizes, axes);
  Shape widths(2 * x.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t growth = sizes[k] - x.dim(axes[k]);
    widths[2 * axes[k]] = growth / 2;
    widths[(2 * axes[k]) + 1] = growth - (growth / 2);
  }
  return padded(x, widths, Margin::constant, number_like(x, 0));
}

/// Whether each element of a matrix lies on a diagonal from `low` to `high`, 0 being the main one.
struct Band {
  int64_t columns, low, high;

  void block(Stretch stretch, bool* out) const {
    int64_t row = stretch.first / columns;
    int64_t column = stretch.first % columns;
    for (int64_t i = 0; i < stretch.size; ++i) {
      out[i] = column - row >= low && column - row <= high;
      if (++column == columns) column = 0, ++row;
    }
  }
};

OPDOCK_PREPARING Value band_of(const Value& x, int64_t low, int64_t high) {
  return generate<bool()>(Call(x.call()), Band{x.dim(-1), low, high}, {x.dim(-2), x.dim(-1)});
}

OPDOCK_PREPARING Value trilu(const Call& call) {
  using Limits = std::numeric_limits<int64_t>;
  const Value x = expect_rank_from(call.input(0), 2, "x");
  const int64_t k = call.optional_input(1) ? read_integer(call.input(1), "k") : 0;
  const Value kept =
      flag(call, "upper") ? band_of(x, k, Limits::max()) : band_of(x, Limits::min(), k);
  return call.invoke("select", {kept, x, number_like(x, 0)});
}

OPDOCK_PREPARING Value eye_like(const Call& call) {
  const Value x = expect_rank(call.input(0), 2, "x");
  return band_of(x, integer(call, "k"), integer(call, "k"))
      .as(named_type(call, "dtype", x.dtype()));
}

OPDOCK_PREPARING int64_t block_size(const Call& call) {
  const int64_t block = integer(call, "blocksize");
  require(block > 0, "blocksize must be positive, but is {}", block);
  return block;
}

OPDOCK_PREPARING Value depth_to_space(const Call& call) {
  const Value x = expect_rank(call.input(0), 4, "x");
  const int64_t block = block_size(call);
  const int64_t channels = x.dim(1) / checked_product(block, block);
  const Value cells =
      choice(call, "mode", {"DCR", "CRD"}) == 0
          ? x.reshape({x.dim(0), block, block, channels, x.dim(2), x.dim(3)}).move_axis(3, 1)
          : x.reshape({x.dim(0), channels, block, block, x.dim(2), x.dim(3)});
  return cells.permute({0, 1, 4, 2, 5, 3})
      .reshape(
          {x.dim(0), channels, checked_product(x.dim(2), block), checked_product(x.dim(3), block)});
}

OPDOCK_PREPARING Value space_to_depth(const Call& call) {
  return call.invoke("space_to_depth", call.input(0), {.iargs = {block_size(call), 0}});
}

/// Declares two attributes that matter only for float8, and so are accepted and ignored.
OPDOCK_PREPARING OpSpec& with_rounding(OpSpec& op) {
  return op.attribute("saturate", 1).attribute("round_mode", "up");
}

}  // namespace

OPDOCK_PREPARING void add_copies(Ops& ops) {
  with_rounding(add(
                    ops, "Cast", "x",
                    +[](const Call& call) { return cast(call.input(0), named_type(call, "to")); },
                    "x converted to a type; floats truncate.")
                    .attribute<int64_t>("to"))
      .sample("float32[3,5] --attr=to=6");
  with_rounding(add(
      ops, "CastLike", "x, model",
      +[](const Call& call) { return cast(call.input(0), call.input(1).dtype()); },
      "x converted to the type of the model."));
  add(ops, "Concat", "x...", concat, "the inputs end to end along an axis.")
      .attribute<int64_t>("axis")
      .uses("concat")
      .sample("float32[2,3] float32[2,4] --attr=axis=-1");
  add(ops, "Tile", "x, repeats", tile, "x repeated along each axis.")
      .uses("tile")
      .sample("float32[2,3] int64[2]=2,4");
  add(ops, "Range", "start, limit, step", range, "start, start + step, ... short of the limit.")
      .attribute("stash_type", 1)
      .uses("range")
      .sample("int64[]=1 int64[]=9 int64[]=2");
  add(ops, "Pad", "x, pads?, value?, axes?", pad,
      "x with margins that are constant, or reflect, or repeat its edge, or wrap; negative ones "
      "crop.")
      .attribute("mode", "constant")
      .attribute("value", 0.0)
      .optional_attribute<Shape>("pads")
      .uses("pad", "gather")
      .sample("float32[3,4] int64[4]=1,0,2,-1")
      .sample("float32[3,4] int64[4]=1,5,2,0 --attr=mode=reflect");
  add(ops, "CenterCropPad", "x, shape", center_crop_pad, "x cropped or padded about its centre.")
      .optional_attribute<Shape>("axes")
      .uses("pad")
      .sample("float32[3,7] int64[2]=6,4");
  add(ops, "Trilu", "x, k?", trilu, "the upper or lower triangle of each matrix, from diagonal k.")
      .attribute("upper", 1)
      .uses("select")
      .sample("float32[2,3,4] int64[]=1");
  add(ops, "EyeLike", "x", eye_like, "a matrix of the shape of x, with ones on diagonal k.")
      .optional_attribute<int64_t>("dtype")
      .attribute("k", 0)
      .sample("float32[3,4]");
  add(ops, "DepthToSpace", "x", depth_to_space, "images with channels moved into square blocks.")
      .attribute<int64_t>("blocksize")
      .attribute("mode", "DCR")
      .sample("float32[2,8,3,5] --attr=blocksize=2");
  add(ops, "SpaceToDepth", "x", space_to_depth, "images with square blocks moved into channels.")
      .attribute<int64_t>("blocksize")
      .uses("space_to_depth")
      .sample("float32[1,3,4,6] --attr=blocksize=2");
}

}  // namespace opdock::onnx
