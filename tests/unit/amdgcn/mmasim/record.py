"""Records the MFMA instructions of CDNA 3 from the `mmasim` package, for MfmaTest.cpp.

Needs PyTorch, safetensors, mmasim 2.1.1, and `matrix_calculator.py` of AMD's matrix instruction
calculator on the path, which says where each element lies. Integer products are NumPy's.

Each instruction runs twice for each kind of data: D = A B + C, and then E = N B + D, where N is
nearly -A, so that the second sum cancels. To keep the file small, instructions share their inputs,
and only the CRC-32 of each register of D and E is kept, with all NaNs made alike.

  `factors TYPE`   [kind of data][A, N, B][2 registers][lane]
  `addends TYPE`   [kind of data][word], which fill the registers of C over and over
  an instruction   [kind of data][D, E][register]
"""

import argparse
import re
import zlib
from itertools import product
from pathlib import Path

import matrix_calculator
import numpy as np
import torch
from mmasim.amd.isa_mfma import amd_torch_dtype
from mmasim.amd.sim import MFMA
from safetensors.numpy import save_file

TYPES = amd_torch_dtype | {"i8": torch.int8, "i32": torch.int32}
KINDS = ("normal", "spread", "few", "tiny", "huge", "bits", "special")
ADDENDS = 131


def numbers(name, kind, count, is_addend=False):
    dtype = TYPES[name]
    bits = torch.randint(256, (count * dtype.itemsize,), dtype=torch.uint8).view(dtype)
    if not dtype.is_floating_point or kind == "bits":
        return bits
    info = torch.finfo(dtype)
    values = torch.randn(count, dtype=torch.float64)
    spread = 2.0 ** torch.randint(-12, 7, (count,)).double()
    # Products of these lie at the ends of the sum's range, or as near as the type can come.
    low, high = (
        (info.tiny, info.max) if is_addend or info.max < 1e5 else (info.tiny**0.5, info.max**0.5)
    )
    if kind == "spread":
        values *= spread ** (3 if is_addend else 1)
    elif kind == "few":
        values = values.sign() * torch.where(torch.rand(count) < 0.5, 96, spread / 64)
    elif kind == "tiny":
        values *= spread * torch.where(
            torch.rand(count) < 0.8, low, torch.tensor(info.tiny).double()
        )
    elif kind == "huge":
        values *= high / 2
    values = values.clamp(-info.max, info.max)
    values *= torch.rand(count) > (0.6 if kind in ("tiny", "special") else 0.1)
    if kind == "special":
        values[torch.randint(count, (3,))] = torch.tensor([np.inf, -np.inf, np.nan]).double()
    return values.to(dtype)


def words_of(values):
    return values.contiguous().view(torch.uint8).numpy().view("u4")


def factors(name, kind):
    count = 512 // TYPES[name].itemsize
    a, b, other = (numbers(name, kind, count) for _ in range(3))
    negated = torch.where(torch.rand(count) < 0.9, -a.double(), other.double()).to(a.dtype)
    return [words_of(each).reshape(64, 2).T for each in (a, negated, b)]


def places(calculator, matrix, cbsz=0, abid=0, blgp=0):
    """For each block, row and column of a matrix: its lane, and its byte among that lane's."""
    info = calculator.inst_info
    rows, columns = {"a": "mk", "b": "kn", "c": "mn"}[matrix]
    found = np.zeros((2, info["blocks"], info[rows], info[columns]), int)
    for block, row, column in np.ndindex(found.shape[1:]):
        i, j, k = {"a": (row, 0, column), "b": (0, column, row), "c": (row, column, 0)}[matrix]
        _, name, (lane,) = calculator._get_reg_lanes(matrix, i, j, k, block, cbsz, abid, blgp, 0)
        register, bit = re.fullmatch(r"v(?:\[\d+:)?(\d+)\]?(?:\.\[\d+:(\d+)\])?", name).groups("0")
        found[:, block, row, column] = lane, 4 * int(register) + int(bit) // 8
    return found


def elements(registers, name, where):
    items = torch.from_numpy(registers.T.copy().view("u1")).view(TYPES[name])
    return items[where[0], where[1] // items.itemsize]


def checksums(sums, where):
    if sums.is_floating_point():
        sums = torch.where(sums.isnan(), torch.nan, sums)
    items = torch.zeros(64, sums.numel() // 64, dtype=sums.dtype)
    items[where[0], where[1] // sums.itemsize] = sums
    return [zlib.crc32(register.tobytes()) for register in words_of(items).T]


def multiply(name, a, b, c):
    if a.dtype == torch.int8:
        return (a.long() @ b.long() + c).int()
    sums = MFMA("CDNA3", name.removeprefix("v_mfma_"))(a, b, c)
    if a.itemsize > 1:
        return sums
    # Beside large fp8 products mmasim drops a small addend, and takes a NaN or an infinity for one.
    plain = (a.double() @ b.double() + c).float()
    return torch.where(plain.isfinite(), sums, plain)


def record(name, info, inputs, cbsz, abid, blgp):
    total, *_, right = name.split("_")[2:]
    left = name.split("_")[-2] if right in ("fp8", "bf8") else right
    calculator = matrix_calculator.InstCalcGfx9(name, info, 64)
    at_a, at_b = places(calculator, "a", cbsz, abid), places(calculator, "b", blgp=blgp)
    at_c = places(calculator, "c")
    for kind in range(len(KINDS)):
        sums = elements(np.resize(inputs[f"addends {total}"][kind], (32, 64)), total, at_c)
        b = elements(inputs[f"factors {right}"][kind, 2], right, at_b)
        for step in range(2):
            a = elements(inputs[f"factors {left}"][kind, step], left, at_a)
            sums = torch.stack([multiply(name, *block) for block in zip(a, b, sums, strict=True)])
            yield checksums(sums, at_c)


def broadcasts(name, info):
    """All of them for f16, and one for each other type."""
    sizes = range(1, info["blocks"].bit_length() if info["cbsz_abid"] else 0)
    of_a = [(size, block, 0) for size in sizes for block in {0, 1, 2**size - 1}]
    of_b = [(0, 0, pattern) for pattern in range(1, 8) if info["blgp"] and "f64" not in name]
    both = [(*a[:2], b[2]) for a, b in product(of_a[-1:] or [(0, 0)], of_b[2:3])]
    return [(0, 0, 0), *(of_a + of_b if name.endswith("_f16") else []), *both]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    values = {}
    for name in sorted(TYPES.keys() - {"i32"}):
        values[f"factors {name}"] = np.array([factors(name, kind) for kind in KINDS])
    for name in ("f32", "f64", "i32"):
        addends = [words_of(numbers(name, kind, ADDENDS, is_addend=True)) for kind in KINDS]
        values[f"addends {name}"] = np.array(addends)
    # A register holds the same half of 64 numbers of 64 bits.
    values["addends f64"] = np.array(
        [np.resize(each, (4, 64, 2)).transpose(0, 2, 1).flatten() for each in values["addends f64"]]
    )
    for name, info in matrix_calculator.dict_insts["cdna3"].items():
        for cbsz, abid, blgp in [] if info["sparse"] else broadcasts(name, info):
            text = f"{name} cbsz:{cbsz} abid:{abid} blgp:{blgp}" if cbsz or blgp else name
            sums = list(record(name, info, values, cbsz, abid, blgp))
            values[text] = np.array(sums, "u4").reshape(len(KINDS), 2, -1)
    save_file({name: np.ascontiguousarray(each) for name, each in values.items()}, arguments.file)


if __name__ == "__main__":
    main()
