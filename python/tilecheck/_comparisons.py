"""Finds, from a traceback, the tensors that a failed assertion has compared.

Nothing is patched, so it does not matter how a test has imported the function that failed.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import itertools
import linecache
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

#: Methods that give a copy with the same elements, perhaps rounded, and methods that give views.
COPIES = {"cpu", "cuda", "to", "type", "float", "double", "half", "bfloat16", "int", "long"}
COPIES |= {"contiguous", "clone", "numpy", "astype", "copy", "detach"}
VIEWS = {"view", "reshape", "flatten", "t", "transpose", "permute", "squeeze", "unsqueeze"}
#: What else an expression may have, if it is to be evaluated once more.
HARMLESS = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple, ast.List, ast.Constant),
    *(ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.keyword, ast.Load),
    *(ast.IfExp, ast.Compare, ast.cmpop, ast.BoolOp, ast.boolop),
)
#: The functions that a bare `assert` may call, with their own tolerances.
PREDICATES = {"allclose": (1e-5, 1e-8), "equal": (0.0, 0.0), "array_equal": (0.0, 0.0)}


def is_array(value: object) -> bool:
    kinds = (("torch", "Tensor"), ("numpy", "ndarray"))
    return any(isinstance(value, getattr(sys.modules.get(m), name, ())) for m, name in kinds)


def method_of(node: ast.AST) -> str:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr
    return ""


class WithoutCopies(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> Any:
        if isinstance(node.func, ast.Attribute) and node.func.attr in COPIES:
            return self.visit(node.func.value)
        return self.generic_visit(node)


def without_copies(node: ast.expr) -> ast.expr:
    bare: ast.expr = WithoutCopies().visit(copy.deepcopy(node))
    return bare


class Caller:
    """A frame of the traceback, with the statement that it was running."""

    def __init__(self, frame: FrameType, line: int) -> None:
        self.frame, self.line = frame, line

    def statements(self) -> list[ast.stmt]:
        """Those of its function, up to the one that it was running."""
        code = self.frame.f_code
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        found = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
        own = [node for node in found if code.co_firstlineno <= node.lineno <= self.line]
        return sorted(own, key=lambda node: node.lineno)

    def evaluate(self, node: ast.expr) -> Any:
        """None if that could have an effect, or fails."""
        methods = COPIES | VIEWS
        if all(isinstance(part, HARMLESS) or method_of(part) in methods for part in ast.walk(node)):
            with contextlib.suppress(Exception):
                code = compile(ast.Expression(node), "<assertion>", "eval")
                return eval(code, self.frame.f_globals, dict(self.frame.f_locals))
        return None

    def arguments(self) -> Iterator[tuple[ast.expr, Any]]:
        """Those of the calls in its statement, and what was assigned to the variables among them.

        Each comes with the value that it had, if a variable still holds that.
        """
        *earlier, last = self.statements() or [ast.Pass()]
        calls = [node for node in ast.walk(last) if isinstance(node, ast.Call)]
        pending = [
            (node, self.evaluate(node) if isinstance(node, ast.Name) else None)
            for call in calls
            for node in (*call.args, *(keyword.value for keyword in call.keywords))
        ]
        while pending:
            node, value = pending.pop(0)
            yield node, value
            name = ast.unparse(without_copies(node))
            for statement in reversed(earlier):
                if isinstance(statement, ast.Assign) and name in map(
                    ast.unparse, statement.targets
                ):
                    earlier.remove(statement)
                    pending.append((statement.value, value))
                    break

    def originals(self) -> Iterator[tuple[str, Any]]:
        """The text and the value of each argument, without the copies that it makes."""
        for node in (without_copies(argument) for argument, _ in self.arguments()):
            if is_array(value := self.evaluate(node)):
                yield ast.unparse(node), value

    def may_have_copied_result(self, array: Any) -> bool:
        """Whether `array` may be such as `kernel_wrapper(x).cpu()`, whose original has gone."""
        arguments = list(self.arguments())
        own = [node for node, value in arguments if value is array]
        nodes = own or [node for node, value in arguments if value is None]
        copies = any(method_of(part) in COPIES for node in nodes for part in ast.walk(node))
        return copies and any(isinstance(n, ast.Call) and self.evaluate(n) is None for n in nodes)


@dataclass
class Comparison:
    #: The two tensors, arrays or containers of them, by the names of their parameters.
    sides: dict[str, Any]
    rtol: Any
    atol: Any
    equal_nan: bool
    #: Innermost first.
    callers: list[Caller]
    #: Whether a tolerance could not be read.
    is_vague: bool = False

    def pairs(self) -> Iterator[dict[str, Any]]:
        pending = [self.sides]
        while pending:
            sides = pending.pop(0)
            a, b = sides.values()
            if is_array(a) and is_array(b):
                yield sides
            elif isinstance(a, Mapping | list | tuple) and isinstance(b, Mapping | list | tuple):
                keys = a if isinstance(a, Mapping) else range(len(a))
                if len(a) == len(b):
                    pending += [{f"{n}[{k!r}]": v[k] for n, v in sides.items()} for k in keys]


def in_function(callers: Sequence[Caller]) -> Comparison | None:
    """For `assert_close` and `assert_allclose`, and a suite's own helpers with such names."""
    code, values = callers[0].frame.f_code, callers[0].frame.f_locals
    if not ("assert" in code.co_name and "close" in code.co_name):
        return None
    given = {name: values.get(name) for name in code.co_varnames[: code.co_argcount]}
    sides = [
        (n, v) for n, v in given.items() if is_array(v) or isinstance(v, Mapping | list | tuple)
    ]
    if len(sides) < 2:
        return None
    rtol, atol, equal_nan = (values.get(name) for name in ("rtol", "atol", "equal_nan"))
    return Comparison(dict(sides[:2]), rtol, atol, equal_nan is True, list(callers[1:]))


def is_check(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assert) or (
        isinstance(node, ast.Expr) and method_of(node.value) == "assertTrue"
    )


def in_statement(callers: Sequence[Caller]) -> Comparison | None:
    """For `assert torch.allclose(a, b)` and its kin."""
    caller = callers[0]
    statements = caller.statements()
    # The line does not tell which of several has failed.
    if sum(node.lineno == statements[-1].lineno for node in statements if is_check(node)) > 1:
        return None
    match statements:
        case [*_, ast.Assert(test)] | [
            *_,
            ast.Expr(ast.Call(ast.Attribute(_, "assertTrue"), [test, *_])),
        ]:
            pass
        case _:
            return None
    if not (isinstance(test, ast.Call) and isinstance(test.func, ast.Attribute)):
        return None
    nodes = [test.func.value] * is_array(caller.evaluate(test.func.value)) + test.args
    if test.func.attr not in PREDICATES or len(nodes) < 2:
        return None
    given: dict[str, Any] = dict(zip(("rtol", "atol"), PREDICATES[test.func.attr], strict=True))
    given |= zip(("rtol", "atol", "equal_nan"), map(caller.evaluate, nodes[2:]), strict=False)
    unknown = dict.fromkeys(("rtol", "atol"))
    for keyword in test.keywords:
        value = caller.evaluate(keyword.value)
        given |= {keyword.arg: value} if keyword.arg else unknown if value is None else value
    sides = {ast.unparse(node): caller.evaluate(node) for node in nodes[:2]}
    equal_nan = bool(given.get("equal_nan"))
    rtol, atol = given["rtol"], given["atol"]
    is_vague = rtol is None or atol is None
    comparison = Comparison(sides, rtol or 0.0, atol or 0.0, equal_nan, list(callers), is_vague)
    return comparison if len(sides) == 2 else None


def comparison_behind(error: BaseException | None) -> Comparison | None:
    if error is None:
        return None
    callers = [Caller(*place) for place in traceback.walk_tb(error.__traceback__)][::-1]
    found = itertools.chain(
        (in_function(callers[depth:]) for depth in range(len(callers))),
        (in_statement(callers[depth:]) for depth in range(len(callers))[:2]),
    )
    return next(filter(None, found), None) or comparison_behind(error.__cause__)
