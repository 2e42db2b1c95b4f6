"""Targets, and the checks on compile options that Triton leaves out."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from .protocol import Json, RefusalError, Target

# These would compile something other than the kernel and target that were asked for.
FIXED_OPTIONS = ("arch", "backend_name", "warp_size", "ir_override", "instrumentation_mode")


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
    return tuple(value) if isinstance(value, list) else value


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
