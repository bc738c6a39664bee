// SameDiff's named random ops. Those that draw numbers take their shape from their first input.
#include "common/formulas/incomplete_gamma.hpp"
#include "common/operands/integer_inputs.hpp"
#include "random.hpp"

namespace opdock::random_ops {
namespace {

using namespace common;

struct Uniforms {
  static constexpr int cost = 8;
  std::optional<Generator> own;  ///< Used instead of the run's generator.

  template <class T>
  void block(Stretch stretch, T* out) const {
    const Generator generator = own.value_or(stretch.generator);
    auto index = static_cast<uint32_t>(stretch.first);
    OPDOCK_INDEPENDENT
    for (int64_t i = 0; i < stretch.size; ++i, ++index)
      out[i] = random_uniform<T>(generator, index);
  }
};

/// Draws in [0, 1), in the type in which `dtype` is computed. A seed other than 0 fixes them.
Value uniforms(const Call& call, const Shape& shape, DType dtype, int64_t seed = 0) {
  const Uniforms draws{seed != 0 ? std::optional(Generator::seeded(seed)) : std::nullopt};
  return dispatch<Floats>(
      dtype, [&]<class T>() { return generate<T()>(call, draws, shape, {}, seed == 0); });
}

Shape shape_input(const Call& call) { return read_shape(call.input(0)); }

/// The offset is added as an integer, since float64 cannot tell large ones apart.
struct WholeBetween {
  static constexpr Isa widest = Isa::baseline;

  template <class T>
  T operator()(double share, T from, T to) const {
    const uint64_t span = uint64_t(std::max(from, to)) - uint64_t(std::min(from, to));
    return T(uint64_t(std::min(from, to)) + convert<uint64_t>(share * double(span)));
  }
};

Value uniform(const Call& call) {
  const DType type = coded_type(call, 0, DType::float32);
  const Value u =
      uniforms(call, shape_input(call), is_float(type) ? type : DType::float64, call.iarg(1, 0));
  const auto bound = [&](int64_t k) {
    const Value given =
        call.input_count() > 1 ? call.input(1 + k) : call.constant(call.param(k, k));
    require(given.size() == 1, "a bound must be a single value, but has shape {}", given.shape());
    return given.reshape({});
  };
  if (type == DType::uint64)
    return map<uint64_t(double, uint64_t, uint64_t)>(WholeBetween{}, u, bound(0), bound(1));
  if (!is_float(type))
    return map<int64_t(double, int64_t, int64_t)>(WholeBetween{}, u, bound(0), bound(1)).as(type);
  const auto between = [](auto share, auto from, auto to) {
    return std::isinf(to - from) ? ((1 - share) * from) + (share * to)
                                 : from + (share * (to - from));
  };
  return map<Floats>(between, u, bound(0).as(u.dtype()), bound(1).as(u.dtype())).as(type);
}

Value normal(const Call& call) {
  const DType type = call.dtype(DType::float32);
  return normal_draws(call, shape_input(call), type, call.param(0, 0), call.param(1, 1)).as(type);
}

Value exponential(const Call& call) {
  const DType type = call.dtype(DType::float32);
  const auto formula = [lambda = call.param(0, 1)]<class T>(T u) {
    return exponential_of(u, T(lambda));
  };
  return map<Floats>(formula, uniforms(call, shape_input(call), type)).as(type);
}

Value bernoulli(const Call& call) {
  const auto is_success = [p = float(call.param(0, 0.5))](float u) { return u <= p; };
  return map<bool(float)>(is_success, uniforms(call, shape_input(call), DType::float32))
      .as(call.dtype(DType::float32));
}

struct GammaDraw {
  static constexpr int cost = 10000;
  static constexpr Isa widest = Isa::baseline;

  double operator()(double u, double alpha, double beta) const {
    require_gamma_parameters(alpha, beta);
    return gamma_quantile(alpha, u) / beta;
  }
};

/// The least count whose cumulative probability reaches u, by steps from a guess.
struct PoissonDraw {
  static constexpr int cost = 5000;
  static constexpr Isa widest = Isa::baseline;

  double operator()(double u, double mean) const {
    require(mean >= 0 && mean <= largest_poisson_mean, "a mean must be from 0 to 1e9, but is {}",
            mean);
    if (mean == 0 || u == 0) return 0;
    double count = std::max(std::floor(mean + (rough_normal_quantile(u) * std::sqrt(mean))), 0.0);
    double chance = elementwise::gamma_leading_term(count, mean);
    double cumulative = elementwise::incomplete_gamma(count + 1, mean).upper;
    for (; count > 0 && cumulative - chance >= u; chance *= count-- / mean) cumulative -= chance;
    for (; cumulative < u && chance > 0; cumulative += chance) chance *= mean / ++count;
    return count;
  }
};

/// The type that the call asks for; else that of the distribution's first parameter, or float32.
DType sample_type(const Call& call) {
  return call.dtype(is_float(call.input(1).dtype()) ? call.input(1).dtype() : DType::float32);
}

Value gamma(const Call& call) {
  const Value alpha = call.input(1);
  const Value beta = call.input_count() > 2 ? call.input(2) : call.constant(1.0);
  const Shape shape = joined(shape_input(call), broadcast_shapes(alpha.shape(), beta.shape()));
  return map<double(double, double, double)>(GammaDraw{}, uniforms(call, shape, DType::float64),
                                             alpha, beta)
      .as(sample_type(call));
}

Value poisson(const Call& call) {
  const Shape shape = joined(shape_input(call), call.input(1).shape());
  return map<double(double, double)>(PoissonDraw{}, uniforms(call, shape, DType::float64),
                                     call.input(1))
      .as(sample_type(call));
}

/// ND4J's integer draw at an index, modulo `count`.
int64_t draw_below(Generator generator, int64_t index, int64_t count) {
  const uint64_t bits =
      (uint64_t{random_word(generator, index)} << 32) + random_word(generator, index >> 32);
  return static_cast<int64_t>(bits % INT64_MAX) % count;
}

/// Fisher and Yates's shuffle.
Value shuffle(const Call& call) {
  const Value x = call.input(0);
  if (x.rank() == 0 || x.size() == 0) return x;
  const Value y = call.allocate(x.dtype(), x.shape());
  y.assign(x);
  call.run(
      {}, {y},
      [rows = x.dim(0), bytes = x.size() / x.dim(0) * size_of(x.dtype())](const Run& run,
                                                                          std::byte* data) {
        for (int64_t row = rows - 1; row > 0; --row) {
          const int64_t other = draw_below(run.generator(), rows - 1 - row, row + 1);
          std::byte* first = data + (row * bytes);
          if (other != row) std::swap_ranges(first, first + bytes, data + (other * bytes));
        }
      },
      OD_DRAWS);
  return y;
}

Value crop(const Call& call) {
  const Value x = call.input(0);
  const Shape sizes = read_shape(call.input(1));
  require(std::ranges::equal(sizes, x.shape(), std::less_equal<>{}),
          "a crop of shape {} does not fit shape {}", sizes, x.shape());
  if (x.rank() == 0) return x;
  const Value whole = x.dense();
  const Value y = call.allocate(x.dtype(), sizes);
  const auto kernel = [sizes, room = x.shape(), steps = whole.strides(), size = y.size(),
                       width = size_of(x.dtype())](const Run& run, const std::byte* in,
                                                   std::byte* out) {
    const int64_t last = std::ssize(sizes) - 1;
    for (int64_t axis = 0; axis <= last; ++axis)
      in += draw_below(run.generator(), axis, room[axis] - sizes[axis] + 1) * steps[axis] * width;
    for (int64_t line = 0; line < size / sizes[last]; ++line) {
      int64_t offset = 0;
      for (int64_t axis = last - 1, rest = line; axis >= 0; rest /= sizes[axis--])
        offset += rest % sizes[axis] * steps[axis];
      out = std::copy_n(in + (offset * width), sizes[last] * width, out);
    }
  };
  call.run({whole}, {y}, kernel, OD_DRAWS);
  return y;
}

}  // namespace

void add_named(Ops& ops) {
  constexpr auto of_a_shape = "int64[2]=7,19 --seed=1";
  ops.op("randomuniform", uniform)
      .doc(
          "Uniform draws from `from` to `to`, which may be further inputs. Integers stay below "
          "`to`.")
      .params("from=0,to=1,type_code=5,seed=0")
      .sample(of_a_shape);
  ops.op("randomnormal", normal)
      .alias("random_normal")
      .doc("Normal draws.")
      .params("mean=0,stddev=1")
      .sample(of_a_shape);
  ops.op("random_exponential", exponential)
      .doc("Exponential draws of rate lambda.")
      .params("lambda=1")
      .sample(of_a_shape);
  ops.op("random_bernoulli", bernoulli)
      .doc("1 with probability p, else 0.")
      .params("p=0.5")
      .sample(of_a_shape);
  ops.op("random_gamma", gamma)
      .doc("Gamma draws for inputs (shape, alpha, rate?). The axes of the last two come last.")
      .sample("int64[1]=7 float32[3] float32[3] --seed=1");
  ops.op("random_poisson", poisson)
      .doc("Poisson draws for inputs (shape, means). The axes of the means come last.")
      .sample("int64[1]=7 float32[3] --seed=1");
  ops.op("random_shuffle", shuffle)
      .doc("x with its first axis in a random order.")
      .sample("float32[7,3] --seed=1");
  ops.op("random_crop", crop)
      .doc("A box of x at a random place, of the shape in the second input.")
      .sample("float32[7,9] int32[2]=3,4 --seed=1");
}

}  // namespace opdock::random_ops
