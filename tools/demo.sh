#!/usr/bin/env bash
# A tour of tilecheck on the real compiler, with or without a GPU.
# usage: tools/demo.sh TILECHECK FOLDER. It replaces what an earlier tour left there.
set -euo pipefail
tilecheck=$1
out=$2
corpus=$(realpath --relative-to=. "$(dirname "$0")/../corpus")
rm -rf "$out/miscompile" "$out/crash" "$out/campaign"
mkdir -p "$out"

step() { printf '\n== %s\n' "$1"; }

# usage: show STATUS COMMAND...
show() {
  local status=0
  printf '\n$ %s\n' "${*:2}"
  "${@:2}" || status=$?
  if [[ $status != "$1" ]]; then
    echo "demo: that should have exited with $1, and not with $status" >&2
    exit 1
  fi
}

show 0 "$tilecheck" doctor
hardware=gpu
[[ $("$tilecheck" doctor --json) != *'"device":null'* ]] || hardware=recorded

step "var_mean and mma-reduce: each pass, then the PTX in the emulator, then a GPU's results"
for case in "$corpus"/var_mean/fp32_4x512_axis1_warps8 \
  "$corpus"/mma-reduce/max_min_tf32_128x16x16_axis1_warps4; do
  for against in passes emulator "$hardware"; do
    show 0 "$tilecheck" diff "$case" --against "$against"
  done
done

step "A miscompile in Triton 3.6.0, and its pass"
show 1 "$tilecheck" diff "$corpus/findings/thread-locality-running-total" --against passes \
  -o "$out/miscompile"

step "A crash in Triton 3.6.0, reduced"
show 0 "$tilecheck" reduce "$corpus/language/dot_scaled_fp4_packed_along_m" --against passes \
  --target cuda:90 -o "$out/crash"
show 0 cat "$out"/crash/kernel.tt*ir

step "A short campaign"
show 1 "$tilecheck" fuzz --against passes --seed 0 --count 40 -o "$out/campaign"
show 0 "$tilecheck" report "$out/campaign"
