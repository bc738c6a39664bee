#!/usr/bin/env bash
# Trains a model in the real ND4J, and runs it in opdock in the same JVM. It installs any Debian
# package that is missing, and puts opdock's jar in your Maven repository.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/setup.sh

install_packages build java
use_ccache
step "Building and installing the jar"
mvn --batch-mode --quiet -f core/bindings/java install
step "Training in ND4J, and predicting in both"
mvn --batch-mode --quiet -f examples/nd4j -Djavacpp.platform=linux-x86_64 compile exec:exec
