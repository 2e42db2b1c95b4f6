"""Pieces that many of the corpus's kernels share."""
# mypy: allow-untyped-decorators

import triton
import triton.language as tl


@triton.jit
def tile(base: tl.tensor, rows: tl.constexpr, columns: tl.constexpr) -> tl.tensor:
    """The addresses of a row-major matrix."""
    return base + tl.arange(0, rows)[:, None] * columns + tl.arange(0, columns)[None, :]
