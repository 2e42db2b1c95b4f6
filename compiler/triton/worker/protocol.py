"""What the worker and the copy that it forks for a request agree on.

The copy may crash at any time, so it leaves all that it has to say in files of its own folder.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

SOURCE_NAME = "tilecheck-input.mlir"


class Target(NamedTuple):
    """What a request says of a row in tilecheck's table of targets."""

    name: str
    warp_size: int
    max_ctas: int
    max_threads: int


class RefusalError(Exception):
    """The request cannot be compiled, and that is no fault of the compiler."""

    def __init__(self, outcome: str, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


def triton_release() -> tuple[int, ...]:
    import triton

    return tuple(map(int, re.findall(r"\d+", getattr(triton, "__version__", ""))[:2]))


def enter_stage(name: str) -> None:
    Path("stage").write_text(name)
