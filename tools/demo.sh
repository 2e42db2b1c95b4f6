#!/usr/bin/env bash
# Checks var_mean and mma-reduce in the emulator, and against a GPU or, with none, its recording.
# usage: tools/demo.sh TILECHECK
set -euo pipefail
tilecheck=$1
corpus=$(dirname "$0")/../corpus
corpus=$(realpath --relative-to=. "$corpus")

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show "$tilecheck" doctor
against=gpu
if [[ $("$tilecheck" doctor --json) == *'"device":null'* ]]; then
  against=recorded
  printf '\nWith no GPU, the IR after each pass is checked here, then the PTX, then a recording from a GPU.\n'
fi

var_mean=$corpus/var_mean/fp32_4x512_axis1_warps8
for case in "$var_mean" "$corpus"/mma-reduce/max_min_tf32_128x16x16_axis{0,1}_warps4; do
  [[ $against == gpu ]] || show "$tilecheck" diff "$case" --against passes
  show "$tilecheck" diff "$case" --against emulator
  show "$tilecheck" diff "$case" --against "$against"
done

printf '\nA wrong result: the recording of a tf32 dot, judged as if the kernel had asked for full f32.\n'
case=$corpus/mma-reduce/max_min_tf32_128x16x16_axis1_warps4
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
sed 's/inputPrecision = tf32/inputPrecision = ieee/' "$case/kernel.ttir" >"$scratch/ieee.ttir"
status=0
show "$tilecheck" diff "$case" --against recorded --kernel "$scratch/ieee.ttir" || status=$?
[[ $status == 1 ]]
