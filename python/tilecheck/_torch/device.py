"""Puts the device's mode in force wherever a script's code runs."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Sequence
from typing import Any

import torch
import torch.utils._device
from torch.autograd import function

from .._imports import when_imported
from . import operators, runtime
from .tensors import CUDA, dispatch, in_mode, is_marked, mark, mode, names_device, tensors_in


def cover_threads() -> None:
    bootstrap = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def bootstrap_in_mode(thread: threading.Thread) -> None:
        with mode:
            bootstrap(thread)

    threading.Thread._bootstrap_inner = bootstrap_in_mode  # type: ignore[attr-defined]


def cover_backward() -> None:
    """`backward` is itself a call that the mode is off for, and autograd's C++ marks nothing."""
    run_backward = torch.autograd._engine_run_backward

    def run_backward_in_mode(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        with in_mode():
            return run_backward(*args, **kwargs)

    torch.autograd._engine_run_backward = run_backward_in_mode

    apply_really = inspect.getattr_static(function.Function, "apply")

    def apply(cls: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        result = apply_really.__get__(None, cls)(*args, **kwargs)
        outputs = result if isinstance(result, tuple) else (result,)
        for output in tensors_in(outputs):
            if isinstance(output.grad_fn, cls._backward_cls):
                output.grad_fn._tilecheck_outputs = [is_marked(value) for value in outputs]
        return result

    def marking_gradients(backward: Any) -> Any:
        @functools.wraps(backward)
        def run(node: Any, *grads: Any) -> Any:
            __tracebackhide__ = True
            for grad, on_device in zip(
                grads, getattr(node, "_tilecheck_outputs", ()), strict=False
            ):
                if on_device and isinstance(grad, torch.Tensor):
                    mark(grad)
            return backward(node, *grads)

        return run

    function.Function.apply = classmethod(apply)
    function.BackwardCFunction.apply = marking_gradients(function.BackwardCFunction.apply)

    register_hook = torch.Tensor.register_hook

    @functools.wraps(register_hook)
    def register_marking_hook(tensor: Any, hook: Any) -> Any:
        if not is_marked(tensor):
            return register_hook(tensor, hook)
        return register_hook(tensor, lambda grad: hook(None if grad is None else mark(grad)))

    torch.Tensor.register_hook = register_marking_hook


def cover_default_device() -> None:
    """PyTorch keeps the mode of `set_default_device` below all others."""
    context = torch.utils._device.DeviceContext
    add_device = context.__torch_function__

    def add_any_device(
        self: Any, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        is_open = (kwargs or {}).get("device") is None
        if is_open and func in torch.utils._device._device_constructors():
            with torch._C.DisableTorchFunction():
                if names_device(self.device):
                    return dispatch(func, args, {**(kwargs or {}), "device": CUDA})
        return add_device(self, func, types, args, kwargs)

    context.__torch_function__ = add_any_device


def cover_autocast() -> None:
    """Autocast goes by the real device, so what is set for CUDA is set for the CPU too."""

    def mirrored(setter: Any) -> Any:
        def set_both(*args: Any) -> None:
            setter(*args)
            if args[0] == "cuda":
                setter("cpu", *args[1:])

        return set_both

    torch.set_autocast_enabled = mirrored(torch.set_autocast_enabled)
    torch.set_autocast_dtype = mirrored(torch.set_autocast_dtype)


def cover_files() -> None:
    def tag(storage: Any) -> str | None:
        return str(CUDA) if hasattr(storage, "_tilecheck_cuda") else None

    def restore(storage: Any, location: str) -> Any:
        if not location.startswith("cuda"):
            return None
        storage._tilecheck_cuda = True
        return storage

    # It comes before the CPU's own and CUDA's, whose priorities are 10 and 20.
    torch.serialization.register_package(9, tag, restore)


def cover_profiler() -> None:
    """Asked for the device's times, it would write a C++ stack trace for every operator."""
    profile = torch.autograd.profiler.profile
    initialise = profile.__init__

    @functools.wraps(initialise)
    def initialise_for_cpu(self: Any, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("use_cuda", None)
        initialise(self, *args, **{**kwargs, "use_cpu": True, "use_device": None})

    profile.__init__ = initialise_for_cpu


def cover_checkpoints(checkpoint: Any) -> None:
    """A saved tensor is described with the mode off, and its recomputed twin with the mode on."""
    checks = checkpoint._allowed_determinism_checks_to_fns
    describe = checks["default"]
    checks["default"] = lambda tensor: {**describe(tensor), "device": None}


def install() -> None:
    runtime.install()
    operators.install()
    when_imported("torch.utils.checkpoint", cover_checkpoints)
    cover_threads()
    cover_backward()
    cover_default_device()
    cover_autocast()
    cover_files()
    cover_profiler()
    mode.__enter__()
