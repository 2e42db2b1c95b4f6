"""The fused attention operators of a GPU. As there, sums are in f32, and the weights are rounded
to the inputs' type before each product."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from .layouts import foreseen
from .substitution import by_name, substitute

#: The most scores that are held at once.
BLOCK = 1 << 22
UNSUPPORTED = """
    dropout_p return_debug_mask cu_seqlens_q seqlen_k seqused_k alibi_slopes block_table
    window_size"""


class Attention:
    def __init__(self, op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given = self.given = by_name(op, args, kwargs)
        name = op.overloadpacket.__name__
        for option in UNSUPPORTED.split():
            if isinstance(value := given.get(option), Tensor) or value:
                raise NotImplementedError(f"tilecheck's device lacks {op} with {option}")
        if given["query"].dim() != 4:
            raise NotImplementedError(f"tilecheck's device lacks {op} with packed sequences")
        self.has_heads_second = not name.startswith(("_flash", "_efficient"))
        self.dtype, self.heads = given["query"].dtype, self.by_heads(given["query"]).shape[1]
        self.q, self.k, self.v = map(self.operand, ("query", "key", "value"))
        self.scale = self.q.shape[3] ** -0.5 if given["scale"] is None else given["scale"]
        self.bias = given.get("attn_bias", given.get("bias"))

        # A query sees the keys from `before` ahead of its own position to `after` behind it.
        self.before, self.after = (
            math.inf if size is None or size < 0 else size
            for size in (given.get("window_size_left"), given.get("window_size_right"))
        )
        if given.get("is_causal") or given.get("custom_mask_type"):
            self.after = 0
        ends_meet = "flash" in name or given.get("custom_mask_type") == 2
        self.first_position = self.k.shape[2] - self.q.shape[2] if ends_meet else 0

    def by_heads(self, x: Tensor) -> Tensor:
        return x if self.has_heads_second else x.transpose(1, 2)

    def operand(self, name: str) -> Tensor:
        """With a head of its own for each of the query's."""
        x = self.by_heads(self.given[name])
        return x.float().repeat_interleave(self.heads // x.shape[1], 1)

    def rounded(self, x: Tensor) -> Tensor:
        return x.to(self.dtype).float()

    def blocks(self) -> Iterator[tuple[slice, slice, Tensor]]:
        """Some queries, the keys that they may see, and their scores."""
        (batch, heads, count, _), key_count = self.q.shape, self.k.shape[2]
        step = max(BLOCK // max(batch * heads * key_count, 1), 32)
        for start in range(0, count, step):
            rows = slice(start, min(start + step, count))
            keys = slice(max(min(rows.stop + self.first_position + self.after, key_count), 1))
            scores = (self.q[:, :, rows] @ self.k[:, :, keys].mT).mul_(self.scale)
            if self.bias is not None:
                scores += self.bias.expand(batch, heads, count, key_count)[:, :, rows, keys]
            if min(self.before, self.after) < math.inf:
                own = torch.arange(start, rows.stop)[:, None] + self.first_position
                distance = torch.arange(keys.stop) - own
                scores.masked_fill_((distance < -self.before) | (distance > self.after), -math.inf)
            yield rows, keys, scores


def zeroed_results(op: Any, given: dict[str, Any]) -> list[Any]:
    # PyTorch cannot foresee the results of the first, and only those of the second's wrapper.
    if op.__name__.startswith("_efficient_attention_backward"):
        grads = [torch.zeros_like(given[name]) for name in ("query", "key", "value")]
        return [
            *grads,
            given["bias"].new_zeros(given["bias"].shape) if given["bias_requires_grad"] else None,
        ]
    if op.__name__.startswith("_cudnn"):
        name = op.overloadpacket.__name__.removesuffix("_forward")
        op = getattr(torch.ops.aten, f"_scaled_dot_product{name}").default
        given = {one.name: given[one.name] for one in op._schema.arguments}
    return [one.zero_() if isinstance(one, Tensor) else one for one in foreseen(op, given)]


def forward(op: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    attention = Attention(op, args, kwargs)
    output, log_sums, *rest = zeroed_results(op, attention.given)
    for rows, keys, scores in attention.blocks():
        # A query that sees no key gives zeroes.
        largest = scores.amax(3, keepdim=True).nan_to_num_(math.nan, math.inf, 0)
        weights = scores.sub_(largest).exp_()
        total = weights.sum(3, keepdim=True).clamp_(min=1)
        values = attention.rounded(weights) @ attention.v[:, :, keys]
        attention.by_heads(output)[:, :, rows] = values / total
        if log_sums is not None and log_sums.numel():
            log_sums.flatten(2)[:, :, rows] = (largest + total.log())[..., 0]
    return output, log_sums, *rest


def backward(op: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    attention = Attention(op, args, kwargs)
    q, k, v, given = attention.q, attention.k, attention.v, attention.given
    grad = attention.operand(next(iter(given)))
    means = (grad * attention.operand("out")).sum(3, keepdim=True)
    results = zeroed_results(op, given)
    grad_q, grad_k, grad_v = map(torch.zeros_like, (q, k, v))
    for rows, keys, scores in attention.blocks():
        weights = scores.sub_(given["logsumexp"].flatten(2)[:, :, rows, None]).exp_()
        grad_v[:, :, keys] += attention.rounded(weights).mT @ grad[:, :, rows]
        grad_scores = (grad[:, :, rows] @ v[:, :, keys].mT).sub_(means[:, :, rows]).mul_(weights)
        if results[3:] and results[3] is not None and results[3].numel():
            results[3][:, :, rows, keys] = grad_scores
        grad_scores = attention.rounded(grad_scores)
        grad_q[:, :, rows] = grad_scores @ k[:, :, keys] * attention.scale
        grad_k[:, :, keys] += grad_scores.mT @ q[:, :, rows] * attention.scale
    for result, value in zip(
        map(attention.by_heads, results[:3]), (grad_q, grad_k, grad_v), strict=True
    ):
        result.copy_(value.unflatten(1, (result.shape[1], -1)).sum(2))
    return tuple(results)


def install() -> None:
    for kind in ("flash", "efficient", "cudnn"):
        name = f"_scaled_dot_product_{kind}_attention"
        substitute(f"{name}.default _{kind}_attention_forward.default", forward)
        substitute(f"{name}_backward.default _{kind}_attention_backward.default", backward)
