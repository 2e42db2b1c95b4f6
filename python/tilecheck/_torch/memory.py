"""The device's allocator, as Python sees it."""

from __future__ import annotations

import collections
import ctypes
import threading
from typing import Any

import torch

from .._arrays import Buffer
from .library import device_library

LEGACY_TYPES = "Float Double Half BFloat16 Long Int Short Char Byte Bool"


class Thread(threading.local):
    #: Whether its launches do the work of one of PyTorch's copies.
    is_copying = False


thread = Thread()


def allocation_from(address: int) -> Buffer | None:
    fields = (ctypes.c_uint64 * 3)()
    if not device_library().tilecheckAllocationFrom(ctypes.c_uint64(address), fields):
        return None
    start, size, holds_words = fields
    return Buffer(f"the tensor at {start:#x}", "I64" if holds_words else "U8", start, size, None)


def unwritten_in(buffer: Buffer) -> tuple[int, str]:
    """The address of its written bits and the line that allocated it, unless all is written."""
    library = device_library()
    if thread.is_copying or not (bits := library.tilecheckWrittenBits(buffer.start, buffer.size)):
        return 0, ""
    site = library.tilecheckAllocationSite(ctypes.c_void_p(buffer.start))
    return bits, site.decode(errors="replace")


def reopen_ledger(buffer: Buffer) -> None:
    device_library().tilecheckReopenLedger(ctypes.c_void_p(buffer.start))


def statistics(index: int) -> dict[str, Any]:
    """Nothing is cached, so what is reserved is what is allocated."""
    library = device_library()
    counts = {"current": library.tilecheckAllocated(), "peak": library.tilecheckPeak()}
    kinds = ("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes")
    return {kind: {"all": counts} for kind in kinds}


def cover_storages() -> None:
    """PyTorch's bindings of storages go straight to the driver."""
    base, library = torch._C.StorageBase, device_library()

    def make(cls: type, *args: Any, device: Any = None, **kwargs: Any) -> Any:
        if device is None or torch.device(device).type != "cuda":
            return base.__new__(
                cls, *args, **kwargs, **({} if device is None else {"device": device})
            )
        with torch.cuda.device(device):
            if args and not isinstance(args[0], int):
                return torch.tensor(*args, dtype=torch.uint8, device="cuda").untyped_storage()
            return base.__new__(cls, *args, allocator=library.tilecheckAllocator())

    def resize(storage: Any, size: int) -> Any:
        if storage.device.type != "cuda":
            return base.resize_(storage, size)
        if not storage.resizable() or size < 0:
            raise RuntimeError(f"Trying to resize storage that is not resizable, to {size} bytes")
        library.tilecheckResize(ctypes.c_void_p(storage._cdata), ctypes.c_size_t(size))
        return storage

    torch.UntypedStorage.__new__, torch.UntypedStorage.resize_ = make, resize


class LegacyType(type):
    """Such as `torch.cuda.FloatTensor`, which a build for the CPU cannot call."""

    real: Any

    def __call__(cls, *args: Any, device: Any = "cuda") -> Any:
        return torch.empty(0, dtype=cls.real.dtype, device=device).new(*args)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.real, name)


def cover_legacy_types() -> None:
    for kind in LEGACY_TYPES.split():
        real = getattr(torch.cuda, f"{kind}Tensor")
        # `Tensor.type` reads the whole name.
        stand_in = LegacyType(f"torch.cuda.{kind}Tensor", (), {"real": real})
        setattr(torch.cuda, f"{kind}Tensor", stand_in)
    set_type = torch.set_default_tensor_type

    def set_type_and_device(kind: Any) -> None:
        name = kind.__name__ if isinstance(kind, LegacyType) else kind
        is_cuda = isinstance(name, str) and ".cuda." in name
        set_type(name.replace(".cuda.", ".") if is_cuda else kind)
        torch.set_default_device("cuda" if is_cuda else None)

    torch.set_default_tensor_type = set_type_and_device


def install(total: int) -> None:
    library = device_library()

    def free_and_total(device: object = None) -> tuple[int, int]:
        return max(total - library.tilecheckAllocated(), 0), total

    def reset_peak(index: int) -> None:
        library.tilecheckResetPeak()

    def empty_strided(size: Any, stride: Any, dtype: Any) -> Any:
        return torch.empty_strided(size, stride, dtype=dtype, device="cuda")

    vars(torch._C).update(
        _cuda_memoryStats=statistics,
        _cuda_resetPeakMemoryStats=reset_peak,
        _accelerator_getDeviceStats=statistics,
        _accelerator_resetPeakStats=reset_peak,
        _accelerator_getMemoryInfo=free_and_total,
    )
    counted = torch.cuda.memory_stats
    for module in (torch.cuda, torch.cuda.memory):
        vars(module).update(
            memory_stats=lambda device=None: collections.defaultdict(int, counted(device)),
            mem_get_info=free_and_total,
            memory_summary=lambda *_, **__: f"{library.tilecheckAllocated()} bytes are allocated",
        )
    # The code that TorchInductor writes calls this.
    torch._C._dynamo.guards._empty_strided_cuda = empty_strided
    cover_storages()
    cover_legacy_types()
