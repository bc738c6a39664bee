// Matrix products, convolutions and pooling against plain loops in double precision.
#include <array>
#include <cmath>
#include <opdock/opdock.hpp>
#include <random>
#include <unordered_set>

#include "support/support.hpp"

namespace opdock::test {
namespace {

using Triple = std::array<int64_t, 3>;

/// A convolution or pooling. The axes that its rank leaves out come first, and have size 1.
struct Geometry {
  Shape spatial(const Triple& all) const { return {all.end() - rank, all.end()}; }

  Shape images(const Triple& sizes, int64_t channels) const {
    Shape shape = spatial(sizes);
    shape.insert(shape.begin(), batch);
    shape.push_back(channels);
    return shape;
  }

  int64_t extent(int i) const { return ((kernel[i] - 1) * dilation[i]) + 1; }

  Triple output() const {
    Triple sizes{};
    for (int i = 0; i < 3; ++i)
      sizes[i] = mode == 0 ? ((input[i] + (2 * padding[i]) - extent(i)) / stride[i]) + 1
                           : (input[i] + stride[i] - 1) / stride[i];
    return sizes;
  }

  int64_t before(int i) const {
    if (mode == 0) return padding[i];
    return mode == 1 ? (((output()[i] - 1) * stride[i]) + extent(i) - input[i]) / 2 : extent(i) - 1;
  }

  /// Calls `visit(input pixel, tap, output pixel)` for each tap inside the input.
  void for_each_tap(const std::function<void(int64_t, int64_t, int64_t)>& visit) const {
    const Triple out = output();
    const Triple shift{before(0), before(1), before(2)};
    const auto coordinates = [](int64_t flat, const Triple& sizes) {
      return Triple{flat / sizes[2] / sizes[1] % sizes[0], flat / sizes[2] % sizes[1],
                    flat % sizes[2]};
    };
    const int64_t pixels = out[0] * out[1] * out[2];
    for (int64_t target = 0; target < batch * pixels; ++target)
      for (int64_t tap = 0; tap < kernel[0] * kernel[1] * kernel[2]; ++tap) {
        const Triple j = coordinates(target, out);
        const Triple t = coordinates(tap, kernel);
        int64_t source = target / pixels;
        bool inside = true;
        for (int i = 0; i < 3; ++i) {
          const int64_t at = (j[i] * stride[i]) + (t[i] * dilation[i]) - shift[i];
          inside = inside && at >= 0 && at < input[i];
          source = (source * input[i]) + at;
        }
        if (inside) visit(source, tap, target);
      }
  }

  Shape iargs(const Shape& rest) const {
    Shape all;
    for (const Triple& list : {kernel, stride, padding, dilation})
      all.insert(all.end(), list.end() - rank, list.end());
    all.push_back(mode);
    all.insert(all.end(), rest.begin(), rest.end());
    return all;
  }

  int64_t rank = 2, batch = 1, inputs = 1, outputs = 1, mode = 0;
  Triple input{1, 1, 1}, kernel{1, 1, 1}, stride{1, 1, 1}, padding{0, 0, 0}, dilation{1, 1, 1};
};

/// Seeded choices. Each is made the same way by every standard library.
class Choices {
 public:
  int64_t between(int64_t low, int64_t high) { return low + (engine_() % (high - low + 1)); }

  DType float_type() { return between(0, 3) == 0 ? DType::float64 : DType::float32; }

  Tensor tensor(DType dtype, const Shape& shape) { return random_tensor(dtype, shape, engine_()); }

  Geometry geometry(int64_t rank, int64_t last_mode) {
    const Shape counts{1, 2, 3, 7, 16, 19, 35, 70};
    Geometry g{rank, between(1, 2), counts[between(0, 5)], counts[between(0, 7)],
               between(0, last_mode)};
    for (int64_t i = 3 - rank; i < 3; ++i) {
      g.kernel[i] = between(1, rank == 3 ? 2 : 4);
      g.stride[i] = between(1, 3);
      g.dilation[i] = between(1, 2);
      g.padding[i] = between(0, (g.kernel[i] - 1) / 2);
      g.input[i] = g.extent(i) + between(0, i == 2 ? 12 : 3);
    }
    return g;
  }

 private:
  std::mt19937 engine_{7};
};

/// Channels-last images in `layout`.
Tensor in_layout(const Tensor& images, int64_t layout) {
  Shape axes{0, images.rank() - 1};
  for (int64_t axis = 1; axis < images.rank() - 1; ++axis) axes.push_back(axis);
  return layout == 1 ? images : images.permute(axes).contiguous();
}

/// Runs an op on every instruction set and thread count, with and without fixed weights.
void check(const std::string& op, const std::vector<Tensor>& inputs, Args args,
           const Tensor& want) {
  const double tolerance = want.dtype() == DType::float64 ? 1e-11 : 2e-4;
  BOOST_TEST_CONTEXT(fmt::format("{} of {} with {}", op, fmt::join(inputs[0].shape(), "x"),
                                 fmt::join(args.iargs, ",")))
  for_each_isa([&] {
    for_each_thread_count([&] {
      args.fixed_weights = !args.fixed_weights;
      const PreparedOp prepared = default_registry().at(Category::custom, op).prepare(inputs, args);
      const std::vector<Tensor> outputs = prepared.allocate_outputs();
      prepared.run(inputs, outputs);
      BOOST_TEST(close(outputs[0], want, 0, tolerance));
    });
  });
}

enum class Kind { dense, depthwise, transposed };

void check_convolution(Choices& choose, const std::string& op, Kind kind, const Geometry& g,
                       DType dtype) {
  const bool back = kind == Kind::transposed;
  const int64_t far_channels = kind == Kind::depthwise ? g.inputs * g.outputs : g.outputs;
  const Shape near = g.images(g.input, g.inputs);
  const Shape far = g.images(g.output(), far_channels);
  Shape weights_shape = g.spatial(g.kernel);
  weights_shape.insert(weights_shape.end(), {g.inputs, g.outputs});
  const Shape& result = back ? near : far;
  const Tensor x = choose.tensor(dtype, back ? far : near);
  const Tensor weights = choose.tensor(dtype, weights_shape);
  const Tensor bias = choose.tensor(dtype, {result.back()});

  const Tensor want = bias.astype(DType::float64).broadcast(result).clone();
  const Tensor wide_x = x.astype(DType::float64);
  const Tensor wide_weights = weights.astype(DType::float64);
  const auto* in = wide_x.data<double>();
  const auto* all_weights = wide_weights.data<double>();
  auto* out = want.data<double>();
  g.for_each_tap([&](int64_t source, int64_t tap, int64_t target) {
    const double* weight = all_weights + (tap * g.inputs * g.outputs);
    for (int64_t i = 0; i < g.inputs; ++i) {
      const int64_t from = (source * g.inputs) + i;
      const int64_t to = (target * far_channels) + (kind == Kind::depthwise ? i * g.outputs : 0);
      for (int64_t o = 0; o < g.outputs; ++o)
        out[back ? from : to + o] += in[back ? to + o : from] * *weight++;
    }
  });

  const int64_t layout = choose.between(0, 1);
  const WeightsFormat format = weights_formats()[choose.between(0, 2)];
  check(op, {in_layout(x, layout), convert_weights(weights, WeightsFormat::YXIO, format), bias},
        {.iargs = g.iargs({layout, ordinal(format)})}, in_layout(want.astype(dtype), layout));
}

void check_matmul(Choices& choose, int64_t batch, int64_t m, int64_t k, int64_t n) {
  const DType dtype = choose.float_type();
  const Tensor a = choose.tensor(dtype, {batch, m, k});
  const Tensor b = choose.tensor(dtype, {batch, k, n});
  const Tensor left = a.astype(DType::float64);
  const Tensor right = b.astype(DType::float64);
  const Tensor want = Tensor::zeros(DType::float64, {batch, m, n});
  for (int64_t row = 0; row < batch * m; ++row) {
    const double* x = left.data<double>() + (row * k);
    const double* y = right.data<double>() + (row / m * k * n);
    double* sums = want.data<double>() + (row * n);
    for (int64_t i = 0; i < k; ++i)
      for (int64_t j = 0; j < n; ++j) sums[j] += x[i] * *y++;
  }
  check("matmul",
        {with_layout(a, static_cast<Layout>(choose.between(0, 3))),
         with_layout(b, static_cast<Layout>(choose.between(0, 3)))},
        {}, want.astype(dtype));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(conv)

BOOST_AUTO_TEST_CASE(matmul_covers_every_tile_and_tail) {
  Choices choose;
  for (int64_t m = 1; m <= 7; ++m)
    for (const int64_t n : {1, 2, 10, 16, 24, 41, 64, 96, 125})
      check_matmul(choose, choose.between(1, 2), m, choose.between(1, 70), n);
}

BOOST_AUTO_TEST_CASE(matmul_covers_blocks_and_threads) {
  Choices choose;
  check_matmul(choose, 1, 150, 700, 67);
  check_matmul(choose, 1, 2, 1300, 330);
  check_matmul(choose, 1, 90, 1500, 1);
  check_matmul(choose, 5, 31, 90, 70);
}

BOOST_AUTO_TEST_CASE(convolutions_match_plain_loops) {
  Choices choose;
  const char* const names[] = {"conv1d", "conv2d", "conv3dnew"};
  for (int round = 0; round < 45; ++round)
    check_convolution(choose, names[round % 3], Kind::dense, choose.geometry(1 + (round % 3), 2),
                      choose.float_type());
}

BOOST_AUTO_TEST_CASE(deep_kernels_are_summed_in_blocks) {
  Choices choose;
  const Geometry long_runs{.inputs = 250, .outputs = 20, .input{1, 4, 5}, .kernel{1, 2, 3}};
  const Geometry many_runs{
      .inputs = 2, .outputs = 5, .input{1, 30, 30}, .kernel{1, 13, 13}, .dilation{1, 2, 2}};
  for (const Geometry& g : {long_runs, many_runs})
    check_convolution(choose, "conv2d", Kind::dense, g, DType::float32);
}

BOOST_AUTO_TEST_CASE(wide_three_by_three_kernels_match_plain_loops) {
  Choices choose;
  for (const Geometry& g :
       {Geometry{2, 2, 32, 35, 1, {1, 19, 22}, {1, 3, 3}},
        Geometry{2, 1, 43, 130, 0, {1, 13, 14}, {1, 3, 3}},
        Geometry{2, 1, 64, 40, 0, {1, 11, 14}, {1, 3, 3}, {1, 1, 1}, {0, 3, 1}}})
    check_convolution(choose, "conv2d", Kind::dense, g, DType::float32);
}

BOOST_AUTO_TEST_CASE(wide_kernels_along_one_axis_match_plain_loops) {
  Choices choose;
  for (const int64_t taps : {3, 4, 5, 7, 11}) {
    const Geometry g{1,
                     choose.between(1, 2),
                     43,
                     70,
                     taps % 3,
                     {1, 1, 290 + taps},
                     {1, 1, taps},
                     {1, 1, 1},
                     {0, 0, choose.between(0, 9)},
                     {1, 1, choose.between(1, 5)}};
    check_convolution(choose, "conv1d", Kind::dense, g, DType::float32);
  }
  check_convolution(choose, "conv2d", Kind::dense, {2, 1, 40, 37, 1, {1, 23, 7}, {1, 5, 1}},
                    DType::float32);
}

BOOST_AUTO_TEST_CASE(transposed_convolutions_in_even_phases_match_plain_loops) {
  Choices choose;
  for (int round = 0; round < 20; ++round) {
    Geometry g{.rank = 2 + (round % 2), .batch = 2, .inputs = choose.between(1, 9), .outputs = 3};
    for (int64_t i = 3 - g.rank; i < 3; ++i) {
      g.stride[i] = choose.between(1, 3);
      g.kernel[i] = g.stride[i] * choose.between(1, 2);
      g.padding[i] = choose.between(0, g.kernel[i] / 2);
      g.input[i] = (choose.between(2, 4) * g.stride[i]) + g.kernel[i] - (2 * g.padding[i]);
    }
    check_convolution(choose, g.rank == 2 ? "deconv2d" : "deconv3d", Kind::transposed, g,
                      choose.float_type());
  }
}

BOOST_AUTO_TEST_CASE(depthwise_convolutions_match_plain_loops) {
  Choices choose;
  for (int round = 0; round < 30; ++round) {
    Geometry g = choose.geometry(2, 1);
    g.inputs = std::exchange(g.outputs, choose.between(1, 2));
    check_convolution(choose, "depthwise_conv2d", Kind::depthwise, g, choose.float_type());
  }
}

BOOST_AUTO_TEST_CASE(transposed_convolutions_match_plain_loops) {
  Choices choose;
  for (int round = 0; round < 30; ++round) {
    Geometry g = choose.geometry(2 + (round % 2), 1);
    const Triple given = g.output();
    for (int i = 0; i < 3; ++i)
      g.input[i] = g.mode == 1 ? given[i] * g.stride[i]
                               : ((given[i] - 1) * g.stride[i]) + g.extent(i) - (2 * g.padding[i]);
    check_convolution(choose, g.rank == 2 ? "deconv2d" : "deconv3d", Kind::transposed, g,
                      choose.float_type());
  }
}

BOOST_AUTO_TEST_CASE(work_that_is_taken_in_turns_matches_plain_loops) {
  Choices choose;
  const Geometry flat{
      .batch = 2, .inputs = 16, .input{1, 70, 147}, .kernel{1, 9, 9}, .stride{1, 1, 2}};
  const Geometry solid{
      .rank = 3, .inputs = 24, .input{19, 21, 23}, .kernel{5, 5, 5}, .stride{2, 1, 2}};
  check_convolution(choose, "deconv2d", Kind::transposed, flat, DType::float32);
  check_convolution(choose, "deconv3d", Kind::transposed, solid, DType::float32);
  const Geometry multiplied{
      .inputs = 5, .outputs = 70, .input{1, 120, 120}, .kernel{1, 3, 3}, .stride{1, 9, 9}};
  check_convolution(choose, "depthwise_conv2d", Kind::depthwise, multiplied, DType::float32);
}

BOOST_AUTO_TEST_CASE(pooling_matches_plain_loops) {
  Choices choose;
  for (int round = 0; round < 30; ++round) {
    const Geometry g = choose.geometry(2 + (round % 2), 1);
    const int64_t channels = g.outputs;
    const Tensor x = choose.tensor(choose.float_type(), g.images(g.input, channels));
    const Shape shape = g.images(g.output(), channels);
    const std::vector<double> in = x.to_vector<double>();
    std::vector<double> largest(element_count(shape), -HUGE_VAL);
    std::vector<double> means(largest.size());
    std::vector<double> counts(largest.size());
    g.for_each_tap([&](int64_t source, int64_t /*tap*/, int64_t target) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t at = (target * channels) + c;
        largest[at] = std::max(largest[at], in[(source * channels) + c]);
        means[at] += in[(source * channels) + c];
        ++counts[at];
      }
    });
    const int64_t counts_padding = choose.between(0, 1);
    for (size_t i = 0; i < means.size(); ++i)
      means[i] /= counts_padding == 1 ? g.kernel[0] * g.kernel[1] * g.kernel[2] : counts[i];
    const int64_t layout = choose.between(0, 1);
    for (const auto& [kind, want] : {std::pair("max", largest), std::pair("avg", means)})
      check(fmt::format("{}pool{}", kind, g.rank == 2 ? "2d" : "3dnew"), {in_layout(x, layout)},
            {.iargs = g.iargs({counts_padding, layout})},
            in_layout(Tensor::of(want, shape).astype(x.dtype()), layout));
  }
}

BOOST_AUTO_TEST_CASE(wrong_weights_name_the_format_and_the_shape) {
  const Tensor x = Tensor::zeros(DType::float32, {1, 3, 6, 7});
  const Tensor oiyx = Tensor::zeros(DType::float32, {4, 3, 2, 5});
  const auto as_oyxi = [&] {
    default_registry().at("conv2d")(x, oiyx, {.iargs = {2, 5, 1, 1, 0, 0, 1, 1, 0, 0, 2}});
  };
  BOOST_TEST(throws(as_oyxi, "OYXI"));
  BOOST_TEST(throws(as_oyxi, "[4, 2, 5, 3]"));
}

BOOST_AUTO_TEST_CASE(weights_formats_have_names_and_an_order) {
  using enum WeightsFormat;
  BOOST_TEST(fmt::format("{:>5}", fmt::join(weights_formats(), "")) == " YXIO OIYX OYXI");
  BOOST_TEST((YXIO < OIYX && OIYX < OYXI));
  BOOST_TEST((std::unordered_set{YXIO, OIYX, OYXI, OIYX}.size() == 3U));
  for (int i = 0; const WeightsFormat format : weights_formats()) {
    BOOST_TEST(ordinal(format) == i++);
    BOOST_TEST((weights_format_of(name(format)) == format));
  }
  for (const char* text : {"", "oiyx", " OIYX", "OIYX ", "OIHW"})
    BOOST_CHECK_THROW(weights_format_of(text), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(weights_convert_between_all_formats) {
  const std::vector<std::array<Shape, 3>> orders{
      {{{0, 1, 2}, {2, 1, 0}, {2, 0, 1}}},
      {{{0, 1, 2, 3}, {3, 2, 0, 1}, {3, 0, 1, 2}}},
      {{{0, 1, 2, 3, 4}, {4, 3, 0, 1, 2}, {4, 0, 1, 2, 3}}}};
  for (const auto& order : orders) {
    Shape shape = order[0];
    for (int64_t& size : shape) size += 2;
    const Tensor yxio = random_tensor(DType::float16, shape, 1);
    for (const WeightsFormat from : weights_formats())
      for (const WeightsFormat to : weights_formats()) {
        const Tensor got = convert_weights(yxio.permute(order[ordinal(from)]), from, to);
        BOOST_TEST(got.is_contiguous());
        BOOST_TEST(identical(got, yxio.permute(order[ordinal(to)])));
      }
  }
  const Tensor matrix = Tensor::zeros(DType::float32, {2, 3});
  BOOST_TEST(
      throws([&] { convert_weights(matrix, WeightsFormat::YXIO, WeightsFormat::OIYX); }, "[2, 3]"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
