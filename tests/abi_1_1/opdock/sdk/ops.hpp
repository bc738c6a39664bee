#pragma once

#include <list>
#include <opdock/sdk/conventions.hpp>
#include <opdock/sdk/fold_conventions.hpp>
#include <opdock/sdk/operators.hpp>
#include <opdock/sdk/random.hpp>
#include <string>

namespace opdock {

namespace detail {
struct Composing;
}

/// An op being registered. Each method adds to it and returns it, so that calls chain.
// The tag keeps its inline functions apart from those of release 1.0, which has fewer members.
class [[gnu::abi_tag("sdk1")]] OpSpec {
 public:
  /// One line that says what the op computes.
  OPDOCK_DETAIL_COLD OpSpec& doc(std::string_view text) { return append(doc_, ' ', text); }

  /// Declares an attribute, whose type is that of its default: a number, a bool, a string, or a
  /// list of numbers or strings. A call may also give it by position; see od_declaration.
  template <class T>
  OPDOCK_DETAIL_COLD OpSpec& attribute(std::string_view name, const T& fallback) {
    return declare({name, fallback}, OD_DEFAULTED);
  }
  template <class T>
  OPDOCK_DETAIL_HIDDEN OpSpec& attribute(std::string_view name, std::initializer_list<T> fallback) {
    return attribute(name, std::vector<T>(fallback));
  }

  /// One that every call must give: `attribute<int64_t>("axis")`. T may also be Value.
  template <class T>
  OPDOCK_DETAIL_COLD OpSpec& attribute(std::string_view name) {
    return declare({detail::attribute_type<T>(), name}, OD_REQUIRED);
  }

  /// One with no default that a call may leave out; see `Call::has_attribute`.
  template <class T>
  OPDOCK_DETAIL_COLD OpSpec& optional_attribute(std::string_view name) {
    return declare({detail::attribute_type<T>(), name}, OD_OPTIONAL);
  }

  /// The ops that it may invoke. Its handles hold on to them, and bundles carry them. "*" allows
  /// any, at the price of holding every plugin.
  template <class... Names>
  OPDOCK_DETAIL_HIDDEN OpSpec& uses(const Names&... names) {
    (append(uses_, ',', names), ...);
    return *this;
  }

  /// Lets calls leave out inputs that come before others. Without it, the op sees no such call.
  OpSpec& optional_inputs() {
    flags_ |= OD_OPTIONAL_INPUTS;
    return *this;
  }

  /// Text on the arguments that it takes by position only: "low=0,high=1".
  OPDOCK_DETAIL_COLD OpSpec& params(std::string_view text) { return append(params_, ',', text); }

  /// Further names, separated by commas.
  OPDOCK_DETAIL_COLD OpSpec& alias(std::string_view names) { return append(aliases_, ',', names); }

  /// A valid call, for `opdock check`: "float32[2,3] int64[2]=3,2 --iargs=1". May be repeated.
  OPDOCK_DETAIL_COLD OpSpec& sample(std::string_view call) { return append(samples_, '\n', call); }

  /// Claims a key besides the one that it was registered with.
  OPDOCK_DETAIL_COLD OpSpec& key(Category category, int64_t number) {
    keys_.push_back({static_cast<int32_t>(category), number});
    return *this;
  }

  /// Lets it take keys and names that other ops hold. It can `decline()` a call back to them.
  OpSpec& overrides() {
    flags_ |= OD_OVERRIDES;
    return *this;
  }

  /// Lets it write into its inputs.
  OpSpec& updates_inputs() {
    flags_ |= OD_UPDATES_INPUTS;
    return *this;
  }

  /// Marks an input that a model would hold constant; see `Args::fixed_weights`.
  OpSpec& weights(int input) {
    weights_ |= 1U << input;
    return *this;
  }

 private:
  friend class Ops;

  friend struct detail::Composing;

  OPDOCK_DETAIL_COLD OpSpec& declare(NamedValue declared, int32_t need) {
    attributes_.emplace_back(std::move(declared), need);
    return *this;
  }

  /// A functor that does not read the call could never see an integer attribute otherwise.
  template <class F>
  OPDOCK_DETAIL_HIDDEN OpSpec& for_functor() {
    if constexpr (!detail::ReadsCall<F>) flags_ |= OD_ALL_AS_FLOATS;
    return *this;
  }

  OPDOCK_DETAIL_COLD OpSpec& append(std::string& list, char separator, std::string_view text) {
    if (!list.empty()) list += separator;
    list += text;
    return *this;
  }

  std::string name_, doc_, params_, aliases_, samples_;
  std::vector<od_key> keys_;
  uint32_t flags_ = 0;
  uint32_t weights_ = 0;
  int (*make_)(const void*, od_call*) = nullptr;
  od_kernel state_{};  // Owned by `Ops` until the host has it.
  std::list<std::pair<NamedValue, int32_t>> attributes_;
  std::string uses_;
};

/// The ops of a plugin, while it lists them. An op that is given no key is a custom op whose number
/// is the hash of its name.
class Ops {
 public:
  Ops(const Ops&) = delete;
  Ops& operator=(const Ops&) = delete;

  /// An elementwise op from a functor (see map.hpp), compiled for the types of List. Its leading
  /// members, or else its constructor, take its float attributes or arguments, in order.
  template <class F, class List>
  OPDOCK_DETAIL_HIDDEN OpSpec& map(std::string_view name, Key key = {}) {
    return op(name, key,
              [](const Call& call) {
                return detail::map_call<List>(call, detail::configured<F>(call));
              })
        .template for_functor<F>();
  }

  /// An elementwise op from a lambda, or any other object.
  template <class List, std::copy_constructible F>
    requires(!std::same_as<F, Key>)
  OPDOCK_DETAIL_HIDDEN OpSpec& map(std::string_view name, F f, Key key = {}) {
    return op(name, key, [f](const Call& call) {
      return detail::map_call<List>(call, detail::prepared(f, call));
    });
  }

  /// A reduction from a functor (see fold.hpp), compiled for the types of List. It takes the call's
  /// float arguments in the same way.
  template <class F, class List>
  OPDOCK_DETAIL_HIDDEN OpSpec& fold(std::string_view name, Key key = {}) {
    return op(name, key,
              [](const Call& call) {
                return opdock::fold<List>(detail::configured<F>(call), call);
              })
        .template for_functor<F>();
  }

  /// A random op from a functor (see random.hpp), which does too.
  template <class F>
  OPDOCK_DETAIL_HIDDEN OpSpec& random(std::string_view name, Key key = {}) {
    return op(name, key, [](const Call& call) { return draw(detail::configured<F>(call), call); })
        .template for_functor<F>();
  }

  /// Any op. `make(const Call&)` checks the call and describes its work. It returns the output, or
  /// passes each of several to `Call::result`. It must depend on the call alone, since the host may
  /// reuse that work for a like call.
  template <class Make>
  OPDOCK_DETAIL_HIDDEN OpSpec& op(std::string_view name, Make make) {
    return op(name, Key{}, std::move(make));
  }

  template <class Make>
  OPDOCK_DETAIL_HIDDEN OpSpec& op(std::string_view name, Key key, Make make) {
    const auto thunk = [](const void* state, od_call* handle) {
      return detail::guarded(handle, [&] {
        const Make& self = *static_cast<const Make*>(state);
        const Call call(handle);
        if constexpr (std::is_void_v<decltype(self(call))>) {
          self(call);
        } else {
          call.result(self(call));
        }
      });
    };
    return add(name, key, thunk, detail::kernel_with(std::move(make), 0, 0));
  }

  /// The C description of a plugin whose ops `define(Ops&)` lists, as OPDOCK_PLUGIN exports it and
  /// `Registry::add` takes it. It points to its arguments.
  template <class Define>
  OPDOCK_DETAIL_HIDDEN static constexpr od_plugin plugin(const char* name, const char* version,
                                                         Define& define) {
    return {OD_ABI_MAJOR, OD_ABI_MINOR, name, version, &list<Define>, &define};
  }

 private:
  Ops() = default;
  OPDOCK_DETAIL_HIDDEN ~Ops() {
    for (const OpSpec& spec : specs_)
      if (spec.state_.state != nullptr) spec.state_.destroy(spec.state_.state);
  }

  template <class Define>
  OPDOCK_DETAIL_HIDDEN static int list(void* define, od_registrar* registrar) {
    return detail::guarded(registrar, [&] {
      Ops ops;
      (*static_cast<Define*>(define))(ops);
      ops.hand_over(registrar);
    });
  }

  OPDOCK_DETAIL_COLD OpSpec& add(std::string_view name, Key key, int (*make)(const void*, od_call*),
                                 od_kernel state) {
    OpSpec& spec = specs_.emplace_back();
    spec.state_ = state;
    spec.name_ = name;
    spec.make_ = make;
    return spec.key(key.category, key.number);
  }

  OPDOCK_DETAIL_COLD void hand_over(od_registrar* registrar) {
    for (OpSpec& spec : specs_) {
      std::vector<od_declaration> declared(spec.attributes_.size());
      for (size_t i = 0; const auto& [attribute, need] : spec.attributes_)
        declared[i++] = {attribute.handle(), need};
      const od_op op{sizeof(od_op),         spec.flags_,
                     spec.name_.c_str(),    spec.make_,
                     spec.keys_.data(),     std::ssize(spec.keys_),
                     spec.doc_.c_str(),     spec.params_.c_str(),
                     spec.aliases_.c_str(), spec.samples_.c_str(),
                     spec.weights_,         std::exchange(spec.state_.state, nullptr),
                     spec.state_.destroy,   declared.data(),
                     std::ssize(declared),  spec.uses_.c_str()};
      detail::check(registrar->add(registrar, &op));
    }
  }

  std::list<OpSpec> specs_;
};

}  // namespace opdock

/// Defines the plugin of this library. The block that follows lists its ops on `ops`.
#define OPDOCK_PLUGIN(name, version, ops)                        \
  [[gnu::cold]] static void opdock_define_ops(::opdock::Ops&);   \
  static auto* opdock_definition = &opdock_define_ops;           \
  extern "C" OD_EXPORT constinit const od_plugin opdock_plugin = \
      ::opdock::Ops::plugin(name, version, opdock_definition);   \
  static void opdock_define_ops(                                 \
      [[maybe_unused]] ::opdock::Ops& ops)  // NOLINT(bugprone-macro-parentheses)
