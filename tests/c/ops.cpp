#include <cmath>
#include <thread>

#include "c/handles.hpp"

using namespace opdock;
using namespace opdock::test;
using Values = std::vector<float>;

namespace {

struct Named : COp {
  explicit Named(const char* name) { BOOST_REQUIRE(ok(opdock_op_named(name, &handle))); }
};

template <class T = float>
std::vector<T> result_of(const char* op, const std::vector<opdock_tensor*>& inputs,
                         opdock_args args = {}) {
  args.size = sizeof args;
  CTensor result;
  BOOST_REQUIRE(
      ok(opdock_op_run(Named(op), inputs.data(), inputs.size(), &args, &result.handle, 1)));
  return elements_of<T>(result);
}

opdock_args with_attribute(const od_attribute& attribute) {
  opdock_args args{};
  args.attributes = &attribute;
  args.attribute_count = 1;
  return args;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(ops)

BOOST_AUTO_TEST_CASE(an_op_is_found_by_number_by_alias_and_by_name) {
  COp tanh, missing;
  BOOST_TEST(ok(opdock_op_at(OD_TRANSFORM_STRICT, 29, &tanh.handle)));
  BOOST_TEST(opdock_op_name(tanh) == "tanh");
  BOOST_TEST(opdock_op_category(tanh) == OD_TRANSFORM_STRICT);
  BOOST_TEST(contains(opdock_op_doc(tanh), "tangent"));
  BOOST_TEST(opdock_op_number(Named("transform_strict/tanh")) == 29);
  BOOST_TEST(opdock_op_name(Named("transform_strict/0")) == "abs");
  BOOST_TEST(result_of("tanh", {Borrowed({0.5}, {1})})[0] == std::tanh(0.5F),
             boost::test_tools::tolerance(1e-6F));
  BOOST_TEST(fails(opdock_op_named("matmull", &missing.handle), "matmul", OPDOCK_NOT_FOUND));
  BOOST_TEST(fails(opdock_op_at(OD_PAIRWISE, 60, &missing.handle), "retired", OPDOCK_NOT_FOUND));
  BOOST_TEST(fails(opdock_op_at(77, 0, &missing.handle), "category 77", OPDOCK_NOT_FOUND));
}

BOOST_AUTO_TEST_CASE(each_kind_of_argument_reaches_the_op) {
  const Borrowed x({1, 2, 3, 4, 5, 6}, {2, 3});
  const int64_t one = 1;
  const int64_t swapped[] = {1, 0};
  const double bounds[] = {2, 5};
  const Borrowed ten({10}, {});
  opdock_args args{};
  args.axes = {&one, 1};
  BOOST_TEST(result_of("reduce_same/sum", {x}, args) == (Values{6, 15}));
  (args = {}).scalar = ten;
  BOOST_TEST(result_of("scalar/add", {x}, args) == (Values{11, 12, 13, 14, 15, 16}));
  (args = {}).iargs = {swapped, 2};
  BOOST_TEST(result_of("permute", {x}, args) == (Values{1, 4, 2, 5, 3, 6}));
  (args = {}).params = bounds;
  args.param_count = 2;
  BOOST_TEST(result_of("clipbyvalue", {x}, args) == (Values{2, 2, 3, 4, 5, 5}));
  const Borrowed four({4}, {});
  BOOST_TEST(result_of("onnx.Clip", {x, nullptr, four}) == (Values{1, 2, 3, 4, 4, 4}));

  const od_attribute axis{"axis", OD_ATTRIBUTE_INTEGER, &one, 1};
  BOOST_TEST(result_of<int64_t>("onnx.ArgMax", {x}, with_attribute(axis)) == (Shape{2, 2}));
  const Borrowed fill({7}, {1});
  const od_attribute value{"value", OD_ATTRIBUTE_TENSOR, fill.handle, 1};
  CTensor sizes;
  BOOST_TEST(ok(opdock_tensor_borrow_const(&one, OD_INT64, 1, &one, nullptr, &sizes.handle)));
  BOOST_TEST(result_of("onnx.ConstantOfShape", {sizes}, with_attribute(value)) == Values{7});
}

BOOST_AUTO_TEST_CASE(a_seed_repeats_the_draws) {
  const int64_t count = 8;
  const od_ints shape{&count, 1};
  const uint64_t seed = 0;
  opdock_args args{};
  args.shape = &shape;
  args.dtype = OD_FLOAT64;
  const auto draw = [&] { return result_of<double>("random/uniform", {}, args); };
  BOOST_TEST((draw() != draw()));
  args.seed = &seed;
  BOOST_TEST((draw() == draw()));
}

BOOST_AUTO_TEST_CASE(an_op_writes_into_borrowed_memory_and_gives_several_outputs) {
  const Borrowed x({1, 2, 3, 4}, {4});
  BOOST_TEST(ok(opdock_op_run_into(Named("square"), &x.handle, 1, nullptr, &x.handle, 1)));
  BOOST_TEST(x.elements == (Values{1, 4, 9, 16}));
  opdock_tensor* halves[2];
  BOOST_REQUIRE(ok(opdock_op_run(Named("onnx.Split"), &x.handle, 1, nullptr, halves, 2)));
  BOOST_TEST(elements_of(halves[1]) == (Values{9, 16}));
  for (opdock_tensor* half : halves) opdock_tensor_free(half);
  BOOST_TEST(fails(opdock_op_run(Named("tanh"), &x.handle, 1, nullptr, halves, 2), "it gives 1"));
  BOOST_TEST((halves[0] == nullptr && halves[1] == nullptr));
}

BOOST_AUTO_TEST_CASE(a_plugin_adds_its_ops) {
  BOOST_TEST(fails(opdock_load_plugin("/no/such.so"), "/no/such.so"));
  BOOST_TEST(ok(opdock_load_plugin(build_path("tests/plugins/libsoft_clip.so").c_str())));
  const double limit = 3;
  const od_attribute attribute{"limit", OD_ATTRIBUTE_FLOAT, &limit, 1};
  BOOST_TEST(result_of("acme.soft_clip", {Borrowed({3}, {1})}, with_attribute(attribute)) ==
             Values{1.5});
}

BOOST_AUTO_TEST_CASE(options_of_an_earlier_or_a_later_release_are_understood) {
  const Borrowed x({1, 2, 3, 4}, {2, 2});
  const Named sum("reduce_same/sum");
  struct {
    opdock_args args;
    int64_t later;
  } given{};
  given.args.keep_dims = 1;
  const auto rank_with = [&](size_t size) {
    given.args.size = size;
    CTensor result;
    const opdock_status status = opdock_op_run(sum, &x.handle, 1, &given.args, &result.handle, 1);
    return status == OPDOCK_OK ? opdock_tensor_rank(result) : -1;
  };
  BOOST_TEST(rank_with(offsetof(opdock_args, keep_dims)) == 0);
  BOOST_TEST(rank_with(sizeof given) == 2);
  given.later = 1;
  BOOST_TEST(rank_with(sizeof given) == -1);
  BOOST_TEST(contains(opdock_last_error(), "sets a member that opdock"));
  BOOST_TEST(rank_with(0) == -1);
  BOOST_TEST(rank_with(sizeof(opdock_args*)) == -1);
  BOOST_TEST(contains(opdock_last_error(), "set it to sizeof(opdock_args)"));
  BOOST_TEST(std::has_unique_object_representations_v<opdock_args>);
}

BOOST_AUTO_TEST_CASE(bad_calls_give_the_core_s_message) {
  const Borrowed x({1, 2, 3}, {3});
  const Named matmul("matmul");
  CTensor y;
  const auto run = [&](opdock_args args) {
    args.size = sizeof args;
    return opdock_op_run(matmul, &x.handle, 1, &args, &y.handle, 1);
  };
  BOOST_TEST(fails(run({}), "matmul"));
  BOOST_TEST(contains(opdock_last_error(), "float32[3]"));
  opdock_args args{};
  args.axes = {nullptr, 2};
  BOOST_TEST(fails(run(args), "the axes is null"));
  (args = {}).param_count = -1;
  BOOST_TEST(fails(run(args), "the params is -1"));
  (args = {}).scalar = x;
  BOOST_TEST(fails(run(args), "must be one number"));
  const od_text text{nullptr, 4};
  BOOST_TEST(
      fails(run(with_attribute({"mode", OD_ATTRIBUTE_TEXT, &text, 1})), "text that is null"));
  BOOST_TEST(fails(run(with_attribute({"mode", 99, &text, 1})), "unknown type"));
  BOOST_TEST(fails(opdock_op_run(nullptr, &x.handle, 1, nullptr, &y.handle, 1), "the op is null"));
  BOOST_TEST(fails(opdock_op_run(matmul, nullptr, 2, nullptr, &y.handle, 1), "inputs is null"));
  BOOST_TEST(fails(opdock_op_run_into(matmul, &x.handle, 1, nullptr, &y.handle, 1), "is null"));
  BOOST_TEST(fails(opdock_set_threads(0), "from 1 to 1024"));
}

BOOST_AUTO_TEST_CASE(each_thread_has_its_own_message) {
  BOOST_TEST(fails(opdock_set_threads(-5), "-5 threads"));
  std::string before, after;
  std::thread([&] {
    before = opdock_last_error();
    opdock_set_threads(-6);
    after = opdock_last_error();
  }).join();
  BOOST_TEST(before.empty());
  BOOST_TEST(contains(after, "-6 threads"));
  BOOST_TEST(contains(opdock_last_error(), "-5 threads"));
}

BOOST_AUTO_TEST_SUITE_END()
