#include "activation.hpp"

#include "common/formulas/activation.hpp"

namespace opdock::recurrent {

template <class T>
void activate(Isa isa, const Activation& activation, const T* x, T* y, int64_t grains) {
  if (const auto limit = T(activation.limit); limit > 0) {
    for (int64_t i = 0; i < grains * activation_grain; ++i)
      y[i] = elementwise::clamped(x[i], -limit, limit);
    x = y;
  }
  vectorized(isa, [=] {
    const auto apply = [=](const auto& f) {
      OPDOCK_INDEPENDENT
      for (int64_t i = 0; i < grains * activation_grain; ++i) y[i] = f(x[i]);
    };
    using namespace elementwise;
    const auto alpha = T(activation.alpha);
    const auto beta = T(activation.beta);
    switch (activation.kind) {
      case Activation::tanh: return apply([](T v) { return math::tanh(v); });
      case Activation::relu: return apply([](T v) { return Relu{}(v, T{0}); });
      case Activation::sigmoid: return apply([](T v) { return math::sigmoid(v); });
      case Activation::affine: return apply(Affine{activation.alpha, activation.beta});
      case Activation::leaky_relu: return apply([=](T v) { return LeakyRelu{}(v, alpha); });
      case Activation::thresholded_relu: return apply([=](T v) { return v <= alpha ? 0 : v; });
      case Activation::scaled_tanh: return apply(ScaledTanh{activation.alpha, activation.beta});
      case Activation::hard_sigmoid:
        return apply([=](T v) { return hard_sigmoid(v, alpha, beta); });
      case Activation::elu: return apply([=](T v) { return elu(v, alpha); });
      case Activation::softsign: return apply([](T v) { return softsign(v); });
      case Activation::softplus: return apply([](T v) { return softplus(v); });
    }
  });
}

template void activate(Isa, const Activation&, const float*, float*, int64_t);
template void activate(Isa, const Activation&, const double*, double*, int64_t);

OPDOCK_PREPARING Activation::Kind activation_kind(int64_t number) {
  require(number >= Activation::tanh && number <= Activation::softplus,
          "an activation must be from 0 to 10, but is {}", number);
  return Activation::Kind(number);
}

OPDOCK_PREPARING OpSpec& with_activations(OpSpec& op, const Shape& kinds) {
  return op.doc("Activations are numbered as for lstmLayer, and clip their arguments to a limit.")
      .attribute("limit", 0.0)
      .attribute("activations", kinds)
      .attribute("alphas", std::vector<double>(kinds.size()))
      .attribute("betas", std::vector<double>(kinds.size()));
}

OPDOCK_PREPARING std::vector<Activation> read_activations(const Call& call, int64_t count) {
  const auto kinds = call.attribute<Shape>("activations");
  const auto alphas = call.attribute<std::vector<double>>("alphas");
  const auto betas = call.attribute<std::vector<double>>("betas");
  require(std::ssize(kinds) == count && std::ssize(alphas) == count && std::ssize(betas) == count,
          "it needs {} each of activations, alphas and betas", count);
  std::vector<Activation> all;
  all.reserve(count);
  for (int64_t k = 0; k < count; ++k)
    all.push_back(
        {activation_kind(kinds[k]), alphas[k], betas[k], call.attribute<double>("limit")});
  return all;
}

}  // namespace opdock::recurrent
