"""Records products of Blackwell's tensor cores from the `mmasim` package, for TensorCoreTest.cpp.

Needs PyTorch, safetensors and mmasim 2.1.1. The name of each tensor is the product's types, its
number of scales and its spread, and then the operand. An fp4 number has a byte of its own, and each
line has a word of scales.
"""

import argparse
from itertools import product
from pathlib import Path

import torch
from mmasim.nv_ptx.sim import TCGen05MMA, TCGen05MMABlockScale
from safetensors.torch import save_file

TYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "tf32": torch.float32,
    "f32": torch.float32,
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
    "ue8m0": torch.float8_e8m0fnu,
    "ue4m3": torch.float8_e4m3fn,
}
# A, B, the sum, the scales and their number.
PRODUCTS = [
    *[(kind, kind, "f32", "none", 0) for kind in ("f16", "bf16", "tf32")],
    ("f16", "f16", "f16", "none", 0),
    ("e4m3", "e4m3", "f16", "none", 0),
    *[
        (a, b, "f32", scale, count)
        for a, b in (("e4m3", "e4m3"), ("e5m2", "e4m3"), ("e2m1", "e5m2"), ("e2m1", "e2m1"))
        for scale, count in (("none", 0), ("ue8m0", 1))
    ],
    *[("e2m1", "e2m1", "f32", *scales) for scales in (("ue8m0", 2), ("ue8m0", 4), ("ue4m3", 4))],
]


def numbers(kind, shape, spread):
    if kind == "e2m1":
        return torch.randint(16, shape, dtype=torch.uint8)
    values = torch.randn(shape) * 2.0 ** -torch.randint(spread, shape)
    return (values * (torch.rand(shape) > 0.1)).to(TYPES[kind])


def scales(kind, lines, spread):
    """With the widest spread they have any bits, so some are zero or NaN."""
    middle = 127 if kind == "ue8m0" else 56
    low, high = (0, 256) if spread > 100 else (middle - spread, middle + spread)
    return torch.randint(low, high, (lines, 4), dtype=torch.uint8)


def record(left, right, total, scale, count, spread):
    depth = 64 if count > 1 else 32 // (1 if left == "e2m1" else TYPES[left].itemsize)
    a, b = numbers(left, (16, depth), min(spread, 12)), numbers(right, (depth, 8), min(spread, 12))
    c = numbers(total, (16, 8), spread)
    tensors = {"a": a, "b": b, "c": c}
    shape, types = f"m128n8k{depth}.kind::", f"{total}.{left}.{right}"
    if count <= 1:
        # There mmasim takes an fp4 number in the middle of its byte.
        a, b = (each << 2 if each.dtype == torch.uint8 else each for each in (a, b))
    if count == 0:
        kind = {8: "tf32", 16: "f16", 32: "f8f6f4"}[depth]
        return tensors | {"d": TCGen05MMA("Blackwell", f"{shape}{kind}.{types}")(a, b, c)}
    tensors |= {"left": scales(scale, 16, spread), "right": scales(scale, 8, spread)}
    given = [tensors[side][:, :count].contiguous().view(TYPES[scale]) for side in ("left", "right")]
    if count > 1:
        a, b = a[:, ::2] | a[:, 1::2] << 4, b[::2] | b[1::2] << 4
    kind = "mxf8f6f4" if count == 1 else "mxf4nvf4"
    name = f"{shape}{kind}.block{depth // count}.{types}.{scale}"
    return tensors | {"d": TCGen05MMABlockScale("Blackwell", name)(a, b, c, given[0], given[1].T)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    torch.manual_seed(0)
    values = {}
    for form, spread in product(PRODUCTS, (1, 20, 140)):
        for operand, tensor in record(*form, spread).items():
            name = " ".join(map(str, (*form, spread, operand)))
            values[name] = tensor.contiguous().view(torch.uint8)
    save_file(values, parser.parse_args().file)


if __name__ == "__main__":
    main()
