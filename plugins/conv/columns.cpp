// Images as their windows, [batch, channels, kH, kW, rows, columns], and back.
#include "conv/columns.hpp"

#include "common/operands/expect.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

OPDOCK_PREPARING Value im2col(const Call& call) {
  Window window = read_window(call, 2);
  if (window.mode == Mode::causal) window.mode = Mode::same;
  Value x = ImageLayout(0, 2).to_channels_last(call.input(0));
  fit_window(window, x.shape());
  const Shape shape{x.dim(0),
                    x.dim(3),
                    window.axes[1].kernel,
                    window.axes[2].kernel,
                    window.axes[1].output,
                    window.axes[2].output};
  if (element_count(shape) == 0) return call.allocate(x.dtype(), shape);
  for (int64_t i = 1; WindowAxis & axis : window.spatial()) {
    // As in ND4J, the mode decides only the size of the result, and not the padding.
    axis.padding = call.iarg(3 + i);
    require(axis.padding >= 0, "paddings must not be negative, but one is {}", axis.padding);
    checked_product(2,
                    checked_sum(axis.padding, axis.input));  // Fails if a position could overflow.
    if (call.param(0, 0) != 0) {
      Shape sizes = x.shape();
      sizes[i] = std::max(checked_sum(axis.padding, axis.input),
                          ((axis.output - 1) * axis.stride) + axis.extent());
      const Value padded = call.allocate(x.dtype(), sizes);
      padded.assign(call.constant(call.param(0)));
      padded.slice(i, std::exchange(axis.padding, 0), std::exchange(axis.input, sizes[i]))
          .assign(x);
      x = padded;
    }
    ++i;
  }
  return windows_of(x, window).permute({0, 5, 3, 4, 1, 2});
}

OPDOCK_PREPARING Value col2im(const Call& call) {
  const Value columns = expect_rank(expect_float(call.input(0), "the columns"), 6, "the columns");
  Window window{2};
  for (int64_t i = 0; WindowAxis & axis : window.spatial()) {
    axis = {.input = call.iarg(4 + i),
            .output = columns.dim(4 + i),
            .kernel = columns.dim(2 + i),
            .stride = call.iarg(i),
            .dilation = call.iarg(6 + i),
            .padding = call.iarg(2 + i)};
    require(axis.stride > 0 && axis.dilation > 0 && axis.padding >= 0 && axis.input >= 0,
            "strides and dilations must be positive, and the rest not negative, but they are {}",
            call.iargs());
    // Fails if a position could overflow.
    checked_sum(checked_sum(checked_product(axis.output, axis.stride), axis.extent()),
                checked_sum(axis.padding, axis.input));
    ++i;
  }
  const Value windows = columns.permute({0, 4, 5, 2, 3, 1}).as(compute_type(columns.dtype()));
  return sum_of_windows(call, windows, window).as(columns.dtype()).move_axis(-1, 1);
}

}  // namespace

OPDOCK_PREPARING void add_columns(Ops& ops) {
  ops.op("im2col", &im2col)
      .doc("the windows of NCHW images, as [N, C, kH, kW, rows, columns]")
      .params("kH,kW,sH,sW,pH,pW,dH,dW,mode,padding_value=0")
      .sample("float32[2,3,6,7] --iargs=3,2,2,1,1,0,1,2,0");
  ops.op("col2im", &col2im)
      .doc("NCHW images of a given size, as the sum of windows laid out as by im2col")
      .params("sH,sW,pH,pW,height,width,dH,dW")
      .sample("float32[2,3,2,2,4,5] --iargs=1,2,0,1,5,8,1,1");
}

}  // namespace opdock::conv
