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
  (($(du -sb "$prefix" | cut -f1) <= 13000000))
}

standard_plugin() {
  build plugins "$1"
  "$opdock" check "$work/$1/lib$1.so"
}

# A build of some plugins has all those that their ops invoke, if each lists them after USES.
declared_uses() {
  set +x
  local plugin owner count=0
  while read -r plugin owner; do
    [[ $plugin == "$owner" ]] || grep -Eq "USES.* ${owner}[ )]" "$SOURCE/plugins/$plugin/CMakeLists.txt" ||
      { echo "$plugin invokes an op of '$owner', which is not among its USES" >&2 && return 1; }
    ((++count))
  done < <("$opdock" ops --json | awk -F'"' '
    /^    "category":/ { category = $4 }
    /^    "name":/ { op = $4 }
    /^    "plugin":/ { owner[op] = owner[category "/" op] = plugin = $4 }
    /^    "/ { key = $2 }
    /^      "/ && key == "aliases" { owner[$2] = plugin }
    /^      "/ && key == "uses" { user[++n] = plugin; used[n] = $2 }
    END { for (i in user) print user[i], owner[used[i]] }' | sort -u)
  ((count > 0))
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

# Sets `flags` to what pkg-config gives for some packages. It escapes the space in the prefix.
ask_pkg_config() {
  # shellcheck disable=SC2162
  read -a flags <<<"$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs "$@")"
}

# Each compiler must give vector loops, and a library that exports only its plugin.
plugin_by_pkg_config() {
  local library=$work/by_pkg_config_$1.so
  ask_pkg_config opdock-plugin
  "$1" -std=c++20 -Werror -shared "$SOURCE/examples/soft_clip/soft_clip.cpp" "${flags[@]}" -o "$library"
  "$opdock" check --strict "$library"
  [[ $(nm -Dj --defined-only "$library") == opdock_plugin ]]
  [[ $(uname -m) != x86_64 ]] || objdump -d "$library" | grep -c 'vdivps.*ymm'
}

program_by_pkg_config() {
  ask_pkg_config opdock opdock-sdk
  g++ -std=c++20 "$SOURCE/examples/embed/embed.cpp" "${flags[@]}" -o "$work/by_pkg_config"
  [[ $(LD_LIBRARY_PATH=$prefix/lib "$work/by_pkg_config" "$SOURCE/examples/digits") =~ $1 ]]
}

c_program_by_pkg_config() {
  ask_pkg_config opdock-c
  gcc -std=c99 -pedantic -Wall -Wextra -Werror "$SOURCE/examples/c_host/main.c" "${flags[@]}" -o "$work/by_gcc"
  [[ $(LD_LIBRARY_PATH=$prefix/lib "$work/by_gcc" "$SOURCE/examples/digits") =~ $1 ]]
}

refused() {
  local file=$SOURCE/tests/install/refused.cpp macro message errors count=0
  local compile=("$1" -std=c++20 -fsyntax-only -I"$prefix/include" "$file")
  "${compile[@]}" -Wall -Wextra -Werror
  while read -r macro message; do
    errors=$("${compile[@]}" "-D$macro" 2>&1) && return 1
    [[ $(grep -c 'error:' <<<"$errors") == 1 && $(grep 'error:' <<<"$errors") == *"$message"* ]]
    ((${#errors} < 6000 && ++count))
  done < <(sed -n 's|^#.*if defined(\(.*\)) *// |\1 |p' "$file")
  ((count == $(grep -c 'if defined' "$file")))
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
