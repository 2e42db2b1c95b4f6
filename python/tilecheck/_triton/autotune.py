"""Autotuning without timing: the first configuration that compiles is taken.

For the table, a sweep chooses. It wraps `run`, since libraries replace that with their own, and
keep timings on disk that would let them pass over configurations.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections import UserDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from triton.runtime.autotuner import Autotuner, Config

from .. import _session
from .._arrays import Buffer, locate
from .._errors import Error
from .._launch import Grid, add_buffer
from . import idempotence, sweep
from .frontend import place_of

if TYPE_CHECKING:
    from .compiled import InterpretedKernel

bench_really = Autotuner._bench


def label_of(config: Any) -> str:
    usual = Config({}, num_warps=None, num_stages=None).all_kwargs()
    stated = [(k, v) for k, v in config.all_kwargs().items() if k not in usual or usual[k] != v]
    return ", ".join(f"{name}: {value}" for name, value in stated)


def arrays_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from arrays_in(value)
        elif hasattr(value, "block_shape"):
            yield value.base
        elif hasattr(value, "data_ptr"):
            yield value


def buffers_in(values: Iterable[Any]) -> list[Buffer]:
    buffers: list[Buffer] = []
    for array in arrays_in(values):
        # The launch says so itself, if it needs one that has no memory.
        with contextlib.suppress(Error):
            add_buffer(buffers, locate("", array)[0])
    return [buffer for buffer in buffers if not buffer.is_on_gpu]


class Chosen(UserDict[Any, Any]):
    """A tuner's cache, with one answer for all keys. The tuner still learns which keys are new."""

    def __init__(self, cache: Any, config: Any) -> None:
        self.data, self.config = cache, config

    def __getitem__(self, key: Any) -> Any:
        return self.config


def with_sweep(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def run_swept(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if not _session.settings.makes_table:
            return run(tuner, *args, **kwargs)
        if not sweep.is_due(place := place_of(tuner.base_fn)) or kwargs.get("warmup"):
            return run(tuner, *args, **kwargs)
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        configs = list(tuner.prune_configs(kwargs) if len(tuner.configs) > 1 else tuner.configs)
        tuner.do_bench = lambda call, **_: call
        configurations = [
            sweep.Configuration(label_of(c), bench_really(tuner, *args, config=c, **kwargs))
            for c in configs
        ]

        def launch(index: int | None) -> Any:
            __tracebackhide__ = True
            if index is None:
                return run(tuner, *args, **kwargs)
            cache = tuner.cache
            tuner.cache = chosen = Chosen(cache, configs[index])
            try:
                return run(tuner, *args, **kwargs)
            finally:
                tuner.cache = cache if tuner.cache is chosen else tuner.cache

        buffers = buffers_in([*args, *kwargs.values()])
        return sweep.Sweep(tuner.base_fn.__name__, place, configurations, buffers).run(launch)

    return run_swept


def with_rerun(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def run_and_rerun(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        try:
            result = run(tuner, *args, **kwargs)
        finally:
            timed = vars(tuner).pop("_tilecheck_timed", None)
        if timed and not kwargs.get("warmup"):
            idempotence.check(tuner, timed)
        return result

    return run_and_rerun


def cover(tuner_class: Any) -> None:
    if "run" in vars(tuner_class):
        tuner_class.run = with_rerun(with_sweep(tuner_class.run))
    for subclass in tuner_class.__subclasses__():
        cover(subclass)


def install() -> None:
    prune = Autotuner.prune_configs

    def start_tuning(tuner: Any, kwargs: Any) -> Any:
        tuner._tilecheck_has_chosen = False
        return prune(tuner, kwargs)

    def try_config(tuner: Any, *args: Any, config: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True

        def time(call: Callable[[], object], **_: Any) -> list[float]:
            __tracebackhide__ = True
            timed = vars(tuner).setdefault("_tilecheck_timed", idempotence.Timed())

            def note(kernel: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
                kernel.check_threads()
                timed.choose(tuner, call, kernel, grid, values)

            is_passed_over = getattr(tuner, "_tilecheck_has_chosen", False)
            if isinstance(tuner.cache, Chosen):
                is_passed_over = config != tuner.cache.config
            if is_passed_over:
                timed.others.append(call)
                return [math.inf] * 3
            with sweep.launching(place_of(tuner.base_fn), note):
                call()
            tuner._tilecheck_has_chosen = True
            return [0.0] * 3

        tuner.do_bench = time
        return bench_really(tuner, *args, config=config, **kwargs)

    def without_disk_cache(tuner: Any, key: Any, configs: Any, tune: Callable[[], None]) -> bool:
        tune()
        return False

    Autotuner.prune_configs, Autotuner._bench = start_tuning, try_config
    Autotuner.check_disk_cache = without_disk_cache
    Autotuner.__init_subclass__ = classmethod(cover)
    cover(Autotuner)
