"""The operators that only a GPU has, or that take more there."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from . import layouts, rounding
from .substitution import by_name, into, run, substitute, widened

aten = torch.ops.aten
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


def convolution(op: Any, *args: Any, out: Tensor | None = None) -> Tensor:
    """That of one of a GPU's libraries."""
    given = by_name(op, args, {})
    x, weight = args[:2]
    steps = (given[name] for name in ("stride", "padding", "dilation"))
    extra, groups = given.get("output_padding"), given.get("groups", x.shape[1])
    rest = given.get("bias"), *steps, extra is not None, extra or [0], groups
    return into(out, layouts.convolution(aten.convolution.default, x, weight, *rest))


def batch_norm(op: Any, *args: Any) -> Any:
    """That of one of a GPU's libraries. cuDNN's also gives a workspace."""
    results = (*rounding.norm(aten.native_batch_norm.default, *args), torch.empty(0).byte())
    return results[: len(op._schema.returns)]


def batch_norm_backward(op: Any, x: Tensor, grad: Tensor, *rest: Any) -> Any:
    *saved, epsilon = rest[:6]
    backward = aten.native_batch_norm_backward.default
    return rounding.in_f32(backward, grad, x, *saved, True, epsilon, [True] * 3)


def masked_scale(op: Any, x: Tensor, mask: Tensor, scale: float) -> Tensor:
    return x * mask * scale


def decomposed(op: Any, *args: Any, **kwargs: Any) -> Any:
    return decomposition_table[op](*args, **kwargs)


def nothing(op: Any, *args: Any) -> None:
    pass


def never(op: Any, *args: Any) -> bool:
    return False


def dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    if train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    kept = torch.empty_like(x, dtype=torch.float32).uniform_() < 1 - p
    return x * kept * (1 / (1 - p) if p < 1 else 0), kept


def install() -> None:
    for name in ("mm", "bmm", "addmm", "baddbmm"):
        substitute(f"{name}.dtype {name}.dtype_out", product_with_dtype)
    substitute("_scaled_mm", scaled_product)
    substitute("histc", histogram)
    substitute("_fused_rms_norm_backward", decomposed)
    substitute("record_stream", nothing)
    substitute("_use_cudnn_ctc_loss _use_miopen_ctc_loss", never)
    substitute("cudnn_convolution cudnn_convolution_transpose.default", convolution)
    substitute("_conv_depthwise2d conv_depthwise3d.default", convolution)
    substitute("cudnn_batch_norm.default miopen_batch_norm.default", batch_norm)
    substitute(
        "cudnn_batch_norm_backward.default miopen_batch_norm_backward.default", batch_norm_backward
    )
    substitute("_masked_scale.default", masked_scale)
    # This one works on the device, to draw from its generator.
    overrides.impl("native_dropout", "CUDA", functools.partial(run, dropout), False)
