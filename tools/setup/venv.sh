#!/usr/bin/env bash
# usage: venv.sh [FOLDER REQUIREMENTS]
# Makes a virtual environment, unless it is up to date: by default .venv, with Triton and the Python
# tools of the tests.
set -euo pipefail
cd "$(dirname "$0")/../.."

venv=${1:-.venv}
requirements=${2:-tools/setup/requirements.txt}
[[ -x "$venv/bin/python" ]] && cmp -s "$requirements" "$venv/installed.txt" && exit

# The pinned Triton and NumPy have wheels for these.
suits() { "$1" -c 'import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info < (3, 15))'; }

if ! suits "$venv/bin/python" 2>/dev/null ||
  ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
  for python in python3 /usr/bin/python3 python3.{14,13,12,11} ""; do
    if [[ -z $python ]]; then
      echo "setup: found no Python 3.11 to 3.14 with the venv module; put one on PATH" >&2
      exit 1
    fi
    suits "$python" 2>/dev/null && break
  done
  "$python" -m venv --clear "$venv"
fi

echo "setup: installing from PyPI into $venv: $(grep -v '^#' "$requirements" | xargs)"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
  --requirement "$requirements"
cp "$requirements" "$venv/installed.txt"
