// Ops that pick or place the elements of matrices, and the cross product.
#include "matrix.hpp"

namespace opdock::matrix {
namespace {

Value matrix_diag(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 1, "the input");
  return diagonal_matrices(call, x, with_tail(x.shape(), 0, {x.dim(-1)}));
}

Value matrix_diag_part(const Call& call) {
  return diagonals(expect_rank_from(call.input(0), 2, "the input"));
}

Value matrix_set_diag(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 2, "the input");
  const Value y = call.allocate(x.dtype(), x.shape());
  const Value diagonal = diagonals(y);
  y.assign(x);
  diagonal.assign(expect_shape(call.input(1), diagonal.shape(), "the diagonal"));
  return y;
}

Value diag(const Call& call) {
  const Value x = call.input(0);
  return diagonal_matrices(call, x.reshape({x.size()}), {x.size(), x.size()})
      .reshape(with_tail(x.shape(), 0, x.shape()));
}

Value diag_part(const Call& call) {
  const Value x = call.input(0);
  const Shape half = with_tail(x.shape(), x.rank() / 2, {});
  require(x.shape() == with_tail(half, 0, half),
          "the two halves of the input's shape must be equal, but it is {}", x.shape());
  const int64_t length = element_count(half);
  return diagonals(x.reshape({length, length})).reshape(half);
}

/// x with zeros but on the diagonals from `lowest` to `highest`, where 0 is the main one and those
/// above it are positive.
Value band(const Call& call, const Value& x, const Value& lowest, const Value& highest) {
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const int64_t count = x.size();
  const int64_t bytes = size_of(x.dtype());
  const Value y = call.allocate(x.dtype(), x.shape());
  call.run({x, lowest, highest}, {y},
           [=](const Run& run, const std::byte* in, const int64_t* low, const int64_t* high,
               std::byte* out) {
             const int64_t from = std::clamp(*low, -rows, columns);
             const int64_t to = std::clamp(*high, -rows, columns) + 1;
             run.parallel_for(count / columns, columns, [&](int64_t begin, int64_t end) {
               for (int64_t line = begin; line < end; ++line) {
                 const int64_t first = std::clamp<int64_t>((line % rows) + from, 0, columns);
                 const int64_t last = std::clamp((line % rows) + to, first, columns);
                 const int64_t start = ((line * columns) + first) * bytes;
                 std::memset(out + (line * columns * bytes), 0, columns * bytes);
                 std::memcpy(out + start, in + start, (last - first) * bytes);
               }
             });
           });
  return y;
}

Value matrix_band_part(const Call& call) {
  const auto edge = [&](int64_t side, int64_t direction) {
    const Value width = call.input_count() > 1
                            ? expect_shape(call.input(1 + side), {}, "a band's width")
                            : call.constant(call.iarg(side));
    return map<int64_t(int64_t)>([=](int64_t w) { return direction * (w < 0 ? INT64_MAX : w); },
                                 width);
  };
  return band(call, expect_rank_from(call.input(0), 2, "the input"), edge(0, -1), edge(1, 1));
}

Value triu(const Call& call) {
  Value x = expect_rank_from(call.input(0), 1, "the input");
  if (x.rank() == 1) x = x.broadcast({x.size(), x.size()});
  return band(call, x, call.constant(call.iarg(0, 0)), call.constant(INT64_MAX));
}

Value tri(const Call& call) {
  const Shape shape{call.iarg(0), call.iarg(1, call.iarg(0))};
  require(shape[0] >= 0 && shape[1] >= 0, "sizes {} must not be negative", shape);
  const Value ones = call.constant(true).as(call.dtype(call.darg(0, DType::float32)));
  return band(call, ones.broadcast(shape), call.constant(INT64_MIN),
              call.constant(call.iarg(2, 0)));
}

struct Minor {
  template <class T>
  T operator()(T a, T b, T c, T d) const {
    return (a * b) - (c * d);
  }
};

Value cross(const Call& call) {
  const Value x = call.input(0);
  const Value y = call.input(1);
  require(x.rank() > 0 && y.rank() > 0 && x.dim(-1) == 3 && y.dim(-1) == 3,
          "both inputs must have a last axis of 3, but have shapes {} and {}", x.shape(),
          y.shape());
  const DType type = common_type(x.dtype(), y.dtype());
  const DType wide = is_float(type) ? DType::float64 : DType::uint64;  // Unsigned products wrap.
  const auto part = [&](const Value& v, int64_t k) { return v.slice(-1, k % 3, 1).as(wide); };
  const Value z = call.allocate(type, broadcast_shapes(x.shape(), y.shape()));
  for (int64_t k = 0; k < 3; ++k)
    z.slice(-1, k, 1).assign(map<Types<double, uint64_t>>(Minor{}, part(x, k + 1), part(y, k + 2),
                                                          part(x, k + 2), part(y, k + 1)));
  return z;
}

}  // namespace

void add_diagonals(Ops& ops) {
  ops.op("matrix_diag", matrix_diag)
      .doc("Square matrices with the last axis of x on their diagonals.")
      .sample("float32[2,3]");
  ops.op("matrix_diag_part", matrix_diag_part)
      .doc("The main diagonal of each matrix.")
      .sample("float32[2,3,4]");
  ops.op("matrix_set_diag", matrix_set_diag)
      .doc("Matrices x with their main diagonals replaced by the second input.")
      .sample("float32[2,3,4] float32[2,3]");
  ops.op("matrix_band_part", matrix_band_part)
      .doc("Zeroes all but `lower` diagonals below the main one and `upper` above; -1 keeps all.")
      .params("lower,upper")
      .sample("float32[2,4,5] int64[]=1 int64[]=2")
      .sample("int16[5,3] --iargs=-1,0");
  ops.op("triu", triu)
      .doc("Zeroes all below a diagonal, 0 being the main one; a vector stands for each row.")
      .attribute("diagonal", 0)
      .sample("float32[2,4,5] --iargs=1");
  ops.op("tri", tri)
      .doc("A matrix of ones on and below a diagonal, 0 being the main one, and zeros above.")
      .params("rows,columns=rows,diagonal=0")
      .sample("--iargs=3,4,1");
  ops.op("diag", diag)
      .doc("A tensor of twice the rank, with x on its diagonal.")
      .sample("float32[2,3]");
  ops.op("diag_part", diag_part)
      .doc("The diagonal of a tensor whose shape has two equal halves.")
      .sample("float32[2,3,2,3]");
  ops.op("cross", cross)
      .doc("The cross product of vectors along a last axis of 3.")
      .sample("float32[5,3] float32[5,3]");
}

}  // namespace opdock::matrix
