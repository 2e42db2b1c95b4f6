"""`tilecheck.run`."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._arrays import width_of
from ._errors import Error, InconclusiveError
from ._kernel import Kernel
from ._launch import Address, Launch, bind, checked_grid, descriptor_parts
from ._reports import count_fault
from ._settings import Settings

MOST_IR_BYTES = 64 << 20


def read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            text = file.read(MOST_IR_BYTES + 1) if os.path.getsize(path) > 2**20 else file.read()
    except OSError as problem:
        raise Error(f"{os.fspath(path)}: cannot read the IR: {problem.strerror}") from None
    if len(text) > MOST_IR_BYTES:
        raise InconclusiveError(f"{os.fspath(path)}: the IR is larger than the limit of 64 MiB")
    return text


@functools.lru_cache(maxsize=64)
def kernel_of(text: bytes, path: str, entry: str) -> Kernel:
    return Kernel(text, path, entry=entry)


def bind_parameters(kernel: Kernel, grid: int | Sequence[int], values: Sequence[Any]) -> Launch:
    """A descriptor object stands for its parameter and for the sizes and strides that follow."""
    flat: list[Any] = []
    for value in values:
        is_descriptor = hasattr(value, "block_shape")
        flat += [part for _, _, part in descriptor_parts("", value)] if is_descriptor else [value]
    if len(flat) != len(kernel.parameters):
        names = ", ".join(parameter.name for parameter in kernel.parameters)
        raise Error(
            f"{kernel.name} takes {len(kernel.parameters)} arguments ({names}), "
            f"but {len(flat)} are given"
        )
    given = []
    for (name, kind, *_), value in zip(kernel.parameters, flat, strict=True):
        if kind == "value" and getattr(value, "shape", None) == ():
            value = value.item()
        given.append((name, kind, int(value) if isinstance(value, bool) else value))
    launch = bind(checked_grid(grid), given)
    types = [parameter.type for parameter in kernel.parameters]
    launch.drop_views(i for i, _, dtype in launch.views if width_of(dtype) != width_of(types[i]))
    return launch


def check_types(kernel: Kernel, launch: Launch) -> None:
    """As for a case: bytes stand for anything, and a type for any other of its width."""
    unfit, fit = {}, set()
    for parameter, argument in zip(kernel.parameters, launch.arguments, strict=True):
        if isinstance(argument, Address):
            dtype = launch.buffers[argument.buffer].dtype
            is_bytes = dtype in ("I8", "U8") or parameter.type == "i8"
            if is_bytes or width_of(dtype) == width_of(parameter.type):
                fit.add(argument.buffer)
            unfit[argument.buffer] = (parameter, dtype)
    for index, (parameter, dtype) in unfit.items():
        if index not in fit:
            raise Error(f"`{parameter.name}` points to {parameter.type}, but is given {dtype}")


def run(
    ir: str | os.PathLike[str],
    grid: int | Sequence[int],
    args: Sequence[Any] | Mapping[str, Any],
    *,
    entry: str = "",
    strict: bool = False,
    check_races: bool | None = None,
    check_nan: bool = False,
    max_steps: int | None = None,
) -> None:
    """Launches a kernel on NumPy arrays or PyTorch tensors, which get its results in place.

    `ir` is TTIR or TTGIR of any release, or the path of a file of it. `args` has a value for each
    parameter of the `tt.func`, in order or by name. Raises `Error` or one of its subclasses.
    """
    __tracebackhide__ = True
    if isinstance(ir, str) and ("\n" in ir or "{" in ir) and not os.path.isfile(ir):
        kernel = kernel_of(ir.encode(errors="replace"), "<ir>", entry)
    else:
        kernel = kernel_of(read_file(ir), os.fspath(ir), entry)
    if isinstance(args, Mapping):
        names = [parameter.name for parameter in kernel.parameters]
        if set(args) != set(names):
            raise Error(f"{kernel.name} takes {', '.join(names)}, but is given {', '.join(args)}")
        args = [args[name] for name in names]
    launch = bind_parameters(kernel, grid, args)
    check_types(kernel, launch)
    settings = Settings(
        strict=strict, check_races=check_races, check_nan=check_nan, max_steps=max_steps
    )
    try:
        kernel.run(launch, settings)
    except Error as error:
        count_fault(kernel.name, error)
        raise
