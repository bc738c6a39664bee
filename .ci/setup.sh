# shellcheck shell=bash
# What examples/quickstart.sh, tests/run.sh and .ci/run share. Source it from the project's root.

step() { printf '\n== %s\n' "$*"; }

is_debian_12() { grep -qsx VERSION_CODENAME=bookworm /etc/os-release; }

# install_packages PURPOSE...: installs what is missing of packages.txt's lines for these purposes.
install_packages() {
  local purpose package wanted=() missing=() as_root=()
  for purpose in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(sed -n "s/^$purpose //p" .ci/packages.txt | tr ' ' '\n')
  done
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

# build PRESET TARGET...: configures and builds. Later CMake projects use ccache too.
build() {
  local preset=$1 options=()
  shift
  if command -v ccache >/dev/null; then
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export CCACHE_COMPILERCHECK=content # Else the date of kernels.specs counts.
  fi
  is_debian_12 || options+=(-DOPDOCK_WERROR=OFF) # Other compilers have other warnings.
  cmake --preset "$preset" --log-level=WARNING "${options[@]}" >/dev/null
  cmake --build --preset "$preset" --parallel "$(nproc)" --target "$@"
}
