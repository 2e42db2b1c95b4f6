"""Times launches with and without the checks of views, of unwritten memory and of autotuners.

It gives the least processor time of several launches.

usage: python -m tilecheck checks.py

Each launch reads a view, and writes a tensor that is fresh from `torch.empty`. Without the checks,
it gets the same addresses as tensors of one element, in memory that has been written.
"""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl

Launcher = Callable[[Any, Any], object]


@triton.jit  # type: ignore[untyped-decorator]
def scale(x, y, row_stride, column_stride, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    row, column = tl.program_id(0), tl.arange(0, WIDTH)
    places = row * row_stride + column * column_stride
    tl.store(y + places, tl.load(x + places) * 2)


@triton.jit  # type: ignore[untyped-decorator]
def shuffle(x, y, order, stride, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    row, column = tl.program_id(0), tl.arange(0, WIDTH)
    tl.store(y + row * WIDTH + column, tl.load(x + row * stride + tl.load(order + column)))


@triton.jit  # type: ignore[untyped-decorator]
def square(x, y, stride, N: tl.constexpr, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    block = tl.arange(0, BLOCK)
    rows, columns = tl.program_id(0) * BLOCK + block, tl.program_id(1) * BLOCK + block
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, N, BLOCK):
        left = tl.load(x + rows[:, None] * stride + (k + block)[None, :])
        right = tl.load(x + (k + block)[:, None] + columns[None, :] * stride)
        total += tl.dot(left, right)
    tl.store(y + rows[:, None] * N + columns[None, :], total)


@triton.jit  # type: ignore[untyped-decorator]
def keep_half(x, y, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    column = tl.arange(0, WIDTH)
    places = tl.program_id(0) * WIDTH + column
    tl.store(y + places, tl.where(column < WIDTH // 2, tl.load(x + places) * 2, 0))


def best_of(launch: Launcher, x: Any, like: Any, is_checked: bool, trials: int) -> float:
    times = []
    for _ in range(trials):
        y = torch.empty_strided(like.shape, like.stride(), device="cuda")
        given = (x, y) if is_checked else (x[:1, :1], y[:1, :1])
        if not is_checked:
            y.untyped_storage().fill_(255)
        start = time.process_time()
        launch(*given)
        times.append(time.process_time() - start)
    return min(times)


def show(name: str, plain: float, checked: float) -> None:
    print(f"{name:34} {plain * 1e6:9.0f} us {checked * 1e6:9.0f} us  {checked / plain:.2f}x")


def compare(name: str, launch: Launcher, x: Any, like: Any) -> None:
    trials = 15 if x.numel() > 2**16 else 300
    show(name, *(best_of(launch, x, like, is_checked, trials) for is_checked in (False, True)))


def compare_scaling(name: str, x: Any) -> None:
    compare(name, lambda a, b: scale[(len(x),)](a, b, *x.stride(), x.shape[1]), x, x)


def compare_dropping(whole: Any) -> None:
    """Half of what is loaded is unwritten, and is dropped."""
    half = torch.empty_like(whole)
    half[:, :512] = 1

    def launch(x: Any, y: Any) -> None:
        keep_half[(len(whole),)](half if x.numel() > 1 else x, y, 1024)

    compare("unwritten lanes that are dropped", launch, whole, whole)


def compare_tuning(x: Any) -> None:
    """The first launch of a tuner, for a kernel that works in place."""

    def first_launch(configurations: int) -> float:
        tuner = triton.autotune([triton.Config({"WIDTH": x.shape[1]})] * configurations, [])(scale)
        start = time.process_time()
        tuner[(len(x),)](x, x, *x.stride())
        return time.process_time() - start

    show("first tuning, in place", *(min(first_launch(n) for _ in range(15)) for n in (1, 2)))


def main() -> None:
    warnings.simplefilter("ignore")
    small, fused = torch.rand(1, 256, device="cuda"), torch.rand(2048, 3 * 1024, device="cuda")
    part, order = fused[:, 1024:2048], torch.randperm(1024, device="cuda", dtype=torch.int32)
    whole = part.contiguous()
    compare_scaling("128 elements of a view", small[:, :128])
    compare_scaling("128 elements, transposed", small.view(16, 16).t())
    compare_scaling("a whole tensor", whole)
    compare_scaling("a third of a fused tensor", part)
    compare_scaling("the same, transposed", part.t())
    compare_scaling("every other element", fused[:, :2048:2])
    compare_scaling("rows of 8 elements", fused.view(-1, 24)[:65536, :8])
    compare("a gather", lambda x, y: shuffle[(2048,)](x, y, order, 3072, 1024), part, whole)
    compare(
        "a matrix product",
        lambda x, y: square[(16, 16)](x, y, 3072, 1024, 64),
        part[:1024],
        whole[:1024],
    )
    compare(
        "a launch that leaves its view",
        lambda x, y: scale[(2048,)](x, y, 3072, 1, 1024),
        part[:, :1000],
        part,
    )
    compare_dropping(whole)
    compare_tuning(torch.zeros_like(whole))


if __name__ == "__main__":
    main()
