import contextlib
import difflib
import importlib.util
import os
import re
import struct
import sys
from pathlib import Path

import triton

from .common import CASE, FOLDER, TARGET, run_stages

LOCATION = re.compile(r"^#loc.*\n| loc\((?:[^()]|\([^()]*\))*\)", re.MULTILINE)
EXECUTABLE = 4


def has_gpu() -> bool:
    if not importlib.util.find_spec("torch"):
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    return bool(triton.runtime.driver.active.get_current_target() == TARGET)


def is_wrong_on_gpu() -> bool:
    import torch

    path = Path(FOLDER.name, "kernel.ttgir")
    path.write_text(run_stages("ttgir"))
    kernel = triton.compile(str(path), target=TARGET, options=dict(CASE["options"]))
    buffers = {
        name: torch.tensor(list(bytes.fromhex(digits)), dtype=torch.uint8).cuda()
        for name, digits in CASE["buffers"].items()
    }
    arguments = [buffers[a[0]][a[1] :] if isinstance(a, list) else a for a in CASE["arguments"]]
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    kernel[tuple(CASE["grid"])](*arguments)
    torch.cuda.synchronize()

    is_wrong = False
    for element in CASE["elements"]:
        dtype = getattr(torch, element["dtype"])
        value = buffers[element["buffer"]][element["byte"] :][: dtype.itemsize].cpu().view(dtype)
        actual = value.double().item() if dtype.is_floating_point else value.item()
        # The ends are spelt with the digits that f32 needs.
        exact = torch.float64 if dtype == torch.float64 else torch.float32
        ends = [
            torch.tensor(float(end), dtype=exact).item() if dtype.is_floating_point else int(end)
            for end in element["legal"]
        ]
        is_nan = str(actual) == "nan"
        is_legal = element["nan_is_legal"] if is_nan else ends and ends[0] <= actual <= ends[1]
        print(f"{element['buffer']}[{element['index']}] is {actual}; legal: {ends or 'nan'}")
        is_wrong |= not is_legal
    return is_wrong


def makes_wrong_ir() -> bool:
    """Whether the guilty pass still makes the IR that was found wrong. A GPU can hide that."""
    log = Path(FOLDER.name, "dump.log")
    os.environ.update(MLIR_ENABLE_DUMP="1", MLIR_DUMP_PATH=str(log))
    # Some passes print dumps of their own, and a later one may fail.
    with Path(os.devnull).open("w") as nowhere, contextlib.suppress(RuntimeError):
        errors = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            run_stages("llir")
        finally:
            os.dup2(errors, 2)
    if CASE["ir_after"].strip() not in LOCATION.sub("", log.read_text()):
        return False
    before, after = CASE["ir_before"].splitlines(), CASE["ir_after"].splitlines()
    print(*difflib.unified_diff(before, after, "before", "after", lineterm=""), sep="\n")
    print(CASE["message"])
    return True


def instructions_of(ptx: str) -> list[str]:
    """Without comments and line information, which name the files that it was compiled from."""
    code = re.sub(
        r"//.*|^\s*\.(loc|file)\s.*", "", ptx.partition(".section")[0], flags=re.MULTILINE
    )
    return code.split()


def machine_code_of(elf: bytes) -> list[bytes]:
    """Its executable sections. Others name the files that it was compiled from."""
    table, header_size, count = struct.unpack_from("<Q10xHH", elf, 40)
    headers = [struct.unpack_from("<8xQ8xQQ", elf, table + i * header_size) for i in range(count)]
    return [elf[start : start + size] for flags, start, size in headers if flags & EXECUTABLE]


def makes_wrong_code() -> bool:
    """Whether Triton still makes the code that was emulated."""
    if CASE["ptx"]:
        is_same = instructions_of(run_stages("ptx")) == instructions_of(CASE["ptx"])
    else:
        is_same = machine_code_of(run_stages()) == machine_code_of(bytes.fromhex(CASE["hsaco"]))
    if not is_same:
        return False
    print(CASE["message"])
    return True


emulated = "PTX" if CASE["ptx"] else "AMDGCN" if CASE["hsaco"] else None
launches = CASE["can_launch"] and has_gpu()
if launches and is_wrong_on_gpu():
    sys.exit("The bug shows on this GPU.")
if CASE["ir_after"] and makes_wrong_ir():
    sys.exit("The bug shows in the IR.")
if emulated and makes_wrong_code():
    sys.exit(
        f"The bug shows in the {emulated}: it is the one that tilecheck's emulator found wrong."
    )
if launches:
    sys.exit(0)
if emulated:
    print(f"The {emulated} has changed, so only `tilecheck diff . --against emulator` can tell.")
else:
    print("The IR does not show the bug, so only a launch can tell. That needs PyTorch and a GPU.")
print("Where it was found:", CASE["message"])
sys.exit(2)
