// Einstein sums, as a series of batched matrix products.
#include "einsum.hpp"

#include "common/operands/product.hpp"

namespace opdock::onnx {
namespace {

/// A letter's code, or for an axis under an ellipsis, its place from the last of those: -1, -2, ...
using Labels = Shape;

bool has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

/// Those of `labels` that are, or are not, among `others`.
OPDOCK_PREPARING Labels filtered(Labels labels, const Labels& others, bool is_among) {
  std::erase_if(labels, [&](int64_t label) { return has(others, label) != is_among; });
  return labels;
}

OPDOCK_PREPARING int64_t count_letters(std::string_view text) {
  return std::ssize(text) - std::ranges::count(text, '.');
}

/// The labels of one term, whose ellipsis stands for `hidden` axes.
OPDOCK_PREPARING Labels parse(std::string_view text, int64_t hidden) {
  Labels labels;
  for (bool has_ellipsis = false; !text.empty();) {
    if (text.starts_with("...") && !std::exchange(has_ellipsis, true)) {
      labels = joined(labels, counting(-hidden, 0));
      text.remove_prefix(3);
      continue;
    }
    const char letter = static_cast<char>(text[0] | ('a' ^ 'A'));
    require(letter >= 'a' && letter <= 'z', "a term may hold only letters and one ellipsis");
    labels.push_back(text[0]);
    text.remove_prefix(1);
  }
  return labels;
}

/// A tensor with a different label on each axis.
struct Term {
  OPDOCK_PREPARING int64_t axis_of(int64_t label) const {
    return std::ranges::find(labels, label) - labels.begin();
  }

  OPDOCK_PREPARING Shape sizes_of(const Labels& some) const {
    Shape sizes;
    for (const int64_t label : some)
      sizes.push_back(has(labels, label) ? value.dim(axis_of(label)) : 1);
    return sizes;
  }

  /// With its axes in the order of `wanted`, which has all of its labels, and size 1 for the rest.
  OPDOCK_PREPARING Value arranged(const Labels& wanted) const {
    Shape order;
    for (const int64_t label : filtered(wanted, labels, true)) order.push_back(axis_of(label));
    return value.permute(order).reshape(sizes_of(wanted));
  }

  /// The same with two groups of labels, after those of the batch, each merged into one axis.
  OPDOCK_PREPARING Value matrices(const Labels& batch, const Labels& rows,
                                  const Labels& columns) const {
    return arranged(joined(joined(batch, rows), columns))
        .reshape(joined(sizes_of(batch),
                        {element_count(sizes_of(rows)), element_count(sizes_of(columns))}));
  }

  Value value;
  Labels labels;
};

/// A label that repeats takes the diagonal. Axes of size 1 are dropped, which lets them broadcast.
OPDOCK_PREPARING Term term_of(const Value& x, const Labels& given) {
  Labels labels;
  Shape sizes;
  Shape steps;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t first = std::ranges::find(given, given[axis]) - given.begin();
    require(x.dim(first) == x.dim(axis), "axes {} and {} of {} share a label, but not a size",
            first, axis, x.shape());
    if (x.dim(axis) == 1) continue;
    if (first == axis) {
      labels.push_back(given[axis]);
      sizes.push_back(x.dim(axis));
      steps.push_back(0);
    }
    steps[std::ranges::find(labels, given[axis]) - labels.begin()] += x.stride(axis);
  }
  return {x.view(0, sizes, steps), labels};
}

/// With all labels summed away but those that are `needed`.
OPDOCK_PREPARING Term summed(const Term& term, const Labels& needed) {
  const Labels kept = filtered(term.labels, needed, true);
  if (kept.size() == term.labels.size()) return term;
  const Value rows = term.matrices({}, kept, filtered(term.labels, needed, false));
  return {product(rows, number_like(rows, 1, {rows.dim(1)})).reshape(term.sizes_of(kept)), kept};
}

OPDOCK_PREPARING Term contracted(Term a, Term b, const Labels& needed) {
  a = summed(a, joined(needed, b.labels));
  b = summed(b, joined(needed, a.labels));
  const Labels shared = filtered(a.labels, b.labels, true);
  require(a.sizes_of(shared) == b.sizes_of(shared), "axes with one label have the sizes {} and {}",
          a.sizes_of(shared), b.sizes_of(shared));
  const Labels batch = filtered(shared, needed, true);
  const Labels depth = filtered(shared, needed, false);
  const Labels rows = filtered(a.labels, shared, false);
  const Labels columns = filtered(b.labels, shared, false);
  const Labels all = joined(joined(batch, rows), columns);
  if (depth.empty())
    return {Call(a.value.call()).invoke("multiply", {a.arranged(all), b.arranged(all)}), all};
  return {product(a.matrices(batch, rows, depth), b.matrices(batch, depth, columns))
              .reshape(joined(a.sizes_of(joined(batch, rows)), b.sizes_of(columns))),
          all};
}

/// Contracts the pair that grows the data least.
OPDOCK_PREPARING void contract_one_pair(std::vector<Term>& terms, const Labels& output) {
  const auto needed_without = [&](size_t i, size_t j) {
    Labels needed = output;
    for (size_t k = 0; k < terms.size(); ++k)
      if (k != i && k != j) needed = joined(needed, filtered(terms[k].labels, needed, false));
    return needed;
  };
  std::tuple<double, size_t, size_t> best{HUGE_VAL, 0, 1};
  for (size_t j = 1; j < terms.size(); ++j)
    for (size_t i = 0; i < j; ++i) {
      const Term& a = terms[i];
      const Term& b = terms[j];
      const Labels needed = needed_without(i, j);
      const double size = double(element_count(a.sizes_of(filtered(a.labels, needed, true)))) *
                          double(element_count(b.sizes_of(
                              filtered(filtered(b.labels, a.labels, false), needed, true))));
      best = std::min(best, {size - double(a.value.size()) - double(b.value.size()), i, j});
    }
  const auto [growth, i, j] = best;
  terms[i] = contracted(terms[i], terms[j], needed_without(i, j));
  terms.erase(terms.begin() + j);
}

}  // namespace

OPDOCK_PREPARING Value einsum(const Call& call) {
  constexpr int64_t most_terms = 32;
  auto equation = call.attribute<std::string>("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string_view inputs = std::string_view(equation).substr(0, arrow);
  require(call.input_count() <= most_terms, "takes at most {} inputs", most_terms);
  require(std::ranges::count(inputs, ',') + 1 == call.input_count(),
          "'{}' does not have a term for each of {} inputs", equation, call.input_count());
  std::vector<Term> terms;
  Labels all;
  for (int64_t k = 0; k < call.input_count(); ++k) {
    const std::string_view text = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(text.size() + 1, inputs.size()));
    const Value x = widened(input_like(call, k));
    const Labels labels = parse(text, x.rank() - count_letters(text));
    require(std::ssize(labels) == x.rank(), "term {} of '{}' does not suit shape {}", k, equation,
            x.shape());
    terms.push_back(term_of(x, labels));
    all = joined(all, labels);
  }

  const int64_t hidden = -std::ranges::min(joined(all, {0}));
  Labels output = counting(-hidden, 0);
  if (arrow != std::string::npos) {
    output = parse(std::string_view(equation).substr(arrow + 2), hidden);
  } else {
    for (int64_t letter = 'A'; letter <= 'z'; ++letter)
      if (std::ranges::count(all, letter) == 1) output.push_back(letter);
  }
  for (const int64_t label : output)
    require(has(all, label) && std::ranges::count(output, label) == 1,
            "the output of '{}' repeats a label, or has one that no input has", equation);
  while (terms.size() > 1) contract_one_pair(terms, output);
  return summed(terms[0], output).arranged(output).as(call.input(0).dtype());
}

}  // namespace opdock::onnx
