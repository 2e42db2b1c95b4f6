"""Runs Triton's frontend alone, and matches a launch's arguments with the IR's parameters."""

from __future__ import annotations

import inspect
import math
import operator
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from triton._C.libtriton import get_cache_invalidating_env_vars, ir
from triton.compiler import compiler

from .._case import Source
from .._errors import Error, InconclusiveError
from .._launch import Launch, bind, checked_grid, descriptor_parts

#: The compile options that a case states even at their defaults, which depend on the release or on
#: the environment. It states any other that is not at its default.
STATED_OPTIONS = ("num_warps", "num_stages", "enable_fp_fusion", "ptx_options")
#: Variables that Triton keys its cache on, though they change no result or are taken as an option.
#: The worker around Triton has the same pattern.
NO_SWITCH = re.compile("DUMP|DEBUG|TIMING|DIAGNOSTICS|LINE_INFO|_LOC|PATH|ARCH|FP_FUSION|SAN")
#: What rounds to an infinity in each type.
OVERFLOWS = {"fp16": 65520.0, "bf16": 2.0**128 - 2.0**119, "fp32": 2.0**128 - 2.0**103}


def name_of(target: Any) -> str:
    return f"{target.backend}:{target.arch}"


def place_of(function: Any) -> str:
    """Of a Python function's definition."""
    code = function.__code__
    return f"{code.co_filename}:{code.co_firstlineno}"


def case_options(backend: Any, options: Any) -> dict[str, object]:
    """With the switches of the environment, which a case holds as options in capitals."""
    defaults = vars(backend.parse_options({}))
    stated = {
        name: value
        for name, value in vars(options).items()
        if value is not None and (name in STATED_OPTIONS or value != defaults[name])
    }
    # The kernel of the case is that file.
    stated.pop("ir_override", None)
    # Triton's own libraries lie elsewhere on another machine.
    libraries = dict(stated.pop("extern_libs", ()))
    if own := sorted(libraries.items() - dict(defaults["extern_libs"]).items()):
        stated["extern_libs"] = [(name, os.path.abspath(path)) for name, path in own]
    for name, value in get_cache_invalidating_env_vars().items():
        if not NO_SWITCH.search(name):
            stated[name] = {"true": True, "false": False}.get(value, value)
    return stated


def translate(src: Any, target: Any, options: Any) -> Source:
    """The IR of a Python function, from before any pass."""
    backend, context = compiler.make_backend(target), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    tools = [
        options,
        backend.get_codegen_implementation(options),
        backend.get_module_map(),
        context,
    ]
    if "target" in inspect.signature(src.make_ir).parameters:  # From 3.5 on.
        tools.insert(0, target)
    try:
        module = src.make_ir(*tools)
    except Exception as error:
        compiler.filter_traceback(error)
        raise
    name = module.get_entry_func_name()
    # Triton 3.3 has one language.
    is_gluon = hasattr(src, "language") and src.language.name == "GLUON"
    stated = case_options(backend, options)
    return Source(name, str(module), name_of(target), stated, "glir" if is_gluon else "")


def number_of(name: str, kind: str, value: Any) -> int | float:
    try:
        if kind[0] in "iu":
            return int(operator.index(value))
        number = float(value)
    except TypeError:
        raise Error(f"`{name}` takes a number of type {kind}, not {value!r}") from None
    return number * math.inf if abs(number) >= OVERFLOWS.get(kind, math.inf) else number


class Signature:
    """A Python kernel's parameters, of which the IR has only those that are not constant."""

    def __init__(self, src: Any) -> None:
        names = src.fn.arg_names
        self.constants = set(src.constants)
        self.entries = [(name, (names.index(name),), kind) for name, kind in src.signature.items()]
        self.names: list[str] = names
        # TorchInductor passes a tensor for the whole of its allocation, whatever its sizes are.
        self.has_views = not (src.fn.fn.__module__ or "").startswith("torch._inductor.")

    def spread(self, values: Sequence[Any]) -> Sequence[Any]:
        """One for each of the function's parameters, though a launch may leave out constants."""
        if len(values) == len(self.names):
            return values
        if len(values) != len(self.entries):
            raise Error(f"the kernel takes {len(self.entries)} arguments, not {len(values)}")
        given = {name: value for (name, _, _), value in zip(self.entries, values, strict=True)}
        return [given.get(name) for name in self.names]

    def bind(self, grid: Sequence[int], values: Sequence[Any]) -> Launch:
        values = self.spread(values)
        parts = [
            part
            for name, path, kind in self.entries
            if kind != "constexpr"
            for part in self.parts(name, path, kind, values[path[0]])
        ]
        launch = bind(checked_grid(grid), parts)
        if not self.has_views:
            launch.drop_views(range(len(parts)))
        return launch

    def parts(
        self, name: str, path: tuple[int, ...], kind: Any, value: Any
    ) -> Iterator[tuple[str, str, Any]]:
        if kind == "constexpr" or path in self.constants:
            return
        if isinstance(kind, tuple):
            for index, (inner, item) in enumerate(zip(kind, value, strict=True)):
                yield from self.parts(f"{name}.{index}", (*path, index), inner, item)
        elif kind[0] == "*":
            yield name, "pointer", value
        elif kind.startswith("tensordesc"):
            yield from descriptor_parts(name, value)
        elif kind == "nvTmaDesc":
            raise InconclusiveError(f"`{name}` is a raw TMA descriptor; use a TensorDescriptor")
        else:
            yield name, "value", number_of(name, kind, value)
