#!/usr/bin/env bash
# usage: packages.sh [FURTHER_DEBIAN_PACKAGE...]
# Installs the compiler, libraries and tools that are missing: Debian's where it has MLIR 22, else
# conda-forge's. TILECHECK_PACKAGES=debian, conda or none makes the choice instead.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix=$PWD/.deps/conda
further=("$@")

say() { echo "setup: $*"; }
fail() {
  say "$@" >&2
  exit 1
}
listed() { grep -v -e '^#' -e '^$' "tools/setup/$1.txt"; }
has() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Fails softly, with the reason, where conda-forge is still worth a try.
from_debian() {
  has apt-get || { say "this system has no apt-get"; return 1; }
  local package missing=()
  for package in $(listed debian) "${further[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "missing Debian packages: ${missing[*]}"
  ((EUID == 0)) || { has sudo && sudo true; } || { say "cannot become root"; return 1; }
  # One unreachable source makes this fail, though the others were read.
  as_root apt-get update -qq || say "apt-get update failed; going on with the lists at hand"
  apt-get install --simulate -qq --no-install-recommends "${missing[@]}" >/dev/null ||
    { say "this distribution does not offer them all"; return 1; }
  say "installing them with apt-get"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    fail "apt-get failed; mend the above, or use conda-forge with TILECHECK_PACKAGES=conda"
}

from_conda() {
  cmp -s tools/setup/conda.txt "$prefix/installed.txt" && return
  local tool action=create packages
  tool=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "MLIR 22 has to come from conda-forge here. Put micromamba, mamba or conda on PATH" \
      "(https://mamba.readthedocs.io), then run make again."
  mapfile -t packages < <(listed conda)
  [[ -d $prefix/conda-meta ]] && action=install
  say "installing from conda-forge into .deps/conda: ${packages[*]}"
  "$tool" "$action" --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}"
  cp tools/setup/conda.txt "$prefix/installed.txt"
}

case ${TILECHECK_PACKAGES:-} in
none) ;;
debian) from_debian ;;
conda) from_conda ;;
"") if [[ -e $prefix/installed.txt ]]; then from_conda; else from_debian || from_conda; fi ;;
*) fail "TILECHECK_PACKAGES must be debian, conda or none" ;;
esac
