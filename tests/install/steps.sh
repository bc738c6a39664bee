#!/usr/bin/env bash
# The tests of CMakeLists.txt: steps.sh FUNCTION ARGUMENT..., with SOURCE and BUILD set.
set -euxo pipefail
unset OPDOCK_PLUGIN_PATH LD_LIBRARY_PATH

work=${BUILD:?}/tests/install/work
prefix="$work/moved prefix"
opdock=$prefix/bin/opdock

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
  "$opdock" check "$work/$1"/lib*.so
}

program() {
  build examples "$1"
  local path
  path=$(find "$work/$1" -maxdepth 1 -type f -executable)
  [[ $("$path" "$SOURCE/examples/digits") =~ $2 ]]
}

# Compiling everything again would take minutes, so this reads what the program's build would run.
fetch_content() {
  configure "$SOURCE/tests/install/fetch_content" fetch_content \
    -DFETCHCONTENT_SOURCE_DIR_OPDOCK="$SOURCE"
  ninja -C "$work/fetch_content" -t commands embed acme >"$work/commands.txt"
  grep -q -- '-o [^ ]*/lib/opdock/libtransform.so' "$work/commands.txt"
  grep -q -- '-o libacme.so' "$work/commands.txt"
  [[ ! -e $work/fetch_content/_deps/opdock-build/tests ]]
}

"$@"
