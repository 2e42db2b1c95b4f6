#!/usr/bin/env bash
# usage: wheel.sh BUILD_FOLDER
# Installs a wheel in a new environment, and uses it from outside the checkout.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$root/tools/setup/wheel.sh" "$1" "$work"
cd "$work"
unset PYTHONPATH TILECHECK_PYTHON
cp "$root/docs/double.ttir" .

"$root/.venv/bin/python" -m venv --without-pip env
"$root/.venv/bin/python" -m pip --python env/bin/python install --quiet --no-index --no-deps ./*.whl
packages=$(echo env/lib/*/site-packages)

# It brings its own MLIR and C++ library, and shows them to nobody.
if ldd "$packages"/tilecheck/{_native*.so,bin/tilecheck} | grep -E 'LLVM|MLIR|stdc\+\+'; then exit 1; fi
[[ $(nm -D --defined-only --format=just-symbols "$packages"/tilecheck/_native*.so) == PyInit__native ]]

# PyTorch's device is compiled from the installed package.
diff -r "$root/python/tilecheck/_torch/device" "$packages/tilecheck/_torch/device"

# The command looks for Triton in its own environment, which has none yet.
doctor=$(env/bin/tilecheck doctor 2>&1 || true)
grep -q "$work/env/bin/python" <<<"$doctor"
echo "$root"/.venv/lib/*/site-packages >"$packages/borrowed.pth"
env/bin/tilecheck diff double.ttir --against passes

env/bin/python - <<'END'
import os, numpy, tilecheck
assert tilecheck.__file__.startswith(os.getcwd()), tilecheck.__file__
x, out = numpy.arange(6, dtype="f4"), numpy.zeros(6, "f4")
tilecheck.run("double.ttir", 2, [x, out, 6])
assert (out == 2 * x).all()
END
help=$(env/bin/python -m pytest --help)
grep -q -e --tilecheck-strict <<<"$help"
