#include "cli/check/sample.hpp"

#include <numeric>
#include <opdock/message.hpp>

#include "cli/arguments.hpp"

namespace opdock::cli {
namespace {

using detail::ensure;

std::string compact(const Shape& shape) {
  std::string text = detail::to_text(shape);
  std::erase(text, ' ');
  return text;
}

Tensor given(const Sample::Input& input) {
  const auto texts = split(std::string_view(input.values).substr(1), ',');
  const Tensor tensor = Tensor::empty(input.dtype, input.shape);
  ensure(std::ssize(texts) == tensor.size(), "{} values do not fill shape {}", texts.size(),
         input.shape);
  const Tensor flat = tensor.reshape({tensor.size()});
  for (int64_t i = 0; i < flat.size(); ++i) {
    const auto as_tensor = [](auto value) { return Tensor::scalar(value); };
    flat.slice(0, i, 1).copy_from(std::visit(as_tensor, parse_scalar(texts[i])));
  }
  return flat.reshape(input.shape);
}

Tensor made_up(const Sample::Input& input, bool mixed_signs, uint64_t& state) {
  const Tensor values = Tensor::empty(DType::float64, input.shape);
  std::generate_n(values.data<double>(), values.size(), [&] {
    state = (state * 6364136223846793005) + 1442695040888963407;  // Knuth's generator.
    const double unit = static_cast<double>(state >> 40) / (1 << 24);
    if (input.dtype == DType::boolean) return unit < 0.5 ? 0.0 : 1.0;
    if (mixed_signs) return (state >> 32) % 8 == 0 ? 0 : (unit - 0.5) * 16;
    return is_float(input.dtype) ? 0.1 + (0.8 * unit) : 1 + (5 * unit);
  });
  return values.astype(input.dtype);
}

}  // namespace

Sample::Sample(std::string_view text) {
  args.seed = 1;
  for (const std::string_view word : split(text, ' ')) {
    const std::string_view head = word.substr(0, word.find('='));
    const std::string_view tail = word.substr(head.size());
    if (word.starts_with("--")) {
      const auto flag = std::ranges::find(argument_flags(), head, &ArgumentFlag::name);
      ensure(flag != argument_flags().end() && (flag->value == nullptr) == tail.empty(),
             "'{}' is not a flag of opdock exec in the form --flag=value", word);
      flag->set(args, tail.substr(tail.empty() ? 0 : 1));
      if (head != "--shape") flags_.append(" ").append(word);
    } else if (!word.empty()) {
      const size_t bracket = head.find('[');
      ensure(bracket != std::string_view::npos && head.ends_with(']'),
             "'{}' is not an input such as float32[2,3] or int64[2]=3,2", word);
      inputs.push_back({dtype_named(head.substr(0, bracket)), parse_integers(head.substr(bracket)),
                        std::string(tail)});
    }
  }
}

std::string Sample::text() const {
  std::string text;
  for (const Input& input : inputs)
    text += fmt::format(" {}{}{}", name(input.dtype), compact(input.shape), input.values);
  if (args.shape) text += " --shape=" + compact(*args.shape);
  text += flags_;
  return text.empty() ? "no inputs" : text.substr(1) + (mixed_signs ? " of both signs" : "");
}

std::vector<Tensor> Sample::tensors() const {
  std::vector<Tensor> all;
  all.reserve(inputs.size());
  uint64_t state = 1;
  for (const Input& input : inputs)
    all.push_back(input.values.empty() ? made_up(input, mixed_signs, state) : given(input));
  return all;
}

std::optional<DType> Sample::free_type() const {
  const auto free = std::ranges::find(inputs, "", &Input::values);
  return free == inputs.end() ? std::nullopt : std::optional(free->dtype);
}

Shape Sample::free_sizes() const {
  Shape sizes = args.shape.value_or(Shape{});
  for (const Input& input : inputs)
    for (const int64_t size : input.shape)
      if (input.values.empty() && std::ranges::count(sizes, size) == 0) sizes.push_back(size);
  return sizes;
}

Sample Sample::retyped(DType dtype) const {
  Sample other = *this;
  for (Input& input : other.inputs)
    if (input.values.empty() && input.dtype == free_type()) input.dtype = dtype;
  return other;
}

Sample Sample::resized(int64_t from, int64_t to) const {
  Sample other = *this;
  for (Input& input : other.inputs)
    if (input.values.empty()) std::ranges::replace(input.shape, from, to);
  if (other.args.shape) std::ranges::replace(*other.args.shape, from, to);
  return other;
}

double Sample::largest() const {
  const auto count = [](const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies{});
  };
  double most = count(args.shape.value_or(Shape{}));
  for (const Input& input : inputs) most = std::max(most, count(input.shape));
  return most;
}

std::vector<std::vector<Sample>> plain_samples() {
  std::vector<std::vector<Sample>> groups;
  for (const char* input : {"float32[3,5] ", "int32[3,5] ", "bool[3,5] ", "float64[3,5] ",
                            "float32[4,4] ", "float32[5] "}) {
    const std::string one = input;
    const std::string two = one + one;
    groups.push_back({Sample(one), Sample(two), Sample(two + one)});
    groups.push_back({Sample(one + "--scalar=2")});
  }
  // An op that makes up a shape may take inputs too, so this belongs to the first group.
  groups.front().emplace_back("--shape=3,5");
  return groups;
}

}  // namespace opdock::cli
