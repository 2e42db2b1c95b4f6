"""Variance and mean by Welford's method: a reduction with three operands."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import triton
import triton.language as tl
from cases import Case
from tensors import Draws, Tensor, output


@triton.jit
def merge(
    mean_a: tl.tensor,
    spread_a: tl.tensor,
    count_a: tl.tensor,
    mean_b: tl.tensor,
    spread_b: tl.tensor,
    count_b: tl.tensor,
) -> tuple[tl.tensor, ...]:
    count = count_a + count_b
    share = tl.where(count == 0, 0.0, count_b / count)
    gap = mean_b - mean_a
    return mean_a + gap * share, spread_a + spread_b + gap * gap * count_a * share, count


@triton.jit
def var_mean(
    x: tl.tensor,
    variance: tl.tensor,
    mean: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    block_rows: tl.constexpr,
    block_columns: tl.constexpr,
    axis: tl.constexpr,
) -> None:
    """The reduced axis fits in one block. The programs share out the other."""
    row = tl.arange(0, block_rows) + axis * tl.program_id(0) * block_rows
    column = tl.arange(0, block_columns) + (1 - axis) * tl.program_id(0) * block_columns
    inside = (row[:, None] < rows) & (column[None, :] < columns)
    values = tl.load(x + row[:, None] * columns + column[None, :], inside, other=0.0)
    if values.dtype != tl.float64:
        values = values.to(tl.float32)
    centre, spread, count = tl.reduce(
        (values, tl.zeros_like(values), inside.to(values.dtype)), axis, merge
    )
    if axis == 1:
        kept, limit = row, rows
    else:
        kept, limit = column, columns
    tl.store(variance + kept, spread / (count - 1), kept < limit)
    tl.store(mean + kept, centre, kept < limit)


@triton.jit
def var_mean_looped(
    x: tl.tensor,
    variance: tl.tensor,
    mean: tl.tensor,
    columns: tl.tensor,
    block_rows: tl.constexpr,
    block_columns: tl.constexpr,
) -> None:
    """Each lane keeps running moments along its row, and the lanes are merged at the end."""
    row = tl.program_id(0) * block_rows + tl.arange(0, block_rows)
    centre = tl.zeros((block_rows, block_columns), tl.float32)
    spread = tl.zeros_like(centre)
    count = tl.zeros_like(centre)
    for start in range(0, columns, block_columns):
        column = start + tl.arange(0, block_columns)[None, :]
        inside = column < columns
        values = tl.load(x + row[:, None] * columns + column, inside, other=0.0).to(tl.float32)
        gap = values - centre
        moved = centre + gap / (count + 1)
        spread = tl.where(inside, spread + gap * (values - moved), spread)
        centre = tl.where(inside, moved, centre)
        count = tl.where(inside, count + 1, count)
    row_centre, row_spread, row_count = tl.reduce((centre, spread, count), 1, merge)
    tl.store(variance + row, row_spread / (row_count - 1))
    tl.store(mean + row, row_centre)


def single_pass(name: str, x: Tensor, axis: int, warps: int, kept_block: int) -> Case:
    shape = x.data.shape
    block = [kept_block, kept_block]
    block[axis] = triton.next_power_of_2(shape[axis])
    results = [output(x.type, shape[1 - axis]) for _ in range(2)]
    grid = (triton.cdiv(shape[1 - axis], kept_block),)
    return Case(name, var_mean, grid, [x, *results, *shape, *block, axis], {"num_warps": warps})


def cases() -> Iterator[Case]:
    for type_name, rows, columns, axis, warps, kept_block in [
        ("fp32", 1, 1024, 1, 4, 1),
        ("fp32", 1, 4096, 1, 16, 1),
        ("fp32", 4, 512, 1, 8, 2),
        ("fp32", 16, 64, 1, 1, 16),
        ("fp32", 128, 2, 1, 4, 64),
        ("fp32", 64, 32, 0, 4, 32),
        ("fp32", 256, 4, 0, 2, 4),
        ("fp32", 8, 128, 0, 8, 64),
        ("fp32", 13, 100, 1, 4, 8),
        ("fp32", 37, 21, 0, 2, 16),
        ("fp16", 8, 256, 1, 4, 4),
        ("fp16", 50, 40, 0, 8, 32),
        ("bf16", 6, 384, 1, 2, 2),
        ("bf16", 128, 16, 0, 4, 16),
        ("fp64", 4, 200, 1, 4, 4),
        ("fp64", 32, 16, 0, 1, 8),
    ]:
        name = f"{type_name}_{rows}x{columns}_axis{axis}_warps{warps}"
        x = Draws(name).normal(type_name, rows, columns)
        yield single_pass(name, x, axis, warps, kept_block)

    draws = Draws("var_mean")
    yield single_pass("fp32_large_mean", draws.normal("fp32", 8, 128, mean=1000), 1, 4, 8)
    yield single_pass("fp32_small_integers", draws.integers("fp32", -4, 4, 16, 64), 1, 4, 8)
    yield single_pass("fp32_constant", draws.integers("fp32", 3, 3, 48, 8), 0, 4, 8)

    for type_name, rows, columns, block, warps in [
        ("fp32", 4, 1000, (2, 256), 4),
        ("fp32", 16, 96, (8, 8), 2),
        ("bf16", 2, 3000, (1, 1024), 8),
    ]:
        name = f"looped_{type_name}_{rows}x{columns}_warps{warps}"
        x = Draws(name).normal(type_name, rows, columns)
        arguments = [x, output("fp32", rows), output("fp32", rows), columns, *block]
        yield Case(name, var_mean_looped, (rows // block[0],), arguments, {"num_warps": warps})
