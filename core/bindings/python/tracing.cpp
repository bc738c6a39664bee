#include "tracing.hpp"

#include <opdock/registry.hpp>

#include "arguments.hpp"
#include "arrays.hpp"
#include "callback.hpp"
#include "op.hpp"

namespace opdock::python {
namespace {

Value constant_of(od_call* call, const Tensor& tensor) {
  const Tensor dense = tensor.contiguous();
  return {call, call->constant(call, static_cast<int32_t>(dense.dtype()),
                               detail::as_ints(dense.shape()), dense.data())};
}

Tensor elements_of(const Value& value) {
  const void* elements = value.call()->read(value.call(), value.handle(), value.handle()->dtype);
  detail::check(elements == nullptr ? OD_FAILED : OD_OK);
  return Tensor::borrow(elements, value.dtype(), value.shape()).clone();
}

CalleeArgs callee_args(const Args& args, od_call* call) {
  ensure(!args.seed && args.threads == 0,
         "seed and threads belong to the outer call, and cannot be given to an op inside it");
  CalleeArgs given{args.scalar, args.params,    args.iargs,         args.bargs, args.dargs,
                   args.axes,   args.keep_dims, args.all_distances, args.shape, args.dtype,
                   {},          args.outputs,   args.opset};
  for (const auto& [label, value] : args.attributes)
    given.attributes.push_back(named_value(label, value, call));
  return given;
}

class Trace {
 public:
  explicit Trace(od_call* call) : call_(call) {}

  /// Runs one step of the factory, and gives its result.
  template <class Step>
  nb::object step(const Step& work) {
    ensure(open_trace() && nb::inst_ptr<Trace>(open_trace()) == this,
           "a traced value is of use only in the function that was given it or made it, while that "
           "runs");
    try {
      return work(Call(call_));
    } catch (const detail::Unwind&) {
      unwind_trace();
    } catch (const detail::Failure&) {
      detail::report(call_);
      unwind_trace();
    }
  }

  const Value& operator[](size_t index) const { return values_.at(index); }

  /// Its number, type and shape.
  nb::object keep(const Value& value) {
    values_.push_back(value);
    return nb::make_tuple(values_.size() - 1, numpy_dtype(value.dtype()), tuple_of(value.shape()));
  }

  nb::object keep_all(const std::vector<Value>& values) {
    return list_of(values, [&](const Value& value) { return keep(value); });
  }

  /// Adds a method that makes a value of another.
  template <class... Given>
  static void define_view(nb::class_<Trace>& type, const char* label,
                          Value (*make)(const Value&, Given...)) {
    type.def(label, [make](Trace& self, size_t index, Given... given) {
      return self.step([&](const Call&) { return self.keep(make(self[index], given...)); });
    });
  }

 private:
  od_call* call_;
  std::vector<Value> values_;
};

nb::object inputs(Trace& self) {
  return self.step([&](const Call& call) {
    nb::list all;
    for (int64_t i = 0; i < call.input_count(); ++i) {
      const std::optional<Value> input = call.optional_input(i);
      all.append(input ? self.keep(*input) : nb::none());
    }
    return all;
  });
}

nb::object attribute(Trace& self, const char* label, nb::handle type_name) {
  const auto type = static_cast<int32_t>(attribute_type_named(type_name));
  return self.step([&](const Call& call) -> nb::object {
    if (!call.has_attribute(label)) return nb::none();
    if (type == OD_ATTRIBUTE_TENSOR) return array_of(elements_of(call.attribute<Value>(label)));
    const od_attribute* found = call.handle()->attribute(call.handle(), label, type);
    detail::check(found == nullptr ? OD_FAILED : OD_OK);
    return object_of(detail::attribute_from(*found), AttributeType(type));
  });
}

/// What a numbered op is called with, besides its attributes.
nb::object arguments(Trace& self) {
  return self.step([&](const Call& call) {
    nb::dict all;
    if (!call.axes().empty()) all["axes"] = tuple_of(call.axes());
    if (call.scalar()) all["scalar"] = array_of(elements_of(*call.scalar())).attr("item")();
    all["keep_dims"] = call.keep_dims();
    return all;
  });
}

nb::object invoke(Trace& self, const Op& op, const nb::list& indices, const nb::dict& keywords) {
  return self.step([&](const Call& call) {
    nb::object out;
    const Args args = args_of(op.held, keywords, out);
    ensure(!out, "{}: a traced value cannot be overwritten, so there is no out", op.held.name());
    std::vector<DType> types;
    for (const nb::handle input : indices)
      if (PyLong_Check(input.ptr())) types.push_back(self[nb::cast<size_t>(input)].dtype());
    std::vector<std::optional<Value>> given;
    for (const nb::handle input : indices) {
      if (input.is_none()) {
        given.emplace_back();
      } else if (PyFloat_Check(input.ptr())) {
        given.emplace_back(constant_of(call.handle(), float_beside(input, types)));
      } else {
        given.emplace_back(self[nb::cast<size_t>(input)]);
      }
    }
    const std::string label = fmt::format("{}/{}", name(op.held.category()), op.held.name());
    return self.keep_all(call.invoke_all(label, given, callee_args(args, call.handle())));
  });
}

nb::object callback(Trace& self, nb::handle function, const nb::list& indices,
                    const nb::list& specs) {
  return self.step([&](const Call& call) {
    std::vector<Value> reads, writes;
    for (const nb::handle index : indices) reads.push_back(self[nb::cast<size_t>(index)]);
    for (const nb::handle spec : specs)
      writes.push_back(call.allocate(dtype_from(spec[1]), integers_of(spec[0])));
    add_callback(call.handle(), function, reads, writes);
    return self.keep_all(writes);
  });
}

}  // namespace

NamedValue named_value(const std::string& label, const Attribute& value, od_call* call) {
  const auto named = [&]<class T>(const T& held) {
    if constexpr (std::same_as<T, Tensor>) {
      return NamedValue(label, constant_of(call, held));
    } else {
      return NamedValue(label, held);
    }
  };
  return std::visit(named, value);
}

int trace_factory(nb::handle factory, od_call* call) {
  int status = OD_OK;
  const std::optional<std::string> failure = in_python([&](nb::object& trace) {
    trace = nb::cast(Trace(call));
    const nb::object results = call_python(factory, nb::make_tuple(trace));
    if (results.is_none()) {
      status = OD_DECLINE;
      return;
    }
    for (const nb::handle index : results)
      call->result(call, (*nb::inst_ptr<Trace>(trace))[nb::cast<size_t>(index)].handle());
  });
  if (!failure) return status;
  return failure->empty() ? OD_FAILED : call->fail(call, failure->c_str(), nullptr, 0);
}

void define_tracing(nb::module_& module) {
  nb::class_<Trace> type(module, "Trace");
  type.def("inputs", inputs)
      .def("attribute", attribute)
      .def("arguments", arguments)
      .def("invoke", invoke)
      .def("callback", callback)
      .def("constant",
           [](Trace& self, nb::handle array) {
             return self.step([&](const Call& call) {
               return self.keep(constant_of(call.handle(), tensor_of(array)));
             });
           })
      .def("read", [](Trace& self, size_t index) {
        return self.step([&](const Call&) { return array_of(elements_of(self[index])); });
      });
  Trace::define_view(
      type, "convert", +[](const Value& x, nb::handle dtype) { return x.as(dtype_from(dtype)); });
  Trace::define_view(
      type, "reshape",
      +[](const Value& x, nb::handle sizes) { return x.reshape(integers_of(sizes)); });
  Trace::define_view(
      type, "permute",
      +[](const Value& x, nb::handle axes) { return x.permute(integers_of(axes)); });
  Trace::define_view(
      type, "broadcast",
      +[](const Value& x, nb::handle sizes) { return x.broadcast(integers_of(sizes)); });
  Trace::define_view(
      type, "slice", +[](const Value& x, int64_t axis, int64_t first, int64_t count, int64_t step) {
        return x.slice(axis, first, count, step);
      });
  module.def("open_trace",
             []() -> nb::object { return open_trace() ? nb::borrow(open_trace()) : nb::none(); });
}

}  // namespace opdock::python
