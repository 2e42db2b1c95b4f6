"""The classes of `torch.cuda` that would call the driver, over PyTorch's own for any device."""

from __future__ import annotations

import ctypes
from typing import Any

import torch

from .._errors import InconclusiveError


class Stream(torch.Stream):
    __module__ = "torch.cuda.streams"
    priority = 0

    def __new__(cls, device: Any = None, priority: int = 0, **parts: int) -> Any:
        if parts:
            return super().__new__(cls, **parts)
        index = torch.cuda._get_device_index(device, optional=True)
        return super().__new__(cls, torch.device("cuda", index))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    @property
    def cuda_stream(self) -> int:
        return int(self.stream_id)

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.cuda_stream)

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 0, 0

    def is_capturing(self) -> bool:
        return False

    def record_event(self, event: Any = None) -> Any:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Any) -> None:
        pass

    def wait_stream(self, stream: Any) -> None:
        pass


class ExternalStream(Stream):
    def __new__(cls, stream_ptr: int, device: Any = None, **_: Any) -> Any:
        index, kind = fields_of(torch.cuda.current_stream(device))[1:]
        return super().__new__(cls, stream_id=stream_ptr, device_index=index, device_type=kind)


class Event(torch.Event):
    __module__ = "torch.cuda.streams"

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls, "cuda")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # PyTorch's `elapsed_time` takes no subclass.
        self.timer = torch.Event("cuda", enable_timing=True)

    def record(self, stream: Any = None) -> None:
        self.timer.record()

    def elapsed_time(self, end_event: Event) -> float:
        return float(self.timer.elapsed_time(end_event.timer))

    def wait(self, stream: Any = None) -> None:
        pass


class Graph:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise InconclusiveError("CUDA graphs are not supported; launch the kernels directly")


def fields_of(stream: Any) -> tuple[int, int, int]:
    return stream.stream_id, stream.device_index, stream.device_type


def install() -> None:
    core = torch._C

    def current(index: int) -> tuple[int, int, int]:
        return fields_of(core._accelerator_getStream(index))

    vars(core).update(
        _cuda_getCurrentStream=current,
        _cuda_getDefaultStream=lambda index: (0, *current(index)[1:]),
        _cuda_getStreamFromExternal=lambda pointer, index: (pointer, *current(index)[1:]),
        _cuda_getCurrentRawStream=lambda index: core._accelerator_getStream(index).stream_id,
        _cuda_setStream=lambda **parts: core._accelerator_setStream(torch.Stream(**parts)),
        _cuda_isCurrentStreamCapturing=lambda: False,
    )
    for module in (torch.cuda, torch.cuda.streams):
        vars(module).update(Stream=Stream, ExternalStream=ExternalStream, Event=Event)
    for module in (torch.cuda, torch.cuda.graphs):
        vars(module).update(graph=Graph, CUDAGraph=Graph)
    torch.cuda.graphs._cuda_isCurrentStreamCapturing = core._cuda_isCurrentStreamCapturing
