"""Deals with the tuning caches that kernel libraries have beside Triton's.

Nothing is timed here, so a later run on a GPU must not find a choice that was made here.
"""

from __future__ import annotations

import atexit
import functools
import os
import sys
import tempfile
from typing import Any

from . import _session
from ._imports import when_imported


def give_flaggems_a_temporary_database() -> None:
    """Its own serves all of a vendor's GPUs. One in memory would not serve several threads."""
    folder = tempfile.TemporaryDirectory(prefix="tilecheck-")
    atexit.register(folder.cleanup)
    os.environ["FLAGGEMS_DB_URL"] = f"sqlite:///{folder.name}/tuning.db"


def sweep_flaggems_entries(module: Any) -> None:
    """An entry remembers the compiled kernel, and then launches it without asking the tuner."""
    run = module.LibEntry.run

    @functools.wraps(run)
    def run_through_tuner(entry: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if _session.settings.makes_table:
            for cache in getattr(entry, "kernel_cache", ()):
                cache.clear()
        return run(entry, *args, **kwargs)

    module.LibEntry.run = run_through_tuner


def keep_helions_entries_apart(module: Any) -> None:
    """It keys them by the device's name, but shortens ours to that of a real H100."""
    shortened = getattr(module, "get_device_name", None)

    def get_device_name(device: Any = None) -> Any:
        if shortened and device is not None and device.type != "cuda":
            return shortened(device)
        return sys.modules["torch"].cuda.get_device_name(device)

    module.get_device_name = get_device_name


def install() -> None:
    when_imported("flag_gems", lambda _: None, give_flaggems_a_temporary_database)
    when_imported("flag_gems.utils.libentry", sweep_flaggems_entries)
    when_imported("helion._compat", keep_helions_entries_apart)
