#!/usr/bin/env bash
# The tests of CMakeLists.txt: steps.sh FUNCTION ARGUMENT..., with SOURCE and BUILD set.
set -euxo pipefail
unset OPDOCK_PLUGIN_PATH LD_LIBRARY_PATH

work=${BUILD:?}/tests/install/work
prefix="$work/moved prefix"
opdock=$prefix/bin/opdock
counting=${SOURCE:?}/tests/data/arrays/numpy/version1.npy

configure() { cmake -S "$1" -B "$work/$2" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"; }

build() {
  configure "${SOURCE:?}/$1/$2" "$2"
  cmake --build "$work/$2"
}

install_and_move() {
  rm -rf "$work"
  cmake --install "$BUILD" --prefix "$work/prefix" >/dev/null
  mv "$work/prefix" "$prefix"
  [[ $("$opdock" plugins --json) == *"$prefix/lib/opdock/libtransform.so"* ]]
  (($(du -sb "$prefix" | cut -f1) <= 15000000))
}

standard_plugin() {
  build plugins "$1"
  "$opdock" check "$work/$1/lib$1.so"
}

plugin() {
  build examples "$1"
  "$opdock" check --strict "$work/$1"/lib*.so
  local call
  read -ra call <<<"$2"
  [[ $("$opdock" exec "${call[@]}" "$counting" --plugin "$work/$1"/lib*.so) == *"$3"* ]]
}

plugin_by_clang() {
  configure "$SOURCE/examples/$1" by_clang -DCMAKE_CXX_COMPILER=clang++-19
  cmake --build "$work/by_clang"
  "$opdock" check --strict "$work/by_clang"/lib*.so
}

program() {
  build examples "$1"
  local path
  path=$(find "$work/$1" -maxdepth 1 -type f -executable)
  [[ $("$path" "$SOURCE/examples/digits") =~ $2 ]]
}

# consume FOLDER OPTION...: builds and runs the project in consumer/.
consume() {
  configure "$SOURCE/tests/install/consumer" "$@"
  cmake --build "$work/$1" --target consumer acme
  [[ $("$work/$1/consumer" "$work/$1/libacme.so") == "variance 4, clipped 0.8" ]]
}

package() {
  local folder=$work/$1
  rm -rf "$folder"
  cpack --config "$BUILD/CPackConfig.cmake" -G "$1" -B "$folder"
  prefix=$folder/unpacked/usr
  mkdir -p "$prefix"
  if [[ $1 == DEB ]]; then
    dpkg-deb --extract "$folder"/*.deb "$folder/unpacked"
    [[ $(dpkg-deb --field "$folder"/*.deb Depends) == *libminizip* ]]
  else
    tar -xf "$folder"/*.tar.gz -C "$prefix" --strip-components=1
  fi
  "$prefix/bin/opdock" exec tanh "$counting" >/dev/null
  consume "$1/consumer"
}

# The working tree stands in for the clone that FetchContent would make. The build lies beside the
# main one, where even the relative paths of sources are those that ccache knows.
fetch_content() {
  work=$BUILD-fetch_content
  trap 'rm -rf "$work"' EXIT
  consume . -DOPDOCK_URL="$SOURCE" -DFETCHCONTENT_SOURCE_DIR_OPDOCK="$SOURCE" "$@"
  local built=$work/_deps/opdock-build
  [[ $(ls "$built/lib/opdock") == libsummary_stats.so && ! -e $built/tests ]]
}

"$@"
