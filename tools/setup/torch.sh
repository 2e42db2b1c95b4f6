#!/usr/bin/env bash
# Installs PyTorch in .deps/torch for the tests of the Python package, unless it is there.
set -euo pipefail
cd "$(dirname "$0")/../.."

release=2.10.0
prefix=$PWD/.deps/torch
python=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')
wanted="PyTorch $release for Python $python"
[[ -e $prefix/installed.txt && $(<"$prefix/installed.txt") == "$wanted" ]] && exit

rm -rf "$prefix"
if tool=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "setup: installing from conda-forge into .deps/torch: $wanted"
  "$tool" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "python=$python" "pytorch-cpu=$release"
else
  echo "setup: installing from PyPI into .deps/torch: $wanted, with 3 GB of CUDA libraries" \
    "(with micromamba on PATH, a build for the CPU alone is taken)"
  .venv/bin/python -m venv "$prefix"
  "$prefix/bin/python" -m pip install --quiet --disable-pip-version-check "torch==$release"
fi
echo "$wanted" >"$prefix/installed.txt"
