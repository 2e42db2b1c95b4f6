"""Verdicts as exceptions."""

from __future__ import annotations

EXIT_CODES = {"mismatch": 1, "crash": 1, "error": 2, "undefined": 3, "inconclusive": 4}


class Error(RuntimeError):
    """Bad input or a missing tool, and the base of the other verdicts.

    `report` is what the command writes with `--json`.
    """

    __module__ = "tilecheck"
    verdict = "error"
    #: What would waive it, or an empty string.
    check = ""
    _is_race = False
    #: The file and the line of `place`.
    _line = ("", 0)

    def __init__(self, message: str, report: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.report = report or {"verdict": self.verdict, "message": message}
        self.verdict = str(self.report["verdict"])
        self.place = str(self.report.get("place", ""))


class UndefinedError(Error):
    """The kernel is at fault."""

    __module__ = "tilecheck"
    verdict = "undefined"


class MismatchError(Error):
    """The compiler crashed or gave a wrong result, or autotuned configurations disagree."""

    __module__ = "tilecheck"
    verdict = "mismatch"


class InconclusiveError(Error):
    """The kernel has an op that is not supported, or goes past a limit."""

    __module__ = "tilecheck"
    verdict = "inconclusive"


class KernelWarning(UserWarning):
    """What real kernels get away with, or a check that could not be made."""

    __module__ = "tilecheck"
