"""What `triton.compile` gives while kernels are interpreted.

Only the frontend runs, and nothing is written to Triton's cache. The real compiler runs when a
script asks for something that only it knows, such as `kernel.asm["ptx"]`.
"""

from __future__ import annotations

import functools
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import triton
from triton.compiler import compiler

from .. import _session
from .._case import Source
from .._checked import launch_checked
from .._errors import InconclusiveError
from .._kernel import Kernel
from .._launch import bind, checked_grid
from .._run import bind_parameters, read_file
from . import autotune
from .frontend import Signature, case_options, name_of, translate

compile_really = compiler.compile

#: The metadata that only the later stages know.
LATE_METADATA = re.compile(r"shared|tmem_size|tensordesc_meta|(global|profile)_scratch_\w+")


class Metadata:
    def __init__(self, known: Mapping[str, Any], real: Callable[[], Any]) -> None:
        vars(self).update(known)
        self._real = real

    def __getattr__(self, name: str) -> Any:
        if name in ("_asdict", "_fields") or LATE_METADATA.fullmatch(name):
            return getattr(self._real().metadata, name)
        raise AttributeError(f"the kernel's metadata has no {name!r}")


class Stages(Mapping[str, Any]):
    def __init__(self, known: dict[str, str], real: Callable[[], Any]) -> None:
        self.known, self.real = known, real

    def __getitem__(self, stage: str) -> Any:
        return self.known[stage] if stage in self.known else self.real().asm[stage]

    def __iter__(self) -> Iterator[str]:
        return iter({**self.known, **self.real().asm})

    def __len__(self) -> int:
        return sum(1 for _ in self)


class InterpretedKernel(compiler.CompiledKernel):
    # Scripts work out occupancy from these, which only a GPU's driver reports.
    n_regs, n_spills, n_max_threads = 32, 0, 1024
    # TorchInductor looks here first, and so does not start the real compiler.
    shared = 0
    module = function = packed_metadata = None

    def __init__(self, src: Any, target: Any, options: Any, source: Source, path: str) -> None:
        self.src, self.name, self.metadata_group = src, source.name, dict[str, str]()
        self.source, self.path = source, path
        self.signature = None if isinstance(src, str) else Signature(src)
        self.recorded_in: set[object] = set()
        self.threads = options.num_warps * target.warp_size
        self.hash = hashlib.sha256(f"tilecheck {source}".encode()).hexdigest()
        real = functools.cache(lambda: compile_really(src, target=target, options=vars(options)))
        known = {"name": self.name, "hash": self.hash, "target": target, **vars(options)}
        self.metadata = Metadata(known, real)
        stage = os.path.splitext(src)[1][1:] if isinstance(src, str) else "source"
        self.asm = Stages({stage: source.text}, real)

    @functools.cached_property
    def interpreted(self) -> Kernel:
        source = self.source
        return Kernel(
            source.text.encode(),
            self.path,
            entry=source.name,
            target=source.target,
            release=triton.__version__ if self.signature else "",
            options=source.options,
        )

    @property
    def kernel(self) -> Any:
        return self.asm["hsaco" if self.source.target.startswith("hip") else "cubin"]

    def _init_handles(self) -> None:
        pass

    def __getitem__(self, grid: Any) -> Any:
        return super().__getitem__(checked_grid(grid))

    def run(self, x: int, y: int, z: int, *rest: Any) -> None:
        """Takes what Triton's launcher does."""
        __tracebackhide__ = True
        _stream, _function, _packed, metadata, on_entry, on_exit, *values = rest
        if (threads := self.threads) > self.n_max_threads:
            raise triton.OutOfResources(threads, self.n_max_threads, "threads")
        kernel = self.interpreted
        if self.signature:
            launch = bind(checked_grid((x, y, z)), self.signature.flatten(values))
        else:
            launch = bind_parameters(kernel, (x, y, z), values)
        if not autotune.admit(kernel, self.source, launch):
            return
        settings = _session.settings
        is_due = settings.record_all or settings.record not in self.recorded_in
        records = settings.record is not None and is_due and not launch.is_empty()
        if records:
            self.recorded_in.add(settings.record)
        if on_entry is not None:
            on_entry(metadata)
        launch_checked(kernel, self.source, launch, records)
        if on_exit is not None:
            on_exit(metadata)


def compile_file(path: str, target: Any, given: dict[str, Any]) -> InterpretedKernel:
    if path.endswith((".ptx", ".llir", ".amdgcn")):
        raise InconclusiveError(f"{path}: only TTIR and TTGIR can be interpreted")
    read = Kernel(read_file(path), path, target=name_of(target))
    text = read.native.text
    if warps := re.search(r'\.num-warps"? = (\d+)', text):
        given["num_warps"] = int(warps[1])
    backend = compiler.make_backend(target)
    options = backend.parse_options(given)
    source = Source(read.name, text, name_of(target), case_options(backend, options))
    return InterpretedKernel(path, target, options, source, path)


def compile_for_interpreter(
    src: Any, target: Any = None, options: Any = None, **_: Any
) -> InterpretedKernel:
    _session.refuse_tritons_interpreter()
    if target is None or target.backend == "cpu":
        target = triton.runtime.driver.active.get_current_target()
    if isinstance(src, str | os.PathLike):
        return compile_file(os.fspath(src), target, dict(options or {}))
    parsed = compiler.make_backend(target).parse_options({**(options or {}), **src.parse_options()})
    if override := getattr(parsed, "ir_override", None):
        source = compile_file(override, target, dict(options)).source
        return InterpretedKernel(src, target, parsed, source, override)
    source = translate(src, target, parsed)
    return InterpretedKernel(src, target, parsed, source, f"<IR of {source.name}>")
