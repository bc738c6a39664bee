#!/usr/bin/env bash
# Cross-builds for arm64 in build/arm64, and runs the C and C++ tests under qemu. It first installs
# any Debian package that is missing, and unpacks the arm64 libraries into the build.
# With --kernels it builds and tests only the NEON kernels. Other arguments go to ctest:
# tests/arm64.sh -R registry
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/setup.sh

# With package lists of its own, apt needs neither root nor arm64 among the system's architectures.
fetch_libraries() {
  local work package
  work=$(realpath -m build/arm64/apt)
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$work/lists"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$work")
  step "Fetching arm64 libraries"
  rm -rf "$work"
  mkdir -p "$work/lists/partial"
  "${apt[@]}" update
  packages_for arm64-libraries | (cd "$work" && xargs "${apt[@]}" download)
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/sysroot"; done
  local libraries=$work/sysroot/usr/lib/aarch64-linux-gnu
  # zlib lies in /lib, where its link in /usr/lib would look for the host's.
  cp -a "$work/sysroot/lib" "$work/sysroot/usr"
  ln -sf libz.so.1 "$libraries/libz.so"
  # shellcheck disable=SC2016 # pkg-config expands it. Its own sysroot cannot hold a space.
  sed -i 's|^prefix=.*|prefix=${pcfiledir}/../../..|' "$libraries"/pkgconfig/*.pc
  # The command and the core look for libraries only in their own tree.
  mkdir -p build/arm64/lib
  cp "$libraries"/lib{fmt,minizip,z}.so.? build/arm64/lib
  mv "$work/sysroot" build/arm64
  rm -rf "$work"
}

install_packages build arm64
[[ -d build/arm64/sysroot ]] || fetch_libraries
targets=(all opdock_tests)
if [[ ${1-} == --kernels ]]; then
  targets=(test_ops plugin_{conv,linalg,pooling,transform})
  set -- -R '^ops/(conv|outliers|vector_tails)/|^ops/thin_and_narrow/.*(byte|few_rows)' "${@:2}"
fi
build arm64 "${targets[@]}"

step "Byte products on a CPU with no dot product instructions"
QEMU_CPU=cortex-a53 ctest --preset arm64 -R '^ops/thin_and_narrow/.*byte'
step "Tests under qemu"
ctest --preset arm64 --parallel "$(nproc)" "$@"
