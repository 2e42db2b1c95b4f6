"""`torch.compile`: TorchInductor writes Triton kernels for what are really CPU tensors."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch._dynamo import device_interface, eval_frame, variables
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree

from .tensors import holder_of, is_marked, mark, mode

IS_CUDA = torch.Tensor.is_cuda.__get__


class TracedMode(TorchFunctionMode):
    """Simple enough for Dynamo to trace: the device is the CPU, and nothing is marked."""

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func == IS_CUDA:
            return True
        if func is torch.Tensor.cuda:
            return args[0].clone()
        if func is torch.Tensor.to and len(args) > 1 and is_cuda(args[1]):
            args = (args[0], "cpu", *args[2:])
        if is_cuda(kwargs.get("device")):
            kwargs["device"] = "cpu"
        return func(*args, **kwargs)


def is_cuda(device: Any) -> bool:
    if isinstance(device, str):
        return device.startswith("cuda")
    return isinstance(device, torch.device) and device.type == "cuda"


traced_mode = TracedMode()


@contextlib.contextmanager
def traceable() -> Iterator[None]:
    """Takes the device's mode off the stack, with that of a default device."""
    stack = [torch.overrides._pop_mode() for _ in range(torch._C._len_torch_function_stack())]
    default = torch.utils._device.DeviceContext
    others = [one for one in stack if one is not mode and not isinstance(one, default)]
    for one in (traced_mode, *reversed(others)):
        torch.overrides._push_mode(one)
    try:
        yield
    finally:
        for _ in range(len(others) + 1):
            torch.overrides._pop_mode()
        for one in reversed(stack):
            torch.overrides._push_mode(one)


def on_device(compiled: Any) -> Any:
    @functools.wraps(compiled)
    def call(*args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_compiling():
            return compiled(*args, **kwargs)
        if mode not in torch.overrides._get_current_function_mode_stack():
            return compiled(*args, **kwargs)
        inputs = [x for x in _pytree.tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        with traceable():
            result = compiled(*args, **kwargs)
        if not inputs or any(map(is_marked, inputs)):
            old = {id(holder): holder for holder in map(holder_of, inputs)}
            for output in _pytree.tree_leaves(result):
                if isinstance(output, torch.Tensor) and id(holder_of(output)) not in old:
                    mark(output)
        return result

    return call


def install() -> None:
    from torch._inductor import config

    # The device is hidden while compiling, but without one Dynamo would not know Triton's kernels.
    device_interface.CudaInterface.is_available = staticmethod(lambda: True)
    config.cpu_backend = "triton"
    config.triton.cudagraphs = False
    # Dynamo answers this without asking the modes.
    variables.TensorVariable.method_attr_is_cuda = lambda *_: variables.ConstantVariable.create(
        True
    )
    optimise = eval_frame.OptimizeContext.__call__

    def optimise_on_device(context: Any, target: Any) -> Any:
        compiled = optimise(context, target)
        return on_device(compiled) if inspect.isfunction(compiled) else compiled

    eval_frame.OptimizeContext.__call__ = optimise_on_device
