#!/usr/bin/env bash
# usage: lint.sh check BUILD_FOLDER | lint.sh format
# Checks or formats all the code that git does not ignore. A check goes on after a finding.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Debian adds the release to the name, and conda-forge does not.
llvm() { command -v "$1-22" || command -v "$1"; }

# usage: each PATTERN... -- XARGS_ARGUMENT...
each() {
  local patterns=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" |
    while IFS= read -r -d '' file; do [[ ! -e $file ]] || printf '%s\0' "$file"; done |
    xargs -0 --no-run-if-empty "${@:2}"
}

if [[ $1 == format ]]; then
  each '*.h' '*.cpp' -- "$(llvm clang-format)" -i
  .venv/bin/ruff check --quiet --select I --fix
  .venv/bin/ruff format --quiet
  exit
fi

# Clang cannot read GCC's precompiled headers, but takes one of its own that lies beside them.
# Every file must then be read with the flags that it was made with.
same_flags=(-O2 -mtune=generic -fno-trapping-math)
precompile() {
  local header clang
  clang=$(llvm clang++) || return 0
  for header in "$1"/CMakeFiles/*Headers.dir/cmake_pch.hxx; do
    [[ -e $header ]] || continue
    "$clang" -std=c++20 "${same_flags[@]}" -DNDEBUG -fPIC -fvisibility=hidden -fno-math-errno \
      -ffp-contract=off -isystem "$("$(llvm llvm-config)" --includedir)" \
      -fpch-instantiate-templates -x c++-header "$header" -o "$header.pch" &
  done
  wait
}

failed=()
check() {
  echo "lint: $1"
  "${@:2}" || failed+=("$1")
}

check clang-format each '*.h' '*.cpp' -- "$(llvm clang-format)" --dry-run --Werror
check "ruff format" .venv/bin/ruff format --check --quiet
check "ruff check" .venv/bin/ruff check --quiet
check mypy each '*.py' ':!tests/' ':!corpus/' -- .venv/bin/mypy --strict
precompile "$2"
# PyTorch's device is no part of the build, since it is compiled on first use.
device=python/tilecheck/_torch/device
headers=$(dirname "$(realpath .deps/torch/lib/python3.*/site-packages/torch/lib/libc10.so | head -1)")
check "clang-tidy of the device" each "$device/*.cpp" -- -I FILE -P "$(nproc)" \
  "$(llvm clang-tidy)" --quiet FILE -- -std=c++20 -DAT_PER_OPERATOR_HEADERS -isystem "$headers/../include"
check clang-tidy each '*.cpp' ":!$device" -- -n 1 -P "$(nproc)" "$(llvm clang-tidy)" --quiet -p "$2" \
  "${same_flags[@]/#/--extra-arg=}"

if ((${#failed[@]})); then
  echo "lint: failed: ${failed[*]}. \`make format\` mends the layout." >&2
  exit 1
fi
