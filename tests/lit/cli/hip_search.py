# The HIP runtime is looked for where Triton looks, and a HIP 5 is passed over.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs %python %s %t %mock_cuda
import os
import shutil
import sys
from pathlib import Path

from harness import answer

folder = Path(sys.argv[1]).resolve()
new, old = (Path(sys.argv[2]).with_name(f"libMock{name}.so") for name in ("Hip", "Hip5"))


def put(place, target):
    (folder / place).parent.mkdir(parents=True, exist_ok=True)
    (folder / place).unlink(missing_ok=True)
    (folder / place).symlink_to(target)
    return folder / place


python = put("venv/bin/python", shutil.which("false"))
(folder / "venv/pyvenv.cfg").touch()
(folder / "sdk/bin").mkdir(parents=True)
put("bin/hipconfig", shutil.copy(python, folder / "sdk/bin/hipconfig"))
os.environ.update(
    TILECHECK_CUDA_LIBRARY="/missing",
    MOCK_TELLS_PATH="1",
    PYTHONPATH=str(folder / "packages"),
    LD_LIBRARY_PATH=str(folder / "loader"),
    HIP_PATH=str(folder / "hip"),
    PATH=f"{folder / 'bin'}:{os.environ['PATH']}",
    ROCM_PATH=str(folder / "rocm"),
)


def doctor(**variables):
    return answer("doctor", "--python", python, env=os.environ | variables)


places = [
    "venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
    "venv/lib/python3.12/site-packages/triton/backends/amd/lib/libamdhip64.so",
    "packages/torch/lib/libamdhip64.so",
    "venv/lib/python3.12/site-packages/torch/lib/libamdhip64.so",
    "loader/libamdhip64.so",
    "hip/lib/libamdhip64.so",
    "sdk/lib/libamdhip64.so",
    "rocm/lib/libamdhip64.so",
    "loader/libamdhip64.so.6",
]
for place in places:
    put(place, new)

named, own = (str(put(f"{name}/libamdhip64.so", new)) for name in ("named", "own"))
assert doctor(TRITON_LIBHIP_PATH=named)["device"] == named
assert doctor(TRITON_LIBHIP_PATH=named, TILECHECK_HIP_LIBRARY=own)["device"] == own
for path, reason in ((str(old), "is older than HIP 6"), ("/missing", "/missing: cannot open")):
    result = doctor(TRITON_LIBHIP_PATH=path)
    assert result["device"] is None and reason in result["detail"].split("AMD:")[1], result

for place in places:
    assert os.path.normpath(doctor()["device"]) == str(folder / place), place
    put(place, old)
