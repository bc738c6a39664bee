#!/usr/bin/env bash
# Builds and runs every test, in C++, C, Python and Java. It first installs any Debian package that
# is missing, and pip and Maven fetch theirs into build/.
# Arguments go to ctest: tests/run.sh -R registry
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/setup.sh

install_packages build python java test
build_all
ctest --preset release --parallel "$(nproc)" "$@"
