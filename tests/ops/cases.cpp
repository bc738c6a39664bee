// Every known answer in data/ops, however the call is made.
#include <opdock/registry.hpp>
#include <set>

#include "case_file.hpp"
#include "support/support.hpp"

namespace opdock::test {
namespace {

using Arrays = std::vector<Tensor>;

Arrays laid_out(Arrays tensors, Layout layout) {
  for (Tensor& tensor : tensors) tensor = with_layout(tensor, layout);
  return tensors;
}

/// Prepares for some tensors, and gives the result of a second run, on others and into dirty
/// memory.
Arrays run_prepared(const OpClass& op, const Case& known, Layout layout) {
  Args args = known.args;
  args.fixed_weights = true;
  const Arrays first_inputs = laid_out(known.inputs, layout);
  const PreparedOp prepared = op.prepare(first_inputs, args);
  Arrays outputs = prepared.allocate_outputs();
  prepared.run(first_inputs, outputs);

  for (const Tensor& output : outputs) output.copy_from(Tensor::scalar(101));
  const Arrays inputs = laid_out(known.inputs, layout);
  prepared.run(inputs, outputs);
  return op.updates_inputs() ? inputs : outputs;
}

Arrays run_directly(const OpClass& op, const Case& known, Layout layout) {
  Arrays inputs = laid_out(known.inputs, layout);
  Arrays outputs = op.run(inputs, known.args);
  if (op.updates_inputs()) {
    // Its case wants every input, which also shows that the others are left alone.
    const auto given =
        std::ranges::find(inputs, outputs.at(0).data(), [](const Tensor& x) { return x.data(); });
    if (given == inputs.end()) throw std::logic_error("it did not give an input that it updated");
    return inputs;
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    if (!identical(inputs[i], known.inputs[i])) throw std::logic_error("it changed an input");
  return outputs;
}

Verdict gives_the_answer(const Case& known, const std::function<Arrays()>& call) try {
  if (known.fails) return throws(call);
  const Arrays got = call();
  if (got.size() != known.want.size())
    return failed("got " + std::to_string(got.size()) + " outputs");
  for (size_t i = 0; i < got.size(); ++i) {
    Verdict verdict = close(got[i], known.want[i], known.rtol, known.atol);
    if (!verdict) return failed("output " + std::to_string(i) + ": " + verdict.message().str());
  }
  return passed();
} catch (const std::exception& error) {
  return failed(error.what());
}

void check_case(const Case& known) {
  if (known.fails && !default_registry().find(known.op)) {
    BOOST_TEST(throws([&] { default_registry().at(known.op); }, "there is no op"));
    return;
  }
  const OpClass op = default_registry().at(known.op);
  bool sound = true;  // One report for each case is enough.
  const auto check = [&](const char* manner, const std::function<Arrays()>& call) {
    if (!sound) return;
    Verdict verdict = gives_the_answer(known, call);
    sound = verdict;
    BOOST_TEST(sound, known.label << ", " << manner << ": " << verdict.message().str());
  };
  for_each_isa([&] {
    for_each_layout([&](Layout layout) {
      check("run directly", [&] { return run_directly(op, known, layout); });
      check("prepared", [&] { return run_prepared(op, known, layout); });
    });
  });
  for_each_thread_count([&] {
    if (op.updates_inputs() || known.fails) return;
    check("into strided outputs", [&] {
      Arrays outputs = laid_out(known.want, Layout::sliced);
      for (const Tensor& output : outputs) output.copy_from(Tensor::scalar(101));
      op.run_into(known.inputs, outputs, known.args);
      return outputs;
    });
  });
}

void check_file(const std::string& name) {
  const std::vector<Case> cases = read_cases(name);
  BOOST_TEST(!cases.empty());
  for (const Case& known : cases) {
    BOOST_TEST_CHECKPOINT(known.label);
    check_case(known);
  }
}

[[maybe_unused]] const bool added = add_suite("cases", case_files, check_file);

}  // namespace

BOOST_AUTO_TEST_CASE(every_op_has_a_known_answer) {
  const auto label = [](const OpClass& op) {
    return std::string(name(op.category())) + '/' + op.name();
  };
  std::set<std::string> answered;
  for (const std::string& file : case_files())
    for (const Case& known : read_cases(file))
      if (!known.fails) answered.insert(label(default_registry().at(known.op)));
  BOOST_TEST(default_registry().failures().empty());
  for (const OpClass& op : default_registry().ops())
    BOOST_TEST(answered.contains(label(op)), label(op) << " has no case in data/ops");
}

}  // namespace opdock::test
