// Counting the n-grams of rows of integers.
#include <map>

#include "onnx_search.hpp"

namespace opdock::onnx {
namespace {

/// The n-grams that are counted, as a tree. Node 0 is the root.
class Pool {
 public:
  OPDOCK_PREPARING Pool(const Call& call, int64_t shortest, int64_t longest) {
    const auto items = call.attribute<Shape>("pool_int64s");
    const auto columns = call.attribute<Shape>("ngram_indexes");
    const Shape starts = joined(call.attribute<Shape>("ngram_counts"), {std::ssize(items)});
    enum { tf, idf, tfidf };
    const int64_t mode = choice(call, "mode", {"TF", "IDF", "TFIDF"});
    adds_ = mode != idf;
    auto weights = call.attribute<std::vector<double>>("weights");
    if (mode == tf || weights.empty()) weights.assign(columns.size(), 1);
    require(weights.size() == columns.size(), "needs {} weights, but got {}", columns.size(),
            weights.size());
    require(starts[0] >= 0 && std::ranges::is_sorted(starts),
            "ngram_counts must rise, and stay within the pool");
    for (int64_t length = 1, gram = 0; length < std::ssize(starts); ++length)
      for (int64_t at = starts[length - 1]; at + length <= starts[length]; at += length, ++gram) {
        require(gram < std::ssize(columns) && columns[gram] >= 0, "n-gram {} has no index", gram);
        if (length >= shortest && length <= longest)
          insert(std::span(items).subspan(at, length), {columns[gram], float(weights[gram])});
      }
  }

  /// Counts each n-gram that begins at `first`, and takes every `step`th item before `last`.
  void count(const int64_t* row, int64_t first, int64_t last, int64_t step, float* counts) const {
    for (int64_t at = first, node = 0; at < last; at += step) {
      const auto found = children_.find({node, row[at]});
      if (found == children_.end()) return;
      node = found->second;
      const bool is_seen = at == first && step > 1;  // A single item is the same for every step.
      const auto [column, weight] = entries_[node];
      if (column >= 0 && !is_seen) counts[column] = (adds_ ? counts[column] : 0) + weight;
    }
  }

 private:
  struct Entry {
    int64_t column = -1;  ///< -1 for a node that ends no n-gram.
    float weight = 0;
  };

  void insert(std::span<const int64_t> gram, Entry entry) {
    int64_t node = 0;
    for (const int64_t item : gram) {
      const auto [child, is_new] = children_.try_emplace({node, item}, std::ssize(entries_));
      if (is_new) entries_.emplace_back();
      node = child->second;
    }
    entries_[node] = entry;
  }

  std::map<std::pair<int64_t, int64_t>, int64_t> children_;  ///< By node and item.
  std::vector<Entry> entries_{1};                            ///< By node.
  bool adds_;
};

OPDOCK_PREPARING Value tf_idf(const Call& call) {
  require(!call.has_attribute("pool_strings"), "strings are not supported");
  const Value x = expect_integer(expect_rank_from(call.input(0), 1, "x"), "x");
  const auto columns = call.attribute<Shape>("ngram_indexes");
  require(x.rank() <= 2 && !columns.empty(), "needs a vector or a matrix, and at least one n-gram");
  const int64_t width = checked_sum(std::ranges::max(columns), 1);
  const int64_t length = x.dim(-1);
  const int64_t steps = std::clamp<int64_t>(integer(call, "max_skip_count"), 0, length) + 1;
  const Value counts =
      call.allocate(DType::float32, joined(subshape(x.shape(), 0, x.rank() - 1), {width}));
  counts.assign(call.constant(0.0F));
  call.run({x}, {counts},
           [=, rows = x.rank() == 2 ? x.dim(0) : 1,
            pool = Pool(call, integer(call, "min_gram_length"), integer(call, "max_gram_length"))](
               const Run& /*run*/, const int64_t* items, float* out) {
             for (int64_t row = 0; row < rows; ++row)
               for (int64_t step = 1; step <= steps; ++step)
                 for (int64_t first = 0; first < length; ++first)
                   pool.count(items + (row * length), first, length, step, out + (row * width));
           });
  return counts;
}

}  // namespace

OPDOCK_PREPARING void add_ngrams(Ops& ops) {
  add(ops, "TfIdfVectorizer", "x", tf_idf,
      "how often each n-gram of a pool occurs in each row, weighted.")
      .attribute<std::string>("mode")
      .attribute<int64_t>("min_gram_length")
      .attribute<int64_t>("max_gram_length")
      .attribute<int64_t>("max_skip_count")
      .attribute<Shape>("ngram_counts")
      .attribute<Shape>("ngram_indexes")
      .optional_attribute<Shape>("pool_int64s")
      .optional_attribute<std::vector<std::string>>("pool_strings")
      .attribute("weights", std::vector<double>{})
      .sample(
          "int32[2,9] --attr=mode=TF --attr=min_gram_length=1 --attr=max_gram_length=2 "
          "--attr=max_skip_count=1 --attr=ngram_counts=0,2 --attr=ngram_indexes=0,1,2 "
          "--attr=pool_int64s=1,2,1,2");
}

}  // namespace opdock::onnx
