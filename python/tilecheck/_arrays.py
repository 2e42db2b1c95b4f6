"""Finds the allocation that a NumPy array or a PyTorch tensor is a view of."""

from __future__ import annotations

import contextlib
import ctypes
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import _session
from ._errors import Error
from ._history import history
from ._views import View, view_of_array, view_of_tensor

#: As safetensors spells them, by the names that NumPy, PyTorch and Triton give them.
DTYPES = {
    name: dtype
    for dtype, names in {
        "BOOL": "bool int1",
        "F8_E4M3": "float8_e4m3fn fp8e4nv",
        "F8_E5M2": "float8_e5m2 fp8e5",
        "F8_E4M3FNUZ": "float8_e4m3fnuz fp8e4b8",
        "F8_E5M2FNUZ": "float8_e5m2fnuz fp8e5b16",
        "F16": "float16 fp16",
        "BF16": "bfloat16 bf16",
        "F32": "float32 fp32",
        "F64": "float64 fp64",
        **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
        **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    }.items()
    for name in names.split()
}


def width_of(dtype: str) -> int:
    """Of a type as safetensors or the IR spells it."""
    return {"16": 2, "32": 4, "64": 8}.get(dtype[-2:], 1)


def dtype_of(dtype: object) -> str:
    return DTYPES.get(str(dtype).removeprefix("torch."), "U8")


DEVICE_MEMORY = f"{__package__}._torch.memory"


@dataclass(slots=True)
class Buffer:
    name: str
    dtype: str
    start: int
    size: int
    #: What keeps the memory alive.
    owner: Any
    is_read_only: bool = False
    is_on_gpu: bool = False
    #: The one that it was found by, if it is PyTorch's.
    tensor: Any = field(default=None, compare=False, repr=False)

    def memory(self) -> memoryview:
        """Only for the CPU."""
        return memoryview((ctypes.c_ubyte * self.size).from_address(self.start)).cast("B")

    def read(self) -> bytes:
        if not self.is_on_gpu:
            return bytes(self.memory()) if self.size else b""
        torch = sys.modules["torch"]
        host = torch.empty(0, dtype=torch.uint8, device=self.owner.device).set_(self.owner).cpu()
        return Buffer("", "U8", host.data_ptr(), self.size, host).read()

    def holds(self, contents: bytes) -> bool:
        """Only for the CPU. It makes no copy."""
        return not self.size or contents.startswith(self.memory())

    def write(self, contents: bytes) -> None:
        ctypes.memmove(self.start, contents, self.size)

    def unwritten(self) -> tuple[int, str]:
        """As `unwritten_in` has it."""
        memory = sys.modules.get(DEVICE_MEMORY)
        return memory.unwritten_in(self) if memory else (0, "")

    def written_bits(self) -> Buffer | None:
        """The memory of those bits, named after the line."""
        bits, site = self.unwritten()
        return Buffer(site, "U8", bits, (self.size + 7) // 8, self.owner) if bits else None

    def copy(self) -> Buffer:
        """Only for the CPU."""
        owner = ctypes.create_string_buffer(self.size + 1)
        ctypes.memmove(owner, self.start, self.size)
        return Buffer(self.name, self.dtype, ctypes.addressof(owner), self.size, owner)


class Snapshot:
    """What buffers hold, and which bytes of them are unwritten."""

    def __init__(self, buffers: Iterable[Buffer]) -> None:
        own = [buffer for buffer in buffers if not buffer.is_read_only]
        self.ledgers = [(buffer, bits) for buffer in own if (bits := buffer.written_bits())]
        self.saved = [(each, each.read()) for each in (*own, *(bits for _, bits in self.ledgers))]

    def restore(self) -> None:
        for buffer, contents in self.saved:
            if not buffer.holds(contents):
                buffer.write(contents)
        for buffer, _ in self.ledgers:
            sys.modules[DEVICE_MEMORY].reopen_ledger(buffer)


@contextlib.contextmanager
def restoring(buffers: Sequence[Buffer]) -> Iterator[list[tuple[Buffer, bytes]]]:
    """Afterwards they are as they were before."""
    snapshot = Snapshot(buffers)
    try:
        with history.rehearsing():
            yield snapshot.saved
    finally:
        snapshot.restore()


def allocation_from(address: int) -> Buffer | None:
    """The first of the device's allocations that ends after `address`."""
    memory = sys.modules.get(DEVICE_MEMORY)
    return memory.allocation_from(address) if memory else None


def of_tensor(torch: Any, name: str, tensor: Any) -> tuple[Buffer, int, View | None]:
    with torch._C.DisableTorchFunction():
        try:
            storage, address = tensor.untyped_storage(), tensor.data_ptr()
            start, size = storage.data_ptr(), storage.nbytes()
        except RuntimeError as problem:
            raise Error(f"the tensor for `{name}` has no memory of its own: {problem}") from None
        if not tensor.numel():
            address = start = size = 0
        elif not (tensor.is_cpu or tensor.is_cuda) or not size or not start:
            raise Error(f"the tensor for `{name}`, on {tensor.device}, has no memory to run on")
        is_on_gpu = size > 0 and tensor.is_cuda and _session.device != "cpu"
        buffer = Buffer(
            name, dtype_of(tensor.dtype), start, size, storage, False, is_on_gpu, tensor
        )
        return buffer, address, view_of_tensor(tensor, address == start)


def of_array(numpy: Any, name: str, array: Any) -> tuple[Buffer, int, View | None]:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise Error(f"the array for `{name}` holds {array.dtype}; convert it to a native type")
    root = array
    while isinstance(root.base, numpy.ndarray):
        root = root.base
    address = array.__array_interface__["data"][0]
    start = end = root.__array_interface__["data"][0]
    for count, stride in zip(root.shape, root.strides, strict=True):
        start += min(0, (count - 1) * stride)
        end += max(0, (count - 1) * stride)
    size = end + root.itemsize - start if root.size else 0
    dtype = dtype_of(array.dtype.type.__name__.rstrip("_"))
    if dtype == "U8":
        dtype = dtype_of(array.dtype)
    buffer = Buffer(name, dtype, start, size, root, not array.flags.writeable)
    has_view = array.itemsize == width_of(dtype)
    return buffer, address, view_of_array(array, root, address == start) if has_view else None


def locate(name: str, value: Any) -> tuple[Buffer, int, View | None]:
    """The allocation that `value` points into, its address, and its view if it has one."""
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return of_tensor(torch, name, value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray):
        return of_array(numpy, name, value)
    if hasattr(value, "data_ptr") and hasattr(value, "base"):  # From `triton.reinterpret`.
        buffer, address, view = locate(name, value.base)
        width, buffer.dtype = width_of(buffer.dtype), dtype_of(value.dtype)
        return buffer, address, view if width == width_of(buffer.dtype) else None
    address = value.data_ptr() if hasattr(value, "data_ptr") else value
    if not isinstance(address, int):
        raise Error(f"`{name}` takes an array or a tensor, not {type(value).__name__}")
    if (found := allocation_from(address)) and found.start <= address:
        return replace(found, name=name), address, None
    raise Error(f"`{name}` is given the address {address:#x}, which no known tensor holds")
