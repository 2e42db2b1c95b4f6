"""The operators whose results a GPU lays out otherwise than the CPU does. TorchInductor's code
relies on the layouts that PyTorch's fake tensors foresee."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format
from torch.utils._pytree import tree_map, tree_map_only

from .rounding import in_f32
from .substitution import by_name, substitute


def foreseen(op: Any, given: dict[str, Any]) -> Any:
    """Empty tensors in place of the results. PyTorch takes tensors with no device for a GPU's."""

    def twin(device: str) -> Any:
        return lambda x: torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=device)

    return tree_map_only(Tensor, twin("cpu"), op(**tree_map_only(Tensor, twin("meta"), given)))


def as_foreseen(op: Any, *args: Any, **kwargs: Any) -> Any:
    results = op(*args, **kwargs)
    return tree_map(Tensor.copy_, foreseen(op, by_name(op, args, kwargs)), results)


def format_of_convolution(x: Tensor, weight: Tensor) -> Any:
    """cuDNN keeps the channels last if either operand has them so."""
    formats = map(suggest_memory_format, (x, weight))
    return next((one for one in formats if one != torch.contiguous_format), torch.contiguous_format)


def convolution(op: Any, *args: Any, **kwargs: Any) -> Any:
    given = by_name(op, args, kwargs)
    layout = format_of_convolution(given["input"], given["weight"])

    def laid_out(x: Tensor) -> Tensor:
        return x.to(memory_format=layout).contiguous(memory_format=layout) if x.dim() > 1 else x

    return tree_map_only(Tensor, laid_out, in_f32(op, *args, **kwargs))


def embedding_bag(op: Any, *args: Any, **kwargs: Any) -> Any:
    """The CPU leaves out what its own gradient does not need."""
    result, _, _, maxima = op(*args, **kwargs)
    _, indices, offsets = args[:3]
    positions = torch.arange(len(indices), dtype=offsets.dtype)
    bags = torch.searchsorted(offsets.contiguous(), positions, right=True).to(indices.dtype) - 1
    counts = (indices != by_name(op, args, kwargs)["padding_idx"]).to(indices.dtype)
    sizes = indices.new_zeros(len(offsets)).index_add_(0, bags, counts)
    return result, bags, sizes, maxima if maxima.dim() == 2 else indices.new_empty(0)


def install() -> None:
    transforms = "_fft_r2c.default _fft_c2r.default _fft_c2c.default"
    substitute(f"_linalg_svd.default {transforms}", as_foreseen)
    substitute("convolution.default _convolution.default convolution_backward.default", convolution)
    substitute("_embedding_bag.default _embedding_bag_forward_only.default", embedding_bag)
    choose = torch._C._conv_determine_backend_memory_format
    torch._C._conv_determine_backend_memory_format = lambda x, weight, backend: (
        format_of_convolution(x, weight) if x.is_cuda else choose(x, weight, backend)
    )
