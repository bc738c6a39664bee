// The host's side of od_call: what an op's factory sees and may do.
#pragma once

#include <exception>
#include <forward_list>
#include <memory_resource>

#include "engine/arguments.hpp"
#include "engine/builder.hpp"

namespace opdock::detail {

struct HostValue : od_value {
  explicit HostValue(View held);

  /// Throws for null, which stands for an earlier failure.
  static const HostValue& of(const od_value* value);

  View view;
  Dims shown_strides;
  std::optional<View> unrounded;  ///< What `store_as` made it from, while neither has changed.
};

class HostCall : public od_call {
 public:
  HostCall(Builder& builder, std::shared_ptr<const Origin> origin, const Request& request);

  /// Runs the factory. Nothing if it declines.
  std::optional<std::vector<Output>> make();

 private:
  /// An attribute as the factory was given it.
  struct LentAttribute {
    od_attribute shown;
    std::string name;
    Attribute value;
    std::vector<od_text> texts;
  };

  // Each sets some of od_call's functions. The last two are in invoke.cpp.
  void offer_values();
  void offer_work();
  void offer_attributes();
  void offer_invoke();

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

  void note_exception() noexcept;
  const od_value* hold(View held, std::optional<View> unrounded = {});
  od_values lend(std::vector<View> views);
  void note_write(const View& target);
  std::shared_ptr<Kernel> adopt(const od_kernel& given) const;
  const od_attribute* lend_attribute(const char* name, AttributeType type);
  Args own_arguments_for(const Binding& callee);
  od_values call_op(const char* name, od_values given, const od_arguments* arguments);

  Builder& builder_;
  std::shared_ptr<const Origin> origin_;
  const Request& request_;
  std::optional<Arguments> arguments_;
  Shape types_;
  od_ints shape_{};
  std::pmr::monotonic_buffer_resource memory_{2048};
  std::pmr::forward_list<HostValue> values_{&memory_};
  std::vector<HostValue*> rounded_;  ///< Those that were given an `unrounded`.
  std::forward_list<Tensor> lent_;   ///< What `read` and `scratch` gave the factory.
  std::forward_list<LentAttribute> lent_attributes_;
  std::forward_list<std::vector<const od_value*>> lent_results_;
  std::vector<const od_value*> inputs_;
  std::vector<Output> results_;
  std::exception_ptr failure_;  ///< The first.
  bool needs_elements_ = false;
};

}  // namespace opdock::detail
