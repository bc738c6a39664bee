// Ops that copy the slices of a tensor that indices name.
#include "common/kernels/grid.hpp"
#include "indexing.hpp"

namespace opdock::indexing {
namespace {

/// Copies table[:, rows, :] from any strides.
template <class T>
struct Taker {
  Locator locate;
  int64_t tables, count, width;
  int64_t table_step, row_step, column_step;

  void operator()(const Run& run, const std::byte* x, const std::byte* coordinates,
                  std::byte* y) const {
    run.parallel_for(tables * count, width + 8, [&](int64_t begin, int64_t end) {
      int64_t rows[Locator::block];
      Range located{0, 0};
      for (int64_t at = begin; at < end; at += located.size()) {
        const int64_t first = at % count;
        const int64_t last = first + std::min({Locator::block, count - first, end - at});
        if (first != located.first || last != located.last)
          locate(coordinates, first, last - first, rows);
        located = {first, last};
        copy(reinterpret_cast<const T*>(x) + (at / count * table_step), rows, located.size(),
             reinterpret_cast<T*>(y) + (at * width));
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

/// x with the axes that `slices` span, from `first` on, replaced by axes of shape `replacement`,
/// which hold those slices.
OPDOCK_PREPARING Value take(const Call& call, const Value& x, int64_t first, const Slices& slices,
                            const Shape& replacement) {
  const Shape sizes = x.shape();
  const int64_t last = first + slices.axes();
  const Value result = call.allocate(
      x.dtype(), joined(joined(subshape(sizes, 0, first), replacement), subshape(sizes, last)));
  if (result.size() == 0) return result;
  const Value table = x.reshape({element_count(sizes, 0, first), element_count(sizes, first, last),
                                 element_count(sizes, last)});
  by_size(x.dtype(), [&]<class T>() {
    call.run({table.strided(), slices.coordinates}, {result},
             Taker<T>{slices.locator, table.dim(0), slices.count, table.dim(2), table.stride(0),
                      table.stride(1), table.stride(2)});
  });
  return result;
}

OPDOCK_PREPARING Value take_along(const Call& call, const Value& indices, int64_t axis) {
  const Value x = call.input(0);
  axis = normalize_axis(axis, x.rank());
  const Slices slices = slices_at({x.dim(axis)}, indices, Negative::from_end);
  return take(call, x, axis, slices, indices.shape());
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
  const Slices slices = slices_at_coordinates(x.shape(), indices);
  return take(call, x, 0, slices, subshape(indices.shape(), 0, indices.rank() - 1));
}

/// Works on x as [lines, count, width]. The axis of `count` is that of time or of the batch, and
/// the other, of size `others`, moves on every `period` lines.
template <class T>
struct Reverser {
  int64_t lines, count, width, others, period;
  bool counts_time;

  void operator()(const Run& run, const std::byte* x, const int64_t* lengths, std::byte* y) const {
    const int64_t steps = counts_time ? count : others;
    for (const int64_t length : std::span(lengths, counts_time ? others : count))
      require(length >= 0 && length <= steps, "length {} does not fit {} steps", length, steps);
    const int64_t time_step = counts_time ? width : period * count * width;
    run.parallel_for(lines, count * (width + 8), [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t other = line / period % others;
        for (int64_t k = 0, at = line * count * width; k < count; ++k, at += width) {
          const int64_t t = counts_time ? k : other;
          const int64_t reversed = lengths[counts_time ? other : k] - 1 - t;
          const T* from =
              reinterpret_cast<const T*>(x) + at + (reversed < 0 ? 0 : (reversed - t) * time_step);
          T* to = reinterpret_cast<T*>(y) + at;
          if (width == 1)
            *to = *from;
          else
            std::copy_n(from, width, to);
        }
      }
    });
  }
};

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
  const int64_t first = std::min(time, batch);
  const int64_t second = std::max(time, batch);
  const Value result = call.allocate(x.dtype(), x.shape());
  by_size(x.dtype(), [&]<class T>() {
    call.run({x, lengths}, {result},
             Reverser<T>{element_count(x.shape(), 0, second), x.dim(second),
                         element_count(x.shape(), second + 1), x.dim(first),
                         element_count(x.shape(), first + 1, second), time == second});
  });
  return result;
}

OPDOCK_PREPARING void dynamic_partition(const Call& call) {
  const Value x = call.input(0);
  const Value labels = call.input(1);
  require_part_count(call.iarg(0));
  require(subshape(x.shape(), 0, labels.rank()) == labels.shape(),
          "shape {} must start with the shape of the partitions, {}", x.shape(), labels.shape());
  const int64_t count = call.iarg(0);
  Shape sizes(count);
  for_each_integer(labels, "partitions", [&](int64_t label) {
    require(label >= 0 && label < count, "partition {} is out of range for {} parts", label, count);
    ++sizes[label];
  });
  const Shape row = subshape(x.shape(), labels.rank());
  std::vector<Value> writes{call.allocate(DType::int64, {count})};
  for (const int64_t size : sizes) writes.push_back(call.allocate(x.dtype(), joined({size}, row)));
  call.run({x, labels}, writes,
           [count, reader = BlockReader<int64_t>(labels.dtype()), rows = labels.size(),
            bytes = element_count(row) * size_of(x.dtype())](
               const Run& run, const std::byte* in, const std::byte* parts, int64_t* filled) {
             if (bytes == 0) return;
             std::fill_n(filled, count, 0);
             reader.for_each(parts, rows, [&](int64_t i, int64_t part) {
               std::memcpy(run.out<std::byte>(1 + part) + (filled[part]++ * bytes),
                           in + (i * bytes), bytes);
             });
           });
  for (int64_t part = 0; part < count; ++part) call.result(writes[1 + part]);
}

OPDOCK_PREPARING Value invert_permutation(const Call& call) {
  const Value permutation = call.input(0);
  require(permutation.rank() == 1, "needs a vector, but got shape {}", permutation.shape());
  const int64_t n = permutation.size();
  const Value inverse = call.allocate(DType::int64, {n});
  call.run({permutation}, {inverse},
           [n, locate = slices_at({n}, permutation).locator](const Run& /*run*/, const std::byte* x,
                                                             int64_t* sources) {
             std::fill_n(sources, n, -1);
             int64_t places[Locator::block];
             for (int64_t i = 0; i < n; ++i) {
               if (i % Locator::block == 0) locate(x, i, std::min(Locator::block, n - i), places);
               const int64_t place = places[i % Locator::block];
               require(sources[place] < 0, "{} occurs twice in the permutation", place);
               sources[place] = i;
             }
           });
  return inverse;
}

}  // namespace

OPDOCK_PREPARING void add_gathering(Ops& ops) {
  ops.op("gather", gather)
      .doc(
          "NumPy's take: the slices of x at the indices in the second input or the arguments; a "
          "third input is the axis")
      .attribute("axis", 0)
      .optional_attribute<Shape>("indices")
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
