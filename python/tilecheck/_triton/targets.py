"""Makes what Triton would of a kernel on another target than the one that a script is told of."""

from __future__ import annotations

import contextlib
import contextvars
import copy
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import compiler

from .. import _native

#: The target that the frontend is running for, which a kernel can ask the driver for.
compiling_for: contextvars.ContextVar[Any] = contextvars.ContextVar("compiling_for", default=None)


def target_named(name: str) -> Any:
    target = _native.Target(name)
    vendor, arch = ("cuda", int(target.arch)) if target.is_cuda else ("hip", target.arch)
    return GPUTarget(vendor, arch, target.warp_size)


@contextlib.contextmanager
def posing_as(target: Any) -> Iterator[None]:
    token = compiling_for.set(target)
    try:
        yield
    finally:
        compiling_for.reset(token)


class ParsedOptions(dict[str, Any]):
    """The `__dict__` of a backend's options, which a launch passes to `triton.compile`."""

    #: Those that the launch stated. The others are one target's defaults.
    given: Mapping[str, Any]


def given_in(options: Mapping[str, Any] | None) -> dict[str, Any]:
    return dict(options.given if isinstance(options, ParsedOptions) else options or {})


def marks_of(target: Any, tensor: Any) -> list[Any]:
    """The attributes that a backend gives a pointer whatever its alignment: AMD's range."""
    backend = compiler.make_backend(target)
    if hasattr(backend, "get_tensor_specialization"):
        return list(backend.parse_attr(backend.get_tensor_specialization(tensor)))
    return list(backend.parse_attr(backend.get_arg_specialization(tensor, "tensor")))


def specialised(src: Any, old: Any, new: Any, values: Sequence[Any]) -> Any:
    """`src` for the target `new`. `values` has one for each of the function's parameters."""
    src = copy.copy(src)
    src.attrs = dict(src.attrs)
    for path, attributes in src.attrs.items():
        value = functools.reduce(lambda outer, index: outer[index], path, values)
        if hasattr(value, "data_ptr"):
            dropped = marks_of(old, value)
            src.attrs[path] = [a for a in attributes if a not in dropped] + marks_of(new, value)
    return src


def install() -> None:
    def remember_given(backend_class: Any) -> None:
        parse = backend_class.parse_options

        def parse_options(backend: Any, given: Mapping[str, Any]) -> Any:
            options = parse(backend, given)
            fields = ParsedOptions(vars(options))
            fields.given = {name: given[name] for name in fields if name in given}
            object.__setattr__(options, "__dict__", fields)
            return options

        backend_class.parse_options = parse_options

    for backend in triton.backends.backends.values():
        remember_given(backend.compiler)
