#!/usr/bin/env bash
# usage: configure.sh BUILD_FOLDER [CMAKE_FLAG...]
# Runs CMake for the packages that set-up chose, unless it has already run with the same flags.
set -euo pipefail
cd "$(dirname "$0")/../.."

build=$1
flags=(-G Ninja -B "$build" "-DTILECHECK_SETUP_PYTHON=$PWD/.venv/bin/python")
[[ "${*:2}" == *CUDA_INCLUDE_DIR* ]] || tools/setup/venv.sh .deps/cuda tools/setup/cuda.txt
conda=$PWD/.deps/conda
if [[ -e $conda/installed.txt ]]; then
  # conda-forge's HIP runtime comes without headers, but Triton's wheel has them.
  tools/setup/venv.sh
  packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
  flags+=("-DCMAKE_PREFIX_PATH=$conda" "-DCMAKE_C_COMPILER=$conda/bin/gcc"
    "-DCMAKE_CXX_COMPILER=$conda/bin/g++" "-DHIP_INCLUDE_DIR=$packages/triton/backends/amd/include")
fi
if compgen -G '.venv/lib/*/site-packages/nanobind' >/dev/null; then
  flags+=(-DTILECHECK_MODULE=ON "-DPython_EXECUTABLE=$PWD/.venv/bin/python")
  # This lets the Python of .venv import the package from the build folder.
  [[ "${*:2}" == *TILECHECK_SANITIZE=ON* ]] ||
    realpath -m "$build/python" >"$(echo .venv/lib/*/site-packages)/tilecheck.pth"
fi
flags+=("${@:2}")

record=$build/configured.txt
[[ -e $build/build.ninja && -e $record && $(<"$record") == "${flags[*]}" ]] && exit
cmake --log-level=WARNING "${flags[@]}"
echo "${flags[*]}" >"$record"
