"""Times a launch of a small kernel that is already compiled. It needs PyTorch."""

from __future__ import annotations

import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton
import triton.language as tl

import tilecheck


@triton.jit  # type: ignore[untyped-decorator]
def add(x, y, out, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(out + index, tl.load(x + index, inside) + tl.load(y + index, inside), inside)


def microseconds(launch: Callable[..., object], *args: Any, **kwargs: Any) -> float:
    work = partial(launch, *args, **kwargs)
    return statistics.median(timeit.repeat(work, "gc.enable()", repeat=2000, number=1)) * 1e6


def main() -> None:
    print("elements  races    kernel[grid](...)  tilecheck.run  (median, microseconds)")
    for size in (128, 1024):
        for races in (None, True):
            tilecheck.enable(check_races=races)
            x, y, out = (torch.rand(size, device="cuda") for _ in range(3))
            grid, args = (size // 128,), (x, y, out, size)
            ir = add[grid](*args, BLOCK=128).asm["source"]
            assert torch.equal(out, x + y)
            through_triton = microseconds(add[grid], *args, BLOCK=128)
            direct = microseconds(tilecheck.run, ir, grid, args, check_races=races)
            checked = "default" if races is None else "always"
            print(f"{size:8}  {checked:7}  {through_triton:17.0f}  {direct:13.0f}")


if __name__ == "__main__":
    main()
