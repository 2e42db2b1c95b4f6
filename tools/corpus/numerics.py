"""Conversions and arithmetic at their edges, where only hardware can say what happens."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import numpy as np
import triton
import triton.language as tl
from cases import Case
from numpy.typing import NDArray
from tensors import Draws, Tensor, from_bits, from_values, output

INF, NAN = float("inf"), float("nan")
LANES = tl.constexpr(256)


@triton.jit
def convert(x: tl.tensor, out: tl.tensor, rounding: tl.constexpr) -> None:
    at = tl.program_id(0) * LANES + tl.arange(0, LANES)
    tl.store(out + at, tl.load(x + at).to(out.dtype.element_ty, fp_downcast_rounding=rounding))


@triton.jit
def widen(x: tl.tensor, half: tl.tensor, brain: tl.tensor, single: tl.tensor) -> None:
    convert(x, half, None)
    convert(x, brain, None)
    convert(x, single, None)


@triton.jit
def narrow_to_fp8(x: tl.tensor, e4m3: tl.tensor, e5m2: tl.tensor) -> None:
    convert(x, e4m3, "rtne")
    convert(x, e5m2, "rtne")


@triton.jit
def extrema(x: tl.tensor, y: tl.tensor, out: tl.tensor) -> None:
    lane = tl.arange(0, LANES)
    a, b = tl.load(x + lane), tl.load(y + lane)
    tl.store(out + lane, tl.minimum(a, b))
    tl.store(out + LANES + lane, tl.maximum(a, b))
    tl.store(out + 2 * LANES + lane, tl.minimum(a, b, tl.PropagateNan.ALL))
    tl.store(out + 3 * LANES + lane, tl.maximum(a, b, tl.PropagateNan.ALL))


@triton.jit
def clamps(x: tl.tensor, limits: tl.tensor, out: tl.tensor) -> None:
    """Bounds of -limit and limit have an instruction of their own on Hopper."""
    lane = tl.arange(0, LANES)
    a, limit = tl.load(x + lane), tl.load(limits + lane)
    # Triton picks that instruction for f64 too, which lacks it, and then fails to compile.
    low = -2 * limit if a.dtype == tl.float64 else -limit
    tl.store(out + lane, tl.clamp(a, low, limit))
    tl.store(out + LANES + lane, tl.clamp(a, low, limit, tl.PropagateNan.ALL))
    tl.store(out + 2 * LANES + lane, tl.clamp(a, tl.zeros_like(a), limit))
    tl.store(out + 3 * LANES + lane, tl.clamp(a, tl.zeros_like(a), limit, tl.PropagateNan.ALL))


@triton.jit
def binary(x: tl.tensor, y: tl.tensor, out: tl.tensor, op: tl.constexpr) -> None:
    lane = tl.arange(0, LANES)
    a, b = tl.load(x + lane), tl.load(y + lane)
    if op == "remainder":
        result = a % b
    elif op == "quotient":
        result = a // b
    elif op == "divide_precisely":
        result = tl.div_rn(a, b)
    else:
        result = a / b
    tl.store(out + lane, result)


@triton.jit
def unary(x: tl.tensor, out: tl.tensor) -> None:
    lane = tl.arange(0, LANES)
    a = tl.load(x + lane)
    tl.store(out + lane, tl.sqrt(a))
    tl.store(out + LANES + lane, tl.sqrt_rn(a))
    tl.store(out + 2 * LANES + lane, tl.rsqrt(a))
    tl.store(out + 3 * LANES + lane, tl.exp2(a))
    tl.store(out + 4 * LANES + lane, tl.exp(a))
    tl.store(out + 5 * LANES + lane, tl.log(a))


def boundaries(precision: int, lowest: int, highest: int, nudge: float) -> NDArray[np.float64]:
    """Numbers at, just under and just over the ties of a format, in its subnormals, in the binades
    at both its ends and in the middle. `lowest` and `highest` are the exponents of its normals."""
    tiny, step = 2.0 ** (lowest - precision), 2.0**-precision
    points = [tiny * count for count in (0.5, 1, 2, 3, 4, 5)] + [2.0**lowest - tiny]
    for exponent in (lowest, 0, 1, highest):
        fractions = (1, 1 + step, 1 + 3 * step, 2 - 4 * step, 2 - 3 * step, 2 - 2 * step, 2 - step)
        points += [fraction * 2.0**exponent for fraction in fractions]
    near = [point * scale for point in points for scale in (1 - nudge, 1, 1 + nudge)]
    values = np.array([*near, 0, INF, NAN, 2.0 ** (highest + 1), 3e38, 1e-45])
    return np.resize(np.concatenate([values, -values]), LANES.value)


def conversions() -> Iterator[Case]:
    lanes = LANES.value
    formats = {"fp16": (11, -14, 15), "bf16": (8, -126, 127), "fp32": (24, -126, 127)}
    formats |= {"fp8e4nv": (4, -6, 8), "fp8e5": (3, -14, 15)}
    nudges = {"fp64": 2.0**-40, "fp32": 2.0**-23, "fp16": 2.0**-10, "bf16": 2.0**-7}
    for source, target, rounding in [
        *(("fp32", target, mode) for target in ("fp16", "bf16") for mode in ("rtne", "rtz")),
        ("fp32", "fp8e5", "rtz"),
        *(("fp64", target, "rtne") for target in ("fp32", "fp16", "bf16")),
        ("bf16", "fp16", None),
    ]:
        x = from_values(source, boundaries(*formats[target], nudges[source]))
        name = f"convert_{source}_to_{target}" + "_rtz" * (rounding == "rtz")
        yield Case(name, convert, (1,), [x, output(target, lanes), rounding])

    small = ("fp8e4nv", "fp8e5")
    for source in ("fp32", "fp16", "bf16"):
        x = from_values(source, [boundaries(*formats[name], nudges[source]) for name in small])
        results = [output(name, 2, lanes) for name in small]
        yield Case(f"convert_{source}_to_fp8", narrow_to_fp8, (2,), [x, *results])

    results = [output(name, lanes) for name in ("fp16", "bf16", "fp32")]
    for source in small:
        x = from_bits(source, range(256))
        yield Case(f"convert_every_{source}", widen, (1,), [x, *results])
    for source, bits in [("i32", 32), ("i64", 64), ("u64", 64)]:
        # Next to the ties of each target, where rounding twice differs from rounding once.
        ties = [
            (2**p + odd) << (top - p) for p in (8, 11, 24) for odd in (1, 3) for top in (25, 30)
        ]
        ties += [tie << (bits - 32) for tie in ties]
        ties += [0, 2049, 2051, 65504, 65520, 2 ** (bits - 1)]
        near = [
            sign * (tie + off) % 2**bits for tie in ties for off in (-1, 0, 1) for sign in (1, -1)
        ]
        x = from_bits(source, np.resize(np.array(near, dtype=np.uint64), lanes))
        yield Case(f"convert_{source}_to_floats", widen, (1,), [x, *results])


def pairs(type_name: str, firsts: list[float], seconds: list[float]) -> list[Tensor]:
    """Each of 16 values with each of 16 others."""
    return [from_values(type_name, grid.ravel()) for grid in np.meshgrid(firsts, seconds)]


def signed(*magnitudes: float) -> list[float]:
    return [sign * magnitude for magnitude in magnitudes for sign in (1, -1)]


def extremes(type_name: str) -> list[float]:
    limits = np.finfo("float32" if type_name == "bf16" else f"float{type_name[2:]}")
    normal, largest = float(limits.smallest_normal), float(limits.max)
    return signed(0, normal / 8, normal * 1.25, 1, 3, largest / 1.5, INF, NAN)


def arithmetic() -> Iterator[Case]:
    lanes = LANES.value
    for type_name in ("fp16", "bf16", "fp32", "fp64"):
        edges, out = extremes(type_name), output(type_name, 4, lanes)
        yield Case(f"min_max_{type_name}", extrema, (1,), [*pairs(type_name, edges, edges), out])
        limits = [abs(edge) for edge in edges[:14]] + [0.5, 2]
        yield Case(f"clamp_{type_name}", clamps, (1,), [*pairs(type_name, edges, limits), out])

    for type_name, op in [
        *((name, "divide") for name in ("fp16", "fp32", "fp64")),
        ("fp32", "divide_precisely"),
        ("fp32", "remainder"),
    ]:
        operands = pairs(type_name, extremes(type_name), extremes(type_name))
        yield Case(f"{op}_{type_name}", binary, (1,), [*operands, output(type_name, lanes), op])

    for type_name in ("fp32", "fp64"):
        dividends = signed(6, 7.5, 1000.1, 123456.7, 2.0**24 + 2, 1e10, 3e17, 1e30)
        operands = pairs(type_name, dividends, signed(1e-10, 0.1, 0.75, 1, 3, np.pi, 7, 1e6))
        arguments = [*operands, output(type_name, lanes), "remainder"]
        yield Case(f"remainder_{type_name}_large_quotients", binary, (1,), arguments)

    for type_name, bits in [("i8", 8), ("i64", 64)]:
        top = 2 ** (bits - 1)
        numbers = [*signed(2, 3, 7, 100, top // 2, top - 2, top - 1), 1, -top]
        for op in ("quotient", "remainder"):
            arguments = [*pairs(type_name, numbers, numbers), output(type_name, lanes), op]
            yield Case(f"{op}_{type_name}", binary, (1,), arguments)

    awkward = [*extremes("fp32"), *signed(87, 88.5, 89, 103, 104, 126, 127.5, 128, 140, 149, 151)]
    spread = Draws("unary").bits("fp32", lanes - len(awkward)).data
    x = Tensor("fp32", np.concatenate([from_values("fp32", awkward).data, spread]))
    yield Case("approximate_functions_at_extremes", unary, (1,), [x, output("fp32", 6, lanes)])


def cases() -> Iterator[Case]:
    yield from conversions()
    yield from arithmetic()
