// ND4J's older LSTM cell, which alone can project its output.
#include "common/formulas/arithmetic.hpp"
#include "recurrent.hpp"

namespace opdock::recurrent {
namespace {

void lstm_cell(const Call& call) {
  const Value x = expect_rank(call.input(0), 2, "the input");
  const Operands operands(call, x);
  const int64_t batch = x.dim(0);
  const int64_t size = expect_rank(call.input(1), 2, "h").dim(1);
  const int64_t units = expect_rank(call.input(2), 2, "c").dim(1);
  const int64_t gates = checked_product(4, units);
  const auto plus = [](const Value& a, const Value& b) {
    return map<Floats>(elementwise::Add{}, a, b);
  };
  const Value from_input = product(x, operands.input(3, {x.dim(1), gates}, "the input weights"));
  const Value from_state = product(operands.input(1, {batch, size}, "h"),
                                   operands.input(4, {size, gates}, "the recurrent weights"));
  const Value z = plus(plus(from_input, from_state), operands.input(7, {gates}, "the bias"));
  const auto gate = [&](int64_t k) { return z.slice(1, k * units, units); };
  const auto peephole = [&](int64_t k) {
    if (call.iarg(0, 0) == 0) return operands.zeros({units});
    return operands.input(5, {3 * units}, "the peepholes").slice(0, k * units, units);
  };
  const auto clipped = [&](const Value& v, int64_t param) {
    const double limit = call.param(param, 0);
    if (!(limit > 0)) return v;
    return map<Floats>([=]<class T>(T a) { return elementwise::clamped(a, T(-limit), T(limit)); },
                       v);
  };
  const auto next_c = [forget_bias = call.param(2, 0)]<class T>(T c, T i, T f, T g, T pi, T pf) {
    return (math::sigmoid(f + (pf * c) + T(forget_bias)) * c) +
           (math::sigmoid(i + (pi * c)) * math::tanh(g));
  };
  const Value c = clipped(map<Floats>(next_c, operands.input(2, {batch, units}, "c"), gate(0),
                                      gate(1), gate(2), peephole(0), peephole(1)),
                          0);
  const auto next_h = [](auto cell, auto o, auto po) {
    return math::sigmoid(o + (po * cell)) * math::tanh(cell);
  };
  Value h = map<Floats>(next_h, c, gate(3), peephole(2));
  if (call.iarg(1, 0) != 0)
    h = clipped(product(h, operands.input(6, {units, size}, "the projection")), 1);
  operands.give(h);
  operands.give(c);
}

}  // namespace

void add_lstm_cell(Ops& ops) {
  ops.op("lstmCell", lstm_cell)
      .doc("One LSTM step: (h, c) from inputs (x, h, c, Wx, Wh, peepholes, projection, b).")
      .uses("matmul")
      .params("clip=0,projection_clip=0,forget_bias=0,peephole=0,projects=0")
      .weights(3)
      .weights(4)
      .weights(6)
      .sample(
          "float32[2,3] float32[2,5] float32[2,4] float32[3,16] float32[5,16] float32[12] "
          "float32[4,5] float32[16] --iargs=1,1 --params=2,2,1");
}

}  // namespace opdock::recurrent
