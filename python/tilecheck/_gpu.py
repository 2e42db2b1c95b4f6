"""The GPU that Triton and PyTorch are told of."""

from __future__ import annotations

import os
from dataclasses import dataclass

from . import _native, _session

#: The machine's, in bytes, which is the device's too.
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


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
    total_memory: int = MEMORY
    multi_processor_count: int = 132
    max_threads_per_multi_processor: int = 2048
    max_threads_per_block: int = _native.Target.max_threads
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


def target() -> _native.Target:
    return _native.Target(next(iter(_session.settings.targets), None))


#: Libraries tell vendors and generations apart by the name. Inductor also keeps its caches by it.
PRODUCTS = {
    "cuda:80": "A100",
    "cuda:89": "L40S",
    "cuda:90": "H100",
    "cuda:100": "B200",
    "hip:gfx90a": "Instinct MI250X",
    "hip:gfx942": "Instinct MI300X",
    "hip:gfx950": "Instinct MI355X",
}


def properties() -> Properties:
    row = target()
    arch, shared, product = row.arch, row.shared_bytes, PRODUCTS.get(row.name, "GPU")
    name = f"{'NVIDIA' if row.is_cuda else 'AMD'} {product} (tilecheck {row.name})"
    if row.is_cuda:
        major, minor = divmod(int(arch), 10)
        return Properties(name, major, minor, name, row.warp_size, shared, shared + 1024)
    major, minor = int(arch[3:-2]), int(arch[-2], 16)
    return Properties(
        name, major, minor, arch, row.warp_size, shared, shared, shared_memory_per_block=shared
    )
