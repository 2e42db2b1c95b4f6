"""Has TorchInductor compile and launch its kernels through Triton, in this process."""

from __future__ import annotations

import functools
from typing import Any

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
    from .autotune import Tuning

    # What is chosen here without timing must not be found by a later run on a GPU.
    config.autotune_local_cache = config.autotune_remote_cache = False
    triton_helpers.set_driver_to_cpu = triton_helpers.set_driver_to_gpu = lambda: None
    tuner_class = triton_heuristics.CachingAutotuner
    initialise = tuner_class.__init__

    @functools.wraps(initialise)
    def initialise_untimed(tuner: Any, *args: Any, **kwargs: Any) -> None:
        initialise(tuner, *args, **kwargs)
        tuner.inductor_meta.update(coordinate_descent_tuning=False, dynamic_scale_rblock=False)
        tuner.save_cache_hook = None
        tuner._tilecheck_tuning = Tuning()
        if not _session.settings.all_configs:
            tuner.configs = tuner.configs[:1]

    def try_config(tuner: Any, launcher: Any, *args: Any, **kwargs: Any) -> Any:
        def launch() -> None:
            tuner.reset_to_zero_args(*args, **kwargs)
            launcher(*args, **kwargs, stream=0)

        return tuner._tilecheck_tuning.time(launcher.config, launch)

    tuner_class.__init__, tuner_class.bench = initialise_untimed, try_config
