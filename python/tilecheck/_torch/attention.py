"""The fused attention operators of a GPU, by the CPU's own. Modules that TorchInductor wrote for a
GPU call these directly, and check the strides of what they give."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .layouts import foreseen
from .substitution import by_name, substitute

aten = torch.ops.aten


def arguments_of(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    given = by_name(op, args, kwargs)
    if given["dropout_p"]:
        raise NotImplementedError(f"tilecheck's device lacks {op} with dropout")
    return given


def wide(x: Tensor, heads: int) -> Tensor:
    """With a head of its own for each of the query's."""
    return x.float().repeat_interleave(heads // x.shape[1], 1).contiguous()


def options_of(given: dict[str, Any]) -> dict[str, Any]:
    bias = given.get("attn_bias")
    return {
        "dropout_p": 0.0,
        "is_causal": given["is_causal"],
        "attn_mask": None if bias is None else bias.float(),
        "scale": given["scale"],
    }


def zeroed_results(op: Any, given: dict[str, Any]) -> list[Any]:
    return [one.zero_() if isinstance(one, Tensor) else one for one in foreseen(op, given)]


def forward(op: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    given = arguments_of(op, args, kwargs)
    operands = (wide(given[name], args[0].shape[1]) for name in ("query", "key", "value"))
    output, sums = aten._scaled_dot_product_flash_attention_for_cpu(*operands, **options_of(given))
    results = zeroed_results(op, given)
    # The CPU's kernel can lose a NaN of the query.
    results[0].copy_(output.masked_fill_(args[0].isnan().any(-1, keepdim=True), torch.nan))
    if results[1].numel():
        results[1].flatten(2)[:, :, : sums.shape[2]] = sums
    return tuple(results)


def backward(op: Any, grad: Tensor, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    given = arguments_of(op, (grad, *args), kwargs)
    if any(given.get("grad_input_mask", ())[3:]):
        raise NotImplementedError(f"tilecheck's device lacks {op} with a gradient for the bias")
    heads = grad.shape[1]
    operands = (wide(given[name], heads) for name in ("query", "key", "value", "out"))
    sums = given["logsumexp"].flatten(2)[:, :, : grad.shape[2]]
    grads = aten._scaled_dot_product_flash_attention_for_cpu_backward(
        wide(grad, heads), *operands, sums, **options_of(given)
    )
    results = zeroed_results(op, given)
    for result, value in zip(results, grads, strict=False):
        result.copy_(value.unflatten(1, (result.shape[1], -1)).sum(2))
    return tuple(results)


def install() -> None:
    for kind in ("flash", "efficient", "cudnn"):
        substitute(f"_scaled_dot_product_{kind}_attention.default", forward)
        substitute(f"_scaled_dot_product_{kind}_attention_backward.default", backward)
