#!/usr/bin/env bash
# Builds and runs every test, first installing any Debian package that is missing.
# Arguments go to ctest: tests/run.sh -R registry
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/setup.sh

install_packages build test
build release all opdock_tests
ctest --preset release --parallel "$(nproc)" "$@"
