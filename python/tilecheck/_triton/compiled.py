"""What `triton.compile` gives while kernels are interpreted.

Only the frontend runs, and nothing is written to Triton's cache. The real compiler runs when a
script asks for something that only it knows, such as `kernel.asm["ptx"]`.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import triton
from triton.compiler import compiler

from .. import _accuracy, _session
from .._case import Source
from .._checked import launch_checked
from .._debug.launches import Debugging
from .._debug.session import Probed
from .._errors import Error, InconclusiveError
from .._kernel import Kernel
from .._launch import Grid, Launch, checked_grid
from .._reports import count_fault
from .._run import bind_parameters, read_file
from . import probes, sweep, targets
from .frontend import Signature, case_options, name_of, place_of, translate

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
        self.source, self.path, self.options = source, path, options
        #: Where it calls `print` or a debugger. None if its IR is from a file.
        self.calls: set[tuple[str, int]] | None = None
        self.signature = None if isinstance(src, str) else Signature(src)
        self.place = src if isinstance(src, str) else place_of(src.fn.fn)
        self.given = targets.given_in(vars(options))
        #: The same kernel for other targets, by their names and the attributes of its parameters.
        self.variants: dict[tuple[str, str], InterpretedKernel] = {}
        #: The target that it was asked for, if it does not compile for that.
        self.stands_for = ""
        self.recorded_in: set[object] = set()
        self.threads = options.num_warps * target.warp_size
        self.hash = source.digest.hex()
        real = functools.cache(lambda: compile_really(src, target=target, options=vars(options)))
        known = {"name": self.name, "hash": self.hash, "target": target, **vars(options)}
        self.metadata = Metadata(known, real)
        stage = os.path.splitext(src)[1][1:] if isinstance(src, str) else "source"
        self.asm = Stages({stage: source.text}, real)

    def read(self, source: Source) -> Kernel:
        return Kernel(
            source.text.encode(),
            self.path,
            entry=source.name,
            target=source.target,
            release=triton.__version__ if self.signature else "",
            options=source.options,
            first_stage=source.first_stage,
        )

    @functools.cached_property
    def interpreted(self) -> Kernel:
        kernel = self.read(self.source)
        if self.calls is not None:
            kernel.debugging = Debugging(kernel.native, self.with_probes, self.calls)
        return kernel

    def with_probes(self) -> Probed:
        """What the frontend has printed and warned of, it must not say again."""
        with (
            probes.translating(has_probes=True) as translation,
            targets.posing_as(self.metadata.target),
            contextlib.redirect_stdout(None),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            source = translate(self.src, self.metadata.target, self.options)
        return Probed(self.read(source).native, triton.__version__, translation.probes)

    @property
    def kernel(self) -> Any:
        return self.asm["hsaco" if self.source.target.startswith("hip") else "cubin"]

    def _init_handles(self) -> None:
        pass

    def __getitem__(self, grid: Any) -> Any:
        return super().__getitem__(checked_grid(grid))

    def for_target(self, name: str, values: Sequence[Any]) -> InterpretedKernel:
        """The kernel that the same launch would have on another GPU."""
        if name == self.source.target:
            return self
        src, target = self.src, targets.target_named(name)
        if self.signature:
            src = targets.specialised(
                src, self.metadata.target, target, self.signature.spread(values)
            )
        key = name, str(getattr(src, "attrs", ""))
        if key not in self.variants:
            with targets.posing_as(target):
                self.variants[key] = compile_for(src, target, self.given)
        return self.variants[key]

    def bind(self, grid: Grid, values: Sequence[Any]) -> Launch:
        if self.signature:
            return self.signature.bind(grid, values)
        return bind_parameters(self.interpreted, grid, values)

    def check_threads(self) -> None:
        if self.threads > self.n_max_threads:
            raise triton.OutOfResources(self.threads, self.n_max_threads, "threads")

    def is_to_record(self, launch: Launch) -> bool:
        """Takes it that the launch is then recorded."""
        settings = _session.settings
        if settings.record is None or launch.is_empty():
            return False
        is_first = settings.record not in self.recorded_in
        self.recorded_in.add(settings.record)
        return is_first or settings.record_all

    @functools.cached_property
    def label(self) -> str:
        """What stands for the configuration of a kernel that is not autotuned."""
        parameters = self.src.fn.params if self.signature else ()
        stated = {p.name: self.src.constants.get((p.num,)) for p in parameters if p.is_constexpr}
        stated |= {k: v for k, v in self.given.items() if k in ("num_warps", "num_stages")}
        return ", ".join(f"{name}: {value}" for name, value in stated.items())

    def run(self, x: int, y: int, z: int, *rest: Any) -> None:
        """Takes what Triton's launcher does."""
        __tracebackhide__ = True
        _stream, _function, _packed, metadata, on_entry, on_exit, *values = rest
        settings, current = _session.settings, sweep.current
        if current.interceptor and current.place == self.place:
            current.interceptor(self, (x, y, z), values)
            return
        if settings.makes_table:
            if sweep.is_due(self.place) and (settings.against or settings.targets[1:]):
                only = sweep.Configuration(self.label, lambda: self.run(x, y, z, *rest))
                sweep.Sweep(self.name, self.place, [only]).run(lambda _: only.start())
                return
            settings = replace(settings, against=None)
        own = self.for_target(self.stands_for, values) if self.stands_for else self
        own.check_threads()
        try:
            launch = own.bind((x, y, z), values)
            if on_entry is not None:
                on_entry(metadata)
            if settings.accuracy:
                constants = own.src.constants.values() if own.signature else ()
                origin = _accuracy.Origin(own.label, [*values, *constants])
                findings = _accuracy.evaluate(own.interpreted, launch, origin, settings)
            launch_checked(own.interpreted, own.source, launch, settings, own.is_to_record(launch))
            if settings.accuracy:
                _accuracy.report(findings)
        except Error as error:
            count_fault(self.name, error)
            raise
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
    stated = case_options(backend, options)
    source = Source(read.name, text, name_of(target), stated, read.native.first_stage)
    return InterpretedKernel(path, target, options, source, path)


def compile_for(src: Any, target: Any, given: dict[str, Any]) -> InterpretedKernel:
    if isinstance(src, str | os.PathLike):
        return compile_file(os.fspath(src), target, dict(given))
    parsed = compiler.make_backend(target).parse_options({**given, **src.parse_options()})
    if override := getattr(parsed, "ir_override", None):
        source = compile_file(override, target, dict(given)).source
        return InterpretedKernel(src, target, parsed, source, override)
    with probes.translating(has_probes=False) as translation:
        source = translate(src, target, parsed)
    kernel = InterpretedKernel(src, target, parsed, source, f"<IR of {source.name}>")
    kernel.calls = translation.calls
    return kernel


def compile_for_interpreter(
    src: Any, target: Any = None, options: Any = None, **_: Any
) -> InterpretedKernel:
    _session.refuse_tritons_interpreter()
    if target is None or target.backend == "cpu":
        target = triton.runtime.driver.active.get_current_target()
    given = targets.given_in(options)
    try:
        return compile_for(src, target, given)
    except triton.CompilationError:
        # The other targets have their cells all the same, and need the launch for those.
        for name in _session.settings.targets[1:] if sweep.current.interceptor else ():
            other = targets.target_named(name)
            with contextlib.suppress(Exception), targets.posing_as(other):
                kernel = compile_for(src, other, given)
                kernel.stands_for = name_of(target)
                return kernel
        raise
