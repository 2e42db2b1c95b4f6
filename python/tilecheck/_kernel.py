"""A kernel that the interpreter has read, and its launches."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from . import _native, _session
from ._addresses import Translation
from ._arrays import Buffer
from ._errors import Error
from ._history import history
from ._launch import Address, Launch
from ._reports import Place, error_of, note, warn_all
from ._settings import Settings
from ._tally import BEGUN, ENDED, Launched, Waived, count
from ._waivers import in_sources

if TYPE_CHECKING:
    from ._debug.launches import Debugging


class Parameter(NamedTuple):
    name: str
    #: `value`, `pointer` or `descriptor`.
    kind: str
    #: As the IR spells it.
    type: str
    may_be_read: bool
    may_be_written: bool


def fields_of(
    buffers: list[Buffer], originals: list[Buffer] | None = None
) -> list[tuple[str, str, int, int, int, str]]:
    """With `originals`, of which these may be copies, a run follows their unwritten bytes."""
    return [
        (b.name, b.dtype, b.start, b.size, *(originals[i].unwritten() if originals else (0, "")))
        for i, b in enumerate(buffers)
    ]


class Kernel:
    def __init__(
        self,
        text: bytes,
        path: str,
        *,
        entry: str = "",
        target: str = "",
        release: str = "",
        options: Mapping[str, object] | None = None,
        first_stage: str = "",
    ) -> None:
        """`release` is that of the Triton that wrote the text. Without one, it may be as pasted."""
        assignments = [f"{name}={json.dumps(value)}" for name, value in (options or {}).items()]
        try:
            self.native = _native.Kernel.read(
                text, path, entry, target, release, assignments, first_stage
            )
        except _native.Refusal as refusal:
            raise error_of(*refusal.args) from None
        self.name = self.native.name
        #: None without a source in Python.
        self.debugging: Debugging | None = None
        self.parameters = [Parameter(*fields) for fields in self.native.parameters]
        self.takes_addresses = self.native.takes_addresses
        self.written = [
            i for i, parameter in enumerate(self.parameters) if parameter.may_be_written
        ]
        self.read = [i for i, parameter in enumerate(self.parameters) if parameter.may_be_read]
        files = self.native.files
        self.launched = Launched(self.name, files[0] if files else path)
        # Pasted IR may be older than the sources that it names.
        self.waivers = in_sources(files) if release else []
        for waiver in self.waivers:
            count(waiver)

    def writable(self, launch: Launch) -> set[int]:
        """The buffers that the kernel may store to."""
        return self.buffers_behind(self.written, launch)

    def buffers_behind(self, parameters: list[int], launch: Launch) -> set[int]:
        if self.takes_addresses:
            return set(range(len(launch.buffers)))
        arguments = launch.arguments
        return {a.buffer for i in parameters if isinstance(a := arguments[i], Address)}

    def reachable(self, launch: Launch) -> list[Buffer]:
        """The same as buffers, with those that it can reach through addresses."""
        if self.takes_addresses:
            return Translation(launch).original
        return [launch.buffers[index] for index in sorted(self.writable(launch))]

    def translated(self, launch: Launch) -> Launch:
        """With the interpreter's addresses, for a run whose stores to them need not come back."""
        return Translation(launch).launch if self.takes_addresses else launch

    def waives(self, launch: Launch, check: str, file: str, line: int) -> bool:
        """Whether to go on after what a check has found. It counts once for a launch."""
        if (check, file, line) in launch.waived:
            return True
        matches = [w for w in (*self.waivers, *_session.waivers) if w.covers(check, file, line)]
        for waiver in matches:
            count(Waived(waiver.origin, check, file, line, waiver.reason))
            launch.waived += ((check, file, line),)
        return bool(matches)

    def run(self, launch: Launch, settings: Settings) -> list[Buffer]:
        """Gives the buffers that were stored to."""
        __tracebackhide__ = True
        if launch.is_empty():
            return []
        waives = functools.partial(self.waives, launch)
        translation = Translation(launch) if self.takes_addresses else None
        originals = translation.original if translation else launch.buffers
        launch = translation.launch if translation else launch
        writable = self.writable(launch)
        for index, buffer in enumerate(launch.buffers):
            if buffer.is_on_gpu:
                raise Error(f"the tensor for `{buffer.name}` is on a real GPU; move it to the CPU")
            if buffer.is_read_only and index in writable:
                launch = replace(launch, buffers=list(launch.buffers))
                launch.buffers[index] = buffer.copy()

        def run(
            native: _native.Kernel, show: Callable[[str], object], stepper: _native.Stepper | None
        ) -> tuple[list[bool], list[tuple[Place, str, str]]]:
            return native.run(
                launch.grid,
                fields_of(launch.buffers, originals),
                launch.arguments,
                settings.check_races is not False,
                settings.check_nan,
                settings.strict,
                settings.max_steps or 0,
                show,
                waives,
                stepper,
            )

        beginning, has_ended = history.begin(self, launch, _session.settings.origins), False
        count(self.launched)
        try:
            count(BEGUN)
            if self.debugging and self.debugging.is_wanted(settings):
                stored, warnings = self.debugging.run(run, launch, originals, writable, settings)
            else:
                stored, warnings = run(self.native, launch.print, None)
            has_ended = True
        except _native.Refusal as refusal:
            if settings.debug and not self.debugging:
                note(f"{self.name} has no Python for pdb; use --record and `tilecheck debug`")
            raise error_of(*refusal.args) from None
        finally:
            count(ENDED)
            if beginning:
                history.end(beginning, self, launch, originals, has_ended)
        if translation:
            translation.finish(stored)
        if warnings:
            warn_all(warnings)
        changed = [
            buffer for buffer, is_changed in zip(originals, stored, strict=True) if is_changed
        ]
        for buffer in changed:
            if buffer.is_read_only:
                raise Error(f"{self.name} stores to `{buffer.name}`, but that array is read-only")
        return changed
