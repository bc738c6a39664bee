// Ops that copy the slices of a tensor that indices name.
#include "indexing.hpp"

namespace opdock::indexing {
namespace {

/// Turns coordinates into row-major positions.
template <class Index>
struct Locator {
  Shape sizes;
  int64_t count;
  Negative negative;

  void operator()(const Run& run, const Index* coordinates, int64_t* rows) const {
    const int64_t depth = std::ssize(sizes);
    run.parallel_for(count, 4 * depth, [&](int64_t begin, int64_t end) {
      if (depth == 1) {
        const int64_t size = sizes[0];
        for (int64_t i = begin; i < end; ++i) rows[i] = checked(coordinates[i], size);
        return;
      }
      for (int64_t i = begin; i < end; ++i) {
        int64_t row = 0;
        for (int64_t k = 0; k < depth; ++k)
          row = (row * sizes[k]) + checked(coordinates[(i * depth) + k], sizes[k]);
        rows[i] = row;
      }
    });
  }

  int64_t checked(int64_t index, int64_t size) const {
    if (static_cast<uint64_t>(index) < static_cast<uint64_t>(size)) [[likely]]
      return index;
    if (index < 0 && negative == Negative::skipped) return -1;
    if (index < 0 && negative == Negative::from_end && index >= -size) return index + size;
    fail("index {} is out of range for size {}", +index, +size);
  }
};

/// Copies table[:, rows, :] from any strides.
template <class T>
struct Taker {
  int64_t tables, count, width;
  int64_t table_step, row_step, column_step;

  void operator()(const Run& run, const std::byte* x, const int64_t* rows, std::byte* y) const {
    run.parallel_for(tables * count, width + 8, [&](int64_t begin, int64_t end) {
      for (int64_t table = begin / count; table * count < end; ++table) {
        const int64_t first = std::max(begin, table * count);
        copy(reinterpret_cast<const T*>(x) + (table * table_step), rows + (first - (table * count)),
             std::min(end, (table + 1) * count) - first, reinterpret_cast<T*>(y) + (first * width));
      }
    });
  }

  void copy(const T* table, const int64_t* rows, int64_t n, T* __restrict out) const {
    if (width == 1) {
      for (int64_t i = 0; i < n; ++i) out[i] = table[rows[i] * row_step];
    } else if (column_step == 1 && width > 4) {
      for (int64_t i = 0; i < n; ++i)
        std::memcpy(out + (i * width), table + (rows[i] * row_step), width * sizeof(T));
    } else {
      for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < width; ++j)
          out[(i * width) + j] = table[(rows[i] * row_step) + (j * column_step)];
    }
  }
};

OPDOCK_PREPARING Value take_along(const Call& call, const Value& indices, int64_t axis) {
  const Value x = call.input(0);
  axis = normalize_axis(axis, x.rank());
  const Slices slices = slices_at(call, {x.dim(axis)}, indices, Negative::from_end);
  return take(call, x, axis, axis + 1, slices.rows, indices.shape());
}

OPDOCK_PREPARING Value gather(const Call& call) {
  const int64_t axis =
      call.input_count() > 2 ? read_integer(call.input(2), "the axis") : call.iarg(0, 0);
  if (call.input_count() > 1) return take_along(call, call.input(1), axis);
  const int64_t count = std::ssize(call.iargs()) - 1;
  require(count > 0, "needs indices, as the second input or as integer arguments after the axis");
  return take_along(
      call, call.constant(subshape(call.iargs(), 1), count == 1 ? Shape{} : Shape{count}), axis);
}

OPDOCK_PREPARING Value embedding_lookup(const Call& call) {
  return take_along(call, call.input(1), 0);
}

OPDOCK_PREPARING Value gather_nd(const Call& call) {
  const Value x = call.input(0);
  const Value indices = call.input(1);
  const Slices slices = slices_at_coordinates(call, x.shape(), indices);
  return take(call, x, 0, slices.axes, slices.rows,
              subshape(indices.shape(), 0, indices.rank() - 1));
}

OPDOCK_PREPARING Value reverse_sequence(const Call& call) {
  const Value x = call.input(0);
  const Value lengths = call.input(1);
  const int64_t time = normalize_axis(call.iarg(0), x.rank());
  const int64_t batch = normalize_axis(call.iarg(1, 0), x.rank());
  require(time != batch, "the sequence and batch axes must differ, but both are {}", time);
  require_integers(lengths, "lengths");
  require(lengths.shape() == Shape{x.dim(batch)}, "lengths must have shape [{}], but have {}",
          x.dim(batch), lengths.shape());
  if (x.size() == 0) return x;
  // The two axes are brought together, in their own order, and then count as one.
  const int64_t first = std::min(time, batch);
  const int64_t second = std::max(time, batch);
  const Shape sizes{x.dim(first), x.dim(second)};
  const Value rows = call.allocate(DType::int64, sizes);
  const int64_t examples = x.dim(batch);
  const int64_t steps = x.dim(time);
  const int64_t example_step = batch == first ? steps : 1;
  const int64_t time_step = batch == first ? 1 : examples;
  call.run({lengths}, {rows}, [=](const Run& /*run*/, const int64_t* length, int64_t* row) {
    for (int64_t b = 0; b < examples; ++b) {
      require(length[b] >= 0 && length[b] <= steps, "length {} does not fit {} steps", length[b],
              steps);
      for (int64_t t = 0; t < steps; ++t)
        row[(b * example_step) + (t * time_step)] =
            (b * example_step) + ((t < length[b] ? length[b] - 1 - t : t) * time_step);
    }
  });
  return take(call, x.move_axis(second, first + 1), first, first + 2, rows, sizes)
      .move_axis(first + 1, second);
}

OPDOCK_PREPARING void dynamic_partition(const Call& call) {
  const Value x = call.input(0);
  const Value labels = call.input(1);
  require_part_count(call.iarg(0));
  require(subshape(x.shape(), 0, labels.rank()) == labels.shape(),
          "shape {} must start with the shape of the partitions, {}", x.shape(), labels.shape());
  std::vector<Shape> members(call.iarg(0));
  int64_t row = 0;
  for (const int64_t label : integers(labels, "partitions")) {
    require(label >= 0 && label < std::ssize(members), "partition {} is out of range for {} parts",
            label, members.size());
    members[label].push_back(row++);
  }
  const Value table =
      x.reshape(joined({labels.size()}, subshape(x.shape(), labels.rank()))).dense();
  for (const Shape& rows : members) {
    const Shape count{std::ssize(rows)};
    call.result(take(call, table, 0, 1, call.constant(rows, count), count));
  }
}

OPDOCK_PREPARING Value invert_permutation(const Call& call) {
  const Value permutation = call.input(0);
  require(permutation.rank() == 1, "needs a vector, but got shape {}", permutation.shape());
  const int64_t n = permutation.size();
  const Value inverse = call.allocate(DType::int64, {n});
  call.run({slices_at(call, {n}, permutation).rows}, {inverse},
           [n](const Run& /*run*/, const int64_t* places, int64_t* sources) {
             std::fill_n(sources, n, -1);
             for (int64_t i = 0; i < n; ++i) {
               require(sources[places[i]] < 0, "{} occurs twice in the permutation", places[i]);
               sources[places[i]] = i;
             }
           });
  return inverse;
}

/// A vector of `count` row-major positions in a grid of `sizes`, one for each group of coordinates.
OPDOCK_PREPARING Value locate(const Call& call, const Value& coordinates, int64_t count,
                              const Shape& sizes, Negative negative) {
  require_integers(coordinates, "indices");
  element_count(sizes);  // Fails if positions could overflow.
  if (coordinates.dtype() == DType::uint64) negative = Negative::refused;  // It would have wrapped.
  const Value rows = call.allocate(DType::int64, {count});
  if (wide_type(coordinates.dtype()) == DType::int32)
    call.run({coordinates}, {rows}, Locator<int32_t>{sizes, count, negative});
  else
    call.run({coordinates}, {rows}, Locator<int64_t>{sizes, count, negative});
  return rows;
}

}  // namespace

OPDOCK_PREPARING Slices slices_at(const Call& call, const Shape& whole, const Value& indices,
                                  Negative negative) {
  require(!whole.empty(), "cannot index a scalar");
  return {locate(call, indices, indices.size(), {whole[0]}, negative), 1,
          joined(indices.shape(), subshape(whole, 1))};
}

OPDOCK_PREPARING Slices slices_at_coordinates(const Call& call, const Shape& whole,
                                              const Value& indices) {
  require(indices.rank() > 0 && indices.dim(-1) <= std::ssize(whole),
          "the last axis of indices {} must hold leading coordinates of shape {}", indices.shape(),
          whole);
  const int64_t axes = indices.dim(-1);
  const Shape leading = subshape(indices.shape(), 0, indices.rank() - 1);
  return {
      locate(call, indices, element_count(leading), subshape(whole, 0, axes), Negative::refused),
      axes, joined(leading, subshape(whole, axes))};
}

OPDOCK_PREPARING Value take(const Call& call, const Value& x, int64_t first, int64_t last,
                            const Value& rows, const Shape& replacement) {
  const Shape sizes = x.shape();
  const Value result = call.allocate(
      x.dtype(), joined(joined(subshape(sizes, 0, first), replacement), subshape(sizes, last)));
  if (result.size() == 0) return result;
  const Value table = x.reshape({element_count(sizes, 0, first), element_count(sizes, first, last),
                                 element_count(sizes, last)});
  by_size(x.dtype(), [&]<class T>() {
    call.run({table.strided(), rows}, {result},
             Taker<T>{table.dim(0), rows.size(), table.dim(2), table.stride(0), table.stride(1),
                      table.stride(2)});
  });
  return result;
}

OPDOCK_PREPARING void add_gathering(Ops& ops) {
  ops.op("gather", gather)
      .doc(
          "NumPy's take: the slices of x at the indices in the second input or the arguments; a "
          "third input is the axis")
      .params("axis=0,indices...")
      .sample("float32[4,3] int32[2,2]=3,0,-1,1")
      .sample("float32[4,3] --iargs=1,2,0");
  ops.op("embedding_lookup", embedding_lookup)
      .doc("The rows of a table at the indices in the second input")
      .sample("float32[4,8] int64[3]=3,0,3");
  ops.op("gather_nd", gather_nd)
      .doc("The slices of x whose leading coordinates lie along the last axis of the second input")
      .sample("float32[2,3,4] int32[2,2]=1,2,0,0");
  ops.op("reverse_sequence", reverse_sequence)
      .doc("x with the first lengths[b] steps of each example b reversed")
      .params("sequence_axis,batch_axis=0")
      .sample("float32[2,4,3] int32[2]=3,4 --iargs=1");
  ops.op("dynamic_partition", dynamic_partition)
      .doc("The slices of x, dealt out in order to the outputs that the second input names")
      .params("count")
      .sample("float32[4,2] int32[4]=2,0,2,0 --iargs=3");
  ops.op("invert_permutation", invert_permutation)
      .doc("The vector y for which y[x[i]] = i")
      .sample("int32[4]=2,0,3,1");
}

}  // namespace opdock::indexing
