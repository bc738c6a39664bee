// Slips of a plugin's author that do what was meant. Those that stop the build are in
// install/refused.cpp.
#include <opdock/compose.hpp>
#include <opdock/registry.hpp>

#include "support/support.hpp"

using namespace opdock;
using namespace opdock::test;

namespace {

using Float = Types<float>;

template <class Define>
OpClass op_from(Define define) {
  Registry registry;
  registry.add("slips", define);
  return registry.at("op");
}

template <class F, class List = Float>
OpClass map_of() {
  return op_from([](Ops& ops) { ops.map<F, List>("op"); });
}

template <class List, class F>
OpClass map_of(F f) {
  return op_from([&](Ops& ops) { ops.map<List>("op", f); });
}

template <class Make>
OpClass op_of(Make make) {
  return op_from([&](Ops& ops) { ops.op("op", make); });
}

Tensor floats(const std::vector<float>& values) { return Tensor::of(values); }

struct Sum {
  template <class T>
  T identity() const {
    return 0;
  }
  float step(float total, float x) const { return total + x; }
  float merge(float a, float b) const { return a + b; }
};

struct Doubled : Sum {
  float finish(float total) const { return 2 * total; }
};

/// Its data member is no slip.
struct SumWithFlag : Sum {
  bool finish = false;
};

struct MeanSquare : Sum {
  float step(float total, float x) const { return total + (x * x); }
  float finish(float total, int64_t count) const { return total / static_cast<float>(count); }
};

struct Divide {
  float divisor = 4;
  float factor = 0;
  void prepare() { factor = 1 / divisor; }
  float operator()(float x) const { return x * factor; }
};

class Line {
 public:
  Line() = default;
  Line(float slope, int offset) : slope_(slope), offset_(static_cast<float>(offset)) {}
  float operator()(float x) const { return (slope_ * x) + offset_; }

 private:
  float slope_ = 1, offset_ = 0;
};

/// It reads its own argument, so its constructor's is no float argument.
class Repeated {
 public:
  explicit Repeated(int times = 10) : times_(static_cast<float>(times)) {}
  void prepare(Call& call) { addend_ = static_cast<float>(call.param(0)); }
  float operator()(float x) const { return x + (times_ * addend_); }

 private:
  float times_, addend_ = 0;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(slips)

BOOST_AUTO_TEST_CASE(finish_may_leave_out_the_count) {
  const Tensor x = floats({1, 2, 3});
  BOOST_TEST(identical(op_from([](Ops& ops) { ops.fold<Doubled, Float>("op"); })(x),
                       Tensor::scalar(12.0F)));
  BOOST_TEST(identical(op_from([](Ops& ops) { ops.fold<SumWithFlag, Float>("op"); })(x),
                       Tensor::scalar(6.0F)));
}

BOOST_AUTO_TEST_CASE(prepare_may_take_no_argument) {
  BOOST_TEST(identical(map_of<Divide>()(floats({8}), {.params = {2}}), floats({4})));
  BOOST_TEST(identical(map_of<Float>(Divide{})(floats({8})), floats({2})));
}

BOOST_AUTO_TEST_CASE(a_constructor_takes_the_float_arguments) {
  const OpClass line = map_of<Line>();
  BOOST_TEST(identical(line(floats({3})), floats({3})));
  BOOST_TEST(identical(line(floats({3}), {.params = {0.5, 2}}), floats({3.5})));
  BOOST_TEST(identical(line(floats({3}), {.params = {0.5, 2, 9}}), floats({3.5})));
  BOOST_TEST(
      throws([&] { line(floats({3}), {.params = {0.5}}); }, "no constructor for the 1 float"));
  BOOST_TEST(identical(map_of<Repeated>()(floats({1}), {.params = {2}}), floats({21})));
}

BOOST_AUTO_TEST_CASE(a_result_type_of_its_own_is_the_tensors) {
  const OpClass quantise = map_of<Floats>([](auto x) { return static_cast<int8_t>(x * 10); });
  for (const DType dtype : {DType::float16, DType::float32, DType::float64})
    BOOST_TEST(identical(quantise(floats({-1.5, 2}).astype(dtype)), Tensor::of<int8_t>({-15, 20})));
  const OpClass halve = map_of<Types<int8_t>>([](int8_t x) { return static_cast<float>(x) / 2; });
  BOOST_TEST(identical(halve(Tensor::of<int8_t>({-3})), floats({-1.5})));
}

BOOST_AUTO_TEST_CASE(a_promoted_result_keeps_the_type_of_the_input) {
  const Tensor bytes = Tensor::of<int8_t>({3});
  BOOST_TEST(identical(map_of<Types<int8_t>>([](auto x) { return x * 1; })(bytes), bytes));
  BOOST_TEST(identical(map_of<Floats>([](auto x) { return x * 0.5; })(floats({3})), floats({1.5})));
  BOOST_TEST(
      identical(map_of<Floats>([](auto x) { return x > 0 ? 1 : -1; })(floats({3})), floats({1})));
}

BOOST_AUTO_TEST_CASE(a_kernel_may_be_noexcept_and_list_its_pointers_in_any_order) {
  const OpClass op = op_of([](const Call& call) {
    const Value difference = call.allocate(DType::float32, {1});
    const Value whole = call.allocate(DType::int32, {1});
    call.run(call.inputs(), {difference, whole},
             [](const Run&, float* z, const double* x, int32_t* n, const float* y) noexcept {
               *z = static_cast<float>(*x) - *y;
               *n = static_cast<int32_t>(*x);
             });
    call.result(difference);
    call.result(whole);
  });
  const std::vector<Tensor> results = op.run({floats({7.5}), floats({2})});
  BOOST_TEST(identical(results[0], floats({5.5})));
  BOOST_TEST(identical(results[1], Tensor::of<int32_t>({7})));
}

BOOST_AUTO_TEST_CASE(a_tensor_that_is_set_twice_shows_each_value_in_its_turn) {
  const OpClass op = compose([](const Call& call) {
    const Value reused = call.allocate(DType::float32, {2});
    reused.assign(call.constant(1));
    const Value y = call.input(0) + reused;
    reused.assign(call.constant(100));
    return y + reused;
  });
  BOOST_TEST(identical(op(Tensor::of<float>({-1, 2})), Tensor::of<float>({100, 103})));
}

BOOST_AUTO_TEST_CASE(a_kernel_keeps_every_byte_of_a_state_with_padding_and_arrays) {
  struct State {
    int64_t first = -1;
    int32_t short_one = -1;
    std::array<std::array<int64_t, 6>, 3> table{{{-1}}};
    bool flag = true;
  };
  const OpClass op = compose([](const Call& call) {
    const Value y = call.allocate(DType::int64, {});
    call.run({}, {y},
             [state = State{}](const Run& /*run*/, int64_t* out) { *out = state.table[0][0]; });
    return y;
  });
  BOOST_TEST(identical(op(Args{}), Tensor::scalar(int64_t{-1})));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(halves)

static Tensor halves_of(const std::vector<float>& values) {
  return Tensor::of(values, {2, 2}).astype(DType::float16);
}

static Value normalised(const Value& x, const Value& mean_square) {
  return map<Float>([](float value, float mean) { return value / std::sqrt(mean); }, x,
                    mean_square);
}

BOOST_AUTO_TEST_CASE(the_obvious_rms_norm_does_not_overflow) {
  const OpClass ways[] = {
      op_of([](const Call& call) {
        return normalised(call.input(0), fold<Float>(MeanSquare{}, call.input(0), {-1}, true));
      }),
      op_of([](const Call& call) {
        const Value means = fold<Float>(MeanSquare{}, call.input(0), {-1});
        return normalised(call.input(0), means.broadcast({2, 2}).permute({1, 0}));
      }),
      op_of([](const Call& call) {
        const Value squares = map<Float>([](float x) { return x * x / 2; }, call.input(0));
        return normalised(call.input(0), fold<Float>(Sum{}, squares, {-1}, true));
      })};
  for (const OpClass& rms_norm : ways)
    BOOST_TEST(identical(rms_norm(halves_of({300, -300, 1e-4, 1e-4})), halves_of({1, -1, 1, 1})));
}

BOOST_AUTO_TEST_CASE(a_half_is_rounded_where_the_op_asks_or_overwrites_it) {
  const auto third = [](const Call& call) {
    return map<Float>([](float x) { return x / 3; }, call.input(0));
  };
  const Tensor x = halves_of({1, 1, 1, 1});
  const OpClass rounded =
      op_of([=](const Call& call) { return third(call).as(DType::float16).as(DType::float32); });
  BOOST_TEST(rounded(x).to_vector<float>()[0] == 1365 / 4096.0F);
  const OpClass overwritten = op_of([=](const Call& call) {
    const Value y = third(call);
    y.assign(call.constant(5.0F));
    return y.as(DType::float32);
  });
  BOOST_TEST(overwritten(x).to_vector<float>()[0] == 5);
}

BOOST_AUTO_TEST_SUITE_END()
