#!/usr/bin/env bash
# Scores Parquet tables on a Spark cluster of separate processes on this machine, and checks them.
# It installs any Debian package that is missing, and otherwise writes only under build/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/setup.sh

work=$PWD/build/spark
install_packages build python java
venv_with_opdock "$work/venv" "pyspark[sql]==4.*" "pandas<3"
python=$work/venv/bin/python

step "Building the plugin against the wheel"
cmake -S examples/custom_node -B "$work/plugin" -G Ninja --log-level=WARNING \
  -DCMAKE_PREFIX_PATH="$("$python" -c 'import opdock; print(opdock.prefix)')"
cmake --build "$work/plugin"

step "Scoring"
rm -rf "$work/tables"
# A local cluster starts its executors without Spark's scripts, which would set the first two.
SPARK_HOME=$("$python" -c 'import pyspark; print(pyspark.__path__[0])') SPARK_SCALA_VERSION=2.13 \
  SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON=$python \
  "$python" -B examples/spark/check.py "$work/tables" "$work/plugin/libcontrib.so"
