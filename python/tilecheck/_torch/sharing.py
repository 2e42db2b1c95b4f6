"""Tensors that are sent to another process. As those of the CPU, they move to shared memory."""

from __future__ import annotations

import ctypes
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch.multiprocessing.reductions import reduce_tensor

from .library import device_library


def back_with(storage: Any, shared: Any) -> None:
    device_library().tilecheckBorrow(*(ctypes.c_void_p(one._cdata) for one in (storage, shared)))
    storage._tilecheck_shared = shared


def view_of(storage: Any, like: Any) -> Any:
    view = torch.empty(0, dtype=like.dtype, device=storage.device)
    return view.set_(storage, like.storage_offset(), like.shape, like.stride())


def rebuild(host: Any, device: Any, requires_grad: bool, is_parameter: bool) -> Any:
    storage = torch.UntypedStorage(device=device)
    back_with(storage, host.untyped_storage())
    tensor = view_of(storage, host).requires_grad_(requires_grad)
    return torch.nn.Parameter(tensor, requires_grad) if is_parameter else tensor


def reduce(tensor: Any) -> Any:
    if not tensor.is_cuda or tensor.layout != torch.strided or not tensor.is_leaf:
        return reduce_tensor(tensor)
    storage = tensor.untyped_storage()
    shared = getattr(storage, "_tilecheck_shared", None)
    if shared is None or shared.data_ptr() != storage.data_ptr():
        back_with(storage, storage.cpu().share_memory_())
    host = view_of(storage._tilecheck_shared, tensor)
    is_parameter = isinstance(tensor, torch.nn.Parameter)
    return rebuild, (host, tensor.device, tensor.requires_grad, is_parameter)


def install() -> None:
    for kind in (torch.Tensor, torch.nn.Parameter):
        ForkingPickler.register(kind, reduce)
