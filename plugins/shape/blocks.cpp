// Ops that repeat a tensor, or move blocks of it between axes. Each is a strided copy.
#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

/// Builds views of two tensors with one shape, loop by loop, so that assigning one view to the
/// other rearranges the elements. Neither tensor may be empty.
class Pairing {
 public:
  Pairing(const Value& first, const Value& second) : first_(first), second_(second) {}

  /// Adds a loop, as an axis of both views. One of size 1 is left out, which keeps the rank low.
  OPDOCK_PREPARING void add(int64_t size, int64_t first_step, int64_t second_step) {
    if (size == 1) return;
    sizes_.push_back(size);
    first_steps_.push_back(first_step);
    second_steps_.push_back(second_step);
  }

  /// Adds two loops over an axis of the first tensor. Its blocks run along the same axis of the
  /// second, where the positions within one lie `step` apart.
  OPDOCK_PREPARING void add_blocks(int64_t axis, int64_t block, int64_t step) {
    add(second_.dim(axis), first_.stride(axis) * block, second_.stride(axis));
    add(block, first_.stride(axis), step);
  }

  /// Adds a loop over an axis of both, as long as the first tensor's.
  void add_axis(int64_t axis) { add(first_.dim(axis), first_.stride(axis), second_.stride(axis)); }

  Value first() const { return first_.view(0, sizes_, first_steps_); }
  Value second() const { return second_.view(0, sizes_, second_steps_); }

 private:
  Value first_, second_;
  Shape sizes_, first_steps_, second_steps_;
};

OPDOCK_PREPARING Value tile(const Call& call) {
  Value x = call.input(0);
  Shape repeats = input_or_iargs(call, 1, "repeats");
  for (const int64_t count : repeats)
    require(count >= 0, "repeats {} must not be negative", repeats);
  while (x.rank() < std::ssize(repeats)) x = with_axis(x, 0);
  repeats = joined(Shape(x.rank() - repeats.size(), 1), repeats);
  Shape sizes = x.shape();
  bool broadcasts = true;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    broadcasts = broadcasts && (sizes[axis] == 1 || repeats[axis] == 1);
    sizes[axis] = checked_product(sizes[axis], repeats[axis]);
  }
  if (broadcasts) return x.broadcast(sizes);
  const Value result = call.allocate_like(x, x.dtype(), sizes);
  if (result.size() == 0) return result;
  Pairing pairing(x, result);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    pairing.add(repeats[axis], 0, result.stride(axis) * x.dim(axis));
    pairing.add_axis(axis);
  }
  pairing.second().assign(pairing.first());
  return result;
}

OPDOCK_PREPARING Value repeat(const Call& call) {
  const Value x = call.input(0);
  Shape counts = call.iargs();
  require(!counts.empty(), "needs the axis as its last integer argument");
  const int64_t axis = normalize_axis(counts.back(), x.rank());
  counts.pop_back();
  if (counts.empty()) counts = read_list(call.input(1), "repeats");
  require(counts.size() == 1 || std::ssize(counts) == x.dim(axis),
          "axis {} of {} needs 1 count or one for each position, but got {}", axis, x.shape(),
          counts.size());
  // With one count, the whole axis is one stretch.
  const int64_t stretch = counts.size() == 1 ? x.dim(axis) : 1;
  Shape sizes = x.shape();
  sizes[axis] = 0;
  for (const int64_t count : counts) {
    require(count >= 0, "a count must not be negative, but is {}", count);
    sizes[axis] = checked_sum(sizes[axis], checked_product(count, stretch));
  }
  const Value result = call.allocate_like(x, x.dtype(), sizes);
  if (result.size() == 0) return result;
  for (int64_t k = 0, filled = 0; k < std::ssize(counts); filled += counts[k++] * stretch) {
    if (counts[k] == 0) continue;
    Pairing pairing(result.slice(axis, filled, counts[k] * stretch), x.slice(axis, k, stretch));
    for (int64_t other = 0; other < x.rank(); ++other)
      pairing.add_blocks(other, other == axis ? counts[k] : 1, 0);
    pairing.first().assign(pairing.second());
  }
  return result;
}

OPDOCK_PREPARING void meshgrid(const Call& call) {
  require(call.input_count() <= OD_MAX_RANK, "takes at most {} inputs, but got {}",
          int{OD_MAX_RANK}, call.input_count());
  const bool swaps = call.iarg(0, 1) != 0 && call.input_count() > 1;
  const auto axis_of = [=](int64_t input) { return swaps && input < 2 ? 1 - input : input; };
  Shape sizes(call.input_count());
  for (int64_t k = 0; k < call.input_count(); ++k) sizes[axis_of(k)] = call.input(k).size();
  for (int64_t k = 0; k == 0 || k < call.input_count(); ++k) {
    const Value x = call.input(k);
    Shape line(sizes.size(), 1);
    line[axis_of(k)] = x.size();
    call.result(x.reshape(line).broadcast(sizes));
  }
}

OPDOCK_PREPARING int64_t divided(const Value& x, int64_t axis, int64_t block) {
  require(x.dim(axis) % block == 0, "axis {} of {} is not a multiple of {}", axis, x.shape(),
          block);
  return x.dim(axis) / block;
}

/// A tensor whose axes from 1 are in blocks, and one with the positions within a block on axis 0.
OPDOCK_PREPARING Pairing pair_batches(const Value& space, const Value& batch, const Shape& block) {
  Pairing pairing(space, batch);
  pairing.add_axis(0);
  for (int64_t axis = 1; axis < space.rank(); ++axis)
    pairing.add_blocks(axis, axis <= std::ssize(block) ? block[axis - 1] : 1,
                       batch.stride(0) * space.dim(0) * element_count(block, axis));
  return pairing;
}

/// From the second input, or for images from the first integer argument, which serves both axes.
OPDOCK_PREPARING Shape read_block(const Call& call, bool is_square) {
  Shape block = is_square ? Shape(2, call.iarg(0)) : read_list(call.input(1), "block sizes");
  require(std::ssize(block) < call.input(0).rank(), "shape {} has too few axes for block {}",
          call.input(0).shape(), block);
  for (const int64_t size : block) require(size > 0, "block {} must be positive", block);
  return block;
}

OPDOCK_PREPARING Value space_to_batch(const Call& call, bool is_square) {
  const Shape block = read_block(call, is_square);
  Shape widths = joined({0, 0}, read_widths(call.input(is_square ? 1 : 2), std::ssize(block)));
  widths.resize(2 * call.input(0).rank());
  const Value space = call.input(0).pad(widths);
  Shape sizes = space.shape();
  sizes[0] = checked_product(sizes[0], element_count(block));
  for (int64_t k = 0; k < std::ssize(block); ++k) sizes[k + 1] = divided(space, k + 1, block[k]);
  const Value batch = call.allocate(space.dtype(), sizes);
  if (batch.size() == 0) return batch;
  const Pairing pairing = pair_batches(space, batch, block);
  pairing.second().assign(pairing.first());
  return batch;
}

OPDOCK_PREPARING Value batch_to_space(const Call& call, bool is_square) {
  const Value batch = call.input(0);
  const Shape block = read_block(call, is_square);
  const Shape crops = read_widths(call.input(is_square ? 1 : 2), std::ssize(block));
  Shape sizes = batch.shape();
  sizes[0] = divided(batch, 0, element_count(block));
  for (size_t k = 0; k < block.size(); ++k) sizes[k + 1] = checked_product(sizes[k + 1], block[k]);
  Value space = call.allocate(batch.dtype(), sizes);
  if (space.size() > 0) {
    const Pairing pairing = pair_batches(space, batch, block);
    pairing.first().assign(pairing.second());
  }
  for (int64_t k = 0; k < std::ssize(block); ++k) {
    const int64_t kept = sizes[k + 1] - checked_sum(crops[2 * k], crops[(2 * k) + 1]);
    require(kept >= 0, "crops {} do not fit shape {}", crops, sizes);
    space = space.slice(k + 1, crops[2 * k], kept);
  }
  return space;
}

/// Moves square blocks of pixels into the channels, or back.
OPDOCK_PREPARING Value move_pixels(const Call& call, bool into_channels) {
  const Value x = call.input(0);
  const int64_t block = call.iarg(0);
  require(x.rank() == 4, "needs an input of rank 4, but got shape {}", x.shape());
  require(block > 0, "the block size must be positive, but is {}", block);
  const bool channels_last = call.iarg(1, 1) != 0;
  const int64_t rows = channels_last ? 1 : 2;
  const int64_t channels = channels_last ? 3 : 1;
  const auto scaled = [&](int64_t axis, int64_t factor, bool grows) {
    return grows ? checked_product(x.dim(axis), factor) : divided(x, axis, factor);
  };
  Shape sizes = x.shape();
  for (const int64_t axis : {rows, rows + 1}) sizes[axis] = scaled(axis, block, !into_channels);
  sizes[channels] = scaled(channels, checked_product(block, block), into_channels);
  const Value result = call.allocate_like(x, x.dtype(), sizes);
  if (result.size() == 0) return result;
  const Value& space = into_channels ? x : result;
  const Value& depth = into_channels ? result : x;
  const int64_t pixel = depth.stride(channels) * space.dim(channels);
  Pairing pairing(space, depth);
  pairing.add_axis(0);
  pairing.add_blocks(rows, block, pixel * block);
  pairing.add_blocks(rows + 1, block, pixel);
  pairing.add_axis(channels);
  if (into_channels)
    pairing.second().assign(pairing.first());
  else
    pairing.first().assign(pairing.second());
  return result;
}

Value space_to_depth(const Call& call) { return move_pixels(call, true); }
Value depth_to_space(const Call& call) { return move_pixels(call, false); }

}  // namespace

OPDOCK_PREPARING void add_blocks(Ops& ops) {
  ops.op("tile", tile)
      .doc("x repeated along each axis as often as the second input or the arguments say")
      .optional_attribute<Shape>("repeats")
      .sample("float32[2,3] --iargs=2,2");
  ops.op("repeat", repeat)
      .doc("NumPy's repeat along an axis; the counts may also be a second input")
      .params("counts...,axis")
      .sample("float32[2,3] --iargs=2,1")
      .sample("float32[2,3] --iargs=1,0,2,1");
  ops.op("meshgrid", meshgrid)
      .doc("Each input repeated over a grid with an axis for each; cartesian swaps the first two")
      .params("cartesian=1")
      .sample("float32[2] float32[3]");
  ops.op("space_to_batch_nd", [](const Call& call) { return space_to_batch(call, false); })
      .doc(
          "x, padded by the third input, with the positions within blocks (the second) moved to "
          "axis 0")
      .sample("float32[2,3,4,2] int32[2]=2,2 int32[2,2]=1,0,0,0");
  ops.op("batch_to_space_nd", [](const Call& call) { return batch_to_space(call, false); })
      .doc("The inverse of space_to_batch_nd; the third input holds the crops")
      .sample("float32[8,2,2,2] int32[2]=2,2 int32[2,2]=1,0,0,0");
  ops.op("space_to_batch", [](const Call& call) { return space_to_batch(call, true); })
      .doc("space_to_batch_nd with a square block; the second input holds the padding")
      .params("block")
      .sample("float32[2,3,4,2] int32[2,2]=1,0,0,0 --iargs=2");
  ops.op("batch_to_space", [](const Call& call) { return batch_to_space(call, true); })
      .doc("The inverse of space_to_batch; the second input holds the crops")
      .params("block")
      .sample("float32[8,2,2,2] int32[2,2]=1,0,0,0 --iargs=2");
  ops.op("space_to_depth", space_to_depth)
      .doc("Images with each square block of pixels moved into the channels")
      .attribute<int64_t>("block")
      .attribute("channels_last", 1)
      .sample("float32[2,4,6,3] --iargs=2,1");
  ops.op("depth_to_space", depth_to_space)
      .doc("The inverse of space_to_depth")
      .attribute<int64_t>("block")
      .attribute("channels_last", 1)
      .sample("float32[2,8,2,3] --iargs=2,0");
}

}  // namespace opdock::shape_ops
