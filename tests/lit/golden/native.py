# The reports that the native module gives to the Python package.
# REQUIRES: native-module
# RUN: %python %s %t
import json
import os
import sys
from array import array
from pathlib import Path
from unittest import mock

from fixtures import DIVIDE, RING, UNFENCED, UNKNOWN, WRONG_PASS, mock_gpu, poke
from golden import golden

from tilecheck import _native

DTYPES = {"b": "I8", "i": "I32", "f": "F32", "H": "F16"}


def launch(path, values, target="cuda:90", options=()):
    """The kernel, grid, buffers and arguments for one program."""
    kernel = _native.Kernel.read(Path(path).read_bytes(), path, "", target, "", options, "")
    buffers, arguments = [], []
    for value in values:
        if isinstance(value, array):
            arguments.append((len(buffers), 0, False, None, None))
            size = len(value) * value.itemsize
            buffers.append(
                (f"b{len(buffers)}", DTYPES[value.typecode], value.buffer_info()[0], size, 0, "")
            )
        else:
            arguments.append(value)
    return kernel, (1, 1, 1), buffers, arguments


@golden
def scenarios(check):
    def judged(name, judge, path, *values, strict=False, **settings):
        try:
            answer = json.loads(str(judge.check(*launch(path, values, **settings), [], strict)))
        except _native.Refusal as refusal:
            answer = {"refusal": json.loads(str(refusal))}
        check.answered(name, answer)

    def zeros(code, count):
        return array(code, [0] * count)

    poke("right")
    poke("wrong", stored=8)
    poke("unfenced", before=UNFENCED)
    poke("unknown", before=UNKNOWN)
    double = "docs/double.ttir", array("f", range(4)), zeros("f", 4)
    for way in ("passes", "emulator"):
        judge = _native.Judge(way, sys.executable)
        judged(f"{way}-agree", judge, *double, 4, target="")
        judged(f"{way}-amd", judge, *double, 4, target="hip:gfx942")
        judged(f"{way}-undefined", judge, "right/kernel.ttir", zeros("b", 4), 4)
        judged(f"{way}-wrong-pass", judge, f"{WRONG_PASS}/kernel.ttir", zeros("i", 1), 9, 0)
        judged(f"{way}-wrong-ptx", judge, RING.split()[0], array("i", range(32)), zeros("i", 512))
        judged(f"{way}-crash", judge, DIVIDE, array("H", [0x3C00]))
        judged(f"{way}-warning", judge, "unfenced/kernel.ttir", zeros("b", 4), 1)
        judged(f"{way}-strict", judge, "unfenced/kernel.ttir", zeros("b", 4), 1, strict=True)
    judged("bad-option", judge, *double, 4, options=["frobnicate=1"])
    judged("bad-target", judge, *double, 4, target="vulkan")
    judged("bad-number", judge, *double, 2**40)
    judged("bad-pointer", judge, "right/kernel.ttir", 1, 1)
    judged("unknown-op", judge, "unknown/kernel.ttir", zeros("b", 4), 1)
    judged("no-triton", _native.Judge("passes", "/missing"), *double, 4)
    judged("no-gpu", _native.Judge("gpu", sys.executable), *double, 4)

    with mock.patch.dict(os.environ, mock_gpu()):
        judge = _native.Judge("gpu", sys.executable)
        for case in ("right", "wrong"):
            judged(f"gpu-{case}", judge, f"{case}/kernel.ttir", zeros("b", 4), 1)
