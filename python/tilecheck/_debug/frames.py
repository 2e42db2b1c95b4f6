"""Real Python frames that stand for a kernel's functions, and move from line to line when told.

They have the kernel's file, names, lines and variables, so a debugger needs to know nothing of
Triton. They lie on the thread of the launch, below the script's frames. The interpreter runs on
another thread and directs them, so a debugger sees none of its Python.
"""

from __future__ import annotations

import ast
import collections
import functools
import operator
import queue
import sys
import threading
from collections.abc import Callable, Mapping
from types import CodeType, FunctionType
from typing import Any, TypeVar

from .probe import Function

Result = TypeVar("Result")
Action = Callable[[], object]

#: The constant that a stand-in has for its `Frames`. A variable would be seen in the debugger.
PLACEHOLDER = "<frames>"
ASSIGNMENT = """
if {name!r} in _.variables:
    {name} = _.variables[{name!r}]
else:
    {name} = None
    del {name}
"""
#: All that is called here is written in C, or is another stand-in or the debugger's hook.
LINE = """
if _.line == {line}:
    _.ignored = _.opener()
    _.drain(_.map(_.call, _.iter(_.take, None)))
    if not _.line:
        return _.result
    continue
"""


def place(node: ast.AST, line: int) -> None:
    for each in ast.walk(node):
        vars(each).update(lineno=line, end_lineno=line, col_offset=-1, end_col_offset=-1)


def parse(template: str, **fields: Any) -> Any:
    """Its code has no line, so a debugger gets no event for it."""

    class Substitution(ast.NodeTransformer):
        def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
            node.value = ast.Constant(PLACEHOLDER)
            return node

    (statement,) = Substitution().visit(ast.parse(template.format(**fields))).body
    place(statement, -1)
    return statement


@functools.lru_cache(maxsize=256)
def code_of(function: Function, names: tuple[str, ...]) -> CodeType:
    own = function.python.__code__
    parameters = own.co_varnames[: own.co_argcount + own.co_kwonlyargcount]
    definition = parse("def f({names}):\n while True: pass", names=", ".join(parameters))
    definition.name = own.co_name
    definition.lineno = definition.end_lineno = function.lines.start
    loop = definition.body[0].body = [parse(ASSIGNMENT, name=name) for name in names]
    for line in function.lines:
        loop.append(branch := parse(LINE, line=line))
        for statement in branch.body:
            place(statement, line)
        # A debugger may stop at the next line or at the next instruction. Both are then here.
        place(branch.body[0].value, -1)
    module = compile(ast.Module([definition], []), function.file, "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def is_stand_in(code: CodeType) -> bool:
    return any(type(constant) is Frames for constant in code.co_consts)


class Closed(BaseException):
    """An exception, such as that of pdb's `quit`, has ended the frames."""


class Frames:
    # What the stand-ins read.
    line = 0
    variables: Mapping[str, object] = {}
    result: object = None
    opener: Action = tuple
    map, iter, call = map, iter, operator.methodcaller("__call__")
    drain = collections.deque[object](maxlen=0).extend

    def __init__(self) -> None:
        self.actions = queue.SimpleQueue[Action | None]()
        self.take = self.actions.get
        self.replies = queue.SimpleQueue[object]()
        self.reply = functools.partial(next, map(self.replies.put, iter(sys.gettrace, self)))
        #: That of the frames' thread, after the last action.
        self.tracer: object = sys.gettrace()
        self.is_closed = False

    def serve(
        self, work: Callable[[], Result], on_error: Callable[[BaseException], None]
    ) -> Result:
        """Runs `work`, which calls the other methods. `on_error` takes what closes the frames."""
        __tilecheck_launch__ = True  # noqa: F841 (debuggers.HIDDEN)
        outcome: list[Any] = []

        def run() -> None:
            try:
                outcome.append(work())
            except BaseException as error:
                outcome.append(error)
            self.actions.put(None)

        thread = threading.Thread(target=run, name="tilecheck", daemon=True)
        # debugpy would stop it, and list it.
        vars(thread).update(pydev_do_not_trace=True, is_pydev_daemon_thread=True)
        thread.start()
        try:
            self.drain(map(self.call, iter(self.take, None)))
        except BaseException as error:
            self.is_closed = True
            on_error(error)
        finally:
            self.replies.put(None)
            thread.join()
        if isinstance(outcome[0], BaseException):
            raise outcome.pop()
        return outcome[0]  # type: ignore[no-any-return]

    def perform(self, action: Action | None) -> None:
        """In the innermost frame. None lets it go on to `line`. Waits while a debugger stops."""
        if not self.is_closed:
            self.actions.put(action)
            self.actions.put(self.reply)
            self.tracer = self.replies.get()
        if self.is_closed:
            raise Closed

    def enter(self, function: Function, names: tuple[str, ...]) -> Action:
        """The call of a stand-in with these variables, to be given to `move`."""
        code = code_of(function, names)
        constants = tuple(self if each == PLACEHOLDER else each for each in code.co_consts)
        return FunctionType(code.replace(co_consts=constants), function.python.__globals__)

    def move(
        self,
        line: int,
        variables: Mapping[str, object],
        callee: Any = None,
        opener: Action | None = None,
    ) -> None:
        """Brings the innermost frame, or a new one, to a line. `opener` is called just before."""
        self.line, self.variables, self.opener = line, variables, opener or tuple
        if callee:
            parameters = callee.__code__.co_varnames[: callee.__code__.co_argcount]
            callee = functools.partial(callee, *map(variables.get, parameters))
        self.perform(callee)

    def leave(self, result: object = None) -> None:
        self.line, self.result = 0, result
        self.perform(None)
