#include <opdock/legacy_op_mapper.hpp>

#include "boundary.hpp"

using namespace opdock;
using namespace opdock::c;

struct opdock_op {
  OpClass held;
};

namespace {

Shape integers(od_ints given, const char* what) {
  const std::span all = list(given.data, given.count, what);
  return {all.begin(), all.end()};
}

Attributes attributes_of(const opdock_args& given) {
  Attributes attributes;
  for (const od_attribute& each : list(given.attributes, given.attribute_count, "the attributes")) {
    Attribute value = detail::attribute_from(each);
    if (each.type == OD_ATTRIBUTE_TENSOR)
      value = static_cast<const opdock_tensor*>(each.data)->held;
    ensure(attributes.emplace(each.name, std::move(value)).second, "attribute '{}' is given twice",
           std::string_view(each.name));
  }
  return attributes;
}

Args args_of(const opdock_args& given) {
  Args args;
  if (given.scalar != nullptr) args.scalar = detail::scalar_of(given.scalar->held);
  for (const double param : list(given.params, given.param_count, "the params"))
    args.params.push_back(param);
  args.iargs = integers(given.iargs, "the iargs");
  for (const int64_t flag : integers(given.bargs, "the bargs")) args.bargs.push_back(flag != 0);
  for (const int64_t code : integers(given.dargs, "the dargs"))
    args.dargs.push_back(DType{static_cast<int32_t>(code)});
  args.axes = integers(given.axes, "the axes");
  args.attributes = attributes_of(given);
  if (given.shape != nullptr) args.shape = integers(*given.shape, "the sizes");
  if (given.seed != nullptr) args.seed = *given.seed;
  if (given.dtype != 0) args.dtype = DType{given.dtype};
  args.threads = given.threads;
  args.opset = given.opset;
  args.keep_dims = given.keep_dims != 0;
  args.all_distances = given.all_distances != 0;
  return args;
}

struct OpCall {
  OpCall(opdock_tensor* const* tensors, size_t count, const opdock_args* given, size_t outputs)
      : args(args_of(current(given, "opdock_args"))) {
    ensure(std::in_range<int>(outputs), "{} outputs cannot be wanted", outputs);
    args.outputs = static_cast<int>(outputs);
    for (int64_t position = 0; const opdock_tensor* input : list(tensors, count, "the inputs")) {
      input != nullptr ? inputs.push_back(input->held) : args.absent_inputs.push_back(position);
      ++position;
    }
  }

  Args args;
  std::vector<Tensor> inputs;
};

}  // namespace

opdock_status opdock_op_at(int32_t category, int64_t number, opdock_op** op) {
  return give(op, [&] {
    return new opdock_op{LegacyOpMapper::get_legacy_op_class_for_id(Category{category}, number)};
  });
}

opdock_status opdock_op_named(const char* name, opdock_op** op) {
  return give(op, [&] { return new opdock_op{detail::op_named(required(name, "the name"))}; });
}

const char* opdock_op_name(const opdock_op* op) {
  return op != nullptr ? op->held.name().c_str() : nullptr;
}

const char* opdock_op_doc(const opdock_op* op) {
  return op != nullptr ? op->held.doc().c_str() : nullptr;
}

int32_t opdock_op_category(const opdock_op* op) {
  return op != nullptr ? static_cast<int32_t>(op->held.category()) : 0;
}

int64_t opdock_op_number(const opdock_op* op) { return op != nullptr ? op->held.number() : 0; }

void opdock_op_free(opdock_op* op) { delete op; }

opdock_status opdock_op_run(const opdock_op* op, opdock_tensor* const* inputs, size_t input_count,
                            const opdock_args* args, opdock_tensor** outputs, size_t output_count) {
  return guarded([&] {
    const std::span places = list(outputs, output_count, "the outputs");
    std::vector<Tensor> results;
    try {
      const OpCall call(inputs, input_count, args, output_count);
      results = required(op, "the op")->held.run(call.inputs, call.args);
    } catch (...) {
      std::ranges::fill(places, nullptr);
      throw;
    }
    for (size_t k = 0; k < places.size(); ++k) places[k] = new opdock_tensor{results.at(k)};
  });
}

opdock_status opdock_op_run_into(const opdock_op* op, opdock_tensor* const* inputs,
                                 size_t input_count, const opdock_args* args,
                                 opdock_tensor* const* outputs, size_t output_count) {
  return guarded([&] {
    const OpCall call(inputs, input_count, args, output_count);
    std::vector<Tensor> targets;
    for (const opdock_tensor* output : list(outputs, output_count, "the outputs"))
      targets.push_back(required(output, "an output")->held);
    required(op, "the op")->held.run_into(call.inputs, targets, call.args);
  });
}
