"""Targets, the checks on compile options that Triton leaves out, and the options that take effect.

An option in capitals is a switch: an environment variable that changes what Triton compiles.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from .protocol import Json, RefusalError, Target

# These would compile something other than the kernel and target that were asked for.
FIXED_OPTIONS = ("arch", "backend_name", "warp_size", "ir_override")
# Variables that Triton keys its cache on, though they change no result or are taken as an option.
# The Python package has the same pattern.
NO_SWITCH = re.compile("DUMP|DEBUG|TIMING|DIAGNOSTICS|LINE_INFO|_LOC|PATH|ARCH|FP_FUSION|SAN")


def switches() -> Json:
    """Those that are set."""
    from triton._C.libtriton import get_cache_invalidating_env_vars

    return {
        name: {"true": True, "false": False}.get(value, value)
        for name, value in get_cache_invalidating_env_vars().items()
        if not NO_SWITCH.search(name)
    }


@contextlib.contextmanager
def switched(given: Json) -> Iterator[Json]:
    """Sets the switches among the options, and gives the others."""
    before = {name: os.environ.get(name) for name in given if name.isupper()}
    try:
        for name in before:
            value = str(int(given[name]) if isinstance(given[name], bool) else given[name])
            if re.fullmatch(r"\w+=[\w,-]+", f"{name}={value}"):
                os.environ[name] = value
            if os.environ.get(name) != value or name not in switches():
                raise RefusalError("error", f"this Triton has no switch {name}={value}")
        yield {name: value for name, value in given.items() if name not in before}
    finally:
        for name, old in before.items():
            os.environ.pop(name, None)
            if old is not None:
                os.environ[name] = old


def options_in_effect(options: Any) -> Json:
    """Of what a backend's `parse_options` has given, all that is a number or a text."""
    simple = (bool, int, str)
    return {k: v for k, v in vars(options).items() if isinstance(v, simple)} | switches()


def frozen(value: Any) -> Any:
    """Triton hashes its options."""
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def backend_for(target: Target) -> Any:
    from triton.backends.compiler import GPUTarget
    from triton.compiler.compiler import make_backend

    vendor, arch = target.name.split(":")
    return make_backend(
        GPUTarget(vendor, int(arch) if vendor == "cuda" else arch, target.warp_size)
    )


def default_options(target: Target) -> Json:
    options = backend_for(target).parse_options({})
    return {field.name: getattr(options, field.name) for field in dataclasses.fields(options)}


def checked_value(name: str, value: Any, default: Any) -> Any:
    """Triton takes any value for an option and fails later, as if the kernel were to blame."""
    is_count = type(value) is int and 0 <= value < 2**31
    wanted = None
    # iisan only has the frontend add assertions, which the IR then holds.
    if name == "instrumentation_mode" and value not in (default, "iisan"):
        raise RefusalError("inconclusive", f"code with instrumentation ({value}) is not checked")
    if name in FIXED_OPTIONS and value != default:
        wanted = "left as it is"
    elif name in ("num_warps", "num_ctas") and not (is_count and bin(value).count("1") == 1):
        wanted = "a power of two"
    elif isinstance(default, bool):
        wanted = None if value in (True, False) else "true or false"
        value = value if wanted else bool(value)
    elif isinstance(default, int) and not is_count:
        wanted = "a whole number, 0 or more"
    elif isinstance(default, str) and not isinstance(value, str):
        wanted = "a string"
    if wanted:
        raise RefusalError("error", f"the option {name} must be {wanted}, not {json.dumps(value)}")
    return frozen(value)


def checked_options(target: Target, other_vendor: Target, given: Json) -> Json:
    defaults = default_options(target)
    chosen = {}
    for name, value in given.items():
        if name in defaults:
            if value is not None:
                chosen[name] = checked_value(name, value, defaults[name])
        # The other vendor's options are dropped, so that a case can be tried on any target.
        elif name not in default_options(other_vendor):
            known = ", ".join(sorted(set(defaults) - set(FIXED_OPTIONS)))
            raise RefusalError("error", f"there is no option {name}; {target.name} has {known}")
    return chosen
