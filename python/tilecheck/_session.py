"""`tilecheck.enable`, and the settings that it leaves in force."""

from __future__ import annotations

import atexit
import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from dataclasses import replace

from ._errors import Error
from ._imports import Patch, when_imported
from ._settings import Settings
from ._summary import summarize
from ._tally import Tally, count_in

settings = Settings()
#: `cpu` or `gpu`, once tilecheck is enabled.
device: str | None = None


def has_gpu() -> bool:
    if importlib.util.find_spec("torch") is None:
        return False
    return bool(importlib.import_module("torch").cuda.is_available())


def installer(module: str) -> Patch:
    return lambda _: importlib.import_module(module, __package__).install()


def refuse_tritons_interpreter() -> None:
    """Under it a script would pass unchecked."""
    os.environ.pop("TRITON_INTERPRET", None)


def say_summary(tally: Tally) -> None:
    for line in summarize(tally, settings).lines:
        print(f"tilecheck: {line}", file=sys.stderr)


def enable(
    *,
    strict: bool = False,
    check_races: bool | None = None,
    check_nan: bool = False,
    debug: bool = False,
    all_configs: bool = False,
    against: str | None = None,
    check_repeats: bool = False,
    scratch: Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    record_all: bool = False,
    cpu: bool = False,
    benchmarks: bool = False,
    max_steps: int | None = None,
    keep_going: bool = False,
) -> None:
    """From now on, Triton's kernels run in the interpreter and PyTorch has a CUDA device.

    The keywords are the flags of `python -m tilecheck`. A later call replaces all the settings,
    but cannot change the first target.
    """
    global settings, device
    new = Settings(**locals())
    if new.record is not None:
        new = replace(new, record=os.path.abspath(new.record))
        try:
            os.makedirs(str(new.record), exist_ok=True)
        except OSError as problem:
            raise Error(f"{record}: cannot record here: {problem.strerror}") from None
    if device is not None:
        if (
            new.targets
            and new.targets[0] != importlib.import_module("._gpu", __package__).target().name
        ):
            raise Error("the target cannot change once tilecheck is enabled")
        if device == "gpu" and not new.only_records:
            raise Error("this process is recording on a GPU, and cannot check kernels as well")
        settings = replace(new, target=new.target or settings.target)
        return

    settings = new
    tally = Tally()
    count_in(tally.file.fileno())
    atexit.register(say_summary, tally)
    device = "gpu" if new.only_records and has_gpu() else "cpu"
    if device == "gpu":
        when_imported("triton", installer("._triton.recorder"))
    else:
        when_imported("torch", installer("._torch.device"))
        when_imported("torch._dynamo", installer("._torch.compiling"))
        when_imported("triton", installer("._triton.driver"), refuse_tritons_interpreter)
    when_imported("torch._inductor.runtime.triton_heuristics", installer("._triton.inductor"))
