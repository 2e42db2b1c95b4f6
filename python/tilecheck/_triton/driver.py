"""The driver that Triton finds in place of a GPU's."""

from __future__ import annotations

import functools
import importlib
import operator
from typing import Any

import triton
from triton.compiler import compiler

from .. import _gpu
from .._errors import Error
from .._imports import when_imported
from . import targets

OLDEST_RELEASE = (3, 3)


class Utilities:
    def get_device_properties(self, device: int) -> dict[str, object]:
        gpu = _gpu.properties()
        return {
            **({} if _gpu.target().is_cuda else {"arch": gpu.gcnArchName}),
            "max_shared_mem": gpu.shared_memory_per_block_optin,
            "max_num_regs": gpu.regs_per_multiprocessor,
            "multiprocessor_count": gpu.multi_processor_count,
            "max_threads_per_sm": gpu.max_threads_per_multi_processor,
            "warpSize": gpu.warp_size,
            "sm_clock_rate": gpu.clock_rate,
            "mem_clock_rate": gpu.memory_clock_rate,
            "mem_bus_width": gpu.memory_bus_width,
        }

    def set_printf_fifo_size(self, size: int) -> None:
        pass


# TorchInductor replaces the active driver unless it is of this class.
class Driver(triton.backends.backends["nvidia"].driver):  # type: ignore[misc]
    def __init__(self) -> None:
        self.utils = Utilities()

    def get_current_target(self) -> Any:
        return targets.compiling_for.get() or targets.target_named(_gpu.target().name)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: int) -> None:
        pass

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        torch = importlib.import_module("torch")
        return torch.device("cuda", torch.cuda.current_device())

    def get_device_capability(self, device: int | None = None) -> tuple[int, int]:
        gpu = _gpu.properties()
        return gpu.major, gpu.minor

    def get_empty_cache_for_benchmark(self) -> Any:
        return importlib.import_module("torch").empty(0)


def install() -> None:
    if tuple(int(part) for part in triton.__version__.split(".")[:2]) < OLDEST_RELEASE:
        raise Error(f"tilecheck needs Triton 3.3 or later, but this is {triton.__version__}")
    if not isinstance(triton.language.cdiv, triton.JITFunction):
        raise Error(
            "Triton has been imported with TRITON_INTERPRET=1; enable tilecheck before that"
        )
    from . import autotune, benchmarks, probes
    from .compiled import compile_for_interpreter

    drivers, driver = triton.runtime.driver, Driver()
    setattr(drivers, "_default" if hasattr(drivers, "_default") else "default", driver)
    drivers.set_active(driver)
    # vLLM does without Triton unless exactly one of its backends is active.
    vendor = "nvidia" if _gpu.target().is_cuda else "amd"
    for name, backend in triton.backends.backends.items():
        backend.driver.is_active = staticmethod(functools.partial(operator.eq, name, vendor))
    triton.compile = triton.compiler.compile = compiler.compile = compile_for_interpreter
    autotune.install()
    benchmarks.install()
    probes.install()
    targets.install()

    # A script may still set TRITON_INTERPRET, or have set it since the import.
    when_imported(
        "triton.runtime.interpreter",
        lambda module: setattr(module, "InterpretedFunction", triton.JITFunction),
    )
