"""`torch.cuda` for one device that does all its work at once."""

from __future__ import annotations

import collections
import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any

import torch
import torch._guards
from torch import Generator as CpuGenerator

from .. import _gpu
from .._errors import InconclusiveError
from .tensors import CPU, CUDA, mark, names_device


def constant(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


class Scope(contextlib.nullcontext[None]):
    """Stands for whatever selects a device or a stream."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()


class Event(torch.Event):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls, CPU)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.time: float | None = None

    def record(self, stream: object = None) -> None:
        self.time = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        if self.time is None or end.time is None:
            raise RuntimeError("Both events must be recorded before calculating elapsed time.")
        return (end.time - self.time) * 1000

    query = constant(True)
    wait = synchronize = constant(None)


class Stream(torch.Stream):
    cuda_stream = priority = device_index = 0
    device = CUDA

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls, CPU)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __enter__(self) -> Stream:
        return self

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query = constant(True)
    is_capturing = constant(False)
    wait_event = wait_stream = synchronize = __exit__ = constant(None)


class GeneratorType(type(CpuGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, CpuGenerator)


class Generator(CpuGenerator, metaclass=GeneratorType):
    def __new__(cls, device: Any = "cpu") -> Any:
        return super().__new__(cls) if names_device(device) else CpuGenerator(device)

    def __init__(self, device: Any = "cpu") -> None:
        pass

    device = CUDA


def is_available() -> bool:
    """`torch.compile` works without the modes, where a CUDA tensor cannot be made."""
    return torch._guards.CompileContext.try_get() is None


class Graph:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise InconclusiveError("CUDA graphs are not supported; launch the kernels directly")


def legacy_constructor(name: str) -> type:
    """Such as `torch.cuda.FloatTensor`."""
    make = getattr(torch, name)
    members = {"__new__": lambda cls, *args: mark(make(*args).clone()), "dtype": make.dtype}
    return type(name, (), {"__module__": "torch.cuda", **members})


def replacements() -> dict[str, Any]:
    gpu, stream = _gpu.properties(), Stream()
    ignored = """
        init _lazy_init _lazy_call synchronize empty_cache ipc_collect set_stream
        reset_peak_memory_stats reset_max_memory_allocated reset_max_memory_cached seed seed_all
        reset_accumulated_memory_stats set_per_process_memory_fraction set_sync_debug_mode
        _sleep _record_memory_history _dump_snapshot"""
    zero = """
        current_device memory_allocated max_memory_allocated memory_reserved max_memory_reserved
        _exchange_device _maybe_exchange_device get_sync_debug_mode utilization memory_usage
        device_memory_used temperature power_draw"""
    scopes = "device device_of stream StreamContext _DeviceGuard"
    kinds = "Float Double Half BFloat16 Long Int Short Char Byte Bool"
    # The device draws from the CPU's generator.
    seed = torch.default_generator.manual_seed
    return {
        # Dynamo tells these functions apart by their identity.
        **{name: constant(None) for name in ignored.split()},
        **{name: constant(0) for name in zero.split()},
        **dict.fromkeys(scopes.split(), Scope),
        **{f"{kind}Tensor": legacy_constructor(f"{kind}Tensor") for kind in kinds.split()},
        **{name: constant(stream) for name in ("current_stream", "default_stream")},
        **{name: constant(gpu.major >= 8) for name in ("is_bf16_supported", "is_tf32_supported")},
        "is_available": is_available,
        "is_initialized": lambda: is_available(),
        "device_count": constant(1),
        "set_device": lambda device: names_device(device) and None,
        "get_device_name": constant(gpu.name),
        "get_device_capability": constant((gpu.major, gpu.minor)),
        "get_device_properties": constant(gpu),
        "get_arch_list": constant([f"sm_{gpu.major}{gpu.minor}"]),
        "mem_get_info": constant((gpu.total_memory, gpu.total_memory)),
        "memory_stats": lambda device=None: collections.defaultdict(int),
        "memory_summary": constant("tilecheck keeps no account of memory"),
        "memory_snapshot": lambda *_: [],
        "get_allocator_backend": constant("native"),
        "can_device_access_peer": constant(False),
        "clock_rate": constant(gpu.clock_rate // 1000),
        "is_current_stream_capturing": constant(False),
        "Event": Event,
        "Stream": Stream,
        "ExternalStream": Stream,
        "graph": Graph,
        "CUDAGraph": Graph,
        "manual_seed": lambda number: seed(int(number)) and None,
        "manual_seed_all": lambda number: seed(int(number)) and None,
        "initial_seed": torch.initial_seed,
        "default_generators": (torch.default_generator,),
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "get_rng_state_all": lambda: [torch.get_rng_state()],
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
        "set_rng_state_all": lambda states: torch.set_rng_state(states[0]),
    }


def accelerator_replacements() -> dict[str, Any]:
    ignored = """
        synchronize empty_cache set_stream set_device_index reset_peak_memory_stats
        reset_accumulated_memory_stats"""
    zero = """
        current_device_index current_device_idx memory_allocated max_memory_allocated
        memory_reserved max_memory_reserved"""
    return {
        **{name: constant(None) for name in ignored.split()},
        **{name: constant(0) for name in zero.split()},
        "is_available": lambda: is_available(),
        "current_accelerator": lambda *_, **__: torch.device("cuda") if is_available() else None,
        "device_count": constant(1),
        "current_stream": constant(torch.cuda.current_stream()),
        "device_index": Scope,
        "memory_stats": lambda device=None: torch.cuda.memory_stats(),
        "get_memory_info": constant(torch.cuda.mem_get_info()),
    }


def install() -> None:
    members = replacements()
    for module in (torch.cuda, torch.cuda.memory, torch.cuda.random, torch.cuda.streams):
        vars(module).update({name: members[name] for name in members if name in vars(module)})
    if hasattr(torch, "accelerator"):
        vars(torch.accelerator).update(accelerator_replacements())
    torch.version.cuda = torch.version.cuda or "12.8"
    set_type = torch.set_default_tensor_type

    def set_type_and_device(kind: Any) -> None:
        name = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
        set_type(name.replace(".cuda.", "."))
        torch.set_default_device("cuda" if ".cuda." in name else None)

    torch.set_default_tensor_type = set_type_and_device
    for name in ("range_push", "range_pop", "range_start", "range_end", "mark"):
        setattr(torch.cuda.nvtx, name, constant(0))
    torch.cuda.profiler.start = torch.cuda.profiler.stop = constant(None)
    module_of = torch.get_device_module
    # Dynamo knows this function by what it wraps.
    torch.get_device_module = functools.wraps(module_of)(
        lambda device=None: module_of(device or "cuda")
    )
    torch.Generator = Generator
    # The code that TorchInductor writes calls these.
    torch._C._cuda_getCurrentRawStream = constant(0)
    torch._C._dynamo.guards._empty_strided_cuda = lambda size, stride, dtype: torch.empty_strided(
        size, stride, dtype=dtype, device=CUDA
    )
