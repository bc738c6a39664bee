# shellcheck shell=bash
# What the examples' scripts, tests/run.sh and .ci/run share. Source it from the project's root.

step() { printf '\n== %s\n' "$*"; }

is_debian_12() { grep -qsx VERSION_CODENAME=bookworm /etc/os-release; }

# packages_for PURPOSE...: prints the packages on packages.txt's lines for these purposes.
packages_for() {
  local purpose
  for purpose in "$@"; do sed -n "s/^$purpose //p" .ci/packages.txt | tr ' ' '\n'; done
}

# install_packages PURPOSE...: installs those of them that are missing.
install_packages() {
  local package wanted missing=() as_root=()
  mapfile -t wanted < <(packages_for "$@")
  if ! is_debian_12; then
    echo "This is not Debian 12, so nothing is installed. You need what it calls: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  step "Installing Debian packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# For this build, and the CMake projects that follow it.
use_ccache() {
  if command -v ccache >/dev/null; then
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export CCACHE_COMPILERCHECK=content # Else the date of kernels.specs counts.
  fi
}

# build PRESET [-DOPTION=VALUE...] TARGET...: configures and builds.
build() {
  local preset=$1 options=()
  shift
  while [[ $1 == -D* ]]; do options+=("$1") && shift; done
  use_ccache
  is_debian_12 || options+=(-DOPDOCK_WERROR=OFF) # Other compilers have other warnings.
  cmake --preset "$preset" --log-level=WARNING "${options[@]}" >/dev/null
  cmake --build --preset "$preset" --parallel "$(nproc)" --target "$@"
}

# Builds the wheel in build/python, and installs it in the virtual environment there. It has the
# release build's flags, so ccache has compiled all but the Python module already.
build_wheel() {
  local venv=build/python/venv werror=OFF
  if is_debian_12; then werror=ON; fi
  use_ccache
  [[ -e $venv/bin/pip ]] || /usr/bin/python3 -m venv $venv
  $venv/bin/pip install --quiet --requirement tests/python/requirements.txt
  rm -rf build/python/dist
  # scikit-build-core would take Python's names for the compilers, which ccache does not know.
  CC=${CC:-cc} CXX=${CXX:-c++} $venv/bin/pip wheel . --quiet --no-deps --no-build-isolation \
    --wheel-dir build/python/dist --config-settings build-dir=build/python/cmake \
    --config-settings cmake.define.OPDOCK_WERROR=$werror \
    --config-settings cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
  $venv/bin/pip install --quiet --no-deps --force-reinstall build/python/dist/*.whl
}

# Builds all that the tests need.
build_all() {
  build release -DOPDOCK_JAVA=ON -DOPDOCK_FRONT_END_TESTS=ON all opdock_tests opdock_natives
  build_wheel
}

# venv_with_opdock FOLDER PACKAGE...: makes a virtual environment with a new wheel and the packages.
venv_with_opdock() {
  step "Installing opdock and ${*:2} in $1"
  build_wheel
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet "${@:2}"
  "$1/bin/pip" install --quiet --no-deps --force-reinstall build/python/dist/*.whl
}
