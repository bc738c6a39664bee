// Training steps of word2vec. Integer lists follow the fixed integers, end to end.
#include <numeric>

#include "aggregate.hpp"

namespace opdock::aggregate {
namespace {

/// Steps that move an output vector w, and gather in `error` how the hidden vector should move.
template <class T>
struct Learner {
  int64_t n;
  const T* table;  ///< The logistic function, over [-6, 6).
  int64_t table_len;
  T alpha;
  bool frozen;
  const T* hidden;
  T* error;

  void tree_step(T* w, int64_t code) const {
    if (const auto f = logistic(score(w))) move(w, (1 - static_cast<T>(code) - *f) * alpha);
  }

  void sampled_step(T* w, T label) const {
    const T d = score(w);
    if (const auto f = d > 6 ? 1 : d < -6 ? 0 : logistic(d)) move(w, (label - *f) * alpha);
  }

 private:
  T score(const T* w) const { return std::transform_reduce(hidden, hidden + n, w, T{0}); }

  std::optional<T> logistic(T d) const {
    const double index = (double{d} + 6) * static_cast<double>(table_len) / 12;
    if (!(index >= 0 && index < static_cast<double>(table_len))) return std::nullopt;
    return table[static_cast<int64_t>(index)];
  }

  void move(T* w, T gain) const {
    for (int64_t i = 0; i < n; ++i) error[i] += gain * w[i];
    if (!frozen)
      for (int64_t i = 0; i < n; ++i) w[i] += gain * hidden[i];
  }
};

void hierarchic_softmax(const Call& call) {
  const int64_t n = count_argument(call, 0, "n");
  const int64_t table_len = count_argument(call, 1, "table_len");
  const int64_t code = call.iarg(2);
  const bool frozen = call.iarg(3) != 0;
  const double alpha = call.param(0, 0.025);
  const Value h = Buffer(call, 0, "h").first(n);
  const Buffer w(call, 1, "w");
  const Value table = Buffer(call, 2, "table").first(table_len);
  const Buffer e(call, 3, "e");
  dispatch<Floats>(h.dtype(), [&]<class T>() {
    call.run({h, table}, {w.first(n), e.first(n)},
             [=](const Run&, const T* hidden, const T* logistic, T* weights, T* error) {
               Learner<T>{n, logistic, table_len, T(alpha), frozen, hidden, error}.tree_step(
                   weights, code);
             });
  });
  w.store();
  e.store();
}

/// One round. Its hidden vector is the mean of some rows of syn0 and, if frozen, of `infer`.
struct Round {
  int64_t n, neg_rounds, table_len, vocab, word, neg_len;
  bool frozen;
  double alpha;
  uint64_t seed;
  Shape points, codes;
  Shape context;    ///< Those rows,
  int64_t trained;  ///< and how many of the last of them learn, unless frozen.

  /// Reads the seven integers that skip_gram and cbow share from position `at`, and the lists that
  /// end the arguments from `lists_at`.
  Round(const Call& call, int64_t at, int64_t frozen_at, int64_t lists_at)
      : n(call.iarg(at)),
        neg_rounds(count_argument(call, at + 2, "neg_rounds")),
        table_len(count_argument(call, at + 3, "table_len")),
        vocab(call.iarg(at + 4)),
        word(call.iarg(at + 5)),
        neg_len(call.iarg(at + 6)),
        frozen(call.iarg(frozen_at) != 0),
        alpha(call.param(0, 0.025)),
        seed(call.param(1, 0) < 0 ? convert<int64_t>(call.param(1))
                                  : convert<uint64_t>(call.param(1, 0))),
        trained(0) {
    constexpr int64_t max_neg_rounds = 65536;
    require(n > 0, "n must be positive, but is {}", n);
    require(neg_rounds <= max_neg_rounds, "neg_rounds must be at most {}, but is {}",
            max_neg_rounds, neg_rounds);
    const int64_t hs_rounds = count_argument(call, at + 1, "hs_rounds");
    const Shape all = call.iargs();
    const int64_t expected = checked_sum(lists_at, checked_product(2, hs_rounds));
    require(std::ssize(all) == expected, "needs {} integer arguments with its lists, but got {}",
            expected, all.size());
    points.assign(all.begin() + lists_at, all.end() - hs_rounds);
    codes.assign(all.end() - hs_rounds, all.end());
  }

  template <class T>
  void run(const T* table, const T* neg_table, T* syn0, T* syn1, T* syn1neg, T* infer,
           T* scratch) const {
    T* hidden = scratch;
    T* error = scratch + n;
    const auto add = [&](const T* from, T* to) {
      for (int64_t i = 0; i < n; ++i) to[i] += from[i];
    };
    std::fill_n(scratch, 2 * n, 0);
    for (const int64_t row : context) add(syn0 + (row * n), hidden);
    if (frozen) add(infer, hidden);
    const auto count = static_cast<T>(std::max<int64_t>(1, std::ssize(context) + frozen));
    for (int64_t i = 0; i < n; ++i) hidden[i] /= count;

    const Learner<T> learner{n, table, table_len, T(alpha), frozen, hidden, error};
    for (size_t j = 0; j < points.size(); ++j) learner.tree_step(syn1 + (points[j] * n), codes[j]);
    if (neg_rounds > 0) learner.sampled_step(syn1neg + (word * n), 1);
    uint64_t r = seed;
    for (int64_t j = 0; j < neg_rounds; ++j) {
      r = (25214903917 * r) + 11;
      auto other = convert<int64_t>(neg_table[(r >> 16) % neg_len]);
      if (other <= 0 || other >= vocab) other = 1 + static_cast<int64_t>(r % (vocab - 1));
      if (other != word) learner.sampled_step(syn1neg + (other * n), 0);
    }

    if (frozen) return add(error, infer);
    for (const int64_t row : std::span(context).last(trained)) add(error, syn0 + (row * n));
  }
};

/// Checks every row that the round could touch, and runs it.
void train(const Call& call, const Round& round) {
  const Buffer syn0(call, 0, "syn0");
  const Buffer syn1(call, 1, "syn1");
  const Value table = Buffer(call, 2, "table").first(round.table_len);
  const Buffer syn1neg(call, 3, "syn1neg");
  const Buffer neg_table(call, 4, "neg_table");
  const Buffer infer(call, 5, "infer");
  const int64_t n = round.n;
  for (const int64_t row : round.context) syn0.require_row(row, n);
  for (const int64_t row : round.points) syn1.require_row(row, n);
  if (round.frozen) infer.require_row(0, n);
  if (round.neg_rounds > 0) {
    require(round.vocab > 1 && round.neg_len > 0,
            "negative sampling needs vocab > 1 and neg_len > 0, but they are {} and {}",
            round.vocab, round.neg_len);
    require(round.word >= 0 && round.word < round.vocab, "word {} is outside a vocabulary of {}",
            round.word, round.vocab);
    syn1neg.require_row(round.vocab - 1, n);
  }
  const Value negatives = neg_table.first(round.neg_rounds > 0 ? round.neg_len : 0);
  const Value scratch = call.allocate(table.dtype(), {2, n});
  dispatch<Floats>(table.dtype(), [&]<class T>() {
    call.run({table, negatives}, {syn0.flat(), syn1.flat(), syn1neg.flat(), infer.flat(), scratch},
             [round](const Run& run, const T* logistic, const T* words) {
               round.run(logistic, words, run.out<T>(0), run.out<T>(1), run.out<T>(2),
                         run.out<T>(3), run.out<T>(4));
             });
  });
  for (const Buffer& changed : {syn0, syn1, syn1neg, infer}) changed.store();
}

void skip_gram(const Call& call) {
  Round round(call, 1, 8, 9);
  if (!round.frozen) round.context = {call.iarg(0)};
  round.trained = 1;
  train(call, round);
}

void cbow(const Call& call) {
  constexpr int64_t fixed = 12;
  const int64_t count = count_argument(call, 7, "count");
  Round round(call, 0, 11, checked_sum(fixed, count));
  for (int64_t j = 0; j < count; ++j) round.context.push_back(call.iarg(fixed + j));
  round.trained = call.iarg(10) == 1 ? count : std::min(count, count_argument(call, 9, "labels"));
  train(call, round);
}

}  // namespace

void add_word2vec(Ops& ops) {
  constexpr auto tensors =
      "Its tensors are syn0, syn1, table, syn1neg, neg_table and infer; its lists follow the other "
      "integers.";
  const std::string sample =
      "float32[5,8] float32[4,8] float32[100] float32[5,8] float32[3]=1,4,2 float32[8] ";
  ops.op("hierarchic_softmax", {Category::aggregate, 0}, hierarchic_softmax)
      .updates_inputs()
      .doc("One step down word2vec's tree. Of the tensors h, w, table and e, it updates w and e.")
      .params("n,table_len,code,frozen,alpha=0.025")
      .sample("float32[3] float32[3] float32[100] float32[3] --iargs=3,100,1,0");
  ops.op("skip_gram", {Category::aggregate, 3}, skip_gram)
      .updates_inputs()
      .doc("One round of word2vec's skip-gram training.")
      .doc(tensors)
      .params(
          "row,n,hs_rounds,neg_rounds,table_len,vocab,word,neg_len,"
          "frozen,points[hs_rounds],codes[hs_rounds],alpha=0.025,seed=0")
      .sample(sample + "--iargs=2,8,2,3,100,5,1,3,0,0,3,1,0");
  ops.op("cbow", {Category::aggregate, 4}, cbow)
      .updates_inputs()
      .doc("One round of word2vec's bag-of-words training.")
      .doc(tensors)
      .params(
          "n,hs_rounds,neg_rounds,table_len,vocab,word,neg_len,count,"
          "unused,labels,train_words,frozen,context[count],points[hs_rounds],codes[hs_rounds],"
          "alpha=0.025,seed=0")
      .sample(sample + "--iargs=8,1,2,100,5,1,3,2,0,0,1,0,0,4,3,1");
}

}  // namespace opdock::aggregate
