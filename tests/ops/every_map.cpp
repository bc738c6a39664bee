// An element of an elementwise op has the same bits wherever it falls: in the body or the tail of a
// vector loop, and on any thread.
#include <opdock/registry.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

constexpr int64_t enough_for_threads = 150001;
constexpr int64_t lengths[] = {0, 1, 7, 17, 63, 130, 257, 2049};

/// A call in which element i of the result depends on element i of each input alone.
struct Map {
  OpClass op;
  std::vector<Tensor> inputs;

  Tensor operator()(int64_t first, int64_t count) const {
    std::vector<Tensor> parts = inputs;
    for (Tensor& part : parts) part = part.slice(0, first, count);
    return op.run(parts, {.scalar = 2.0, .params = {1, 2, 1, 3}}).at(0);
  }
};

/// Integers are positive, since dividing by zero is an error.
Tensor operand(DType dtype, uint64_t seed) {
  const Shape shape{enough_for_threads};
  if (dtype == DType::boolean) return random_tensor(DType::int8, shape, seed, 0, 2).astype(dtype);
  return random_tensor(dtype, shape, seed, is_float(dtype) ? -3 : 1, 7);
}

bool is_taken(const Map& map) {
  return !throws([&] { map(0, 1); }, "does not take");
}

void check_map(const Map& map, bool on_threads) {
  for_each_isa([&] {
    const Tensor whole = map(0, 4096);
    for (const int64_t length : lengths) {
      BOOST_TEST_INFO("length " << length);
      BOOST_TEST(identical(map(3, length), whole.slice(0, 3, length)));
    }
  });
  if (!on_threads) return;
  std::optional<Tensor> on_one_thread;
  for_each_thread_count([&] {
    const Tensor result = map(0, enough_for_threads);
    if (!on_one_thread) on_one_thread = result;
    BOOST_TEST(identical(result, *on_one_thread));
  });
}

void check_family(const std::string& family) {
  const bool is_binary = family == "pairwise" || family == "broadcast";
  std::vector<OpClass> ops = default_registry().ops();
  std::erase_if(ops, [&](const OpClass& op) {
    return !name(op.category()).starts_with(family) || op.name() == "is_max";  // A reduction.
  });
  BOOST_TEST(!ops.empty());

  std::vector<int> types_taken(ops.size());
  for (const DType dtype : all_types) {
    std::vector inputs{operand(dtype, 1)};
    if (is_binary) inputs.push_back(operand(dtype, 2));
    for (size_t i = 0; i < ops.size(); ++i) {
      BOOST_TEST_INFO_SCOPE(name(ops[i].category()) << '/' << ops[i].name() << ' ' << name(dtype));
      // How work is shared out does not depend on the type, so the first is enough.
      if (const Map map{ops[i], inputs}; is_taken(map)) check_map(map, types_taken[i]++ == 0);
    }
  }
  BOOST_TEST(std::ranges::count(types_taken, 0) == 0);
}

std::vector<std::string> families() { return {"transform", "scalar", "pairwise", "broadcast"}; }

[[maybe_unused]] const bool added = add_suite("every_map", families, check_family);

}  // namespace
}  // namespace opdock::test
