#!/usr/bin/env bash
# Compares magika's and RapidOCR's answers on opdock and on ONNX Runtime, and fails if any differs.
# It installs any Debian package that is missing, and otherwise writes only under build/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/setup.sh

install_packages build python apps
venv_with_opdock build/onnxruntime_apps magika rapidocr-onnxruntime
ORT_DISABLE_TELEMETRY=1 build/onnxruntime_apps/bin/python -B examples/onnxruntime_apps/compare.py
