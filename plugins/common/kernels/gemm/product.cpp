// The outer level of a matrix product: shapes, packing, batches and threads.
#include <opdock/sdk/map.hpp>

#include "common/kernels/gemm.hpp"
#include "common/kernels/gemm/blocking.hpp"
#include "common/kernels/gemm/bytes.hpp"
#include "common/operands/results.hpp"

namespace opdock::gemm {
namespace {

using detail::Axis;
using detail::few_rows;
using detail::Panels;

/// Integers of every width are multiplied as uint64, whose low bits are the wrapped result.
using Computed = Types<float, double, uint64_t>;

/// Packs b[batch..., depth..., n], whose first `batch` axes count matrices.
OPDOCK_PREPARING Value pack_panels(const Call& call, const Value& b, int64_t batch, DType type,
                                   Panels panels) {
  const int64_t n = b.dim(-1);
  const Shape outer = subshape(b.shape(), 0, b.rank() - 1);
  const int64_t k = element_count(outer, batch);
  const int64_t size =
      checked_product(k, checked_sum(n, panels.padded(n % panels.width) - n % panels.width));
  const Value packed = call.allocate(type, joined(subshape(outer, 0, batch), {size}));
  if (b.size() == 0) return packed;

  // Views [outer..., count, columns] of `count` panels, from the one that starts at `column`.
  const auto target = [&](int64_t column, int64_t count, int64_t width) {
    Shape steps = joined(packed.strides(), Shape(outer.size() - batch + 1, 1));
    int64_t step = width;
    for (int64_t axis = std::ssize(outer) - 1; axis >= batch; step *= outer[axis--])
      steps[axis] = step;
    steps[outer.size()] = step;
    return packed.view(column * k, joined(outer, {count, width}), steps);
  };
  const auto source = [&](int64_t column, int64_t count, int64_t width) {
    Shape steps = joined(b.strides(), {b.stride(-1)});
    steps[outer.size()] *= width;
    return b.view(column * b.stride(-1), joined(outer, {count, width}), steps);
  };
  const int64_t full = n / panels.width;
  const int64_t rest = n % panels.width;
  if (full > 0) target(0, full, panels.width).assign(source(0, full, panels.width));
  if (rest > 0) {
    const Value last = target(n - rest, 1, panels.padded(rest));
    if (last.dim(-1) > rest) last.assign(call.constant(0.0F));
    last.slice(-1, 0, rest).assign(source(n - rest, 1, rest));
  }
  return packed;
}

OPDOCK_PREPARING int64_t rows_of(const Value& a, const Shape& batch, int64_t depth) {
  return element_count(a.shape(), std::ssize(batch), a.rank() - depth);
}

OPDOCK_PREPARING Shape result_shape(const Value& a, const Value& b, const Shape& batch,
                                    int64_t depth) {
  return joined(joined(batch, subshape(a.shape(), std::ssize(batch), a.rank() - depth)),
                {b.dim(-1)});
}

template <class T>
struct Multiply {
  void operator()(const Run& run) const {
    layout.for_each_share(run, [&](const detail::Share& share) {
      detail::compute<T>({.kernel = detail::kernel_for<T>(run.isa(), layout.n),
                          .a = run.in<T>(1),
                          .a_offset = share.a_offset,
                          .rows = layout.rows,
                          .runs = layout.runs,
                          .run_count = layout.run_count,
                          .run_length = layout.run_length,
                          .b = run.in<T>(0) + share.b_offset,
                          .b_stride = b_stride,
                          .n = layout.n,
                          .c = run.out<T>(0),
                          .position = share.position,
                          .c_stride = layout.n,
                          .accumulate = false,
                          .next = nullptr,
                          .run = &run},
                         share.rows, share.columns);
    });
  }

  detail::Layout layout;
  int64_t b_stride;
};

/// As `product`, with the blocks of the depth added up one after another.
OPDOCK_PREPARING Value product_in_order(const Call& call, Value a, Value b, const Shape& batch,
                                        int64_t depth, DType type) {
  const int64_t n = b.dim(-1);
  const DType computed = is_float(type) ? type : DType::uint64;
  const Value c = call.allocate(computed, result_shape(a, b, batch, depth));
  a = a.as(computed);
  if (depth > 0 && a.stride(-1) != 1 && a.dim(-1) != 1) a = a.dense();
  a = a.broadcast(joined(batch, subshape(a.shape(), std::ssize(batch))));
  dispatch<Computed>(computed, [&]<class T>() {
    const Panels panels = detail::kernel_for<T>(call.isa(), n).panels;
    const int64_t b_bytes = element_count(b.shape(), std::ssize(batch)) * size_of(computed);
    const bool is_in_place = depth == 1 && n > 1 && is_float(computed) && b.dtype() == computed &&
                             b.stride(-1) == 1 && b.stride(-2) > 0 && !b.is_constant() &&
                             rows_of(a, batch, depth) <= few_rows;
    if (!is_in_place) b = pack_panels(call, b, std::ssize(batch), computed, panels);
    b = b.broadcast(joined(batch, subshape(b.shape(), std::ssize(batch))));
    const detail::Layout layout(call, a, b, std::ssize(batch), depth, n, panels.width);
    layout.launch({b.strided()}, a, c, b_bytes, epilogue_flags<T>,
                  Multiply<T>{layout, is_in_place ? b.stride(-2) : 0});
  });
  return c.as(type);
}

struct AddHalves {
  static constexpr Algebra algebra = Algebra::sum;
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  T operator()(T x, T y) const {
    return x + y;
  }
};

/// As `product`, but halved, up to `halvings` times, in two cases. A long float32 sum would drift,
/// and narrow integers would take up to eight times their memory once widened.
OPDOCK_PREPARING Value product_by_halves(const Call& call, const Value& a, const Value& b,
                                         const Shape& batch, int64_t depth, int halvings = 10) {
  constexpr int64_t longest_sum = 1 << 15;
  constexpr int64_t most_widened = 1 << 19;
  const DType type = compute_type(common_type(a.dtype(), b.dtype()));
  const int64_t first_summed = a.rank() - depth;
  const Shape shape = result_shape(a, b, batch, depth);
  const bool drifts =
      type == DType::float32 && element_count(a.shape(), first_summed) > longest_sum;
  const bool swells = is_integer(type) && size_of(type) < 8 &&
                      std::max({a.size(), b.size(), element_count(shape)}) > most_widened;
  if (halvings == 0 || !(drifts || swells)) return product_in_order(call, a, b, batch, depth, type);

  // The longest axis that may be cut: one of the depth, or else one of the result.
  const Shape sizes = joined(subshape(a.shape(), first_summed, a.rank()), drifts ? Shape{} : shape);
  const int64_t longest = std::ranges::max_element(sizes) - sizes.begin();
  const Range halves[] = {Range{0, sizes[longest]}.part(0, 2), Range{0, sizes[longest]}.part(1, 2)};
  const auto cut = [](const Value& x, int64_t axis, Range half) {
    return x.dim(axis) == 1 ? x : x.slice(axis, half.first, half.size());
  };
  if (longest < depth) {
    const auto part = [&](Range half) {
      return product_by_halves(call, cut(a, first_summed + longest, half),
                               cut(b, longest - depth - 1, half), batch, depth, halvings - 1);
    };
    const Value front = part(halves[0]);
    const Value back = part(halves[1]);
    return drifts ? map<float(float, float)>(AddHalves{}, front, back)
                  : map<uint32_t(uint32_t, uint32_t)>(AddHalves{}, front, back).as(type);
  }
  const int64_t axis = longest - depth;
  const bool is_batch = axis < std::ssize(batch);
  const bool is_columns = axis + 1 == std::ssize(shape);
  const Value c = call.allocate(type, shape);
  for (const Range half : halves) {
    Shape fewer = batch;
    if (is_batch) fewer[axis] = half.size();
    const Value right = is_batch ? cut(b, axis, half) : is_columns ? cut(b, -1, half) : b;
    cut(c, axis, half)
        .assign(product_by_halves(call, is_columns ? a : cut(a, axis, half), right, fewer, depth,
                                  halvings - 1));
  }
  return c;
}

/// a[batch..., rows..., depth...] times b[batch..., depth..., n]. Their batch axes broadcast.
OPDOCK_PREPARING Value product(const Call& call, const Value& a, const Value& b, const Shape& batch,
                               int64_t depth, const Quantisation* quantisation = nullptr) {
  const DType type =
      quantisation != nullptr ? DType::int32 : compute_type(common_type(a.dtype(), b.dtype()));
  require(type != DType::boolean, "does not take bool");
  const Shape shape = result_shape(a, b, batch, depth);
  if (a.size() == 0 || b.size() == 0) {
    const Value zeros = call.allocate(type, shape);
    zeros.assign(call.constant(0.0F));
    return zeros;
  }
  if (quantisation != nullptr) return detail::byte_product(call, a, b, batch, depth, *quantisation);
  if (is_byte(type) && a.dtype() == b.dtype()) {
    const Value zero = call.constant(int32_t{0});
    return detail::byte_product(call, a, b, batch, depth, {zero, zero}).as(type);
  }
  // Columns that are each contiguous serve, unpacked, as the rows of the transposed product.
  const int64_t m = rows_of(a, batch, depth);
  if (depth == 1 && m <= few_rows && m < b.dim(-1) && b.stride(-2) == 1 && !b.is_constant()) {
    const Value rows = a.reshape(joined(subshape(a.shape(), 0, std::ssize(batch)), {m, a.dim(-1)}));
    return product_by_halves(call, b.move_axis(-1, -2), rows.move_axis(-1, -2), batch, 1)
        .move_axis(-1, -2)
        .reshape(shape);
  }
  return product_by_halves(call, a, b, batch, depth);
}

/// a[batch..., m, k] times b[batch..., k, n]. Rows that share a matrix of b make one tall matrix,
/// as when several heads attend to the same keys, even if a reshape has copied those for each.
OPDOCK_PREPARING Value batched_product(const Call& call, Value a, Value b,
                                       const Quantisation* quantisation) {
  const auto batch_of = [](const Value& x) { return subshape(x.shape(), 0, x.rank() - 2); };
  const Shape shape = joined(broadcast_shapes(batch_of(a), batch_of(b)), {a.dim(-2), b.dim(-1)});
  if (const std::vector<Value> uncopied = b.unmap(0);
      !uncopied.empty() && batch_of(a) == batch_of(b) && uncopied[0].dim(-1) == b.dim(-1) &&
      uncopied[0].dim(-2) == b.dim(-2)) {
    b = uncopied[0];
    a = a.reshape(joined(batch_of(b), {a.dim(-2), a.dim(-1)}));
  }
  Shape batch = broadcast_shapes(batch_of(a), batch_of(b));
  for (int64_t axis = 0; axis < std::ssize(batch); ++axis)
    if (b.stride(axis) == 0 && b.dim(axis) > 1 && a.dim(axis) > 1) b = b.slice(axis, 0, 1);
  while (!batch.empty() && b.dim(std::ssize(batch) - 1) == 1) batch.pop_back();
  b = b.reshape(joined(subshape(b.shape(), 0, std::ssize(batch)), {b.dim(-2), b.dim(-1)}));
  return (batch.empty() ? contract(call, a, b, 1, quantisation)
                        : product(call, a, b, batch, 1, quantisation))
      .reshape(shape);
}

/// With leading axes of size 1, up to `rank`.
Value with_rank(const Value& value, int64_t rank) {
  return value.broadcast(joined(Shape(rank - value.rank(), 1), value.shape()));
}

}  // namespace

OPDOCK_PREPARING Value contract(const Call& call, const Value& a, const Value& b, int64_t axes,
                                const Quantisation* quantisation) {
  require(axes >= 0 && axes <= a.rank() && axes <= b.rank() &&
              subshape(a.shape(), a.rank() - axes, a.rank()) == subshape(b.shape(), 0, axes),
          "the last {} axes of {} do not match the first of {}", axes, a.shape(), b.shape());
  const Shape columns = subshape(b.shape(), axes, b.rank());
  const Shape shape = joined(subshape(a.shape(), 0, a.rank() - axes), columns);
  const Value flat = b.reshape(joined(subshape(b.shape(), 0, axes), {element_count(columns)}));
  if (const std::optional<QuantisedFactors> bytes = quantised_factors(call, a, flat))
    return product(call, bytes->a, bytes->b, {}, axes, &bytes->quantisation).reshape(shape);
  return product(call, a, flat, {}, axes, quantisation).reshape(shape);
}

OPDOCK_PREPARING Value contract_each(const Call& call, const Value& a, const Value& b,
                                     int64_t axes) {
  return product(call, a, b, {a.dim(0)}, axes);
}

OPDOCK_PREPARING Value matmul(const Call& call, const Value& a, const Value& b,
                              const Quantisation* quantisation) {
  require(a.rank() > 0 && b.rank() > 0, "cannot multiply {} by {}: neither may have rank 0",
          a.shape(), b.shape());
  const int64_t b_rows = b.dim(b.rank() > 1 ? -2 : 0);
  require(a.dim(-1) == b_rows, "cannot multiply {} by {}: the inner sizes are {} and {}", a.shape(),
          b.shape(), a.dim(-1), b_rows);
  if (b.rank() <= 2) return contract(call, a, b, 1, quantisation);

  const int64_t rank = std::max(a.rank(), b.rank());
  const Value c = batched_product(call, with_rank(a, rank), with_rank(b, rank), quantisation);
  return a.rank() == 1 ? c.reshape(joined(subshape(c.shape(), 0, rank - 2), {b.dim(-1)})) : c;
}

OPDOCK_PREPARING Value pack(const Call& call, const Value& b) {
  require(b.rank() >= 2, "expected matrices, but got shape {}", b.shape());
  return dispatch<Floats>(b.dtype(), [&]<class T>() {
    const Panels panels = detail::kernel_for<T>(call.isa(), b.dim(-1)).panels;
    return pack_panels(call, b, b.rank() - 2, dtype_of<T>(), panels);
  });
}

template <class T>
void multiply(Isa isa, const Product<T>& product, int64_t first, int64_t last) {
  const Axis rows[] = {{product.m, product.a_stride}};
  const Axis runs[] = {{1, 0}};
  detail::compute<T>({.kernel = detail::kernel_for<T>(isa, product.n),
                      .a = product.a,
                      .a_offset = 0,
                      .rows = rows,
                      .runs = runs,
                      .run_count = 1,
                      .run_length = product.k,
                      .b = product.b,
                      .b_stride = 0,
                      .n = product.n,
                      .c = product.c,
                      .position = 0,
                      .c_stride = product.c_stride,
                      .accumulate = product.accumulate,
                      .next = product.next,
                      .run = nullptr},
                     {0, product.m}, {first, last});
}

template <class T>
void multiply(const Run& run, int64_t threads, const Product<T>& product) {
  const Grid grid(threads, 1, product.m, product.n, product.k, column_grain);
  run.parallel_for(grid.cells(), Grid::cell_cost, [&](int64_t first, int64_t last) {
    for (int64_t cell = first; cell < last; ++cell) {
      Product<T> part = product;
      part.m = grid.rows(cell).size();
      part.a += grid.rows(cell).first * product.a_stride;
      part.c += grid.rows(cell).first * product.c_stride;
      multiply(run.isa(), part, grid.columns(cell).first, grid.columns(cell).last);
    }
  });
}

template void multiply(const Run&, int64_t, const Product<float>&);
template void multiply(const Run&, int64_t, const Product<double>&);
template void multiply(Isa, const Product<float>&, int64_t, int64_t);
template void multiply(Isa, const Product<double>&, int64_t, int64_t);

}  // namespace opdock::gemm
