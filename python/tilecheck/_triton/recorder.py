"""Records launches on a real GPU, with their results. Triton's own driver stays in use."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import triton
from triton._C.libtriton import get_cache_invalidating_env_vars
from triton.compiler import compiler
from triton.runtime.cache import get_cache_manager

from .. import _session
from .._case import Source, save_case
from .._errors import Error
from .._launch import Launch, bind, checked_grid
from .._reports import warn_once
from .._tally import Launched, Recorded, count
from .frontend import Signature, case_options, name_of, translate

#: A launcher takes the grid, these, and then the kernel's arguments.
LAUNCH_SETTINGS = 6


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if type(value) is list else value


@contextlib.contextmanager
def switches_of(metadata: dict[str, Any]) -> Iterator[None]:
    """Puts back the environment variables that a kernel's metadata holds beside its options."""
    then = {name: value for name, value in metadata.items() if name.isupper()}
    now = {name: os.environ.pop(name) for name in get_cache_invalidating_env_vars()}
    os.environ.update({k: {"true": "1", "false": "0"}.get(v, v) for k, v in then.items()})
    try:
        yield
    finally:
        for name in then:
            del os.environ[name]
        os.environ.update(now)


class Recorder:
    def __init__(self, src: Any, metadata: Any) -> None:
        self.src, self.metadata = src, metadata
        self.source: Source | None = None
        self.recorded_in: set[object] = set()

    def read_source(self) -> Source:
        """The kernel may have been compiled long before, with other switches."""
        # The metadata has been through JSON.
        known = {name: frozen(value) for name, value in self.metadata._asdict().items()}
        # Warp specialisation adds its warps to those in the metadata.
        ttgir = get_cache_manager(known["hash"]).get_file(f"{known['name'][:150]}.ttgir")
        if ttgir and (warps := re.search(r'\.num-warps"? = (\d+)', Path(ttgir).read_text())):
            known["num_warps"] = int(warps[1])
        with switches_of(known):
            return self.source_with(known)

    def source_with(self, known: dict[str, Any]) -> Source:
        target = self.metadata.target
        backend = compiler.make_backend(target)
        options = backend.parse_options(known)
        if isinstance(self.src, compiler.ASTSource):
            return translate(self.src, target, options)
        name = self.src.name.lstrip("@")
        return Source(name, self.src.src, name_of(target), case_options(backend, options))

    def bind(self, grid: tuple[int, ...], values: tuple[Any, ...]) -> Launch:
        if isinstance(self.src, compiler.ASTSource):
            return Signature(self.src).bind(grid, values)
        kinds = ["pointer" if kind[0] == "*" else "value" for kind in self.src.signature.values()]
        parts = [(f"arg{i}", *pair) for i, pair in enumerate(zip(kinds, values, strict=True))]
        return bind(checked_grid(grid), parts)

    def launch(self, really: Any, grid: tuple[int, ...], rest: tuple[Any, ...]) -> Any:
        settings = _session.settings
        if 0 not in grid:
            count(Launched(self.metadata.name))
        if 0 in grid or (settings.record in self.recorded_in and not settings.record_all):
            return really()
        if torch.cuda.is_current_stream_capturing():
            warn_once(f"{self.metadata.name} is not recorded while a graph is captured")
            return really()
        try:
            launch = self.bind(grid, rest[LAUNCH_SETTINGS:])
        except Error as error:
            warn_once(f"{self.metadata.name} is not recorded: {error}")
            return really()
        self.source = source = self.source or self.read_source()
        self.recorded_in.add(settings.record)
        torch.cuda.synchronize()
        inputs = [buffer.read() for buffer in launch.buffers]
        recording = None
        try:
            result = really()
            torch.cuda.synchronize()
            device = torch.cuda.get_device_name()
            origin = {"target": source.target, "triton": triton.__version__, "device": device}
            recording = origin, [buffer.read() for buffer in launch.buffers]
        finally:
            # A launch that faults is the one most worth keeping.
            save_case(str(settings.record), source, launch, inputs, recording)
            count(Recorded(str(settings.record)))
        return result


def install() -> None:
    backend = importlib.import_module("triton.backends").backends[
        "amd" if torch.version.hip else "nvidia"
    ]
    module = sys.modules[backend.driver.__module__]
    launcher_class = module.HIPLauncher if torch.version.hip else module.CudaLauncher
    initialise, call = launcher_class.__init__, launcher_class.__call__

    def initialise_recording(launcher: Any, src: Any, metadata: Any) -> None:
        initialise(launcher, src, metadata)
        launcher._tilecheck_recorder = Recorder(src, metadata)

    def call_recording(launcher: Any, *args: Any) -> Any:
        recorder = getattr(launcher, "_tilecheck_recorder", None)
        if recorder is None:
            return call(launcher, *args)
        return recorder.launch(lambda: call(launcher, *args), args[:3], args[3:])

    launcher_class.__init__, launcher_class.__call__ = initialise_recording, call_recording
