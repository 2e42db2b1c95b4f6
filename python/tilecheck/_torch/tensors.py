"""Which tensors are on the device, and how they get there.

Every tensor is really on the CPU. One is on the device if its storage bears a mark, so views and
parameters follow by themselves. A function mode takes the device out of each call and marks the
results. While the mode is inside a call it is off, and PyTorch sees only what is true.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.nn import attention, functional
from torch.overrides import TorchFunctionMode

from .._arrays import dtype_of, exposed

Tensor = torch.Tensor
Handler = Callable[[Any, Sequence[Any], dict[str, Any]], Any]

CUDA = torch.device("cuda", 0)
CPU = torch.device("cpu")
LOWEST_ADDRESS = 1 << 32
HALVES = ({torch.float16}, {torch.bfloat16})

storage_of = torch._C.TensorBase.untyped_storage
handlers: dict[Any, Handler] = {}


def holder_of(tensor: Any) -> Any:
    try:
        with torch._C.DisableTorchFunction():
            return storage_of(tensor)
    except RuntimeError:  # Sparse tensors and those of `vmap` have no storage.
        return tensor


def is_on_device(tensor: Any) -> bool:
    return "_tilecheck_cuda" in holder_of(tensor).__dict__


def mark(tensor: Any, on_device: bool = True) -> Any:
    if on_device:
        holder_of(tensor)._tilecheck_cuda = True
    else:
        holder_of(tensor).__dict__.pop("_tilecheck_cuda", None)
    return tensor


def tensors_in(values: Any) -> Iterator[Any]:
    """One level deep. A list of numbers is not searched to its end."""
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
            yield from (item for item in value if isinstance(item, Tensor))


def names_device(device: Any) -> bool:
    """Whether `device` is CUDA's. There is one, as PyTorch would say."""
    if isinstance(device, int):
        device = torch.device("cuda", device)
    elif isinstance(device, str):
        device = torch.device(device)
    if getattr(device, "type", None) != "cuda":
        return False
    if device.index:
        raise RuntimeError("CUDA error: invalid device ordinal; tilecheck has only cuda:0")
    return True


def call(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """A result is where the call says, or else on the device if any operand is."""
    __tracebackhide__ = True
    device = kwargs.get("device")
    if names_device(device):
        kwargs = {**kwargs, "device": CPU}
    elif device is not None:
        args = [value.clone() if func in ALIASING and is_marked(value) else value for value in args]
        return func(*args, **without_pinning(kwargs))
    result = func(*args, **without_pinning(kwargs))
    if device is not None and func in ALIASING and not is_marked(args[0] if args else None):
        copy = result.detach().clone().requires_grad_() if kwargs.get("requires_grad") else None
        return mark(result.clone() if copy is None else copy)
    if not isinstance(result, Tensor | list | tuple):
        return result
    holders = [holder_of(tensor) for tensor in tensors_in((*args, *kwargs.values()))]
    if device is not None or any("_tilecheck_cuda" in holder.__dict__ for holder in holders):
        for tensor in tensors_in((result,)):
            holder = holder_of(tensor)
            if not any(holder is operand for operand in holders) and tensor.is_cpu:
                holder._tilecheck_cuda = True
    return result


#: These may share memory with their argument, which a move between devices never does.
ALIASING = (torch.as_tensor, torch.asarray)


def is_marked(value: Any) -> bool:
    return isinstance(value, Tensor) and is_on_device(value)


def without_pinning(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {**kwargs, "pin_memory": False} if kwargs.get("pin_memory") else kwargs


def handles(*funcs: Any) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        handlers.update(dict.fromkeys(funcs, handler))
        return handler

    return register


def answer(func: Any, value: Any) -> None:
    """Has `func` give `value` for a tensor on the device."""
    handlers[func] = lambda f, args, kwargs: value if is_on_device(args[0]) else f(*args, **kwargs)


answer(Tensor.device.__get__, CUDA)
answer(Tensor.is_cuda.__get__, True)
answer(Tensor.is_cpu.__get__, False)
answer(Tensor.get_device, 0)
answer(torch.get_device, 0)
answer(Tensor.record_stream, None)


@handles(
    *(Tensor.dtype.__get__, Tensor.shape.__get__, Tensor.stride, Tensor.size, Tensor.numel),
    Tensor.tolist,
)
def pass_on(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    return func(*args, **kwargs)


@handles(torch._C._nn._parse_to)
def parse_destination(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """For `Module.to`, which may be given the device as a tensor or as a number."""

    def named(value: Any) -> Any:
        return CUDA if type(value) is int and names_device(value) else value

    args = [*map(named, args[:1]), *args[1:]]
    kwargs = {name: named(value) if name == "device" else value for name, value in kwargs.items()}
    device, *rest = func(*args, **kwargs)
    return (CUDA if any(map(is_marked, (*args, *kwargs.values()))) else device, *rest)


@handles(Tensor.__repr__, Tensor.__format__)
def describe(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    tensor = args[0]
    is_formatted = func is Tensor.__format__
    if not is_on_device(tensor) or (is_formatted and (args[1] or not tensor.dim())):
        return func(*args, **kwargs)
    with mode:
        return str(tensor) if is_formatted else torch._tensor_str._str(tensor, **kwargs)


@handles(torch.device)
def make_device(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    return func("cuda", *args) if args and isinstance(args[0], int) else func(*args, **kwargs)


def move_up(storage: Any) -> None:
    """Triton takes a small number for an i32, and no GPU has an address that small.

    A Python that is not position-independent, such as Debian's, has the heap of its main thread
    down there, but not those of other threads. Resizing allocates anew, for all views.
    """
    thread = threading.Thread(target=storage.resize_, args=[storage.nbytes()])
    thread.start()
    thread.join()


@handles(Tensor.data_ptr)
def expose(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    address = func(*args, **kwargs)
    storage = holder_of(args[0])
    if not address or "_tilecheck_dtype" in storage.__dict__ or storage is args[0]:
        return address
    if address < LOWEST_ADDRESS and is_on_device(args[0]) and storage.resizable():
        move_up(storage)
    storage._tilecheck_dtype = dtype_of(args[0].dtype)
    exposed[id(storage)] = storage
    return func(*args, **kwargs)


def moved(tensor: Any, on_device: bool, **changes: Any) -> Any:
    if is_on_device(tensor) != on_device:
        changes["copy"] = True
    if not tensor.is_cpu:
        changes["device"] = CPU
    return mark(tensor.to(**changes), on_device)


@handles(Tensor.to)
def convert(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    tensor, *rest = args
    changes = dict(kwargs)
    if rest and isinstance(rest[0], Tensor):
        rest[:1] = [CUDA if is_on_device(rest[0]) else rest[0].device, rest[0].dtype]
    names = ["device", "dtype", "non_blocking", "copy"]
    changes.update(zip(names[bool(rest and isinstance(rest[0], torch.dtype | type)) :], rest))  # noqa: B905
    device = changes.pop("device", None)
    if device is None:
        return call(func, [tensor], changes)
    on_device = names_device(device)
    if not on_device and torch.device(device).type != "cpu":
        return func(tensor, device, **changes)
    return moved(tensor, on_device, **changes)


@handles(Tensor.cuda, Tensor.cpu)
def move(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    names_device(args[1] if len(args) > 1 else kwargs.get("device"))
    layout = kwargs.get("memory_format", torch.preserve_format)
    return moved(args[0], func == Tensor.cuda, memory_format=layout)


@handles(Tensor.type_as)
def convert_as(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    return convert(Tensor.to, [*args, *kwargs.values()], {})


@handles(Tensor.type)
def legacy_type(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if len(args) == 1 and not kwargs:
        return func(*args).replace("torch.", "torch.cuda." if is_on_device(args[0]) else "torch.")
    wanted = args[1] if len(args) > 1 else None
    name = f"{wanted.__module__}.{wanted.__name__}" if isinstance(wanted, type) else wanted
    if not isinstance(name, str):
        return call(func, args, kwargs)
    return moved(args[0], ".cuda." in name, dtype=getattr(torch, name.split(".")[-1]).dtype)


@handles(Tensor.pin_memory)
def pin(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    return args[0].clone()


@handles(Tensor.grad.__get__)
def gradient(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    grad = func(*args)
    return None if grad is None else mark(grad, is_on_device(args[0]))


@handles(
    *(
        torch.matmul,
        torch.mm,
        torch.bmm,
        torch.addmm,
        torch.baddbmm,
        torch.einsum,
        torch.layer_norm,
    ),
    *(Tensor.matmul, Tensor.__matmul__, Tensor.mm, Tensor.bmm, functional.linear),
    *(functional.layer_norm, functional.group_norm, functional.conv1d, functional.conv2d),
)
def sum_in_f32(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """A GPU keeps these sums of halves in f32. On the CPU some are kept in halves, or are slow."""
    operands = [value for value in (*args, *kwargs.values()) if isinstance(value, Tensor)]
    dtypes = {value.dtype if is_on_device(value) else None for value in operands}
    if dtypes not in HALVES or "out" in kwargs or torch.is_autocast_enabled("cpu"):
        return call(func, args, kwargs)
    # The CPU's products take no `out_dtype`.
    kwargs = dict(kwargs)
    dtype = kwargs.pop("out_dtype", None) or dtypes.pop()
    if args and isinstance(args[-1], torch.dtype):
        *args, dtype = args

    def widened(value: Any) -> Any:
        return value.float() if isinstance(value, Tensor) else value

    result = func(*map(widened, args), **{name: widened(value) for name, value in kwargs.items()})
    return mark(result.to(dtype))


@handles(functional.scaled_dot_product_attention)
def attend(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """A script may have chosen a backend that only a GPU has."""
    if torch.backends.cuda.math_sdp_enabled():
        return call(func, args, kwargs)
    with attention.sdpa_kernel([attention.SDPBackend.FLASH_ATTENTION, attention.SDPBackend.MATH]):
        return call(func, args, kwargs)


@handles(torch.histc, Tensor.histc)
def count_in_bins(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Only a GPU's takes integers."""
    if not args or not is_on_device(args[0]) or args[0].is_floating_point() or "out" in kwargs:
        return call(func, args, kwargs)
    return mark(func(args[0].double(), *args[1:], **kwargs).to(args[0].dtype))


def dispatch(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    __tracebackhide__ = True
    return handlers.get(func, call)(func, args, kwargs)


class DeviceMode(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        __tracebackhide__ = True
        return handlers.get(func, call)(func, args, kwargs or {})


mode = DeviceMode()


def in_mode() -> contextlib.AbstractContextManager[object]:
    is_on = mode in torch.overrides._get_current_function_mode_stack()
    return contextlib.nullcontext() if is_on else mode
