"""The sizes and strides of an argument, and how it was cut from a larger tensor."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any

#: Sizes, strides in elements, and a `cut` as a case spells it.
View = tuple[Sequence[int], Sequence[int], str]

#: Padding makes a size a multiple of at least this.
LEAST_BLOCK = 16


def has_element(view: View, offset: int) -> bool:
    for stride, size in sorted(zip(view[1], view[0], strict=True), reverse=True):
        offset -= min(offset // stride, size - 1) * stride if stride > 0 else 0
    return offset == 0


def is_first_slice(sizes: Sequence[int], whole: Sequence[int]) -> bool:
    return any(math.prod(sizes) == math.prod(whole[count:]) for count in range(1, len(whole)))


def rounds_up_to(size: int, padded: int) -> bool:
    block = padded & -padded
    return size == padded or (block >= LEAST_BLOCK and padded - block < size < padded)


def holders_of_base(view: Any) -> tuple[int, int]:
    """In Python, and among PyTorch's views."""
    base = view._base
    return sys.getrefcount(base), base._use_count()


@functools.cache
def fewest_holders() -> tuple[int, int]:
    return holders_of_base(sys.modules["torch"].empty(2, device="cpu")[:1])


def is_unpadded(tensor: Any) -> bool:
    """As in `torch.empty(rounded_up)[:size]`, where nothing else keeps the larger tensor."""
    sizes, whole = tensor.shape, tensor._base.shape
    if (
        sizes == whole
        or tensor.stride() != tensor._base.stride()
        or not all(map(rounds_up_to, sizes, whole))
    ):
        return False
    (names, views), (no_names, one_view) = holders_of_base(tensor), fewest_holders()
    # Other views may be cut from this one, or be the other parts of an even split.
    may_be_split = views > one_view and math.prod(whole) / math.prod(sizes) in (2, 3, 4)
    return names <= no_names and not may_be_split


def is_plain(tensor: Any) -> bool:
    return not tensor.is_nested and tensor.layout is sys.modules["torch"].strided


def view_of_tensor(tensor: Any, is_at_start: bool) -> View | None:
    if tensor.is_nested or tensor.is_complex():
        return None
    sizes, cut = tuple(tensor.shape), "part"
    if is_at_start and tensor._base is not None and is_plain(tensor._base) and all(sizes):
        if tensor.is_contiguous() and is_first_slice(sizes, tensor._base.shape):
            cut = "first_slice"
        elif is_unpadded(tensor):
            cut = "unpadded"
    return sizes, tensor.stride(), cut


def view_of_array(array: Any, root: Any, is_at_start: bool) -> View | None:
    if any(stride % array.itemsize for stride in array.strides):
        return None
    is_first = is_at_start and array.flags.c_contiguous and is_first_slice(array.shape, root.shape)
    strides = [stride // array.itemsize for stride in array.strides]
    return array.shape, strides, "first_slice" if is_first else "part"
