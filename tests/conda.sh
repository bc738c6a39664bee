#!/usr/bin/env bash
# Builds in build/conda with conda-forge's current compiler and libraries, and runs the C and C++
# tests. It needs micromamba, and takes protozero's headers, which conda-forge lacks, from Debian.
# Arguments go to ctest: tests/conda.sh -R registry
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/setup.sh

environment=$PWD/build/conda/environment
install_packages test conda-host
if [[ ! -L $environment/include/protozero ]]; then
  step "Installing conda-forge's packages"
  rm -rf "$environment"
  packages_for conda-forge |
    xargs micromamba create --yes --quiet --prefix "$environment" --override-channels -c conda-forge
  # The rest of /usr/include must stay out of this compiler's sight.
  ln -s /usr/include/protozero "$environment/include"
fi

# shellcheck disable=SC2016 # The inner shell expands it.
micromamba run --prefix "$environment" bash -ec '
  source .ci/setup.sh
  build conda all opdock_tests
  ctest --preset conda --parallel "$(nproc)" "$@"' conda "$@"
