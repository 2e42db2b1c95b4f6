"""Scans, sorts, histograms, and other ops with a region or an order."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import triton
import triton.language as tl
from cases import Case
from tensors import Draws, from_values, output
from tiles import tile


@triton.jit
def add_logs(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    larger = tl.maximum(a, b)
    return larger + tl.log(1 + tl.exp(tl.minimum(a, b) - larger))


@triton.jit
def along_axis(
    x: tl.tensor,
    out: tl.tensor,
    rows: tl.constexpr,
    columns: tl.constexpr,
    op: tl.constexpr,
    axis: tl.constexpr,
    reverse: tl.constexpr,
) -> None:
    values = tl.load(tile(x, rows, columns))
    if op == "cumsum":
        result = tl.cumsum(values, axis, reverse)
    elif op == "cumprod":
        result = tl.cumprod(values, axis, reverse)
    elif op == "logcumsumexp":
        result = tl.associative_scan(values, axis, add_logs, reverse)
    else:
        result = tl.sort(values, axis, reverse)
    tl.store(tile(out, rows, columns), result)


@triton.jit
def add_in_segment(
    sum_a: tl.tensor, starts_a: tl.tensor, sum_b: tl.tensor, starts_b: tl.tensor
) -> tuple[tl.tensor, ...]:
    return tl.where(starts_b != 0, sum_b, sum_a + sum_b), starts_a | starts_b


@triton.jit
def segmented_sum(x: tl.tensor, starts: tl.tensor, out: tl.tensor, reverse: tl.constexpr) -> None:
    operands = tl.load(tile(x, 4, 128)), tl.load(tile(starts, 4, 128))
    sums, _ = tl.associative_scan(operands, 1, add_in_segment, reverse)
    tl.store(tile(out, 4, 128), sums)


@triton.jit
def keep_later_maximum(
    a: tl.tensor, index_a: tl.tensor, b: tl.tensor, index_b: tl.tensor
) -> tuple[tl.tensor, ...]:
    return tl.where(b >= a, b, a), tl.where(b >= a, index_b, index_a)


@triton.jit
def running_maximum(x: tl.tensor, maxima: tl.tensor, indices: tl.tensor) -> None:
    row = tl.broadcast_to(tl.arange(0, 64)[:, None], (64, 8))
    best, where = tl.associative_scan((tl.load(tile(x, 64, 8)), row), 0, keep_later_maximum)
    tl.store(tile(maxima, 64, 8), best)
    tl.store(tile(indices, 64, 8), where)


@triton.jit
def arg_extrema(x: tl.tensor, out: tl.tensor) -> None:
    values, lane = tl.load(tile(x, 32, 32)), tl.arange(0, 32)
    for axis in tl.static_range(2):
        tl.store(out + axis * 64 + lane, tl.argmax(values, axis))
        tl.store(out + axis * 64 + 32 + lane, tl.argmin(values, axis))


@triton.jit
def histogram(x: tl.tensor, out: tl.tensor, masks_outliers: tl.constexpr) -> None:
    values = tl.load(x + tl.arange(0, 512))
    if masks_outliers:
        counts = tl.histogram(values, 32, mask=(values >= 0) & (values < 32))
    else:
        counts = tl.histogram(values, 32)
    tl.store(out + tl.arange(0, 32), counts)


@triton.jit
def divide_two(a0: tl.tensor, a1: tl.tensor, b0: tl.tensor, b1: tl.tensor) -> tuple[tl.tensor, ...]:
    """Which lanes share a call is up to the compiler, so the two must not mix."""
    first, second = -1, -1
    if b0 != 0:
        first = a0 // b0
    if b1 != 0:
        second = a1 // b1
    return first, second, a0 - b0, a1 - b1


@triton.jit
def packed_map(x: tl.tensor, y: tl.tensor, out: tl.tensor) -> None:
    lane = tl.arange(0, 512)
    a, b = tl.load(x + lane), tl.load(y + lane)
    quotient, difference = tl.map_elementwise(divide_two, a, b, pack=2)
    tl.store(out + lane, quotient)
    tl.store(out + 512 + lane, difference)


def cases() -> Iterator[Case]:
    for op, type_name, shape, axis, reverse in [
        ("cumsum", "fp32", (2, 512), 1, True),
        ("cumsum", "fp16", (64, 8), 0, True),
        ("cumsum", "i64", (16, 16), 0, True),
        ("cumprod", "fp32", (8, 64), 1, False),
        ("cumprod", "fp64", (32, 8), 0, True),
        ("logcumsumexp", "fp32", (4, 128), 1, False),
        ("logcumsumexp", "fp32", (32, 16), 0, True),
        ("sort", "fp32", (4, 32), 1, False),
        ("sort", "i32", (8, 16), 1, True),
    ]:
        name = f"{op}_{type_name}_axis{axis}" + "_reverse" * reverse
        x = Draws(name).ordinary(type_name, *shape)
        arguments = [x, output(type_name, *shape), *shape, op, axis, reverse]
        yield Case(name, along_axis, (1,), arguments)

    draws = Draws("scans")
    starts = from_values("i32", draws.integers("i32", 0, 11, 4, 128).data == 0)
    for type_name, reverse in [("fp32", False), ("i32", True)]:
        arguments = [draws.ordinary(type_name, 4, 128), starts, output(type_name, 4, 128), reverse]
        name = f"segmented_sum_{type_name}" + "_reverse" * reverse
        yield Case(name, segmented_sum, (1,), arguments)
    arguments = [draws.integers("fp32", -9, 9, 64, 8), output("fp32", 64, 8), output("i32", 64, 8)]
    yield Case("running_maximum_with_ties", running_maximum, (1,), arguments)

    for type_name in ("fp32", "bf16", "i8"):
        arguments = [draws.integers(type_name, -3, 3, 32, 32), output("i32", 4, 32)]
        yield Case(f"argmax_with_ties_{type_name}", arg_extrema, (1,), arguments)

    values = draws.integers("i32", -20, 70, 512)
    yield Case("histogram_out_of_range", histogram, (1,), [values, output("i32", 32), False])
    yield Case("histogram_masked", histogram, (1,), [values, output("i32", 32), True])

    arguments = [draws.integers("i32", -999, 999, 512), draws.integers("i32", -4, 4, 512)]
    yield Case("map_elementwise_packed", packed_map, (1,), [*arguments, output("i32", 2, 512)])
