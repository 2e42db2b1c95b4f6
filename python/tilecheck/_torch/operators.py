"""The operators for which the CPU has no kernel, or one that computes less exactly than a GPU's.

Each takes and gives tensors of the CPU; the device's C++ does the rest.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.utils._pytree import tree_map_only

from . import attention
from .library import device_library

aten = torch.ops.aten
Kernel = Callable[..., Any]
HALVES = (torch.float16, torch.bfloat16)

#: A GPU computes these in f32. The CPU sums their halves as halves, is slow, or refuses them.
COMPUTED_IN_F32 = """
    addbmm addbmm_ addmv addmv_ dot vdot _addmm_activation
    convolution _convolution convolution_backward embedding_dense_backward nll_loss_forward
    nll_loss2d_forward native_group_norm native_group_norm_backward native_layer_norm_backward
    avg_pool3d avg_pool3d_backward _upsample_bilinear2d_aa _upsample_bilinear2d_aa_backward
    multi_margin_loss multi_margin_loss_backward multilabel_margin_loss_forward
    multilabel_margin_loss_backward round.decimals polygamma trace"""
PRODUCTS = "mm bmm addmm addmm_ baddbmm baddbmm_"
#: Norms keep these in f32, whatever their input is.
STATISTICS = ("mean", "rstd")
IMPLICIT = torch.DispatchKey.CompositeImplicitAutograd

library = torch.library.Library("tilecheck", "DEF")


def overloads_of(names: str) -> Iterator[Any]:
    """All of `mm`, or the one of `mm.dtype`, as far as this release of PyTorch has them."""
    for name in names.split():
        packet, _, only = name.partition(".")
        if (overloads := getattr(aten, packet, None)) is not None:
            yield from (getattr(overloads, n) for n in overloads.overloads() if only in ("", n))


def substitute(names: str, kernel: Kernel, *, for_halves_only: bool = False) -> None:
    """`kernel` takes the operator, and then its arguments."""

    def run(op: Any, *args: Any, **kwargs: Any) -> Any:
        with torch._C.DisableTorchFunction():
            return kernel(op, *args, **kwargs)

    for op in overloads_of(names):
        if not torch._C._dispatch_has_kernel(op.name()) or op.has_kernel_for_dispatch_key(IMPLICIT):
            continue  # It is TorchScript's, or is made of other operators.
        schema, name = str(op._schema), f"{kernel.__name__}_{op.__name__.replace('.', '_')}"
        library.define(name + schema[schema.index("(") :])
        library.impl(name, functools.partial(run, op), "CPU")
        device_library().tilecheckSubstitute(
            op.name().encode(), f"tilecheck::{name}".encode(), for_halves_only
        )


def widened(values: Any) -> Any:
    return tree_map_only(Tensor, lambda x: x.float() if x.dtype in HALVES else x, values)


def into(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


def in_f32(op: Any, *args: Any, **kwargs: Any) -> Any:
    parameters = op._schema.arguments
    given = dict(zip((one.name for one in parameters), args, strict=False)) | kwargs
    types = {
        value.dtype
        for name, value in given.items()
        if isinstance(value, Tensor) and value.is_floating_point() and name not in STATISTICS
    }
    if len(types) > 1:
        return op(*args, **kwargs)
    wide, (dtype,) = widened(given), types
    written = {id(wide[p.name]): given[p.name] for p in parameters if p.is_write}

    def narrowed(result: Tensor) -> Tensor:
        if id(result) in written:
            return into(written[id(result)], result)
        return result.to(dtype) if result.is_floating_point() else result

    return tree_map_only(Tensor, narrowed, op(**wide))


def product_of_halves(op: Any, first: Tensor, *rest: Any, **kwargs: Any) -> Any:
    """A CPU with instructions for bf16 sums in f32 too, and four times as fast."""
    if first.dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported():
        return op(first, *rest, **kwargs)
    return in_f32(op, first, *rest, **kwargs)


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
    """A scale is one number, or one for each row, column or block."""

    def scaled(x: Tensor, scale: Tensor) -> Tensor:
        if scale.dtype != torch.float32:
            raise NotImplementedError(f"tilecheck's device lacks {op} with scales of {scale.dtype}")
        for axis in range(2) if scale.numel() > 1 else ():
            if scale.shape[axis] not in (1, x.shape[axis]):
                scale = scale.repeat_interleave(128, axis).narrow(axis, 0, x.shape[axis])
        return x.float() * scale

    result = scaled(a, scale_a) @ scaled(b, scale_b) + (0 if bias is None else bias)
    return into(out, result.to(out_dtype or a.dtype))


def layer_norm(op: Any, x: Tensor, *rest: Any) -> Any:
    result, *statistics = op(*widened((x, *rest)))
    return result.to(x.dtype), *statistics


def softmax(op: Any, x: Tensor, axis: int, half_to_float: bool, **out: Tensor) -> Tensor:
    return op(x.float() if half_to_float else x, axis, False, **out)


def softmax_backward(op: Any, grad: Tensor, output: Tensor, axis: int, dtype: Any) -> Tensor:
    return op(grad, output, axis, grad.dtype).to(dtype)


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
    """`kernel` works on the device. `torch.library` would refuse a script's own kernel after it."""
    for key in keys:
        composites.impl(name, key, kernel, False)


composites = torch._C._dispatch_library("IMPL", "aten", "")


def install() -> None:
    substitute(COMPUTED_IN_F32, in_f32, for_halves_only=True)
    substitute(PRODUCTS, product_of_halves, for_halves_only=True)
    substitute("native_layer_norm.default", layer_norm, for_halves_only=True)
    substitute("_softmax _log_softmax", softmax, for_halves_only=True)
    substitute(
        "_softmax_backward_data.default _log_softmax_backward_data.default", softmax_backward
    )
    for name in ("mm", "bmm", "addmm", "baddbmm"):
        substitute(f"{name}.dtype {name}.dtype_out", product_with_dtype)
    substitute("_scaled_mm", scaled_product)
    substitute("histc", histogram)
    substitute("_fused_rms_norm_backward", decomposed)
    substitute("record_stream", nothing)
    substitute("_use_cudnn_ctc_loss _use_miopen_ctc_loss", never)
    for name, kernel in attention.KERNELS.items():
        substitute(f"{name}.default", kernel)
    compose("native_dropout", dropout, "CUDA")
    # Autograd follows the operators within these, so they need no kernel for their gradients.
    compose("_thnn_fused_lstm_cell", lstm_cell, "CUDA", "AutogradCUDA")
    compose("_thnn_fused_gru_cell", gru_cell, "CUDA", "AutogradCUDA")
