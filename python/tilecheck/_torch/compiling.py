"""What `torch.compile` keeps of `torch.cuda` or asks of its driver."""

from __future__ import annotations

import torch
from torch._dynamo.device_interface import CudaInterface


def install() -> None:
    # Dynamo has taken the real ones, if it was imported before tilecheck was enabled.
    CudaInterface.Event, CudaInterface.Stream = torch.cuda.Event, torch.cuda.Stream
    CudaInterface.get_raw_stream = staticmethod(torch._C._cuda_getCurrentRawStream)
    CudaInterface.exchange_device = staticmethod(torch.cuda._exchange_device)
    CudaInterface.maybe_exchange_device = staticmethod(torch.cuda._maybe_exchange_device)
