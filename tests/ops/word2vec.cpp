// skip_gram as a trainer. Single rounds of all the aggregates are among the known answers.
#include <cmath>
#include <numeric>
#include <opdock/registry.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

// Words 1 to 4 occur only with each other, and so do 5 to 8. Word 0 is word2vec's end of sentence.
constexpr int64_t topic_size = 4;
constexpr int64_t vocab = 1 + (2 * topic_size);
constexpr int64_t n = 8;
constexpr int64_t table_len = 120;

int64_t topic_of(int64_t word) { return (word - 1) / topic_size; }

Tensor logistic_table() {
  std::vector<double> table(table_len);
  for (int64_t i = 0; i < table_len; ++i)
    table[i] = 1 / (1 + std::exp(6 - (12 * static_cast<double>(i) / table_len)));
  return Tensor::of(table);
}

/// How much less alike the least alike words of one topic are than the most alike of two; negative
/// once the topics are apart.
double overlap(const Tensor& vectors) {
  const auto dot = [data = vectors.data<double>()](int64_t a, int64_t b) {
    return std::inner_product(data + (a * n), data + ((a + 1) * n), data + (b * n), 0.0);
  };
  double within = 1;
  double across = -1;
  for (int64_t a = 1; a < vocab; ++a)
    for (int64_t b = 1; b < a; ++b) {
      const double cosine = dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
      if (topic_of(a) == topic_of(b)) {
        within = std::min(within, cosine);
      } else {
        across = std::max(across, cosine);
      }
    }
  return across - within;
}

/// Appends the inner nodes on the way to a word in a balanced tree, and then the turns taken. The
/// topics alternate among its leaves, so that the tree does not give them away.
void append_path(Shape& iargs, int64_t word) {
  const int64_t leaf = 8 + (2 * ((word - 1) % topic_size)) + topic_of(word);
  for (const int shift : {3, 2, 1}) iargs.push_back((leaf >> shift) - 1);
  for (const int shift : {2, 1, 0}) iargs.push_back((leaf >> shift) & 1);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(word2vec)

BOOST_AUTO_TEST_CASE(skip_gram_brings_words_with_shared_contexts_together) {
  const OpClass skip_gram = default_registry().at("aggregate/skip_gram");
  for (const bool by_tree : {false, true}) {
    BOOST_TEST_INFO_SCOPE((by_tree ? "hierarchic softmax" : "negative sampling"));
    const std::vector model{random_tensor(DType::float64, {vocab, n}, 1, -0.1, 0.1),
                            Tensor::zeros(DType::float64, {vocab, n}),
                            logistic_table(),
                            Tensor::zeros(DType::float64, {vocab, n}),
                            Tensor::of<double>({1, 2, 3, 4, 5, 6, 7, 8}),
                            Tensor::zeros(DType::float64, {n})};
    BOOST_TEST(overlap(model[0]) > 0);

    std::mt19937 corpus(2);
    for (int pair = 0; pair < 1500; ++pair) {
      const int64_t first = 1 + (pair % 2 * topic_size);
      const int64_t row = first + static_cast<int64_t>(corpus() % topic_size);
      const int64_t word = first + static_cast<int64_t>(corpus() % topic_size);
      Shape iargs{row, n, by_tree ? 3 : 0, by_tree ? 0 : 3, table_len, vocab, word, vocab - 1, 0};
      if (by_tree) append_path(iargs, word);
      skip_gram.run(model, {.params = {0.1, static_cast<double>(corpus())}, .iargs = iargs});
    }
    BOOST_TEST(overlap(model[0]) < -0.5);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
