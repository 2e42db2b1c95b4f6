"""A library may replace PyTorch's copies with its own kernels, as FlagGems does. Those pass
unwritten elements on without a warning, as the operators that they stand for do."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import torch

from . import memory
from .library import device_library

#: Each gives a copy of its last positional tensor.
COPIES = {"copy_", "_to_copy", "clone", "contiguous"}


def as_copy(kernel: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(kernel)
    def copy(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        was_copying, memory.thread.is_copying = memory.thread.is_copying, True
        try:
            result = kernel(*args, **kwargs)
        finally:
            memory.thread.is_copying = was_copying
        source = [each for each in args if isinstance(each, torch.Tensor)][-1]
        if result.is_cuda and result is not source:
            device_library().tilecheckCopyMarks(
                *(ctypes.c_void_p(t._cdata) for t in (result, source))
            )
        return result

    return copy


def install() -> None:
    register = torch.library.Library.impl

    @functools.wraps(register)
    def impl(library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> Any:
        name = op_name if isinstance(op_name, str) else op_name.name()
        is_copy = library.ns == "aten" and name.removeprefix("aten::") in COPIES
        if is_copy and (dispatch_key or library.dispatch_key) == "CUDA":
            fn = as_copy(fn)
        return register(library, op_name, fn, dispatch_key, **options)

    torch.library.Library.impl = impl
