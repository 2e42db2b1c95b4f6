"""Gives an operator of the device a kernel in Python."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from .library import device_library

Kernel = Callable[..., Any]
HALVES = (torch.float16, torch.bfloat16)

library = torch.library.Library("tilecheck", "DEF")


class When(enum.IntFlag):
    """What a call must have for the substitute to run."""

    ALWAYS = 0
    WITH_HALVES = 1
    #: A number as an operand, or an `alpha` other than 1.
    WITH_SCALAR = 2


def overloads_of(names: str) -> Iterator[Any]:
    """All of `mm`, or the one of `mm.dtype`, as far as this release of PyTorch has them."""
    for name in names.split():
        packet, _, only = name.partition(".")
        if (overloads := getattr(torch.ops.aten, packet, None)) is not None:
            yield from (getattr(overloads, n) for n in overloads.overloads() if only in ("", n))


def is_primitive(name: str) -> bool:
    """Whether it is neither TorchScript's, nor made of other operators that autograd must see."""
    core, implicit = torch._C, "CompositeImplicitAutograd"
    return core._dispatch_has_kernel(name) and not core._dispatch_has_kernel_for_dispatch_key(
        name, implicit
    )


def run(kernel: Kernel, *args: Any, **kwargs: Any) -> Any:
    with torch._C.DisableTorchFunction():
        return kernel(*args, **kwargs)


def substitute(names: str, kernel: Kernel, when: When = When.ALWAYS) -> None:
    """`kernel` takes the operator and its arguments, and works on tensors of the CPU."""
    for op in overloads_of(names):
        if not is_primitive(op.name()):
            continue
        schema, name = str(op._schema), f"{kernel.__name__}_{op.__name__.replace('.', '_')}"
        library.define(name + schema[schema.index("(") :])
        library.impl(name, functools.partial(run, kernel, op), "CPU")
        device_library().tilecheckSubstitute(
            op.name().encode(), f"tilecheck::{name}".encode(), when
        )


def widened(values: Any) -> Any:
    return tree_map_only(Tensor, lambda x: x.float() if x.dtype in HALVES else x, values)


def into(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


def by_name(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """With the defaults, which the dispatcher leaves out."""
    given = {one.name: one.default_value for one in op._schema.arguments}
    return given | dict(zip(given, args, strict=False)) | kwargs
