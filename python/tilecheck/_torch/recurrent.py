"""The fused cells through which PyTorch runs an LSTM or a GRU on a GPU without cuDNN. The last
result of each keeps the gates for its gradient."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from .substitution import Kernel, substitute, widened


def gates_of(gates: Tensor, bias: Tensor | None, count: int) -> tuple[Tensor, ...]:
    return tuple((gates if bias is None else gates + bias).chunk(count, 1))


def slope(sigmoid: Tensor) -> Tensor:
    return sigmoid * (1 - sigmoid)


def lstm(given: Tensor, kept: Tensor, cell: Tensor, bias: Any = None, kept_bias: Any = None) -> Any:
    sums = [
        a + b for a, b in zip(gates_of(given, bias, 4), gates_of(kept, kept_bias, 4), strict=True)
    ]
    admit, forget, emit = (sums[i].sigmoid() for i in (0, 1, 3))
    candidate = sums[2].tanh()
    cell = forget * cell + admit * candidate
    return emit * cell.tanh(), cell, torch.cat([admit, forget, candidate, emit], 1)


def lstm_backward(
    grad: Any, grad_cell: Any, before: Tensor, after: Tensor, gates: Tensor, has_bias: bool
) -> Any:
    grad, grad_cell = (torch.zeros_like(after) if x is None else x for x in (grad, grad_cell))
    (admit, forget, candidate, emit), shown = gates.chunk(4, 1), after.tanh()
    grad_cell = grad_cell + grad * emit * (1 - shown**2)
    parts = [
        grad_cell * candidate * slope(admit),
        grad_cell * before * slope(forget),
        grad_cell * admit * (1 - candidate**2),
        grad * shown * slope(emit),
    ]
    grad_gates = torch.cat(parts, 1)
    return grad_gates, grad_cell * forget, grad_gates.sum(0) if has_bias else None


def gru(given: Any, kept: Any, state: Tensor, bias: Any = None, kept_bias: Any = None) -> Any:
    given, kept = gates_of(given, bias, 3), gates_of(kept, kept_bias, 3)
    reset, update = ((given[i] + kept[i]).sigmoid() for i in range(2))
    candidate = (given[2] + reset * kept[2]).tanh()
    gates = torch.cat([reset, update, candidate, state, kept[2]], 1)
    return candidate + update * (state - candidate), gates


def gru_backward(grad: Tensor, gates: Tensor, has_bias: bool) -> Any:
    reset, update, candidate, state, kept = gates.chunk(5, 1)
    grad_candidate = grad * (1 - update) * (1 - candidate**2)
    shared = [grad_candidate * kept * slope(reset), grad * (state - candidate) * slope(update)]
    grads = [torch.cat([*shared, last], 1) for last in (grad_candidate, grad_candidate * reset)]
    return *grads, grad * update, *(one.sum(0) if has_bias else None for one in grads)


def rounded_once(cell: Kernel) -> Kernel:
    @functools.wraps(cell)
    def kernel(op: Any, *args: Any) -> Any:
        dtype = next(one.dtype for one in args if isinstance(one, Tensor))
        return tree_map_only(Tensor, lambda result: result.to(dtype), cell(*widened(args)))

    return kernel


def install() -> None:
    substitute("_thnn_fused_lstm_cell.default", rounded_once(lstm))
    substitute("_thnn_fused_lstm_cell_backward_impl.default", rounded_once(lstm_backward))
    substitute("_thnn_fused_gru_cell.default", rounded_once(gru))
    substitute("_thnn_fused_gru_cell_backward.default", rounded_once(gru_backward))
