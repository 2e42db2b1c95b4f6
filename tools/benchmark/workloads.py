"""The kernels that speed.py times, each with the same work in PyTorch."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit
def scaled_add(x, y, out, size):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    inside = index < size
    tl.store(out + index, 3 * tl.load(x + index, inside) + tl.load(y + index, inside), inside)


@triton.jit
def softmax(x, out, width):
    column = tl.arange(0, 1024)
    inside, index = column < width, tl.program_id(0) * width + column
    row = tl.load(x + index, inside, float("-inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + index, weights / tl.sum(weights), inside)


@triton.jit
def layer_norm(tokens, table, out, width):
    column, position = tl.arange(0, 1024), tl.program_id(0)
    inside = column < width
    row = tl.load(table + width * tl.load(tokens + position) + column, inside, 0.0)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    scale = tl.rsqrt(1e-5 + tl.sum(centred * centred) / width)
    tl.store(out + width * position + column, scale * centred, inside)


@triton.jit
def pool(count_a, mean_a, squares_a, count_b, mean_b, squares_b):
    count, step = count_a + count_b, mean_b - mean_a
    share = count_b / count
    return count, mean_a + share * step, squares_a + squares_b + step * step * count_a * share


@triton.jit
def welford(x, out):
    row = tl.load(x + 512 * tl.program_id(0) + tl.arange(0, 512))
    ones = tl.full(row.shape, 1.0, tl.float32)
    count, _, squares = tl.reduce((ones, row, tl.zeros_like(row)), 0, pool)
    tl.store(out + tl.program_id(0), squares / count)


@triton.jit
def matmul(left, right, out, SIZE: tl.constexpr):
    rows = (64 * tl.program_id(0) + tl.arange(0, 64))[:, None]
    columns = (64 * tl.program_id(1) + tl.arange(0, 64))[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, SIZE, 32):
        inner = first + tl.arange(0, 32)
        a = tl.load(left + SIZE * rows + inner[None, :])
        total = tl.dot(a, tl.load(right + SIZE * inner[:, None] + columns), total)
    tl.store(out + SIZE * rows + columns, total)


@triton.jit
def attention(queries, keys, values, out, LENGTH: tl.constexpr):
    block = 64 * tl.arange(0, 64)[:, None] + tl.arange(0, 64)[None, :]
    head = 64 * LENGTH * tl.program_id(1) + block
    own = head + 64 * 64 * tl.program_id(0)
    query = tl.load(queries + own)
    peak = tl.full((64,), float("-inf"), tl.float32)
    mass = tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, 64 * LENGTH, 64 * 64):
        scores = 0.125 * tl.dot(query, tl.load(keys + head + first).T)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        value = tl.load(values + head + first)
        total = tl.dot(weights.to(tl.float16), value, total * fade[:, None])
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + own, total / mass[:, None])


@triton.jit
def gather(positions, table, out):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    tl.store(out + index, tl.load(table + tl.load(positions + index)))


@triton.jit
def running_sum(x, out):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    tl.store(out + index, tl.cumsum(tl.load(x + index)))


@triton.jit
def scatter_add(bins, x, out):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    tl.atomic_add(out + tl.load(bins + index), tl.load(x + index))


@triton.jit
def increment(x, out):
    index = tl.arange(0, 4) + 4 * tl.program_id(0)
    tl.store(out + index, tl.load(x + index) + 1)


@dataclass
class Workload:
    name: str
    kernel: Any
    grid: tuple[int, int]
    inputs: list[torch.Tensor]
    #: The shape of the f32 tensor that follows the inputs.
    output: tuple[int, ...]
    #: The parameters after that.
    numbers: list[int]
    in_pytorch: Callable[..., torch.Tensor]

    @property
    def arguments(self) -> list[Any]:
        return [*self.inputs, torch.zeros(self.output), *self.numbers]


def vector_workload(size: int) -> Workload:
    inputs = [torch.randn(size), torch.randn(size)]
    grid = (triton.cdiv(size, 1024), 1)
    return Workload(
        "scaled add", scaled_add, grid, inputs, (size,), [size], lambda x, y: y.add(x, alpha=3)
    )


def matmul_workload(size: int) -> Workload:
    inputs = [torch.randn(size, size).half() for _ in range(2)]
    grid = (size // 64, size // 64)
    return Workload(
        "matmul", matmul, grid, inputs, (size, size), [size], lambda a, b: a.float() @ b.float()
    )


def attention_workload(length: int) -> Workload:
    def attend(*inputs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(*(x.float() for x in inputs))

    shape = (1, 4, length, 64)
    inputs = [torch.randn(shape).half() for _ in range(3)]
    return Workload("attention", attention, (length // 64, 4), inputs, shape, [length], attend)


def main_workloads() -> Iterator[Workload]:
    """Those that the targets are for."""

    def normalise(tokens: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.layer_norm(table[tokens], table.shape[1:])

    rows, grid = 4096, (4096, 1)
    yield vector_workload(1024 * rows)
    x = torch.randn(rows, 1000)
    yield Workload("softmax", softmax, grid, [x], x.shape, [1000], lambda x: x.softmax(1))
    inputs = [torch.randint(1000, (rows,)), torch.randn(1000, 768)]
    yield Workload("layer norm", layer_norm, grid, inputs, (rows, 768), [768], normalise)
    x = torch.randn(rows, 512)
    yield Workload("Welford", welford, grid, [x], (rows,), [], lambda x: x.var(1, correction=0))
    yield matmul_workload(1024)
    yield attention_workload(1024)


def other_workloads() -> Iterator[Workload]:
    def add_up(bins: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return torch.zeros(4096).index_add_(0, bins, x)

    size, grid = 1 << 21, (2048, 1)
    x, positions = torch.randn(size), torch.randint(size, (size,), dtype=torch.int32)
    yield Workload("gather", gather, grid, [positions, x], (size,), [], lambda i, x: x[i])
    rows = x.view(-1, 1024)
    yield Workload("scan", running_sum, grid, [rows], rows.shape, [], lambda x: x.cumsum(1))
    yield Workload("atomics", scatter_add, grid, [positions % 4096, x], (4096,), [], add_up)
    x = torch.randn(1 << 18)
    yield Workload("tiny programs", increment, (1 << 16, 1), [x], x.shape, [], lambda x: x + 1)
