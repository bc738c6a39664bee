// The simple recurrent unit. With (u, f, r) the thirds of x W, and (bf, br) the halves of b:
//   c' = sigmoid(f + bf) c + (1 - sigmoid(f + bf)) u
//   h = sigmoid(r + br) tanh(c') + (1 - sigmoid(r + br)) x
#include "recurrent.hpp"

namespace opdock::recurrent {
namespace {

template <class T>
struct Sru {
  int64_t batch, steps, size;

  /// x, h and c are [batch, steps, size], and `products` has thrice that size.
  void operator()(const Run& run, const T* x, const T* products, const T* bias, const T* start,
                  T* h, T* c) const {
    run.parallel_for(batch, 60 * steps * size, [&](int64_t begin, int64_t end) {
      vectorized(run.isa(), [=, *this] {
        for (int64_t row = begin * steps; row < end * steps; ++row) {
          const int64_t at = row * size;
          const T* before = row % steps == 0 ? start + (row / steps * size) : c + at - size;
          const T* z = products + (3 * at);
          OPDOCK_INDEPENDENT
          for (int64_t k = 0; k < size; ++k) {
            const T forget = math::sigmoid(z[size + k] + bias[k]);
            const T reset = math::sigmoid(z[(2 * size) + k] + bias[size + k]);
            const T state = (forget * before[k]) + ((1 - forget) * z[k]);
            c[at + k] = state;
            h[at + k] = (reset * math::tanh(state)) + ((1 - reset) * x[at + k]);
          }
        }
      });
    });
  }
};

/// h and c at each step of x, all [batch, steps, size], with weights [size, 3 size].
std::array<Value, 2> run_sru(const Call& call, const Value& x, const Value& weights,
                             const Value& bias, const Value& start) {
  const Value h = call.allocate(x.dtype(), x.shape());
  const Value c = call.allocate(x.dtype(), x.shape());
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x, product(x, weights), bias, start}, {h, c}, Sru<T>{x.dim(0), x.dim(1), x.dim(2)});
  });
  return {h, c};
}

void sru_cell(const Call& call) {
  const Operands operands(call, expect_rank(call.input(0), 2, "the input"));
  const Value x = call.input(0).as(operands.type());
  const int64_t size = x.dim(1);
  const Value weights = operands.input(2, {size, checked_product(3, size)}, "the weights");
  for (const Value& result :
       run_sru(call, x.reshape({x.dim(0), 1, size}), weights,
               operands.input(3, {2 * size}, "the bias"), operands.input(1, x.shape(), "c")))
    operands.give(result.reshape(x.shape()));
}

void sru(const Call& call) {
  const Operands operands(call, expect_rank(call.input(0), 3, "the input"));
  Value x = call.input(0).move_axis(1, 2).as(operands.type());
  const int64_t size = x.dim(2);
  const Value weights = operands.input(1, {checked_product(3, size), size}, "the weights");
  if (call.input_count() > 4)
    x = map<Floats>(std::multiplies<>{}, x, operands.input(4, {x.dim(0), 1, size}, "the mask"));
  for (const Value& result :
       run_sru(call, x.dense(), weights.move_axis(0, 1), operands.input(2, {2 * size}, "the bias"),
               operands.input(3, {x.dim(0), size}, "the initial c")))
    operands.give(result.move_axis(1, 2));
}

}  // namespace

void add_sru(Ops& ops) {
  ops.op("sruCell", sru_cell)
      .doc("One step of a simple recurrent unit: (h, c) from inputs (x, c, W, b).")
      .uses("matmul")
      .weights(2)
      .sample("float32[2,3] float32[2,3] float32[3,9] float32[6]");
  ops.op("sru", sru)
      .doc("sruCell at each step of x [batch, size, steps], for inputs (x, W^T, b, c, mask?).")
      .uses("matmul")
      .weights(1)
      .sample("float32[2,3,4] float32[9,3] float32[6] float32[2,3] float32[2,3]");
}

}  // namespace opdock::recurrent
