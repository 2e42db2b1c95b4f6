"""Decides whether a launch needs its kernel with probes, and runs it so."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .. import _native, _session
from .._arrays import Buffer, Snapshot
from .._checked import excess_of
from .._errors import Error
from .._launch import Launch
from .._reports import error_of, note
from .._settings import Settings
from . import debuggers
from .session import Probed, Session, lines_to_stop_at
from .values import Memory

#: Runs a kernel, given where its lines go and its stepper.
Run = Callable[[_native.Kernel, Callable[[str], object], _native.Stepper | None], Any]


class Debugging:
    """For a kernel that has its source in Python."""

    def __init__(
        self, plain: _native.Kernel, probe: Callable[[], Probed], calls: set[tuple[str, int]]
    ) -> None:
        """`calls` has the file and line of each call of `print` or of a debugger."""
        self.plain, self.probe, self.calls = plain, probe, calls
        self.has_calls = bool(calls)

    @functools.cached_property
    def probed(self) -> Probed:
        probed = self.probe()
        reached = {(site.probe.function.file, site.probe.line) for site in probed.sites}
        for file, line in sorted(self.calls - reached):
            note(
                f"{file}:{line} is left out: `print` and debuggers work neither in the combiner "
                "of a reduction or a scan, where `tl.device_print` does, nor after a `return`"
            )
        return probed

    @functools.cached_property
    def files(self) -> list[str]:
        return [f"/{debuggers.real_path(file)}" for file in self.plain.files]

    def is_wanted(self, settings: Settings) -> bool:
        """Every launch asks."""
        return bool(
            self.has_calls
            or settings.debug
            or _session.keeps_variables
            or debuggers.is_tracing(sys.gettrace())
        )

    def may_stop(self, settings: Settings) -> bool:
        lines = lines_to_stop_at(settings, sys.gettrace())
        is_near = any(file.endswith(f"/{line.file}") for line in lines for file in self.files)
        return (is_near or self.has_calls) and bool(self.probed.points(lines, debuggers.has_hook()))

    def run(
        self,
        run: Run,
        launch: Launch,
        originals: Sequence[Buffer],
        writable: set[int],
        settings: Settings,
    ) -> Any:
        __tracebackhide__ = True
        stops = launch.stops and self.may_stop(settings)
        watches_faults = bool(settings.debug) or _session.keeps_variables
        fault, show = None, launch.print
        if not (stops or (self.has_calls and any(self.probed.prints))):
            if not watches_faults:
                return run(self.plain, show, None)
            # Probes are slow, so a launch gets them only once it has failed, if it can start again.
            changing = {b.start: b for i in writable for b in (launch.buffers[i], originals[i])}
            if not excess_of(changing.values()):
                snapshot = Snapshot(changing.values())
                try:
                    return run(self.plain, show, None)
                except _native.Refusal as refusal:
                    if refusal.args[0].kind == "error":
                        raise
                    fault, show = refusal.args[0], lambda _: None
                snapshot.restore()

        ids = settings.program_ids
        if stops and isinstance(ids, tuple) and any(map(int.__ge__, ids, launch.grid)):
            note(f"{self.plain.name} does not stop: its grid {launch.grid} has no program {ids}")
        memory = Memory(launch, originals)
        session = Session(
            self.probed,
            launch.grid,
            memory,
            settings,
            show,
            stops=stops,
            watches_faults=watches_faults,
        )
        try:
            result = session.run(functools.partial(run, self.probed.native, show))
        except _native.Refusal as refusal:
            fault = fault or refusal.args[0]
        if fault is None:
            return result
        raise with_variables(error_of(fault), session)


def with_variables(error: Error, session: Session) -> Error:
    """Its traceback has a frame for each call in the kernel, which a post-mortem can look into."""
    traceback = error.__traceback__
    for function, variables in session.at_fault:
        if traceback and traceback.tb_frame.f_code.co_filename == function.file:
            traceback.tb_frame.f_globals.update(function.python.__globals__)
            traceback.tb_frame.f_locals.update(variables)
            traceback = traceback.tb_next
    return error
