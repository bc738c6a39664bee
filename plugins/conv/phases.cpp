// A transposed convolution as a plain one. The positions of the result that are a stride apart form
// a phase, all of which take the same taps. So each phase is a convolution, with unit strides, and
// they run as one whose channels hold all the phases.
#include "common/operands/results.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

int64_t divide_down(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

/// [kernel..., oC / groups, iC] as [taps..., iC / groups, (groups, phases..., oC / groups)].
OPDOCK_PREPARING Value phase_weights(const Value& weights, const Window& window, int64_t groups) {
  const int64_t inputs = weights.dim(-1) / groups;
  Shape taps;
  Shape tap_steps;
  Shape channels{inputs, groups};
  Shape channel_steps{weights.stride(-1), inputs * weights.stride(-1)};
  int64_t last_tap = 0;
  for (int64_t i = 0; const WindowAxis& axis : window.spatial()) {
    const int64_t step = weights.stride(i++);
    taps.push_back(axis.kernel / axis.stride);
    tap_steps.push_back(-axis.stride * step);
    last_tap += (axis.kernel - axis.stride) * step;
    channels.push_back(axis.stride);
    channel_steps.push_back(step);
  }
  channels.push_back(weights.dim(-2));
  channel_steps.push_back(weights.stride(-2));
  return weights.view(last_tap, joined(taps, channels), joined(tap_steps, channel_steps))
      .reshape(joined(taps, {inputs, element_count(channels, 1)}));
}

}  // namespace

bool has_even_phases(const Call& call, const Window& window) {
  return !call.as_written() && std::ranges::all_of(window.spatial(), [](const WindowAxis& axis) {
    // A kernel far longer than x would mostly multiply padding.
    const int64_t taps = axis.kernel / axis.stride;
    return axis.dilation == 1 && axis.kernel % axis.stride == 0 &&
           std::max(taps, axis.input / axis.stride) <= axis.output + (axis.output / 2) + 1;
  });
}

OPDOCK_PREPARING Value by_phases(const Call& call, const Value& x, const Value& weights,
                                 const Window& window, int64_t groups) {
  Window plain{window.rank};
  Shape skipped;
  for (int64_t i = 0; const WindowAxis& axis : window.spatial()) {
    const int64_t taps = axis.kernel / axis.stride;
    const int64_t first = divide_down(axis.padding, axis.stride);
    const int64_t last = divide_down(axis.padding + axis.input - 1, axis.stride);
    plain.spatial()[i++] = {.input = axis.output,
                            .output = last + 1 - first,
                            .kernel = taps,
                            .padding = taps - 1 - first};
    skipped.push_back(axis.padding - (first * axis.stride));
  }
  const Value phases = grouped(call, x, phase_weights(weights, window, groups), plain);

  // Each axis of phases moves in behind its own axis of the images.
  const int64_t rank = window.rank;
  Value y = phases.reshape(joined(plain.image_shape(x.dim(0), &WindowAxis::output, groups),
                                  joined(window.list(&WindowAxis::stride), {weights.dim(-2)})));
  Shape shape = plain.image_shape(x.dim(0), &WindowAxis::output, groups * weights.dim(-2));
  for (int64_t i = 0; i < rank; ++i) {
    y = y.move_axis(rank + 2 + i, 2 + (2 * i));
    shape[1 + i] *= window.spatial()[i].stride;
  }
  y = y.reshape(shape);
  for (int64_t i = 0; i < rank; ++i) y = y.slice(1 + i, skipped[i], window.spatial()[i].input);
  return y;
}

}  // namespace opdock::conv
