"""The operators that only a GPU has, or that take more there."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from .substitution import Kernel, into, substitute, widened

#: Not a `torch.library.Library`, which would refuse a script's own kernel after ours.
overrides = torch._C._dispatch_library("IMPL", "aten", "")


def product_with_dtype(op: Any, *args: Any, out: Tensor | None = None, **factors: Any) -> Tensor:
    *operands, dtype = args
    return into(out, op.overloadpacket(*widened(operands), **factors).to(dtype))


def scaled_product(
    op: Any,
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    out_dtype: Any = None,
    use_fast_accum: bool = False,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """A scale is one number, or one for each row, column or block. A GPU ignores `scale_result`."""

    def scaled(x: Tensor, scale: Tensor) -> Tensor:
        if scale.dtype != torch.float32:
            raise NotImplementedError(f"tilecheck's device lacks {op} with scales of {scale.dtype}")
        for axis in range(2) if scale.numel() > 1 else ():
            if scale.shape[axis] not in (1, x.shape[axis]):
                scale = scale.repeat_interleave(128, axis).narrow(axis, 0, x.shape[axis])
        return x.float() * scale

    result = scaled(a, scale_a) @ scaled(b, scale_b) + (0 if bias is None else bias)
    dtype = out_dtype or a.dtype
    if dtype.itemsize == 1:
        result.clamp_(torch.finfo(dtype).min, torch.finfo(dtype).max)
    return into(out, result.to(dtype))


def histogram(op: Any, x: Tensor, *rest: Any, out: Tensor | None = None) -> Tensor:
    return into(out, torch.histc(x if x.is_floating_point() else x.double(), *rest).to(x.dtype))


def decomposed(op: Any, *args: Any, **kwargs: Any) -> Any:
    return decomposition_table[op](*args, **kwargs)


def nothing(op: Any, *args: Any) -> None:
    pass


def never(op: Any, *args: Any) -> bool:
    return False


def dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    """The CPU's would draw from the CPU's generator."""
    if train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    kept = torch.empty_like(x, dtype=torch.float32).uniform_() < 1 - p
    return x * kept * (1 / (1 - p) if p < 1 else 0), kept


def gates_of(gates: Tensor, bias: Tensor | None, count: int) -> tuple[Tensor, ...]:
    return tuple((gates if bias is None else gates + bias).chunk(count, 1))


def lstm_cell(
    inputs: Tensor, hidden: Tensor, cell: Tensor, bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, Tensor, Tensor]:
    pairs = zip(gates_of(inputs, bias, 4), gates_of(hidden, hidden_bias, 4), strict=True)
    admit, forget, candidate, emit = (one + other for one, other in pairs)
    cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell, torch.empty_like(inputs)


def gru_cell(
    inputs: Tensor, hidden: Tensor, state: Tensor, bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, Tensor]:
    given, kept = gates_of(inputs, bias, 3), gates_of(hidden, hidden_bias, 3)
    reset, update = ((given[i] + kept[i]).sigmoid() for i in range(2))
    candidate = (given[2] + reset * kept[2]).tanh()
    return candidate + update * (state - candidate), state.new_empty(len(state), state.shape[1] * 5)


def compose(name: str, kernel: Kernel, *keys: str) -> None:
    """`kernel` works on the device."""
    for key in keys:
        overrides.impl(name, key, kernel, False)


def install() -> None:
    for name in ("mm", "bmm", "addmm", "baddbmm"):
        substitute(f"{name}.dtype {name}.dtype_out", product_with_dtype)
    substitute("_scaled_mm", scaled_product)
    substitute("histc", histogram)
    substitute("_fused_rms_norm_backward", decomposed)
    substitute("record_stream", nothing)
    substitute("_use_cudnn_ctc_loss _use_miopen_ctc_loss", never)
    compose("native_dropout", dropout, "CUDA")
    # Autograd follows the operators within these, so they need no kernel for their gradients.
    compose("_thnn_fused_lstm_cell", lstm_cell, "CUDA", "AutogradCUDA")
    compose("_thnn_fused_gru_cell", gru_cell, "CUDA", "AutogradCUDA")
