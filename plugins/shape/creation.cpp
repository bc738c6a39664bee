// Ops that make a tensor from a few numbers.
#include <cmath>

#include "common/formulas/float_format.hpp"
#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

OPDOCK_PREPARING Value fill(const Call& call) {
  const Shape sizes = read_shape(call.input(0));
  if (call.input_count() > 1) {
    const Value value = call.input(1);
    require(value.size() == 1, "needs a single value, but got shape {}", value.shape());
    return value.reshape({}).as(call.dtype(value.dtype())).broadcast(sizes);
  }
  if (!call.params().empty())
    return call.constant(call.param(0)).as(call.dtype(DType::float32)).broadcast(sizes);
  require(!call.iargs().empty(), "needs a value, as the second input or as an argument");
  return call.constant(call.iarg(0)).as(call.dtype(DType::int64)).broadcast(sizes);
}

OPDOCK_PREPARING Value filled_like(const Call& call, bool value) {
  const Value x = call.input(0);
  return call.constant(value).as(call.dtype(x.dtype())).broadcast(x.shape());
}

Value zeros_as(const Call& call) { return filled_like(call, false); }
Value ones_as(const Call& call) { return filled_like(call, true); }

/// ND4J may leave the memory as it finds it. Zeros are one such outcome.
OPDOCK_PREPARING Value create(const Call& call) {
  return call.constant(false).as(coded_type(call, 1)).broadcast(read_shape(call.input(0)));
}

/// As in ND4J, the least of a float type is its least positive normal number.
OPDOCK_PREPARING Value limit_of_type(const Call& call) {
  const DType type = coded_type(call, 0);
  require(call.iarg(1) == 0 || call.iarg(1) == 1,
          "the limit must be 0 (the least) or 1 (the greatest), but is {}", call.iarg(1));
  const bool greatest = call.iarg(1) == 1;
  if (compute_type(type) != type) {
    const FloatFormat half = float_format(type);
    return call.constant(greatest ? half.greatest : std::ldexp(1.0, half.least_exponent)).as(type);
  }
  return dispatch<AllTypes>(type, [&]<class T>() {
    return call.constant(greatest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min());
  });
}

OPDOCK_PREPARING Value eye(const Call& call) {
  Shape given = without_order_marker(call.iargs());
  if (given.empty())
    for (const Value& input : call.inputs()) given = joined(given, read_shape(input));
  require(!given.empty(), "needs the number of rows, as an integer argument or as an input");
  for (const int64_t size : given) require(size >= 0, "sizes {} must not be negative", given);
  if (given.size() == 1) given.push_back(given[0]);
  const Value matrix = call.allocate(call.dtype(DType::float32), subshape(given, 0, 2));
  if (matrix.size() > 0) {
    matrix.assign(call.constant(false));
    diagonals(matrix).assign(call.constant(true));
  }
  return matrix.broadcast(joined(subshape(given, 2), matrix.shape()));
}

/// (start, limit, step), given the limit alone, the first two, or all.
template <class T>
std::array<T, 3> bounds(const std::vector<T>& given) {
  require(!given.empty(), "needs a limit, as an input or as an argument");
  if (given.size() == 1) return {0, given[0], 1};
  require(given.size() == 2 || given[2] != 0, "the step must not be 0");
  return {given[0], given[1], given.size() > 2 ? given[2] : 1};
}

OPDOCK_PREPARING Value integer_range(const Call& call, const Shape& given) {
  const auto [start, limit, step] = bounds(given);
  uint64_t count = 0;
  if (step > 0 ? start < limit : start > limit) {
    const uint64_t distance =
        static_cast<uint64_t>(std::max(start, limit)) - std::min(start, limit);
    count = ((distance - 1) / (step > 0 ? step : -static_cast<uint64_t>(step))) + 1;
  }
  require(count <= std::numeric_limits<int64_t>::max(), "the range {} is too long", given);
  return generate<int64_t()>(call, Progression{start, step}, {static_cast<int64_t>(count)});
}

/// Each term is computed afresh, so that errors do not add up.
struct RealProgression {
  double start, step;

  void block(Stretch stretch, double* out) const {
    for (int64_t i = 0; i < stretch.size; ++i)
      out[i] = start + (static_cast<double>(stretch.first + i) * step);
  }
};

/// Bounds that came as float32 are counted in float32, as TensorFlow does: in double, 0.3f / 0.1f
/// is over 3, and the limit itself would be included.
OPDOCK_PREPARING Value real_range(const Call& call, const std::vector<double>& given, bool single) {
  const auto [start, limit, step] = bounds(given);
  const double count = std::ceil(single ? (static_cast<float>(limit) - static_cast<float>(start)) /
                                              static_cast<float>(step)
                                        : (limit - start) / step);
  require(std::isfinite(step) && std::isfinite(count) && count < 0x1p63,
          "cannot count from {} to {} in steps of {}", start, limit, step);
  return generate<double()>(call, RealProgression{start, step},
                            {static_cast<int64_t>(std::max(count, 0.0))});
}

OPDOCK_PREPARING Value range(const Call& call) {
  std::vector<Value> in = call.inputs();
  if (in.empty())
    return call.iargs().empty()
               ? real_range(call, call.params(), false).as(call.dtype(DType::float32))
               : integer_range(call, call.iargs()).as(call.dtype(DType::int64));
  if (in.size() > 3) in.erase(in.begin() + 3, in.end());
  const DType type = result_type(in);
  if (is_float(type)) {
    std::vector<double> given(in.size());
    bool single = true;
    for (size_t k = 0; k < in.size(); ++k) {
      given[k] = in[k].read_one<double>();
      single = single && is_float(in[k].dtype()) && in[k].dtype() != DType::float64;
    }
    return real_range(call, given, single).as(call.dtype(type));
  }
  Shape given(in.size());
  for (size_t k = 0; k < in.size(); ++k) given[k] = read_integer(in[k], "each bound");
  return integer_range(call, given).as(call.dtype(type));
}

/// Points from `start` to `stop`, both of which are met exactly.
struct EvenlySpaced {
  int64_t intervals;

  void block(Stretch stretch, double* out, const double* start, const double* stop) const {
    for (int64_t i = 0; i < stretch.size; ++i) {
      const int64_t position = stretch.first + i;
      const double step = (stop[i] - start[i]) / static_cast<double>(intervals);
      out[i] = position == intervals ? stop[i] : start[i] + (static_cast<double>(position) * step);
    }
  }
};

OPDOCK_PREPARING Value lin_space(const Call& call) {
  const bool from_inputs = call.input_count() > 0;
  const int64_t count =
      call.input_count() > 2 ? read_integer(call.input(2), "the count") : call.iarg(0);
  require(count >= 0, "the count must not be negative, but is {}", count);
  std::vector<Value> ends;
  for (const int64_t k : {0, 1}) {
    const Value end = from_inputs ? call.input(k) : call.constant(call.param(k));
    require(end.size() == 1, "each end must be a single value, but got shape {}", end.shape());
    ends.push_back(end.reshape({}));
  }
  const DType type = result_type(ends);
  const EvenlySpaced points{std::max<int64_t>(count - 1, 1)};
  return generate<double(double, double)>(call, points, {count}, ends)
      .as(call.dtype(from_inputs && is_float(type) ? type : DType::float32));
}

}  // namespace

OPDOCK_PREPARING void add_creation(Ops& ops) {
  ops.op("fill", fill)
      .doc("A tensor of the shape in the first input, full of the second input or the argument")
      .params("value")
      .sample("int32[2]=2,3 float32[]");
  ops.op("zeros_as", zeros_as).alias("zeroslike,zeros_like").doc("Zeros in the shape of x");
  ops.op("ones_as", ones_as).doc("Ones in the shape of x");
  ops.op("create", create)
      .doc("Zeros of the shape in the input")
      .params("order,type_code")
      .sample("int64[2]=2,3 --iargs=99,5");
  ops.op("min_max_datatype", limit_of_type)
      .doc(
          "The least or greatest value of a type; the least float is the least positive normal one")
      .params("type_code,greatest")
      .sample("--iargs=5,1");
  ops.op("eye", eye)
      .doc("Matrices with ones on the diagonal and zeros elsewhere")
      .params("rows,columns=rows,batch...")
      .sample("--iargs=3,4");
  ops.op("range", range)
      .doc(
          "start, start + step, ... short of limit, from inputs or arguments; one value is the "
          "limit")
      .params("start=0,limit,step=1")
      .sample("--iargs=9,0,-2")
      .sample("float32[]=0.5 float32[]=4");
  ops.op("lin_space", lin_space)
      .doc("Evenly spaced numbers from start to stop inclusive, from inputs or arguments")
      .params("start,stop,count")
      .sample("float32[] float32[] int32[]=5");
}

}  // namespace opdock::shape_ops
