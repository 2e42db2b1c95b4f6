"""The processor time of a matmul that stops in no program, in its first, and in its last."""

import sys
import time

import torch
import triton
import triton.language as tl

import tilecheck

SIZE, BLOCK = 1024, 64


@triton.jit  # type: ignore[untyped-decorator]
def matmul(a, b, c, N: tl.constexpr, B: tl.constexpr, STOP: tl.constexpr):  # type: ignore[no-untyped-def]
    if STOP is not None and tl.program_id(0) + tl.program_id(1) == STOP:
        breakpoint()
    rows = tl.program_id(0) * B + tl.arange(0, B)[:, None]
    columns = tl.program_id(1) * B + tl.arange(0, B)[None, :]
    total = tl.zeros((B, B), tl.float32)
    for start in range(0, N, B):
        ks = start + tl.arange(0, B)
        total += tl.dot(tl.load(a + rows * N + ks[None, :]), tl.load(b + ks[:, None] * N + columns))
    tl.store(c + rows * N + columns, total)


def main() -> None:
    tilecheck.enable()
    sys.breakpointhook = tuple
    tensors = [torch.randn(SIZE, SIZE, device="cuda") for _ in range(3)]
    side = SIZE // BLOCK
    for name, stop in (("no program", None), ("the first", 0), ("the last", 2 * side - 2)):
        times = []
        for _ in range(5):
            start = time.process_time()
            matmul[side, side](*tensors, SIZE, BLOCK, stop)
            times.append(time.process_time() - start)
        print(f"{name:<10} {min(times) * 1000:6.1f} ms")


if __name__ == "__main__":
    main()
