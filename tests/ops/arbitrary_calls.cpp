// Whatever an op is given, it gives a result or an Error. Calls are made up from nothing, and by
// changing known good ones a little, which gets past more of the validation.
// For a longer search, set OPDOCK_TEST_CALLS (for each op) and OPDOCK_TEST_SEED.
#include <fmt/ranges.h>

#include <limits>
#include <map>
#include <opdock/registry.hpp>
#include <random>

#include "case_file.hpp"
#include "support/support.hpp"

namespace opdock::test {
namespace {

using Limits = std::numeric_limits<int64_t>;

int64_t setting(const char* variable, int64_t fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoll(text) : fallback;
}

class Inventor {
 public:
  explicit Inventor(uint64_t seed) : engine_(seed) {}

  Case from_nothing() {
    Case call;
    const Tensor first = tensor(dtype(), shape());
    for (int64_t count = below(one_in(4) ? 9 : 4); count > 0; --count) {
      call.inputs.push_back(
          tensor(one_in(3) ? dtype() : first.dtype(), one_in(2) ? shape() : first.shape()));
    }
    for (int64_t count = below(one_in(4) ? 16 : 4); count > 0; --count)
      call.args.iargs.push_back(integer());
    for (int64_t count = below(5); count > 0; --count) change_arguments(call.args);
    return call;
  }

  Case near_one_of(const std::vector<Case>& known, const std::vector<AttributeSpec>& declared) {
    Case call = known[below(std::ssize(known))];
    const bool goes_by_name = !call.args.attributes.empty() || call.args.opset > 0;
    for (Tensor& input : call.inputs) input = with_layout(input, static_cast<Layout>(below(4)));
    for (int64_t count = 1 + below(3); count > 0; --count) {
      if (goes_by_name && one_in(2)) {
        change_named(call.args, declared);
      } else if (call.inputs.empty() || one_in(3)) {
        change_arguments(call.args);
      } else if (one_in(10)) {
        edit(call.inputs, tensor(dtype(), shape()));
      } else if (one_in(4)) {
        resize_together(call.inputs);
      } else {
        change(call.inputs[below(std::ssize(call.inputs))]);
      }
    }
    return call;
  }

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(engine_() % limit); }
  bool one_in(int64_t odds) { return below(odds) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  /// As a size, it is either small or more than any machine has, so no call is merely slow.
  int64_t integer() {
    if (!one_in(8)) return one_in(5) ? -1 - below(4) : below(6);
    return pick<int64_t>({Limits::max(), Limits::min(), Limits::max() - 1, -Limits::max(),
                          (int64_t{1} << 48) + 1, int64_t{1} << 62, -(int64_t{1} << 31), 32, 33});
  }

  double real() {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (one_in(4)) return pick({infinity, -infinity, std::nan(""), 1e300, -1e30, 1e-40, -0.0});
    return static_cast<double>(integer()) / pick({1, 1, 4});
  }

  DType dtype() {
    return one_in(2) ? pick({DType::float32, DType::int64})
                     : all_types[below(std::ssize(all_types))];
  }

  Shape shape() {
    Shape sizes(one_in(40) ? int64_t{OD_MAX_RANK} : below(6), 1);
    for (size_t axis = 0; axis < sizes.size() && axis < 5; ++axis)
      sizes[axis] = one_in(12) ? 0 : 1 + below(4);
    return sizes;
  }

  Tensor tensor(DType type, const Shape& sizes) {
    Tensor x = random_tensor(type, sizes, engine_(), one_in(3) ? -2 : 0, 4);
    if (one_in(3)) change_an_element(x);
    return with_layout(x, static_cast<Layout>(below(4)));
  }

  void change_an_element(Tensor& x) {
    if (x.size() == 0) return;
    x = x.clone();
    const Tensor value = is_float(x.dtype()) ? Tensor::scalar(real()) : Tensor::scalar(integer());
    x.reshape({x.size()}).slice(0, below(x.size()), 1).copy_from(value);
    // As sizes, the extremes of narrower types would be allowed and slow.
    if (size_of(x.dtype()) < 8 && !is_float(x.dtype()) && x.dtype() != DType::int32) tame(x);
  }

  /// Cuts integers down to a few bits.
  static void tame(Tensor& x) {
    std::vector<int64_t> values = x.to_vector<int64_t>();
    for (int64_t& value : values) value %= 8;
    x = Tensor::of(values, x.shape()).astype(x.dtype());
  }

  void change(Tensor& x) {
    Shape sizes = x.shape();
    switch (below(4)) {
      case 0: x = tensor(dtype(), sizes); break;
      case 1:
        edit(sizes, below(4));
        if (sizes.size() <= OD_MAX_RANK) x = resized(x, sizes);
        break;
      default: change_an_element(x);
    }
  }

  /// The same elements, repeated or cut off to fill another shape.
  static Tensor resized(const Tensor& x, const Shape& sizes) {
    const Tensor result = Tensor::zeros(x.dtype(), sizes);
    const Tensor from = x.reshape({x.size()});
    const Tensor to = result.reshape({result.size()});
    for (int64_t done = 0; x.size() > 0 && done < to.size(); done += x.size()) {
      const int64_t count = std::min(x.size(), to.size() - done);
      to.slice(0, done, count).copy_from(from.slice(0, 0, count));
    }
    return result;
  }

  /// Changes one size wherever it occurs, so that shapes that agreed still do.
  void resize_together(std::vector<Tensor>& inputs) {
    const Shape sample = inputs[below(std::ssize(inputs))].shape();
    if (sample.empty() || sample.size() > 6) return;
    const int64_t old_size = sample[below(std::ssize(sample))];
    const int64_t new_size = pick({0, 0, 1, 2, 5});
    for (Tensor& input : inputs) {
      Shape sizes = input.shape();
      std::ranges::replace(sizes, old_size, new_size);
      if (sizes.size() <= 6) input = resized(input, sizes);
    }
  }

  /// Mostly replaces an entry; otherwise adds or removes one.
  template <class T>
  void edit(std::vector<T>& list, const T& value) {
    if (list.empty() || one_in(5)) {
      list.push_back(value);
    } else if (one_in(5)) {
      list.erase(list.begin() + below(std::ssize(list)));
    } else {
      list[below(std::ssize(list))] = value;
    }
  }

  void change_named(Args& args, const std::vector<AttributeSpec>& declared) {
    if (declared.empty() || one_in(6)) {
      (one_in(2) ? args.opset : args.outputs) = static_cast<int>(below(one_in(2) ? 28 : 4));
      return;
    }
    const AttributeSpec& spec = declared[below(std::ssize(declared))];
    Attribute& value = args.attributes[spec.name];
    if (auto* text = std::get_if<std::string>(&value); text != nullptr && !text->empty()) {
      (*text)[below(std::ssize(*text))] = pick({'.', ',', '-', '>', 'a', 'b', ' '});
    } else if (auto* reals = std::get_if<std::vector<double>>(&value)) {
      edit(*reals, real());
    } else if (spec.type == AttributeType::integers) {
      if (!std::holds_alternative<Shape>(value)) value = Shape(below(5), 1);
      edit(std::get<Shape>(value), integer());
    } else {
      value = spec.type == AttributeType::real ? Attribute(real()) : Attribute(integer());
    }
  }

  void change_arguments(Args& args) {
    switch (below(14)) {
      case 0: args.scalar = one_in(2) ? Scalar(real()) : Scalar(integer()); break;
      case 1: edit(args.bargs, one_in(2)); break;
      case 2: edit(args.dargs, dtype()); break;
      case 3: (one_in(2) ? args.keep_dims : args.all_distances) ^= true; break;
      case 4: edit(args.shape.emplace(shape()), integer()); break;
      case 5: args.dtype = dtype(); break;
      case 6:
      case 7: edit(args.axes, integer()); break;
      case 8:
      case 9: edit(args.params, real()); break;
      default: edit(args.iargs, integer());
    }
  }

  std::mt19937_64 engine_;
};

std::string describe(const Case& call) {
  std::string text;
  for (const Tensor& x : call.inputs) {
    text += fmt::format(" {}{}", name(x.dtype()), x.shape());
    if (x.size() <= 8) text += fmt::format("={}", x.to_vector<double>());
  }
  for (const auto& [label, value] : call.args.attributes) {
    const auto shown = [&]<class T>(const T& held) {
      if constexpr (!std::same_as<T, Tensor>) text += fmt::format(" {}={}", label, held);
    };
    std::visit(shown, value);
  }
  return text + fmt::format(" iargs={} params={} axes={} shape={}", call.args.iargs,
                            call.args.params, call.args.axes, call.args.shape.value_or(Shape{}));
}

/// True if the call gave a result.
bool attempt(const OpClass& op, const Case& call) {
  constexpr int64_t most_worth_computing = 1 << 20;
  try {
    const PreparedOp prepared = op.prepare(call.inputs, call.args);
    const std::vector<Tensor> outputs = prepared.allocate_outputs();
    for (const Tensor& output : outputs)
      if (output.size() > most_worth_computing) return false;
    prepared.run(call.inputs, outputs);
    return true;
  } catch (const Error& error) {
    // The standard library's own text means that a check is missing, and that it was luck.
    const std::string_view message = error.what();
    if (message.find("std::") != std::string::npos || message.find("vector::") != std::string::npos)
      BOOST_ERROR(message << " for" << describe(call));
    return false;
  }
}

void check_plugin(const std::string& plugin) {
  const Registry& registry = default_registry();
  std::map<std::string, std::vector<Case>> known;
  const auto label = [](const OpClass& op) {
    return fmt::format("{}/{}", name(op.category()), op.name());
  };
  for (const std::string& file : case_files()) {
    for (Case& call : read_cases(file, plugin))
      if (!call.fails) known[label(registry.at(call.op))].push_back(std::move(call));
  }

  int results = 0;
  for (const OpClass& op : registry.ops()) {
    if (op.plugin().name() != plugin) continue;
    const std::vector<Case>& starts = known[label(op)];
    Inventor inventor(op.number() ^ setting("OPDOCK_TEST_SEED", 1));
    for (int64_t left = setting("OPDOCK_TEST_CALLS", 150); left > 0; --left) {
      const bool is_new = starts.empty() || left % 4 == 0;
      const Case call =
          is_new ? inventor.from_nothing() : inventor.near_one_of(starts, op.attributes());
      BOOST_TEST_CHECKPOINT(label(op) << describe(call));
      results += attempt(op, call) ? 1 : 0;
    }
  }
  BOOST_TEST(results > 0);
}

std::vector<std::string> plugin_names() {
  std::vector<std::string> names;
  for (const Plugin& plugin : default_registry().plugins()) names.push_back(plugin.name());
  return names;
}

[[maybe_unused]] const bool added = add_suite("arbitrary_calls", plugin_names, check_plugin);

}  // namespace
}  // namespace opdock::test
