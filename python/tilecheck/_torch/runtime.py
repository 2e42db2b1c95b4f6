"""Installs the device, and has `torch.cuda` ask it where it would ask the driver."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from .. import _gpu
from .._errors import Error
from .._imports import when_imported
from . import (
    attention,
    copies,
    distributed,
    layouts,
    management,
    memory,
    operators,
    recurrent,
    rounding,
    sharing,
    streams,
)
from .library import device_library

OLDEST_RELEASE = (2, 7)
CUDA_VERSION, ROCM_VERSION = "12.8", "7.0.0"

#: Functions of `torch._C` that have nothing to do here.
IDLE_BINDINGS = """
    _cuda_init _cuda_synchronize _cuda_emptyCache _cuda_ipc_collect _cuda_sleep
    _cuda_set_sync_debug_mode _cuda_resetAccumulatedMemoryStats _cuda_setMemoryFraction
    _cuda_record_memory_history _cuda_record_memory_history_legacy _cuda_clearCublasWorkspaces
    _accelerator_emptyCache _accelerator_resetAccumulatedStats _host_emptyCache
    _set_cached_tensors_enabled"""
#: Functions of `torch.cuda` that read a sensor.
SENSORS = "utilization memory_usage device_memory_used temperature power_draw"


def constant(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


def exchange_device(index: int) -> int:
    if index < 0:
        return -1
    previous: int = torch._C._accelerator_getDeviceIndex()
    torch._C._accelerator_setDeviceIndex(index)
    return previous


def cover_queries(gpu: _gpu.Properties, count: int) -> None:
    core, target = torch._C, _gpu.target()
    architecture = f"sm_{target.arch}" if target.is_cuda else target.arch
    vars(core).update(
        {name: constant(None) for name in IDLE_BINDINGS.split()},
        _has_cuda=True,
        _has_cudnn=False,
        _cuda_CUDAAllocator_AllocatorState=object,
        _cuda_getDeviceCount=constant(count),
        _cuda_getDevice=core._accelerator_getDeviceIndex,
        _cuda_setDevice=core._accelerator_setDeviceIndex,
        _cuda_exchangeDevice=exchange_device,
        _cuda_maybeExchangeDevice=exchange_device,
        _cuda_getArchFlags=constant(architecture),
        _cuda_hasPrimaryContext=constant(True),
        _cuda_canDeviceAccessPeer=constant(False),
        _cuda_get_sync_debug_mode=constant(0),
        _cuda_getAllocatorBackend=constant("native"),
        _cuda_cudaCachingAllocator_is_enabled=constant(True),
        _cuda_isHistoryEnabled=constant(False),
        _cuda_getMemoryFraction=constant(1.0),
        _cuda_memorySnapshot=lambda *_: {"segments": [], "device_traces": []},
        _accelerator_isAllocatorInitialized=constant(True),
        _can_use_flash_attention=constant(False),
        _can_use_mem_efficient_attention=constant(False),
        _can_use_cudnn_attention=constant(False),
    )
    vars(torch.cuda).update(
        {name: constant(0) for name in SENSORS.split()},
        _initialized=True,
        _is_in_bad_fork=constant(False),
        _cached_device_count=count,
        _exchange_device=exchange_device,
        # Dynamo tells these two apart by their identity.
        _maybe_exchange_device=lambda index: exchange_device(index),
        _get_device_properties=constant(gpu),
        clock_rate=constant(gpu.clock_rate // 1000),
        has_magma=False,
    )
    torch.backends.cudnn.is_acceptable = constant(False)
    torch.backends.cudnn.version = constant(None)
    if target.is_cuda:
        torch.version.cuda, torch.version.hip = torch.version.cuda or CUDA_VERSION, None
    else:
        torch.version.cuda, torch.version.hip = None, torch.version.hip or ROCM_VERSION
        torch.version.rocm = torch.version.hip
    # It has answered for the CPU, if it was asked before tilecheck was enabled.
    getattr(torch.get_device_module, "cache_clear", constant(None))()


def cover_generators(count: int) -> None:
    generators = tuple(torch.Generator(f"cuda:{index}") for index in range(count))
    for generator in generators:
        generator.seed()
        device_library().tilecheckSetDefaultGenerator(ctypes.c_void_p(generator._cdata))
    torch.cuda.default_generators = generators
    # A script may have seeded CUDA before it enabled tilecheck.
    for waiting in filter(None, torch.cuda._lazy_seed_tracker.get_calls()):
        waiting[0]()


def cover_profilers() -> None:
    """Asked for the device's times, PyTorch would write a C++ stack trace for every operator."""
    profile = torch.autograd.profiler.profile
    initialise = profile.__init__

    @functools.wraps(initialise)
    def initialise_for_cpu(self: Any, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("use_cuda", None)
        initialise(self, *args, **{**kwargs, "use_cpu": True, "use_device": None})

    profile.__init__ = initialise_for_cpu
    for name in ("range_push", "range_pop", "range_start", "range_end", "mark"):
        setattr(torch.cuda.nvtx, name, constant(0))
    torch.cuda._cudart = SimpleNamespace(
        cudaError=SimpleNamespace(success=0),
        cudaProfilerStart=constant(0),
        cudaProfilerStop=constant(0),
    )


def install() -> None:
    if torch.__version__ < OLDEST_RELEASE:
        raise Error(f"tilecheck needs PyTorch 2.7 or later, but this is {torch.__version__}")
    if torch.cuda.is_initialized():
        raise Error("PyTorch already uses a real GPU; enable tilecheck before that")
    # Under torchrun, each process selects the device of its rank.
    gpu, count = _gpu.properties(), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    library = device_library()
    threads = gpu.multi_processor_count * gpu.max_threads_per_multi_processor
    library.tilecheckInstall(count, ctypes.c_int64(threads))
    library.tilecheckAdopt(b"aten::")
    when_imported("torchvision", lambda _: library.tilecheckAdopt(b"torchvision::"))
    cover_queries(gpu, count)
    cover_generators(count)
    cover_profilers()
    for part in (streams, operators, recurrent, rounding, layouts, attention, sharing, distributed):
        part.install()
    copies.install()
    memory.install(gpu.total_memory)
    management.install(gpu, count)
    # TorchScript would fuse operators into CUDA code.
    torch._C._jit_override_can_fuse_on_gpu(False)
    # A backward pass stays on this thread, where Ctrl-C and a debugger reach its kernels.
    torch.autograd.set_multithreading_enabled(False)
