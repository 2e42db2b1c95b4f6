"""Reductions of a dot's result, which is laid out for the tensor cores."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import triton
import triton.language as tl
from cases import Case
from tensors import Draws, output
from tiles import tile


@triton.jit
def mma_reduce(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    out: tl.tensor,
    m: tl.constexpr,
    n: tl.constexpr,
    k: tl.constexpr,
    precision: tl.constexpr,
    epilogue: tl.constexpr,
    axis: tl.constexpr,
) -> None:
    z = tl.dot(tl.load(tile(a, m, k)), tl.load(tile(b, k, n)), input_precision=precision)
    weights = tl.load(tile(c, n, n))
    if epilogue == "max_min":
        z -= tl.max(z, axis, keep_dims=True)
        z -= tl.min(z, axis, keep_dims=True)
    elif epilogue == "softmax":
        z = tl.exp(z - tl.max(z, axis, keep_dims=True))
        z /= tl.sum(z, axis, keep_dims=True)
    elif epilogue == "bias":
        z = tl.maximum(z + tl.load(c + tl.arange(0, n))[None, :], 0.0)
        z -= tl.sum(z, axis, keep_dims=True) / z.shape[axis]
    else:
        z = tl.dot(z.to(weights.dtype), tl.trans(weights), input_precision=precision)
        z -= tl.max(z, axis, keep_dims=True)
    tl.store(tile(out, m, n), tl.dot(z.to(weights.dtype), weights, input_precision=precision))


def case(
    epilogue: str, mode: str, shape: tuple[int, int, int], axis: int, warps: int, *, whole: bool
) -> Case:
    """`mode` is an input type, or a precision for f32. Whole inputs make every step exact."""
    m, n, k = shape
    name = f"{epilogue}_{mode}_{m}x{n}x{k}_axis{axis}_warps{warps}" + "_integers" * whole
    type_name, precision = (mode, None) if mode in ("fp16", "bf16") else ("fp32", mode)
    draws = Draws(name)
    inputs = [
        draws.integers(type_name, -2, 2, *size) if whole else draws.normal(type_name, *size)
        for size in ((m, k), (k, n), (n, n))
    ]
    arguments = [*inputs, output("fp32", m, n), m, n, k, precision, epilogue, axis]
    return Case(name, mma_reduce, (1,), arguments, {"num_warps": warps})


def cases() -> Iterator[Case]:
    for axis in (0, 1):
        yield case("max_min", "tf32", (128, 16, 16), axis, 4, whole=False)
        yield case("max_min", "tf32", (128, 16, 16), axis, 4, whole=True)
        yield case("max_min", "fp16", (64, 32, 32), axis, 4, whole=False)
        yield case("softmax", "fp16", (64, 16, 32), axis, 4, whole=False)
    yield case("max_min", "tf32", (16, 16, 16), 1, 1, whole=False)
    yield case("max_min", "tf32", (32, 32, 16), 0, 8, whole=False)
    yield case("max_min", "tf32x3", (64, 16, 16), 1, 4, whole=False)
    yield case("max_min", "ieee", (32, 16, 16), 0, 2, whole=False)
    yield case("max_min", "bf16", (32, 32, 64), 1, 2, whole=False)
    yield case("max_min", "bf16", (128, 16, 16), 0, 8, whole=True)
    yield case("softmax", "tf32", (32, 32, 16), 1, 4, whole=False)
    yield case("softmax", "bf16", (64, 16, 16), 1, 4, whole=False)
    yield case("bias", "tf32", (64, 16, 16), 1, 4, whole=False)
    yield case("bias", "fp16", (32, 32, 32), 0, 4, whole=False)
    yield case("bias", "fp16", (64, 16, 16), 1, 4, whole=True)
    yield case("chained", "tf32", (64, 16, 16), 0, 4, whole=False)
    yield case("chained", "bf16", (64, 32, 16), 1, 4, whole=False)
    yield case("chained", "fp16", (64, 16, 16), 1, 4, whole=True)
