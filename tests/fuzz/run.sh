#!/usr/bin/env bash
# usage: run.sh BUILD_FOLDER SECONDS
# Fuzzes the readers of IR and those of cases and tensor files side by side. What it has learnt, its
# logs and any input that crashes stay in BUILD_FOLDER/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$1/fuzz
.venv/bin/python tests/fuzz/seeds.py "$work"
# MLIR's archives are not instrumented, so they would trip over what its inline code poisons.
ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0
# These two cost most of the speed. Run an input that crashes without them for a full report.
ASAN_OPTIONS+=:malloc_context_size=0:detect_stack_use_after_return=0
export ASAN_OPTIONS UBSAN_OPTIONS=print_stacktrace=1

declare -A jobs
for kind in ir files; do
  "$1/bin/FuzzReaders" "$work/$kind" -max_total_time="$2" -max_len=12000 -timeout=25 \
    -artifact_prefix="$work/" -print_final_stats=1 2>"$work/$kind.log" &
  jobs[$kind]=$!
done
status=0
for kind in ir files; do
  wait "${jobs[$kind]}" || status=1
  echo "$kind:"
  grep -E 'DONE|^Done|ERROR|SUMMARY|Test unit written' "$work/$kind.log" || true
done
exit $status
