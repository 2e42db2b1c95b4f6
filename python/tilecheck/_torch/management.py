"""Answers the libraries that look for a GPU without asking PyTorch."""

from __future__ import annotations

import ctypes
import enum
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from .. import _gpu
from .library import nvml_library


def amdsmi_module(gpu: _gpu.Properties, count: int) -> ModuleType:
    """The part of ROCm's package that PyTorch and vLLM use. A handle is a device's index."""
    asic = {
        "market_name": gpu.name,
        "target_graphics_version": _gpu.target().arch,
        "device_id": "N/A",
        "asic_serial": gpu.uuid,
    }
    failure = type("AmdSmiException", (Exception,), {"__module__": "amdsmi"})

    def unanswered(*_: object) -> None:
        raise failure("tilecheck's device has no topology")

    module = ModuleType("amdsmi")
    vars(module).update(
        __spec__=ModuleSpec("amdsmi", None),
        AmdSmiException=failure,
        AmdSmiMemoryType=enum.Enum("AmdSmiMemoryType", ["VRAM"]),
        amdsmi_init=lambda *_: None,
        amdsmi_shut_down=lambda: None,
        amdsmi_get_processor_handles=lambda: list(range(count)),
        amdsmi_get_gpu_asic_info=lambda _: dict(asic),
        amdsmi_get_gpu_device_uuid=lambda _: gpu.uuid,
        amdsmi_get_gpu_memory_total=lambda *_: gpu.total_memory,
        amdsmi_topo_get_link_type=unanswered,
        amdsmi_topo_get_numa_node_number=unanswered,
    )
    return module


def install(gpu: _gpu.Properties, count: int) -> None:
    is_cuda = _gpu.target().is_cuda
    if is_cuda:
        name, uuid, memory = gpu.name.encode(), gpu.uuid.encode(), ctypes.c_uint64(gpu.total_memory)
        nvml_library().tilecheckDescribe(count, name, uuid, gpu.major, gpu.minor, memory)
    else:
        sys.modules["amdsmi"] = amdsmi_module(gpu, count)
    # Without this, FlagGems runs the vendors' commands.
    os.environ["GEMS_VENDOR"] = "nvidia" if is_cuda else "amd"
