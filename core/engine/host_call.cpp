#include "engine/host_call.hpp"

#include <opdock/message.hpp>

#include "registry/boundary.hpp"

namespace opdock::detail {
namespace {

od_ints ints_of(const Shape& list) { return {list.data(), std::ssize(list)}; }

const View& view_of(const od_value* value) { return HostValue::of(value).view; }

/// The best source from which to get a value as `dtype`.
const View& source_for(const od_value* handle, DType dtype) {
  const HostValue& value = HostValue::of(handle);
  return value.unrounded && value.view.dtype != dtype ? *value.unrounded : value.view;
}

std::vector<View> views_of(od_values values) {
  std::vector<View> views;
  views.reserve(values.count);
  for (int64_t i = 0; i < values.count; ++i) views.push_back(view_of(values.data[i]));
  return views;
}

Dims shape_of(od_ints ints) {
  ensure(ints.count >= 0 && ints.count <= OD_MAX_RANK, "rank {} is over the limit of {}",
         ints.count, int{OD_MAX_RANK});
  return Dims(ints.data, ints.data + ints.count);
}

}  // namespace

HostValue::HostValue(View held) : od_value{}, view(std::move(held)), shown_strides(view.strides) {
  // Kernels tend to test for dense strides, so those that do not matter look dense.
  int64_t dense = 1;
  for (size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] == 1 || view.size() == 0) shown_strides[axis] = dense;
    dense = shown_strides[axis] * std::max<int64_t>(view.shape[axis], 1);
  }
  shape = view.shape.data();
  strides = shown_strides.data();
  rank = static_cast<int32_t>(view.shape.size());
  dtype = static_cast<int32_t>(view.dtype);
}

const HostValue& HostValue::of(const od_value* value) {
  ensure(value != nullptr, "it passed a null value");
  return *static_cast<const HostValue*>(value);
}

HostCall::HostCall(Builder& builder, std::shared_ptr<const Origin> origin, const Request& request)
    : od_call{}, builder_(builder), origin_(std::move(origin)), request_(request) {
  const Args& args = request.args;
  try {
    arguments_.emplace(*origin_->op, args);
  } catch (const Error& error) {
    origin_->fail(error.what());
  }
  size = sizeof(od_call);
  isa = static_cast<int32_t>(builder.options().target.isa);
  threads = builder.options().target.threads;
  key = {static_cast<int32_t>(origin_->op->key.category), origin_->op->key.number};
  inputs_.reserve(request.inputs.size());
  for (const View* input : request.inputs)
    inputs_.push_back(input != nullptr ? hold(*input) : nullptr);
  inputs = {inputs_.data(), std::ssize(inputs_)};
  if (request.scalar) scalar = hold(*request.scalar);
  params = arguments_->params.data();
  param_count = std::ssize(arguments_->params);
  for (const DType type : args.dargs) types_.push_back(static_cast<int64_t>(type));
  iargs = ints_of(arguments_->iargs);
  bargs = ints_of(arguments_->bargs);
  dargs = ints_of(types_);
  axes = ints_of(args.axes);
  if (args.shape) shape = &(shape_ = ints_of(*args.shape));
  dtype = args.dtype ? static_cast<int32_t>(*args.dtype) : 0;
  keep_dims = args.keep_dims ? 1 : 0;
  all_distances = args.all_distances ? 1 : 0;
  flags = builder.options().as_written ? OD_AS_WRITTEN : 0;
  output_count = args.outputs;
  opset = args.opset;
  offer_values();
  offer_work();
  offer_attributes();
  offer_invoke();
}

std::optional<std::vector<Output>> HostCall::make() {
  const Op& op = *origin_->op->op;
  const int status = call_plugin<od_call>(*this, [&] { return op.make(op.state.get(), this); });
  if (status == OD_OK) serve(this, [](HostCall& self) { self.arguments_->check_all_found(); });
  if (needs_elements_) throw NeedsElements{};
  if (failure_) std::rethrow_exception(failure_);
  if (status == OD_DECLINE) return std::nullopt;
  if (status != OD_OK) origin_->fail("it failed and gave no reason");
  if (results_.empty() && !op.has(OD_UPDATES_INPUTS)) origin_->fail("it gave no result");
  if (const int wanted = request_.args.outputs; wanted > 0) {
    if (wanted > std::ssize(results_))
      origin_->fail(message_of("{} outputs are wanted, but it gives {}", wanted, results_.size()));
    results_.resize(wanted);
  }
  return std::move(results_);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved, by way of the allocator.
const od_value* HostCall::hold(View held, std::optional<View> unrounded) {
  HostValue& value = values_.emplace_front(std::move(held));
  value.unrounded = std::move(unrounded);
  if (value.unrounded) rounded_.push_back(&value);
  return &value;
}

od_values HostCall::lend(std::vector<View> views) {
  if (views.empty()) return {};
  std::vector<const od_value*>& handles = lent_results_.emplace_front();
  for (View& each : views) handles.push_back(hold(std::move(each)));
  return {handles.data(), std::ssize(handles)};
}

void HostCall::note_write(const View& target) {
  for (HostValue* value : rounded_)
    if (value->unrounded &&
        (value->view.buffer == target.buffer || value->unrounded->buffer == target.buffer))
      value->unrounded.reset();
}

void HostCall::note_exception() noexcept {
  try {
    try {
      throw;
    } catch (const NeedsElements&) {
      needs_elements_ = true;
    } catch (const OpFailure&) {
      throw;
    } catch (const std::exception& error) {
      origin_->fail(error.what());
    }
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
}

std::shared_ptr<Kernel> HostCall::adopt(const od_kernel& given) const {
  auto kernel = std::make_shared<Kernel>();
  kernel->origin = origin_;
  kernel->state = own_state(given.state, given.destroy);
  kernel->flags = given.flags;
  kernel->cost = std::max(given.cost, 1);
  return kernel;
}

void HostCall::offer_values() {
  fail = [](od_call* call, const char* message, const od_detail* details, int32_t count) {
    return serve(call, [&](HostCall&) { throw Error(format_message(message, details, count)); });
  };
  read = [](od_call* call, const od_value* value, int32_t type) {
    return serve(call, [&](HostCall& self) -> const void* {
      return self.lent_.emplace_front(self.builder_.read(view_of(value), DType(type))).data();
    });
  };
  scratch = [](od_call* call, int64_t bytes) {
    return serve(call, [&](HostCall& self) {
      return self.lent_.emplace_front(self.builder_.scratch(bytes)).data();
    });
  };
  constant = [](od_call* call, int32_t type, od_ints sizes, const void* elements) {
    return serve(call, [&](HostCall& self) {
      return self.hold(self.builder_.constant(DType(type), shape_of(sizes), elements));
    });
  };
  allocate = [](od_call* call, int32_t type, od_ints sizes) {
    return serve(call, [&](HostCall& self) {
      return self.hold(self.builder_.allocate(DType(type), shape_of(sizes)));
    });
  };
  allocate_like = [](od_call* call, const od_value* model, int32_t type, od_ints sizes) {
    return serve(call, [&](HostCall& self) {
      const View& like = view_of(model);
      const Dims wanted = shape_of(sizes);
      ensure(wanted.size() == like.shape.size(), "shape {} does not have the rank of {}", wanted,
             like.shape);
      return self.hold(self.builder_.allocate(DType(type), wanted, &like));
    });
  };
  view = [](od_call* call, const od_value* value, int64_t offset, const od_value* layout) {
    return serve(call, [&](HostCall& self) {
      const auto part_of = [&](const View& whole, DType type) {
        return self.builder_.view(whole, offset, type, shape_of({layout->shape, layout->rank}),
                                  shape_of({layout->strides, layout->rank}));
      };
      View part = part_of(view_of(value), DType(layout->dtype));
      const std::optional<View>& unrounded = HostValue::of(value).unrounded;
      if (!unrounded || layout->dtype != value->dtype ||
          unrounded->strides != view_of(value).strides)
        return self.hold(std::move(part));
      return self.hold(std::move(part), part_of(*unrounded, unrounded->dtype));
    });
  };
  reshape = [](od_call* call, const od_value* value, od_ints sizes) {
    return serve(call, [&](HostCall& self) {
      std::optional<View> unrounded = HostValue::of(value).unrounded;
      if (unrounded) unrounded = self.builder_.reshape(*unrounded, shape_of(sizes));
      return self.hold(self.builder_.reshape(view_of(value), shape_of(sizes)),
                       std::move(unrounded));
    });
  };
  convert = [](od_call* call, const od_value* value, int32_t type, int32_t dense) {
    return serve(call, [&](HostCall& self) {
      if (view_of(value).dtype == DType(type) && dense == 0 && !HostValue::of(value).unrounded)
        return value;
      return self.hold(
          self.builder_.convert(source_for(value, DType(type)), DType(type), dense != 0));
    });
  };
  store_as = [](od_call* call, const od_value* value, int32_t type) {
    return serve(call, [&](HostCall& self) {
      const View& exact = view_of(value);
      if (exact.dtype == DType(type)) return value;
      const bool is_half = type == OD_FLOAT16 || type == OD_BFLOAT16;
      return self.hold(self.builder_.convert(exact, DType(type), false),
                       is_half ? std::optional(exact) : std::nullopt);
    });
  };
  pad = [](od_call* call, const od_value* value, const int64_t* widths) {
    return serve(call, [&](HostCall& self) {
      const View& inside = view_of(value);
      return self.hold(self.builder_.pad(inside, {widths, widths + 2 * inside.shape.size()}));
    });
  };
  is_constant = [](od_call* call, const od_value* value) {
    return serve(call, [&](HostCall& self) {
      return self.builder_.is_constant(view_of(value).buffer) ? 1 : 0;
    });
  };
  unmap = [](od_call* call, const od_value* value, uint32_t formula, od_values* found) {
    return serve(call, [&](HostCall& self) {
      *found = self.lend(self.builder_.unmap(view_of(value), formula));
    });
  };
  unpad = [](od_call* call, const od_value* value, int64_t* widths) {
    return serve(call, [&](HostCall& self) {
      auto [inside, found] = self.builder_.unpad(view_of(value));
      std::copy(found.begin(), found.end(), widths);
      return self.hold(std::move(inside));
    });
  };
}

void HostCall::offer_work() {
  copy = [](od_call* call, const od_value* to, const od_value* from) {
    return serve(call, [&](HostCall& self) {
      self.builder_.copy(view_of(to), source_for(from, view_of(to).dtype));
      self.note_write(view_of(to));
    });
  };
  map = [](od_call* call, const od_map* given, od_values in, int32_t type, od_ints sizes) {
    return serve(call, [&](HostCall& self) {
      const auto kernel = self.adopt(given->kernel);
      kernel->map = copy_sized(given);
      return self.hold(self.builder_.map(kernel, views_of(in), DType(type), shape_of(sizes)));
    });
  };
  fold = [](od_call* call, const od_fold* given, od_values in, int32_t type, uint32_t reduced) {
    return serve(call, [&](HostCall& self) {
      const auto kernel = self.adopt(given->kernel);
      kernel->fold = copy_sized(given);
      return self.hold(self.builder_.fold(kernel, views_of(in), DType(type), reduced));
    });
  };
  task = [](od_call* call, const od_task* given, od_values reads, od_values writes) {
    return serve(call, [&](HostCall& self) {
      const auto kernel = self.adopt(given->kernel);
      kernel->task = copy_sized(given);
      self.builder_.task(kernel, views_of(reads), views_of(writes));
      for (int64_t i = 0; i < writes.count; ++i) self.note_write(view_of(writes.data[i]));
    });
  };
  result = [](od_call* call, const od_value* value) {
    return serve(call, [&](HostCall& self) { self.results_.push_back({view_of(value)}); });
  };
  result_up_to = [](od_call* call, const od_value* value, int32_t axis, const od_value* count) {
    return serve(call, [&](HostCall& self) {
      const View& whole = view_of(value);
      const View& counted = view_of(count);
      ensure(axis >= 0 && axis < value->rank, "axis {} is out of range for {}", axis, whole.shape);
      if (counted.dtype != DType::int64 || counted.size() != 1)
        throw_error("a result's count must be one int64, but is {}",
                    to_text(counted.dtype, counted.shape));
      ensure(!self.origin_->op->op->has(OD_UPDATES_INPUTS),
             "an op that updates its inputs must know the sizes of its results");
      self.results_.push_back({whole, Cut{axis, counted, self.origin_}});
    });
  };
}

}  // namespace opdock::detail
