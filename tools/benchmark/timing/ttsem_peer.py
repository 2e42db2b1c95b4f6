"""Times ttsem's interpreter on a case, without its search for races. Prints the seconds.

usage: python -m timing.ttsem_peer FOLDER

It needs ttsem, safetensors, and the Triton that ttsem asks for, which rewrites the IR in MLIR's
generic form.
"""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path

import numpy
import safetensors
import ttsem
from triton._C.libtriton import ir, nvidia

from .clock import scaled_up


def generic_form(path: Path) -> str:
    ttsem.mlir.enable_generic_printing()
    context = ir.context()
    ir.load_dialects(context)
    nvidia.load_dialects(context)
    return str(ir.parse_mlir_module(str(path), context))


def time_case(folder: Path) -> float:
    case = json.loads((folder / "case.json").read_text())
    module = ttsem.parse(generic_form(folder / case["kernel"]))
    memory, addresses = ttsem.Memory(), {}
    tensors = safetensors.deserialize((folder / "inputs.safetensors").read_bytes())
    for index, (name, tensor) in enumerate(tensors, start=1):
        addresses[name] = index << 40
        memory.register(addresses[name], numpy.frombuffer(bytearray(tensor["data"]), numpy.uint8))
    arguments = [
        numpy.array(addresses[given["buffer"]], numpy.int64)
        if "buffer" in given
        else numpy.array(given["value"], numpy.int32)
        for given in case["args"]
    ]
    (entry,) = module.funcs
    interpreter = ttsem.Interp(module, memory, (*case["grid"], 1, 1)[:3])

    def run_first(count: int) -> None:
        for program in range(count):
            interpreter.run(entry, arguments, (program, 0, 0))

    return scaled_up(run_first, case["grid"][0], math.prod(case["grid"]))


if __name__ == "__main__":
    print(time_case(Path(sys.argv[1])))
