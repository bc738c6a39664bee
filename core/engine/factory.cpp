// The host's side of od_call: what an op's factory sees and may do.
#include <forward_list>
#include <opdock/message.hpp>

#include "engine/builder.hpp"
#include "registry/boundary.hpp"

namespace opdock::detail {
namespace {

struct Value : od_value {
  explicit Value(View held) : od_value{}, view(std::move(held)), shown_strides(view.strides) {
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

  View view;
  Shape shown_strides;
  std::optional<View> unrounded;  ///< What `store_as` made it from, while neither has changed.
};

/// Stands for an earlier failure that a null value carries.
struct AlreadyFailed {};

const Value& value_of(const od_value* value) {
  if (value == nullptr) throw AlreadyFailed{};
  return *static_cast<const Value*>(value);
}

const View& view_of(const od_value* value) { return value_of(value).view; }

/// The best source from which to get a value as `dtype`.
const View& source_for(const od_value* handle, DType dtype) {
  const Value& value = value_of(handle);
  return value.unrounded && value.view.dtype != dtype ? *value.unrounded : value.view;
}

std::vector<View> views_of(od_values values) {
  std::vector<View> views;
  views.reserve(values.count);
  for (int64_t i = 0; i < values.count; ++i) views.push_back(view_of(values.data[i]));
  return views;
}

Shape shape_of(od_ints ints) {
  ensure(ints.count >= 0 && ints.count <= OD_MAX_RANK, "rank {} is over the limit of {}",
         ints.count, int{OD_MAX_RANK});
  return {ints.data, ints.data + ints.count};
}

od_ints ints_of(const Shape& list) { return {list.data(), std::ssize(list)}; }

class HostCall : public od_call {
 public:
  HostCall(Builder& builder, const std::shared_ptr<const Origin>& origin,
           const std::vector<View>& given, const Args& args)
      : od_call{},
        builder_(builder),
        origin_(origin),
        bools_(args.bargs.begin(), args.bargs.end()) {
    size = sizeof(od_call);
    isa = static_cast<int32_t>(builder.options().target.isa);
    threads = builder.options().target.threads;
    key = {static_cast<int32_t>(origin->op->key.category), origin->op->key.number};
    inputs_.reserve(given.size());
    for (const View& input : given) inputs_.push_back(hold(input));
    inputs = {inputs_.data(), std::ssize(inputs_)};
    if (args.scalar)
      scalar = hold(builder.constant(
          std::visit([](auto number) { return Tensor::scalar(number); }, *args.scalar)));
    params = args.params.data();
    param_count = std::ssize(args.params);
    for (const DType type : args.dargs) types_.push_back(static_cast<int64_t>(type));
    iargs = ints_of(args.iargs);
    bargs = ints_of(bools_);
    dargs = ints_of(types_);
    axes = ints_of(args.axes);
    if (args.shape) shape = &(shape_ = ints_of(*args.shape));
    dtype = args.dtype ? static_cast<int32_t>(*args.dtype) : 0;
    keep_dims = args.keep_dims ? 1 : 0;
    all_distances = args.all_distances ? 1 : 0;
    flags = builder.options().as_written ? OD_AS_WRITTEN : 0;
    offer_values();
    offer_work();
  }

  std::optional<std::vector<View>> make() {
    const Op& op = *origin_->op->op;
    const int status = call_plugin<od_call>(*this, [&] { return op.make(op.state.get(), this); });
    if (needs_elements_) throw NeedsElements{};
    if (failure_) origin_->fail(*failure_);
    if (status == OD_DECLINE) return std::nullopt;
    if (status != OD_OK) origin_->fail("it failed and gave no reason");
    if (results_.empty() && (op.flags & OD_UPDATES_INPUTS) == 0) origin_->fail("it gave no result");
    return std::move(results_);
  }

 private:
  const od_value* hold(View held, std::optional<View> unrounded = {}) {
    Value& value = values_.emplace_front(std::move(held));
    value.unrounded = std::move(unrounded);
    if (value.unrounded) rounded_.push_back(&value);
    return &value;
  }

  void note_write(const View& target) {
    for (Value* value : rounded_)
      if (value->unrounded &&
          (value->view.buffer == target.buffer || value->unrounded->buffer == target.buffer))
        value->unrounded.reset();
  }

  /// Runs `work` for a plugin, turning an exception into a null result or OD_FAILED.
  template <class Work>
  static auto serve(od_call* call, const Work& work) noexcept {
    auto& self = *static_cast<HostCall*>(call);
    using Result = decltype(work(self));
    try {
      if constexpr (std::is_void_v<Result>) {
        work(self);
        return int{OD_OK};
      } else {
        return work(self);
      }
    } catch (...) {
      self.note_exception();
    }
    if constexpr (std::is_void_v<Result>) {
      return int{OD_FAILED};
    } else {
      return Result{};
    }
  }

  void note_exception() {
    try {
      throw;
    } catch (const NeedsElements&) {
      needs_elements_ = true;
    } catch (const AlreadyFailed&) {
      if (!failure_) failure_ = "it passed a null value";
    } catch (const std::exception& error) {
      if (!failure_) failure_ = error.what();
    }
  }

  std::shared_ptr<Kernel> adopt(const od_kernel& given) const {
    auto kernel = std::make_shared<Kernel>();
    kernel->origin = origin_;
    kernel->state = own_state(given.state, given.destroy);
    kernel->flags = given.flags;
    kernel->cost = std::max(given.cost, 1);
    return kernel;
  }

  void offer_values() {
    fail = [](od_call* call, const char* message, const od_detail* details, int32_t count) {
      auto& first = static_cast<HostCall*>(call)->failure_;
      if (!first) first = format_message(message, details, count);
      return int{OD_FAILED};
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
    view = [](od_call* call, const od_value* value, int64_t offset, const od_value* layout) {
      return serve(call, [&](HostCall& self) {
        const auto part_of = [&](const View& whole, DType type) {
          return self.builder_.view(whole, offset, type, shape_of({layout->shape, layout->rank}),
                                    shape_of({layout->strides, layout->rank}));
        };
        View part = part_of(view_of(value), DType(layout->dtype));
        const std::optional<View>& unrounded = value_of(value).unrounded;
        if (!unrounded || layout->dtype != value->dtype ||
            unrounded->strides != view_of(value).strides)
          return self.hold(std::move(part));
        return self.hold(std::move(part), part_of(*unrounded, unrounded->dtype));
      });
    };
    reshape = [](od_call* call, const od_value* value, od_ints sizes) {
      return serve(call, [&](HostCall& self) {
        std::optional<View> unrounded = value_of(value).unrounded;
        if (unrounded) unrounded = self.builder_.reshape(*unrounded, shape_of(sizes));
        return self.hold(self.builder_.reshape(view_of(value), shape_of(sizes)),
                         std::move(unrounded));
      });
    };
    convert = [](od_call* call, const od_value* value, int32_t type, int32_t dense) {
      return serve(call, [&](HostCall& self) {
        if (view_of(value).dtype == DType(type) && dense == 0 && !value_of(value).unrounded)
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
    unpad = [](od_call* call, const od_value* value, int64_t* widths) {
      return serve(call, [&](HostCall& self) {
        auto [inside, found] = self.builder_.unpad(view_of(value));
        std::copy(found.begin(), found.end(), widths);
        return self.hold(std::move(inside));
      });
    };
  }

  void offer_work() {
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
      return serve(call, [&](HostCall& self) { self.results_.push_back(view_of(value)); });
    };
  }

  Builder& builder_;
  const std::shared_ptr<const Origin>& origin_;
  Shape bools_, types_;
  od_ints shape_{};
  std::forward_list<Value> values_;
  std::vector<Value*> rounded_;     ///< Those that were given an `unrounded`.
  std::forward_list<Tensor> lent_;  ///< What `read` and `scratch` gave the factory.
  std::vector<const od_value*> inputs_;
  std::vector<View> results_;
  std::optional<std::string> failure_;
  bool needs_elements_ = false;
};

}  // namespace

std::optional<std::vector<View>> run_factory(Builder& builder,
                                             const std::shared_ptr<const Origin>& origin,
                                             const std::vector<View>& inputs, const Args& args) {
  return HostCall(builder, origin, inputs, args).make();
}

}  // namespace opdock::detail
