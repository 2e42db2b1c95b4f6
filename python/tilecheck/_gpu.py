"""The GPU that Triton and PyTorch are told of."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from . import _session

#: What one block may use, in KiB, by compute capability.
SHARED_MEMORY = {70: 96, 75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 120: 99, 121: 99}


@dataclass(frozen=True)
class Properties:
    """As `torch.cuda.get_device_properties` names them. The defaults are an H100's."""

    name: str
    major: int
    minor: int
    gcnArchName: str
    warp_size: int
    shared_memory_per_block_optin: int
    shared_memory_per_multiprocessor: int
    total_memory: int = field(
        default_factory=lambda: os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    )
    multi_processor_count: int = 132
    max_threads_per_multi_processor: int = 2048
    max_threads_per_block: int = 1024
    regs_per_multiprocessor: int = 65536
    shared_memory_per_block: int = 48 << 10
    L2_cache_size: int = 50 << 20
    clock_rate: int = 1_980_000
    memory_clock_rate: int = 2_619_000
    memory_bus_width: int = 5120
    is_integrated: int = 0
    is_multi_gpu_board: int = 0
    pci_bus_id: int = 0
    pci_device_id: int = 0
    pci_domain_id: int = 0
    uuid: str = "00000000-0000-0000-0000-000000000000"


def properties() -> Properties:
    vendor, arch = _session.target()
    name = f"tilecheck {vendor}:{arch}"
    if vendor == "cuda":
        shared = SHARED_MEMORY.get(int(arch), 227) << 10
        return Properties(name, int(arch[:-1]), int(arch[-1]), name, 32, shared, shared + 1024)
    shared = (160 if arch == "gfx950" else 64) << 10
    lanes = 64 if arch.startswith("gfx9") else 32
    return Properties(name, int(arch[3:-2]), int(arch[-2], 16), arch, lanes, shared, shared)
