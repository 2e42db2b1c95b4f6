"""Launches of the kernels, each with the same work in PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import randint, randn, zeros
from triton import cdiv

from . import kernels


@dataclass
class Workload:
    kernel: Any
    grid: tuple[int, ...]
    #: The kernel leaves its result in the tensor for its parameter `out`.
    arguments: list[Any]
    #: Takes the tensors by the names of their parameters, and None or a tensor that it may fill.
    in_pytorch: Callable[[SimpleNamespace, torch.Tensor | None], torch.Tensor]
    #: The stage of Triton whose IR the case has.
    stage: str = "ttir"

    @property
    def tensors(self) -> dict[str, torch.Tensor]:
        named = zip(self.kernel.arg_names, self.arguments, strict=True)
        return {name: value for name, value in named if torch.is_tensor(value)}


def scaled_add(size: int = 1 << 22) -> Workload:
    arguments = [randn(size), randn(size), zeros(size), size]
    return Workload(
        kernels.scaled_add,
        (cdiv(size, 1024),),
        arguments,
        lambda t, out: torch.add(t.y, t.x, alpha=3, out=out),
    )


def softmax() -> Workload:
    arguments = [randn(4096, 1000), zeros(4096, 1000), 1000]
    return Workload(kernels.softmax, (4096,), arguments, lambda t, o: torch.softmax(t.x, 1, out=o))


def layer_norm() -> Workload:
    arguments = [randint(1000, (4096,)), randn(1000, 768), zeros(4096, 768), 768]
    return Workload(
        kernels.layer_norm, (4096,), arguments, lambda t, _: F.layer_norm(t.table[t.tokens], (768,))
    )


def welford() -> Workload:
    arguments = [randn(4096, 512), zeros(4096)]
    return Workload(kernels.welford, (4096,), arguments, lambda t, _: t.x.var(1, correction=0))


def multiply(tensors: SimpleNamespace, _: torch.Tensor | None) -> torch.Tensor:
    return tensors.left.float() @ tensors.right.float()


def matmul(size: int = 1024) -> Workload:
    arguments = [randn(size, size).half(), randn(size, size).half(), zeros(size, size), size]
    return Workload(kernels.matmul, (size // 64, size // 64), arguments, multiply)


def attention(length: int = 1024) -> Workload:
    def attend(t: SimpleNamespace, _: torch.Tensor | None) -> torch.Tensor:
        return F.scaled_dot_product_attention(t.queries.float(), t.keys.float(), t.values.float())

    shape = (1, 4, length, 64)
    arguments = [*(randn(shape).half() for _ in range(3)), zeros(shape), length]
    return Workload(kernels.attention, (length // 64, 4), arguments, attend)


def add(size: int = 1 << 24) -> Workload:
    arguments = [randn(size), randn(size), zeros(size), size, 1024]
    return Workload(
        kernels.add, (cdiv(size, 1024),), arguments, lambda t, out: torch.add(t.x, t.y, out=out)
    )


def masked_matmul(tile: int, splits: int = 1, size: int = 1024, stage: str = "ttir") -> Workload:
    out = zeros(size, size, dtype=torch.half if splits == 1 else torch.float)
    arguments = [randn(size, size).half(), randn(size, size).half(), out, size, tile, splits]
    grid = (cdiv(size, tile), cdiv(size, tile), splits)
    return Workload(kernels.masked_matmul, grid, arguments, multiply, stage)


def softmax_in_place(rows: int = 128) -> Workload:
    return Workload(
        kernels.softmax_in_place,
        (rows,),
        [randn(rows, 32768), 32768, 4096],
        lambda t, out: torch.softmax(t.out, 1, out=out),
    )


def locks(rows: int = 512) -> Workload:
    arguments = [randn(rows, 2048), zeros(64, dtype=torch.int32), zeros(64, 2048), 64, 2048]
    return Workload(
        kernels.add_under_locks, (rows,), arguments, lambda t, _: t.x.view(-1, 64, 2048).sum(0)
    )


def add_into_bins(t: SimpleNamespace, out: torch.Tensor | None) -> torch.Tensor:
    return (torch.zeros_like(t.out) if out is None else out).index_add_(0, t.bins, t.x)


def scatter_add(rows: int = 8192) -> Workload:
    arguments = [randint(1024, (rows,)), randn(rows, 256), zeros(1024, 256), 256]
    return Workload(kernels.scatter_rows, (rows,), arguments, add_into_bins)


def gather(size: int = 1 << 21) -> Workload:
    arguments = [randint(size, (size,), dtype=torch.int32), randn(size), zeros(size)]
    return Workload(
        kernels.gather,
        (size // 1024,),
        arguments,
        lambda t, out: torch.index_select(t.table, 0, t.positions, out=out),
    )


def scan() -> Workload:
    arguments = [randn(2048, 1024), zeros(2048, 1024)]
    return Workload(
        kernels.running_sum, (2048,), arguments, lambda t, out: torch.cumsum(t.x, 1, out=out)
    )


def histogram(size: int = 1 << 21) -> Workload:
    arguments = [randint(4096, (size,), dtype=torch.int32), randn(size), zeros(4096)]
    return Workload(kernels.scatter_add, (size // 1024,), arguments, add_into_bins)


def tiny_programs(size: int = 1 << 18) -> Workload:
    arguments = [randn(size), zeros(size)]
    return Workload(
        kernels.increment, (size // 4,), arguments, lambda t, o: torch.add(t.x, 1, out=o)
    )


def recurrence(steps: int = 2048, width: int = 512) -> Workload:
    def iterate(t: SimpleNamespace, out: torch.Tensor | None) -> torch.Tensor:
        out, state = torch.empty_like(t.x) if out is None else out, zeros(width)
        for decay, x, row in zip(t.decay, t.x, out, strict=True):
            state = torch.addcmul(x, decay, state, out=row)
        return out

    arguments = [torch.rand(steps, width), randn(steps, width), zeros(steps, width), steps, width]
    return Workload(kernels.recurrence, (width // 64,), arguments, iterate)


def layer_norm_backward(rows: int = 1151, width: int = 8192, groups: int = 96) -> Workload:
    def backward(t: SimpleNamespace, _: torch.Tensor | None) -> torch.Tensor:
        weight = t.weight.float()
        return torch.ops.aten.native_layer_norm_backward(
            t.slope.float(), t.x.float(), (width,), t.means, t.scales, weight, weight, [True] * 3
        )[0]

    x, slope, weight = randn(rows, width).half(), randn(rows, width).half(), randn(width).half()
    variances, means = torch.var_mean(x.float(), 1, correction=0, keepdim=True)
    sums, counts = zeros(groups, 2, width).half(), zeros(2 * groups, dtype=torch.int32)
    tensors = [x, slope, weight, means, variances.rsqrt(), sums, counts, torch.zeros_like(x)]
    return Workload(
        kernels.layer_norm_backward, (rows,), [*tensors, width, groups, width], backward
    )


def transpose(size: int = 2000) -> Workload:
    return Workload(
        kernels.transpose,
        (cdiv(size, 32),) * 2,
        [randn(size, size), zeros(size, size), size],
        lambda t, out: t.x.T.contiguous() if out is None else out.copy_(t.x.T),
    )


def short_rows(rows: int = 1 << 19) -> Workload:
    arguments = [randn(rows, 8), zeros(rows, 8)]
    return Workload(
        kernels.short_rows, (rows // 128,), arguments, lambda t, o: F.normalize(t.x, out=o)
    )


def swiglu(size: int = 5_000_000) -> Workload:
    arguments = [randn(size).bfloat16(), randn(size).bfloat16(), zeros(size).bfloat16(), size]
    return Workload(
        kernels.swiglu,
        (cdiv(size, 2048),),
        arguments,
        lambda t, out: torch.mul(F.silu(t.gate), t.x, out=out),
    )


#: `run` is held against PyTorch on these.
FIRST_SIX: dict[str, Callable[[], Workload]] = {
    "scaled-add": scaled_add,
    "softmax": softmax,
    "layer-norm": layer_norm,
    "welford": welford,
    "matmul": matmul,
    "attention": attention,
}
#: Launches of the sizes that models have.
REAL_SIZES: dict[str, Callable[[], Workload]] = {
    "add": add,
    "matmul-128": partial(masked_matmul, 128),
    "split-k": partial(masked_matmul, 128, splits=8),
    "softmax-in-place": softmax_in_place,
    "locks": locks,
    "scatter-add": scatter_add,
}
WORKLOADS: dict[str, Callable[[], Workload]] = {
    **FIRST_SIX,
    **REAL_SIZES,
    "matmul-32-ragged": partial(masked_matmul, 32, size=1000),
    "pipelined-matmul": partial(masked_matmul, 128, stage="ttgir"),
    "gather": gather,
    "scan": scan,
    "histogram": histogram,
    "tiny-programs": tiny_programs,
    "recurrence": recurrence,
    "layer-norm-backward": layer_norm_backward,
    "transpose": transpose,
    "rows-of-8": short_rows,
    "swiglu": swiglu,
    "small-add": partial(scaled_add, 1000),
}
#: Each takes a factor for its data.
GROWING: dict[str, Callable[[int], Workload]] = {
    "add": lambda factor: add(factor << 21),
    "softmax-in-place": lambda factor: softmax_in_place(32 * factor),
    "locks": lambda factor: locks(256 * factor),
    "scatter-add": lambda factor: scatter_add(2048 * factor),
}


def make(name: str) -> Workload:
    """It has the same inputs in every process."""
    torch.manual_seed(0)
    return WORKLOADS[name]()
