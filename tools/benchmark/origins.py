"""Times what it adds to a vector add that pytest keeps its launches. It needs PyTorch."""

from __future__ import annotations

import time

import torch
from launch import add

import tilecheck
from tilecheck._history import history


def seconds(size: int, *, is_in_place: bool, origins: bool | None) -> float:
    """For one launch, in a test that makes many."""
    tilecheck.enable(origins=origins)
    history.begin_test()
    x, y, out = (torch.rand(size, device="cuda") for _ in range(3))
    count, grid = max(10, min(2000, (1 << 24) // size)), (-(-size // 1024),)
    start = time.process_time()
    for _ in range(count):
        add[grid](x, y, x if is_in_place else out, size, BLOCK=1024)
    return (time.process_time() - start) / count


def main() -> None:
    print("elements  in place  without    with  added  (best of 5, microseconds of CPU)")
    for size in (128, 1 << 10, 1 << 13, 1 << 16, 1 << 20, 1 << 22):
        for is_in_place in (False, True):
            rounds = [
                [seconds(size, is_in_place=is_in_place, origins=each) for each in (False, None)]
                for _ in range(5)
            ]
            plain, kept = (min(times) * 1e6 for times in zip(*rounds, strict=True))
            print(f"{size:8}  {is_in_place!s:8}  {plain:7.0f} {kept:7.0f}  {kept / plain - 1:5.0%}")


if __name__ == "__main__":
    main()
