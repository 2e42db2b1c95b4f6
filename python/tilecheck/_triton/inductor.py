"""Has TorchInductor compile and launch its kernels through Triton, in this process."""

from __future__ import annotations

from torch._inductor import config
from torch._inductor.runtime import triton_helpers, triton_heuristics

from .. import _session


def install() -> None:
    config.compile_threads = 1
    if hasattr(config, "use_static_cuda_launcher"):
        config.use_static_cuda_launcher = False
    # A cached graph brings its kernels ready to launch.
    config.fx_graph_cache = config.fx_graph_remote_cache = False
    if _session.device == "gpu":
        return
    # What is chosen here without timing must not be found by a later run on a GPU.
    config.autotune_local_cache = config.autotune_remote_cache = False
    triton_helpers.set_driver_to_cpu = triton_helpers.set_driver_to_gpu = lambda: None
    from . import inductor_autotune

    inductor_autotune.install(triton_heuristics.CachingAutotuner)
