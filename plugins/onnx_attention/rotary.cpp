// Rotary embedding, which rotates pairs of features by angles that depend on their position.
#include "onnx_attention.hpp"

namespace opdock::onnx {
namespace {

/// One coordinate of a turned pair.
struct Turned {
  double sign;
  template <class T>
  T operator()(T own, T other, T cosine, T sine) const {
    return (cosine * own) + (T(sign) * sine * other);
  }
};

OPDOCK_PREPARING Value rotary_embedding(const Call& call) {
  const Value given = expect_float(call.input(0), "x");
  const Value x = heads_of(call, given, "num_heads");
  const int64_t asked = integer(call, "rotary_embedding_dim");
  const int64_t turned = asked == 0 ? x.dim(3) : asked;
  require(turned >= 0 && turned <= x.dim(3) && turned % 2 == 0, "cannot turn {} of {} features",
          turned, x.dim(3));
  const auto table = [&](int64_t index) {
    const Value cache = input_like(call, index);
    const Value angles =
        call.optional_input(3) ? call.invoke("gather", {cache, call.input(3)}) : cache;
    require(angles.rank() == 3 && angles.dim(2) == turned / 2,
            "the caches must give [batch, steps, {}], but give {}", turned / 2, angles.shape());
    return with_axis(angles, 1);
  };
  const Value cosines = table(1);
  const Value sines = table(2);
  const auto half = [&](const Value& whole, int64_t side) {
    return flag(call, "interleaved") ? whole.slice(3, side, turned / 2, 2)
                                     : whole.slice(3, side * turned / 2, turned / 2);
  };
  const Value y = call.allocate_like(x, x.dtype(), x.shape());
  for (const int64_t side : {0, 1})
    half(y, side).assign(map<Floats>(Turned{side == 0 ? -1.0 : 1.0}, half(x, side),
                                     half(x, 1 - side), cosines, sines));
  y.slice(3, turned, x.dim(3) - turned).assign(x.slice(3, turned, x.dim(3) - turned));
  return given.rank() == 3 ? merged_heads(y) : y;
}

}  // namespace

OPDOCK_PREPARING void add_rotary_embedding(Ops& ops) {
  add(ops, "RotaryEmbedding", "x, cos_cache, sin_cache, position_ids?", rotary_embedding,
      "x with pairs of each head's features turned by the angles of their position.")
      .attribute("interleaved", 0)
      .optional_attribute<int64_t>("num_heads")
      .attribute("rotary_embedding_dim", 0)
      .uses("gather")
      .sample("float32[1,5,2,8] float32[7,4] float32[7,4] int64[1,2]=6,0");
}

}  // namespace opdock::onnx
