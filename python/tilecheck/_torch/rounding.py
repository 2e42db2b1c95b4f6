"""The operators that a GPU rounds otherwise than the CPU, mostly by computing halves in f32."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from .substitution import HALVES, When, by_name, into, substitute, widened

#: The CPU sums the halves of these as halves, is slow, or refuses them.
COMPUTED_IN_F32 = """
    addbmm addbmm_ addmv addmv_ dot vdot _addmm_activation embedding_dense_backward
    nll_loss_forward nll_loss2d_forward native_group_norm native_group_norm_backward
    native_layer_norm_backward native_batch_norm_backward batch_norm_backward avg_pool3d
    avg_pool3d_backward _upsample_bilinear2d_aa _upsample_bilinear2d_aa_backward multi_margin_loss
    multi_margin_loss_backward multilabel_margin_loss_forward multilabel_margin_loss_backward
    round.decimals polygamma trace"""
PRODUCTS = """
    mm.default mm.out bmm.default bmm.out addmm.default addmm.out addmm_ baddbmm.default
    baddbmm.out baddbmm_"""
NORMS = """
    native_layer_norm.default native_batch_norm.default _native_batch_norm_legit.default
    _native_batch_norm_legit.no_stats _batch_norm_with_update.default"""
ARITHMETIC = """
    add.Tensor add_.Tensor add.out sub.Tensor sub_.Tensor sub.out mul.Tensor mul_.Tensor mul.out"""
#: A norm keeps these in f32, whatever its input is.
STATISTICS = ("mean", "rstd", "save_mean", "save_invstd", "save_var")


def in_f32(op: Any, *args: Any, **kwargs: Any) -> Any:
    given = by_name(op, args, kwargs)
    types = {
        value.dtype
        for name, value in given.items()
        if isinstance(value, Tensor) and value.is_floating_point() and name not in STATISTICS
    }
    if len(types) > 1 or types.isdisjoint(HALVES):
        return op(*args, **kwargs)
    wide, (dtype,) = widened(given), types
    written = {id(wide[p.name]): given[p.name] for p in op._schema.arguments if p.is_write}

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


def norm(op: Any, *args: Any, **kwargs: Any) -> Any:
    given = by_name(op, args, kwargs)
    wide = widened(given)
    result, *statistics = op(**wide)
    for name in ("running_mean", "running_var"):
        if given.get(name) is not wide.get(name):
            given[name].copy_(wide[name])
    return result.to(args[0].dtype), *statistics


def accumulation(op: Any, *args: Any, **kwargs: Any) -> Any:
    """Only a store that adds to its elements needs f32."""
    adds = by_name(op, args, kwargs)["accumulate"]
    return in_f32(op, *args, **kwargs) if adds else op(*args, **kwargs)


def arithmetic(op: Any, a: Any, b: Any, out: Tensor | None = None, **alpha: Any) -> Any:
    """The CPU would round the scalar to a half first."""
    name = op.overloadpacket.__name__
    dtype, target = torch.result_type(a, b), a if name.endswith("_") else out
    if dtype not in HALVES or (target is not None and not target.is_floating_point()):
        return op(a, b, **alpha, **({} if out is None else {"out": out}))
    # An operand with no dimensions would not keep its type against the other.
    a, b = (x.float() if isinstance(x, Tensor) else x for x in (a, b))
    if name.endswith("_"):
        return into(target, op(a, b, **alpha))
    return into(out, getattr(torch, name)(a, b, **alpha).to(dtype))


def division(op: Any, a: Any, b: Any, out: Tensor | None = None) -> Any:
    """A GPU multiplies by the reciprocal of a number from the host."""
    is_number = not isinstance(b, Tensor) or (
        isinstance(a, Tensor) and b.dim() < a.dim() and b.dtype == torch.float32
    )
    if not is_number or isinstance(b, complex) or b == 0:
        return op(a, b, **({} if out is None else {"out": out}))
    reciprocal = 1 / float(b)
    if op.overloadpacket.__name__.endswith("_"):
        return a.mul_(reciprocal)
    return torch.mul(a, reciprocal, out=out)


def softmax(op: Any, x: Tensor, axis: int, half_to_float: bool, **out: Tensor) -> Tensor:
    return op(x.float() if half_to_float else x, axis, False, **out)


def softmax_backward(op: Any, grad: Tensor, output: Tensor, axis: int, dtype: Any) -> Tensor:
    return op(grad, output, axis, grad.dtype).to(dtype)


def install() -> None:
    substitute(COMPUTED_IN_F32, in_f32, When.WITH_HALVES)
    substitute(PRODUCTS, product_of_halves, When.WITH_HALVES)
    substitute(NORMS, norm, When.WITH_HALVES)
    substitute("_index_put_impl_.default", accumulation, When.WITH_HALVES)
    substitute(ARITHMETIC, arithmetic, When.WITH_HALVES | When.WITH_SCALAR)
    substitute("div.Tensor div_.Tensor div.out", division, When.WITH_SCALAR)
    substitute("_softmax _log_softmax", softmax, When.WITH_HALVES)
    substitute(
        "_softmax_backward_data.default _log_softmax_backward_data.default", softmax_backward
    )
