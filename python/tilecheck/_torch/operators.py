"""Custom operators, which PyTorch's dispatcher takes for the CPU's and calls with the mode off."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import torch

from .tensors import in_mode, is_on_device, mark, tensors_in

COMPOSITE_KEYS = ("", "CompositeExplicitAutograd", "CompositeImplicitAutograd")


def has_device_operand(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return any(map(is_on_device, tensors_in((*args, *kwargs.values()))))


def seeing_device(kernel: Any) -> Any:
    @functools.wraps(kernel)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not has_device_operand(args, kwargs):
            return kernel(*args, **kwargs)
        with in_mode():
            return kernel(*args, **kwargs)

    return call


def choosing(kernels: dict[str, Any]) -> Any:
    """One kernel for the CPU's key that stands for those of both devices."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if "CPU" in kernels and not ("CUDA" in kernels and has_device_operand(args, kwargs)):
            return kernels["CPU"](*args, **kwargs)
        # Within `torch.compile` nothing is marked.
        for tensor in tensors_in((*args, *kwargs.values())):
            mark(tensor)
        with in_mode():
            return kernels["CUDA"](*args, **kwargs)

    return call


def install() -> None:
    register = torch.library.Library.impl

    @functools.wraps(register)
    def register_for_device(
        library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any
    ) -> Any:
        key = dispatch_key or library.dispatch_key
        is_python = inspect.isfunction(fn) and fn is not torch.library.fallthrough_kernel
        is_users = is_python and library.ns not in ("aten", "prims")
        if is_users and key in ("CPU", "CUDA"):
            known = vars(library).setdefault("_tilecheck_kernels", {})
            kernels = known.setdefault(str(op_name).split("::")[-1], {})
            is_first = not kernels
            kernels[key] = fn
            if is_first:
                register(library, op_name, choosing(kernels), "CPU", **options)
            if key == "CPU":
                return None
        elif is_users and key in COMPOSITE_KEYS:
            fn = seeing_device(fn)
        return register(library, op_name, fn, dispatch_key, **options)

    torch.library.Library.impl = register_for_device
