"""One run of a kernel with probes: where it stops, and what its frames then hold."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from .. import _native
from .._launch import Grid
from .._reports import note
from .._settings import Settings
from .._tally import Stopped, count
from . import debuggers
from .choice import Choice
from .frames import Action, Closed, Frames
from .probe import Built, Form, Function, Printing, Probe, Returning, Slot, Statement
from .values import Memory, value_of


class Site(NamedTuple):
    """A probe, within one chain of calls."""

    probe: Probe
    #: The site of the statement that has called its function.
    caller: int | None
    operands: list[int]


class Point(NamedTuple):
    """A reason to stop at a statement."""

    #: `call` for one in the source, `flag` for a line of `--debug`, `set` for a debugger's own.
    kind: str
    file: str
    line: int
    condition: str = ""
    #: How often pdb has yet to pass it. Each count is another point for a program to claim.
    passes: int = 0


class Probed:
    """A kernel with its probes."""

    def __init__(self, native: _native.Kernel, release: str, probes: Sequence[Probe]) -> None:
        self.native, self.probes = native, _native.Probes(native, release)
        self.sites = [Site(probes[n], caller, values) for n, caller, values in self.probes.sites]
        self.prints = [isinstance(site.probe, Printing) for site in self.sites]
        self.statements = {
            index: site.probe
            for index, site in enumerate(self.sites)
            if isinstance(site.probe, Statement)
        }
        names: dict[Function, dict[str, Form]] = {}
        for statement in self.statements.values():
            names.setdefault(statement.function, {}).update(statement.variables)
        self.names = {function: tuple(variables) for function, variables in names.items()}
        self.points = functools.lru_cache(maxsize=4)(self.find_points)

    def find_points(self, lines: tuple[Point, ...], has_hook: bool) -> dict[int, list[Point]]:
        """By site."""
        found = {}
        for index, statement in self.statements.items():
            file = debuggers.real_path(statement.function.file)
            points = [
                point
                for point in lines
                if point.line in statement.lines and f"/{file}".endswith(f"/{point.file}")
            ]
            if statement.debugger and (has_hook or not statement.is_builtin):
                points.append(Point("call", file, statement.line))
            if points:
                found[index] = points
        return found

    def statement_of(self, index: int) -> int:
        """The site of the statement that a site is a part of."""
        caller = self.sites[index].caller
        while index not in self.statements or self.sites[index].caller != caller:
            index -= 1
        return index

    def chain_of(self, index: int) -> list[int]:
        """The sites that lead to one, from the kernel's own to itself."""
        caller = self.sites[index].caller
        return [index] if caller is None else [*self.chain_of(self.statement_of(caller)), index]


def lines_to_stop_at(settings: Settings, tracer: object) -> tuple[Point, ...]:
    flags = settings.debug_lines if debuggers.has_hook() else ()
    return (
        *(Point("flag", *line) for line in flags),
        *(Point("set", *point) for point in debuggers.breakpoints(tracer)),
    )


class Session:
    """`reach`, `finish` and `fail` are called by the interpreter, on its thread."""

    def __init__(
        self,
        probed: Probed,
        grid: Grid,
        memory: Memory,
        settings: Settings,
        show: Callable[[str], object],
        *,
        stops: bool,
        watches_faults: bool,
    ) -> None:
        self.probed, self.memory, self.settings, self.show = probed, memory, settings, show
        self.stops, self.watches_faults = stops, watches_faults
        self.choice = Choice(grid, settings.program_ids)
        self.frames = Frames()
        self.stepper = _native.Stepper(probed.native, probed.probes, self, settings.strict)
        #: The program that the frames stand for, and the site of each.
        self.stepped: int | None = None
        self.stack: list[int] = []
        self.points: dict[int, list[Point]] = {}
        self.interest: object = None
        #: For each value of the IR: its program, version and slot, and what was made of them.
        self.known: dict[tuple[int, str], tuple[Hashable, object]] = {}
        #: At a fault, the function and the variables of each frame.
        self.at_fault: list[tuple[Function, dict[str, object]]] = []
        self.update_interest()

    def run(self, launch: Callable[[_native.Stepper], Any]) -> Any:

        def work() -> Any:
            try:
                return launch(self.stepper)
            finally:
                with contextlib.suppress(Closed):
                    self.unwind(0)

        def on_error(error: BaseException) -> None:
            # However the user leaves the debugger, the fault is still raised.
            if not self.at_fault or isinstance(error, KeyboardInterrupt):
                self.stepper.abandon()
                raise error

        with debuggers.hiding_launch(sys._getframe()):
            return self.frames.serve(work, on_error)

    def update_interest(self) -> None:
        if self.stops:
            lines = lines_to_stop_at(self.settings, self.frames.tracer)
            self.points = self.probed.points(lines, debuggers.has_hook())
        is_spent = self.choice.is_spent
        live = {index for index, points in self.points.items() if not all(map(is_spent, points))}
        if self.choice.current is not None and not self.choice.has_finished:
            live = set(self.points)
        interest = live, self.choice.only, self.stepped
        if interest != self.interest:
            self.interest = interest
            stops = [index in live for index in range(len(self.probed.sites))]
            self.stepper.set_interest(
                self.probed.prints, stops, self.choice.only, self.stepped, self.watches_faults
            )

    def evaluate(self, program: int, index: int, form: Form) -> object:
        if isinstance(form, Built):
            return form.make(*(self.evaluate(program, index, part) for part in form.parts))
        if not isinstance(form, Slot):
            return form
        value = self.probed.sites[index].operands[form.index]
        key, version = (value, form.dtype), (program, self.stepper.version_of(value))
        if key not in self.known or self.known[key][0] != version:
            self.known[key] = version, value_of(form, self.stepper.parts_of(value), self.memory)
        return self.known[key][1]

    def variables_at(self, program: int, index: int) -> dict[str, object]:
        forms = self.probed.statements[index].variables
        own = {name: self.evaluate(program, index, form) for name, form in forms.items()}
        return {**own, self.name_of_choice(index): self.choice}

    def name_of_choice(self, index: int) -> str:
        function = self.probed.statements[index].function
        is_taken = (
            "program" in self.probed.names[function] or "program" in function.python.__globals__
        )
        return "tilecheck_program" if is_taken else "program"

    def scope_at(self, program: int, index: int) -> dict[str, Any]:
        function = self.probed.statements[index].function
        return {**function.python.__globals__, **self.variables_at(program, index)}

    def unwind(self, depth: int) -> None:
        while len(self.stack) > depth:
            self.stack.pop()
            self.frames.leave()

    def go_to(self, program: int, index: int, line: int, opener: Action | None = None) -> None:
        """Brings the frames to a statement, through the calls that lead there."""
        if program != self.stepped:
            self.unwind(0)
        self.stepped = program
        chain, sites = self.probed.chain_of(index), self.probed.sites
        depth = 0
        while depth < min(len(self.stack), len(chain) - 1) and self.stack[depth] == chain[depth]:
            depth += 1
        is_there = depth < len(self.stack) and (
            sites[self.stack[depth]].probe.function == sites[chain[depth]].probe.function
        )
        self.unwind(depth + is_there)
        for level, site in enumerate(chain[depth:], depth):
            statement, callee = self.probed.statements[site], None
            if level == len(self.stack):
                names = (*self.probed.names[statement.function], self.name_of_choice(site))
                callee = self.frames.enter(statement.function, names)
            self.stack[level:] = [site]
            variables = self.variables_at(program, site)
            if site == index:
                self.frames.move(line, variables, callee, opener)
            else:
                self.frames.move(statement.line, variables, callee)

    def holds(self, condition: str, program: int, index: int) -> bool:
        """pdb stops where a condition cannot be evaluated."""
        try:
            return not condition or bool(eval(condition, self.scope_at(program, index)))
        except Exception:
            return True

    def reach(self, program: int, index: int) -> None:
        probe = self.probed.sites[index].probe
        if isinstance(probe, Statement):
            self.reach_statement(program, index, probe)
        elif isinstance(probe, Printing):
            self.print(program, index, probe)
            return
        elif isinstance(probe, Returning) and program == self.stepped:
            depth = len(self.probed.chain_of(index))
            self.unwind(depth)
            if len(self.stack) == depth:
                self.stack.pop()
                self.frames.leave(self.evaluate(program, index, probe.result))
        self.settle()

    def reach_statement(self, program: int, index: int, statement: Statement) -> None:
        due = {
            point.kind: point
            for point in self.points.get(index, ())
            if self.choice.may_stop(program, point) and self.holds(point.condition, program, index)
        }
        if not due and program != self.stepped:
            return
        for point in due.values():
            self.choice.claim(program, point)
        if "flag" in due:
            count(Stopped(due["flag"].file, due["flag"].line))
        if due and program != self.choice.current:
            self.choice.turn_to(program)
            if self.choice.has_others and not all(point.passes for point in due.values()):
                call = f"{self.name_of_choice(index)}(X, Y, Z)"
                note(f"in {self.choice}; `{call}` chooses a later one")
        # A debugger's own breakpoint may be on any line of a long statement.
        line = max(statement.line, due["set"].line if "set" in due else 0)
        opens = "flag" in due and "call" not in due
        self.go_to(program, index, line, breakpoint if opens else None)
        if "call" in due and statement.debugger and self.choice.admits(program):
            self.frames.perform(statement.debugger(self.scope_at(program, index)))

    def settle(self) -> None:
        """Takes in what the user has done at the prompt, and ends frames that nothing watches."""
        if self.stepped is not None and not (
            debuggers.is_tracing(self.frames.tracer) and self.choice.admits(self.stepped)
        ):
            self.unwind(0)
            self.stepped = None
        self.update_interest()

    def print(self, program: int, index: int, printing: Printing) -> None:
        values = [self.evaluate(program, index, form) for form in printing.arguments]
        keywords: Any = {k: self.evaluate(program, index, v) for k, v in printing.keywords.items()}
        if self.show is print:
            print(*values, **keywords)
        else:
            self.show(keywords.get("sep", " ").join(map(str, values)))

    def finish(self, program: int) -> None:
        if program == self.stepped:
            self.unwind(0)
            self.stepped = None
        self.choice.finish(program)
        self.update_interest()

    def fail(self, program: int, index: int, line: int, message: str) -> None:
        index = self.probed.statement_of(index)
        chain, statements = self.probed.chain_of(index), self.probed.statements
        self.choice.turn_to(program)
        self.at_fault = [(statements[i].function, self.variables_at(program, i)) for i in chain]
        if not (self.settings.debug or program == self.stepped) or not debuggers.has_hook():
            return
        note(message)
        note(f"the fault is in {self.choice}, and is raised when you leave the debugger")
        statement = statements[index]
        with contextlib.suppress(Closed):
            line = line if line in statement.lines else statement.line
            self.go_to(program, index, line, breakpoint)
            # There is no next line to step to.
            self.frames.perform(debuggers.stop_stepping)
