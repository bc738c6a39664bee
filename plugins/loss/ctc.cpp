// Connectionist temporal classification, by the forward algorithm on logarithms in float64.
#include <cmath>

#include "common/kernels/shares.hpp"
#include "common/operands/expect.hpp"
#include "loss.hpp"

namespace opdock::loss {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();

/// ln(e^a + e^b).
double either(double a, double b) {
  if (a == never || b == never) return a == never ? b : a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

template <class T>
struct Ctc {
  Shares examples;
  int64_t most_labels, most_frames, classes, blank;

  /// A path goes through the labels, with a blank before, between and after them.
  int64_t most_states() const { return (2 * most_labels) + 1; }

  void operator()(const Run& run, const int64_t* labels, const T* log_p,
                  const int64_t* label_counts, const int64_t* frame_counts, T* loss,
                  double* scratch) const {
    examples.for_each(run, 200 * most_frames * most_states(), [&](int64_t k, int64_t share) {
      require(label_counts[k] >= 0 && label_counts[k] <= most_labels && frame_counts[k] >= 0 &&
                  frame_counts[k] <= most_frames,
              "example {} has {} labels of at most {}, and {} frames of at most {}", k,
              label_counts[k], most_labels, frame_counts[k], most_frames);
      loss[k] = static_cast<T>(-log_likelihood(
          {labels + (k * most_labels), static_cast<size_t>(label_counts[k])},
          log_p + (k * most_frames * classes), frame_counts[k], scratch + (share * most_states())));
    });
  }

  double log_likelihood(std::span<const int64_t> labels, const T* log_p, int64_t frames,
                        double* reached) const {
    for (const int64_t label : labels)
      require(label >= 0 && label < classes, "label {} is not one of {} classes", label, classes);
    const int64_t last = 2 * std::ssize(labels);
    std::fill_n(reached, last + 1, never);
    reached[0] = 0;
    for (int64_t frame = 0; frame < frames; ++frame, log_p += classes)
      for (int64_t state = last; state >= 0; --state) {
        const bool is_label = state % 2 == 1;
        double paths = state > 0 ? either(reached[state], reached[state - 1]) : reached[0];
        if (is_label && state > 1 && labels[state / 2] != labels[(state / 2) - 1])
          paths = either(paths, reached[state - 2]);
        reached[state] = paths + log_p[is_label ? labels[state / 2] : blank];
      }
    return last > 0 ? either(reached[last], reached[last - 1]) : reached[0];
  }
};

Value ctc_loss(const Call& call) {
  const Value log_p = expect_rank(call.input(1), 3, "the log-probabilities");
  const Value labels = expect_rank(expect_integer(call.input(0), "the labels"), 2, "the labels");
  const int64_t batch = log_p.dim(0);
  const int64_t classes = log_p.dim(2);
  require(labels.dim(0) == batch, "labels {} must have a row for each of {} examples",
          labels.shape(), batch);
  const int64_t blank = call.iarg(0, 0);
  require(blank >= -classes && blank < classes, "blank {} is not one of {} classes", blank,
          classes);
  const auto lengths = [&](int64_t input) {
    return expect_shape(expect_integer(call.input(input), "the lengths"), {batch}, "the lengths");
  };
  return dispatch<Floats>(log_p.dtype(), [&]<class T>() {
    const Ctc<T> kernel{
        {call, batch}, labels.dim(1), log_p.dim(1), classes, blank < 0 ? blank + classes : blank};
    const Value loss = call.allocate(dtype_of<T>(), {batch});
    if (batch > 0)
      call.run({labels, log_p, lengths(2), lengths(3)},
               {loss, kernel.examples.scratch(call, DType::float64, kernel.most_states())}, kernel);
    return loss.as(log_p.dtype());
  });
}

}  // namespace

void add_ctc(Ops& ops) {
  ops.op("ctc_loss", ctc_loss)
      .doc(
          "The CTC loss of each example, for inputs (labels, log-probabilities [batch, frames, "
          "classes], label counts, frame counts).")
      .params("blank=0")
      .sample("int32[2,2]=1,2,1,1 float32[2,5,3] int32[2]=2,2 int32[2]=5,4 --iargs=0");
}

}  // namespace opdock::loss
