"""Runs and checks Triton kernels on the CPU. docs/python.md is the manual."""

from __future__ import annotations

import importlib

from ._errors import Error, InconclusiveError, KernelWarning, MismatchError, UndefinedError

__all__ = [
    "Error",
    "InconclusiveError",
    "KernelWarning",
    "MismatchError",
    "UndefinedError",
    "enable",
    "origin",
    "run",
]

# The command and pytest import this package whenever they start, so the rest loads on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._origin import origin
    from ._run import run
    from ._session import enable
else:

    def __getattr__(name: str) -> object:
        module = {"run": "._run", "enable": "._session", "origin": "._origin"}.get(name)
        if module is None:
            raise AttributeError(f"module 'tilecheck' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(module, __name__), name)
        return globals()[name]
