#include "image.hpp"

OPDOCK_PLUGIN("image", "1.0", ops) {
  opdock::image::add_resizing(ops);
  opdock::image::add_colour(ops);
  opdock::image::add_boxes(ops);
  opdock::image::add_patches(ops);
}
