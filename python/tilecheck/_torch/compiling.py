"""What `torch.compile` keeps of `torch.cuda`, or asks of its driver."""

from __future__ import annotations

from typing import Any

import torch
from torch._dynamo.device_interface import CudaInterface
from torch._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._dynamo.utils import common_constant_types

from .._gpu import Properties
from .._imports import when_imported
from .substitution import run


def without_graphs(compile_fx: Any) -> None:
    """A CUDA graph would only spare the time of launching."""
    compile_fx.cudagraphify = lambda model, *_, **__: model


def without_repeats(benchmarking: Any) -> None:
    from .._triton.benchmarks import time_once

    benchmarking.benchmarker.benchmark_gpu = time_once


def install() -> None:
    # Dynamo has taken the real ones, if it was imported before tilecheck was enabled.
    CudaInterface.Event, CudaInterface.Stream = torch.cuda.Event, torch.cuda.Stream
    CudaInterface.get_raw_stream = staticmethod(torch._C._cuda_getCurrentRawStream)
    CudaInterface.exchange_device = staticmethod(torch.cuda._exchange_device)
    CudaInterface.maybe_exchange_device = staticmethod(torch.cuda._maybe_exchange_device)
    # Where a compiled function runs an operator eagerly, Dynamo would compile its kernel's Python.
    set_code_exec_strategy(run.__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))
    common_constant_types.add(Properties)
    when_imported("torch._inductor.compile_fx", without_graphs)
    when_imported("torch._inductor.runtime.benchmarking", without_repeats)
