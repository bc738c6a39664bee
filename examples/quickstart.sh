#!/usr/bin/env bash
# Builds opdock and shows what it does on real handwritten digits (see digits/CREDITS.txt).
# It installs any Debian package that the build lacks, and otherwise writes only under build/.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/setup.sh

work=build/quickstart
images=examples/digits/images.npy
PATH=$PWD/$work/opdock/bin:$PATH

show() {
  echo "\$ $*"
  "$@"
}

build_example() {
  cmake -S "examples/$1" -B "$work/$1" -G Ninja -DCMAKE_PREFIX_PATH="$PWD/$work/opdock" >/dev/null
  cmake --build "$work/$1"
}

install_packages build
step "Building opdock, and installing it in $work/opdock"
build release all
cmake --install build/release --prefix "$work/opdock" >/dev/null

step "The core holds no op. These plugins supply them"
show opdock plugins

step "An op by category and number: reduce_same/1 finds each pixel's maximum over the 360 images"
show opdock exec reduce_same/1 "$images" --axes 0,1

step "A CNN that ND4J trained and saved classifies them, with no JVM"
build_example digits
show "$work/digits/classify" examples/digits

step "The same network as an ONNX model"
show opdock inspect examples/digits/model.onnx
show opdock run examples/digits/model.onnx -i "images=$images" -o digits

step "An op of your own, built as a separate project"
show cat examples/soft_clip/soft_clip.cpp
build_example soft_clip
show opdock exec acme.soft_clip "$images" --attr limit=4 --plugin "$work/soft_clip/libacme.so" \
  --save "$work/clipped.npy"

step "The first image, before and after acme.soft_clip"
first_image=(--iargs "0,0,0,0,1,1,8,8")
opdock exec slice "$images" "${first_image[@]}"
opdock exec slice "$work/clipped.npy" "${first_image[@]}"
