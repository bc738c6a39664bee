// NonMaxSuppression, as one call of the standard op for each image and class.
#include "onnx_image.hpp"

namespace opdock::onnx {
namespace {

/// The boxes of one image by their corners. They are a constant, since each class reads them.
OPDOCK_PREPARING Value corners_of(const Call& call, const Value& boxes) {
  const std::span<const float> given = common::elements<float>(boxes);
  const std::span<float> corners = call.scratch<float>(std::ssize(given));
  const bool is_centred = flag(call, "center_point_box");
  for (size_t i = 0; i < given.size(); ++i)
    corners[i] = !is_centred ? given[i]
                 : i % 4 < 2 ? given[i] - (given[i + 2] / 2)
                             : given[i - 2] + (given[i] / 2);
  return common::constant_vector(call, corners).reshape(boxes.shape());
}

OPDOCK_PREPARING Value non_max_suppression(const Call& call) {
  const Value scores = expect_rank(call.input(1), 3, "the scores");
  const Value boxes = expect_shape(call.input(0), {scores.dim(0), scores.dim(2), 4}, "the boxes");
  const auto setting = [&](int64_t index, double fallback) {
    return filled_input(call, index) ? call.input(index).read_one<double>() : fallback;
  };
  const int64_t most = std::clamp<int64_t>(convert<int64_t>(setting(2, 0)), 0, scores.dim(2));
  const CalleeArgs args{.params = {setting(3, 0), setting(4, -HUGE_VAL)}, .iargs = {most}};
  const std::span<int64_t> chosen =
      call.scratch<int64_t>(element_count({scores.dim(0), scores.dim(1), most, 3}));
  int64_t size = 0;
  for (int64_t image = 0; !chosen.empty() && image < scores.dim(0); ++image) {
    const Value corners = corners_of(call, picked(boxes, 0, image));
    for (int64_t kind = 0; kind < scores.dim(1); ++kind) {
      const Value kept = call.invoke("non_max_suppression",
                                     {corners, picked(picked(scores, 0, image), 0, kind)}, args);
      for (const int64_t box : common::elements<int64_t>(kept))
        for (const int64_t coordinate : {image, kind, box}) chosen[size++] = coordinate;
    }
  }
  return common::constant_vector(call, chosen.first(size)).reshape({size / 3, 3});
}

}  // namespace

OPDOCK_PREPARING void add_suppression(Ops& ops) {
  add(ops, "NonMaxSuppression", "boxes, scores, max_per_class?, iou_threshold?, score_threshold?",
      non_max_suppression,
      "(image, class, box) by falling score, less the boxes that overlap one already chosen.")
      .attribute("center_point_box", 0)
      .uses("non_max_suppression")
      .sample("float32[1,3,4]=0,0,1,1,0,0.1,1,1.1,2,2,3,3 float32[1,2,3] int64[]=2 float32[]=0.5");
}

}  // namespace opdock::onnx
