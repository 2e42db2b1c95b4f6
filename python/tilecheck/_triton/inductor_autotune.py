"""TorchInductor's autotuning, without timing: the first configuration is taken, or a sweep's."""

from __future__ import annotations

import functools
from typing import Any

import triton
from triton.runtime.errors import PTXASError

from .. import _session
from . import sweep
from .autotune import label_of
from .frontend import place_of


def refused(config: Any, error: Exception) -> sweep.Configuration:
    def start() -> None:
        raise error

    return sweep.Configuration(label_of(config), start)


def install(tuner_class: Any) -> None:
    initialise, run = tuner_class.__init__, tuner_class.run
    precompile = tuner_class._precompile_config

    @functools.wraps(initialise)
    def initialise_untimed(tuner: Any, *args: Any, **kwargs: Any) -> None:
        initialise(tuner, *args, **kwargs)
        tuner.inductor_meta.update(coordinate_descent_tuning=False, dynamic_scale_rblock=False)
        tuner.save_cache_hook = None
        tuner._tilecheck_launchers, tuner._tilecheck_refused = None, []
        if not _session.settings.makes_table:
            tuner.configs = tuner.configs[:1]

    def precompile_or_note(tuner: Any, config: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return precompile(tuner, config, *args, **kwargs)
        except triton.CompilationError as error:
            if len(tuner._tilecheck_refused) + 1 >= len(tuner.configs or ()):
                raise
            tuner._tilecheck_refused.append(refused(config, error))
            # Inductor goes on without a configuration that raises this.
            raise PTXASError(str(error)) from error

    @functools.wraps(run)
    def run_swept(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if not _session.settings.makes_table or not sweep.is_due(place := place_of(tuner.fn.fn)):
            return run(tuner, *args, **kwargs)
        if tuner._tilecheck_launchers is None:
            if not tuner.launchers:
                tuner.precompile()
            tuner._tilecheck_launchers = tuner.launchers
            if tuner.launchers[1:]:  # As after Inductor's own tuning.
                tuner.reset_to_zero_args(*args, **kwargs)
        launchers = tuner._tilecheck_launchers

        def launch(index: int | None) -> Any:
            __tracebackhide__ = True
            tuner.launchers, tuner._cached_launcher = [launchers[index or 0]], None
            return run(tuner, *args, **kwargs)

        configurations = [
            sweep.Configuration(label_of(launcher.config), functools.partial(launch, index))
            for index, launcher in enumerate(launchers)
        ]
        name = tuner.inductor_meta.get("kernel_name") or tuner.fn.__name__
        return sweep.Sweep(name, place, configurations + tuner._tilecheck_refused).run(launch)

    tuner_class.__init__, tuner_class.run = initialise_untimed, run_swept
    tuner_class._precompile_config = precompile_or_note
    tuner_class.bench = lambda *_, **__: 0.0
