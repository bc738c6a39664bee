// Ops that treat a tensor as a set. The sizes of their results depend on the elements, so the work
// is done while preparing. They sort, since a file could make a hash table take quadratic time.
// NaN equals nothing, itself included.
#include <numeric>

#include "search.hpp"

namespace opdock::search {
namespace {

/// The elements of an input that are not NaN, compared as `type`, in ascending order.
OPDOCK_PREPARING std::vector<Entry> sorted_entries(const Value& x, DType type) {
  std::vector<Entry> entries;
  dispatch<WideTypes>(wide_type(type), [&]<class T>() {
    const std::span<const T> all = elements<T>(x);
    entries.resize(all.size());
    for (int64_t i = 0; i < std::ssize(all); ++i) entries[i] = {sort_key(all[i]), i};
  });
  sort(entries);
  while (is_float(type) && !entries.empty() && entries.back().key == nan_key) entries.pop_back();
  return entries;
}

OPDOCK_PREPARING Value as_vector(const Call& call, const Shape& list) {
  return call.constant(list, {std::ssize(list)});
}

OPDOCK_PREPARING Value elements_at(const Call& call, const Value& x, const Shape& positions) {
  return dispatch<WideTypes>(wide_type(x.dtype()),
                             [&]<class T>() {
                               const std::span<const T> all = elements<T>(x);
                               std::vector<T> chosen(positions.size());
                               for (size_t i = 0; i < chosen.size(); ++i)
                                 chosen[i] = all[positions[i]];
                               return call.constant(chosen, {std::ssize(chosen)});
                             })
      .as(x.dtype());
}

OPDOCK_PREPARING void unique_values(const Call& call, bool with_counts) {
  const Value x = call.input(0);
  const std::vector<Entry> entries = sorted_entries(x, x.dtype());
  // For a repeat, `labels` at first holds the position of an earlier element of its value.
  Shape labels(x.size(), -1);
  for (size_t i = 1; i < entries.size(); ++i)
    if (entries[i].key == entries[i - 1].key) labels[entries[i].position] = entries[i - 1].position;
  Shape firsts;
  for (int64_t i = 0; i < std::ssize(labels); ++i) {
    const int64_t earlier = labels[i];
    labels[i] = earlier < 0 ? std::ssize(firsts) : labels[earlier];
    if (earlier < 0) firsts.push_back(i);
  }
  call.result(elements_at(call, x, firsts));
  call.result(as_vector(call, labels));
  if (!with_counts) return;
  Shape counts(firsts.size());
  for (const int64_t label : labels) ++counts[label];
  call.result(as_vector(call, counts));
}

void unique(const Call& call) { unique_values(call, false); }
void unique_with_counts(const Call& call) { unique_values(call, true); }

OPDOCK_PREPARING void listdiff(const Call& call) {
  const Value x = call.input(0);
  const Value y = call.input(1);
  const DType type = common_type(x.dtype(), y.dtype());
  const std::vector<Entry> entries = sorted_entries(x, type);
  const std::vector<Entry> unwanted = sorted_entries(y, type);
  Shape kept(x.size());
  std::iota(kept.begin(), kept.end(), int64_t{0});
  auto next = unwanted.begin();
  for (const Entry& entry : entries) {
    while (next != unwanted.end() && next->key < entry.key) ++next;
    if (next != unwanted.end() && next->key == entry.key) kept[entry.position] = -1;
  }
  std::erase(kept, -1);
  call.result(elements_at(call, x, kept));
  call.result(as_vector(call, kept));
}

}  // namespace

OPDOCK_PREPARING void add_sets(Ops& ops) {
  ops.op("unique", unique)
      .doc("The distinct values of x in order of appearance, and each element's index among them")
      .sample("int32[5]=4,1,4,2,1");
  ops.op("unique_with_counts", unique_with_counts)
      .doc("As unique, and also how often each value occurs")
      .sample("int32[5]=4,1,4,2,1");
  ops.op("listdiff", listdiff)
      .doc("The elements of x that are not in y, and their positions")
      .sample("int32[5]=4,1,4,2,1 int32[2]=1,3");
}

}  // namespace opdock::search
