"""Collectives on the device's tensors, which Gloo makes where a script asks for NCCL."""

from __future__ import annotations

import functools
from typing import Any

import torch

from .library import device_library


def scatter(tensor: Any, devices: Any, sizes: Any, axis: int, streams: Any) -> list[Any]:
    """For `DataParallel`. A build for the CPU lacks it."""
    parts = tensor.split(sizes, axis) if sizes else tensor.chunk(len(devices), axis)
    return [part.cuda(device) for part, device in zip(parts, devices, strict=False)]


def reduce_scatter(group: Any, part: Any, whole: Any, options: Any) -> Any:
    """Before PyTorch 2.10, Gloo may sum here, whatever it is asked for."""
    total, same = whole.clone(), torch.distributed.AllreduceOptions()
    same.reduceOp = options.reduceOp
    work = group.allreduce([total], same)
    work.wait()
    part.copy_(total.view(group.size(), *part.shape)[group.rank()])
    return work


def install() -> None:
    torch._C._scatter = scatter
    if not torch.distributed.is_available():
        return
    device_library().tilecheckAdopt(b"c10d::")
    device_library().tilecheckDropTimer()
    if torch.__version__ < (2, 10):
        torch.distributed.ProcessGroup._reduce_scatter_base = reduce_scatter
    c10d = torch.distributed.distributed_c10d
    make_group = c10d._new_process_group_helper

    @functools.wraps(make_group)
    def make_gloo_group(
        size: int, rank: int, ranks: Any, backend: str, *args: Any, **kwargs: Any
    ) -> Any:
        if "nccl" in backend or backend == c10d.Backend.UNDEFINED:
            backend = c10d.Backend.GLOO
            kwargs.update(backend_options=None, device_id=None)
        return make_group(size, rank, ranks, backend, *args, **kwargs)

    c10d._new_process_group_helper = make_gloo_group
    c10d.default_pg_nccl_timeout = c10d.default_pg_timeout
    torch.distributed.is_nccl_available = lambda: True
