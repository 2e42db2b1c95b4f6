#!/usr/bin/env bash
# usage: wheel.sh BUILD_FOLDER OUTPUT_FOLDER
# Packs a finished build into a wheel for the Python of .venv, and compiles nothing.
set -euo pipefail
build=$(realpath "$1")
output=$(realpath -m "$2")
cd "$(dirname "$0")/../.."

.venv/bin/python -m pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  --config-settings "cmake.define.TILECHECK_BUILT=$build" --config-settings wheel.py-api= \
  --wheel-dir "$output" .
ls "$output"/tilecheck-*.whl
