"""Teaches Triton's frontend `breakpoint()` and Python's `print`, and has it make probes.

The kernel that is recorded or compiled has neither probes nor breakpoints. For a debugger, it is
translated once more, with a probe before each statement. interp/plan/Probe.h says what that is.
"""

from __future__ import annotations

import ast
import contextlib
import contextvars
import functools
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.compiler.code_generator import CodeGenerator

from .. import _native
from .._debug.probe import Built, Form, Function, Printing, Probe, Returning, Slot, Statement
from .._debug.values import Record

#: Only a function whose source has one of these can need rewriting without probes.
WORDS = re.compile(r"\b(print|breakpoint|set_trace|i?pdb)\b")
DEBUGGERS = ("pdb", "ipdb", "pudb", "debugpy")
CONVERSIONS: dict[int, Callable[[object], object]] = {
    ord("s"): str,
    ord("r"): repr,
    ord("a"): ascii,
}


@dataclass
class Translation:
    has_probes: bool
    probes: list[Probe] = field(default_factory=list)
    #: The file and line of each call of `print` or of a debugger.
    calls: set[tuple[str, int]] = field(default_factory=set)


current = contextvars.ContextVar[Translation | None]("translation", default=None)


@contextlib.contextmanager
def translating(has_probes: bool) -> Iterator[Translation]:
    token = current.set(translation := Translation(has_probes))
    try:
        yield translation
    finally:
        current.reset(token)


class TilecheckHook(ast.expr):
    """An expression whose value is what `run` gives for the code generator."""

    _fields = ("children",)
    #: What it will evaluate, in which Triton looks for the functions that a kernel depends on.
    children: list[ast.expr]
    run: Callable[[Any], object]


def hook(like: ast.AST, run: Callable[[Any], object], *children: ast.expr) -> ast.expr:
    node: TilecheckHook = cast(Any, TilecheckHook)(list(children))
    node.run = run
    return ast.copy_location(node, like)


def evaluated(like: ast.AST, value: object) -> ast.expr:
    return hook(like, lambda _: value)


def hook_statement(like: ast.AST, run: Callable[[Any], object], *children: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Expr(hook(like, run, *children)), like)


class Operands:
    """Gathers those of one probe."""

    def __init__(self, generator: Any) -> None:
        self.generator = generator
        self.handles: list[Any] = []

    def slot(self, value: Any, element: Any, **fields: Any) -> Slot:
        self.handles.append(value.handle)
        return Slot(len(self.handles) - 1, "int64" if element.is_ptr() else element.name, **fields)

    def form_of(self, value: Any) -> Form:
        if isinstance(value, tl.constexpr):
            return self.form_of(value.value)
        if isinstance(value, tl.tensor):
            if value.dtype.name == "void":
                return None
            if not value.dtype.is_ptr():
                return self.slot(value, value.dtype)
            pointee = value.dtype.element_ty
            block = tuple(map(int, pointee.shape)) if pointee.is_block() else ()
            return self.slot(value, pointee.scalar, is_pointer=True, block=block)
        if isinstance(value, tl.tuple | tuple | list):
            names = getattr(getattr(value, "type", value), "fields", None)
            return self.built(
                record_of(names) if names and all(names) else lambda *items: items, *value
            )
        if not isinstance(value, tl.core.base_value) or isinstance(value, triton.JITFunction):
            return value
        if hasattr(value, "handle") and hasattr(value, "block_shape"):
            block = tuple(map(int, value.block_shape))
            return self.slot(value, value.dtype, is_pointer=True, block=block, is_descriptor=True)
        if hasattr(value, "handle"):
            return Record(type=str(value.type))
        fields = {name: each for name, each in vars(value).items() if name != "type"}
        return self.built(record_of(list(fields)), *fields.values())

    def built(self, make: Callable[..., object], *values: object) -> Built:
        return Built(make, tuple(map(self.form_of, values)))

    def text(self, make: Callable[..., str], values: list[object]) -> Form:
        built = self.built(make, *values)
        is_constant = not any(isinstance(part, Slot | Built) for part in built.parts)
        return make(*built.parts) if is_constant else built

    def evaluate(self, node: ast.expr) -> Any:
        """Triton's own f-strings take only constants."""
        if isinstance(node, ast.JoinedStr):
            parts = [self.evaluate(part) for part in node.values]
            return self.text(lambda *texts: "".join(texts), parts)
        if isinstance(node, ast.FormattedValue):
            convert = CONVERSIONS.get(node.conversion, lambda value: value)
            parts = [self.evaluate(part) for part in (node.value, node.format_spec) if part]
            return self.text(lambda value, spec="": format(convert(value), spec), parts)
        return self.generator.visit(node)

    def emit(self, translation: Translation, probe: Probe) -> None:
        builder, module = ir.builder(self.generator.context), self.generator.module
        name = f"{_native.PROBE_PREFIX}{len(translation.probes)}"
        translation.probes.append(probe)
        signature = builder.get_function_ty([handle.get_type() for handle in self.handles], [])
        callee = builder.get_or_insert_function(module, name, signature, "private", False)
        module.push_back(callee)
        builder.set_insertion_point_to_start(callee.add_entry_block())
        builder.ret([])
        self.generator.builder.call(callee, self.handles)


def record_of(names: list[str]) -> Callable[..., Record]:
    return lambda *values: Record(**dict(zip(names, values, strict=True)))


class Rewriter:
    """Of one function's definition."""

    def __init__(self, function: Any, definition: ast.FunctionDef) -> None:
        self.python, self.definition = function.fn, definition
        self.translation = current.get() or Translation(False)
        self.has_probes = self.translation.has_probes and not is_tritons(function)
        self.imports: list[ast.stmt] = []
        #: The last line of the statement before.
        self.last_line = definition.lineno - 1

    def is_builtin(self, node: ast.expr, name: str) -> bool:
        code = self.python.__code__
        shadows = (*code.co_varnames, *code.co_freevars, *self.python.__globals__)
        return isinstance(node, ast.Name) and node.id == name and name not in shadows

    def function_of(self, generator: Any) -> Function:
        first = generator.begin_line + self.definition.lineno
        last = generator.begin_line + self.definition.end_lineno
        return Function(self.python, generator.file_name, range(first, last + 1))

    def note_call(self, generator: Any, node: ast.stmt | ast.expr) -> None:
        self.translation.calls.add((generator.file_name, generator.begin_line + node.lineno))

    def constants(self) -> dict[str, object]:
        """The constexprs that it takes from outside."""
        python = self.python
        found = {name: python.__globals__.get(name) for name in python.__code__.co_names}
        for name, cell in zip(python.__code__.co_freevars, python.__closure__ or (), strict=True):
            found[name] = cell.cell_contents
        return {name: value for name, value in found.items() if isinstance(value, tl.constexpr)}

    def probe_for(self, node: ast.stmt, call: ast.Call | None = None) -> Callable[[Any], None]:
        """`call` is that of a debugger."""
        header = getattr(node, "test", None) or getattr(node, "iter", None)
        last = (
            node.body[0].lineno - 1 if isinstance(node, ast.With) else (header or node).end_lineno
        )
        lines = range(min(self.last_line + 1, node.lineno), max(last or 0, node.lineno) + 1)
        self.last_line = lines[-1]
        debugger = functools.partial(bind_debugger, list(self.imports), call) if call else None
        is_builtin = bool(call and self.is_builtin(call.func, "breakpoint"))

        def run(generator: Any) -> None:
            if call:
                self.note_call(generator, node)
            if not self.has_probes:
                return
            operands, start = Operands(generator), generator.begin_line
            scope = {**self.constants(), **generator.lscope}
            statement = Statement(
                self.function_of(generator),
                start + node.lineno,
                range(start + lines.start, start + lines.stop),
                {name: operands.form_of(value) for name, value in scope.items()},
                debugger,
                is_builtin,
            )
            operands.emit(self.translation, statement)

        return run

    def rewrite(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [new for statement in statements for new in self.rewrite_one(statement)]

    def rewrite_one(self, node: ast.stmt) -> list[ast.stmt]:
        value = node.value if isinstance(node, ast.Expr) else None
        call = value if isinstance(value, ast.Call) else None
        if imports_debugger(node):
            self.imports.append(node)
            return [ast.copy_location(ast.Pass(), node)]
        if isinstance(value, ast.Constant):
            return [node]
        if call and (self.is_builtin(call.func, "breakpoint") or names_debugger(call.func)):
            return [hook_statement(node, self.probe_for(node, call))]

        probe = self.probe_for(node)
        for suite in ("body", "orelse"):
            if statements := getattr(node, suite, None):
                setattr(node, suite, self.rewrite(statements))
        if call and self.is_builtin(call.func, "print") and takes_pythons_keywords(call):
            children = [*call.args, *(keyword.value for keyword in call.keywords)]
            node = hook_statement(call, functools.partial(self.print, call), *children)
        if not self.has_probes:
            return [node]
        if isinstance(node, ast.While):
            return probe_while(node, probe)
        if isinstance(node, ast.For):
            node.body.append(hook_statement(node, probe))
        if isinstance(node, ast.Return) and node.value:
            node.value = hook(node.value, functools.partial(self.give, node.value), node.value)
        return [hook_statement(node, probe), node]

    def give(self, node: ast.expr, generator: Any) -> object:
        result, operands = generator.visit(node), Operands(generator)
        form = operands.form_of(result)
        line = generator.begin_line + node.lineno
        operands.emit(self.translation, Returning(self.function_of(generator), line, form))
        return result

    def print(self, call: ast.Call, generator: Any) -> None:
        self.note_call(generator, call)
        operands = Operands(generator)
        values: list[Any] = []
        for node in call.args:
            if isinstance(node, ast.Starred):
                values.extend(generator.visit(node.value))
            else:
                values.append(operands.evaluate(node))
        forms = tuple(map(operands.form_of, values))
        keywords = {str(k.arg): operands.form_of(operands.evaluate(k.value)) for k in call.keywords}
        if self.has_probes:
            line = generator.begin_line + call.lineno
            operands.emit(
                self.translation, Printing(self.function_of(generator), line, forms, keywords)
            )
        elif not keywords and is_device_print(forms):
            # It means the same on a GPU as it does without tilecheck.
            given = [evaluated(call, each) for each in (tl.constexpr(forms[0]), *values[1:])]
            generator.visit(ast.copy_location(ast.Call(call.func, given, []), call))


def probe_while(node: ast.While, probe: Callable[[Any], None]) -> list[ast.stmt]:
    test, outer = node.test, set[str]()

    def enter(generator: Any) -> None:
        outer.clear()
        outer.update(generator.lscope)

    def run(generator: Any) -> object:
        # Triton 3.3 keeps the variables of a trial run of the body, whose ops it has erased.
        generator.lscope = {name: each for name, each in generator.lscope.items() if name in outer}
        probe(generator)
        return generator.visit(test)

    node.test = hook(test, run, test)
    return [hook_statement(node, enter), node]


def is_tritons(function: Any) -> bool:
    return str(function.fn.__module__).startswith(("triton.language", "triton.experimental"))


def imports_debugger(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import):
        return all(alias.name in DEBUGGERS for alias in node.names)
    return isinstance(node, ast.ImportFrom) and node.module in DEBUGGERS


def names_debugger(node: ast.expr) -> bool:
    name = ast.unparse(node)
    return name.rpartition(".")[2] == "set_trace" or name == "debugpy.breakpoint"


def takes_pythons_keywords(call: ast.Call) -> bool:
    return all(keyword.arg in ("sep", "end", "flush") for keyword in call.keywords)


def is_device_print(forms: tuple[Form, ...]) -> bool:
    """Whether `tl.device_print` takes these."""
    prefix, *rest = forms or [None]
    return (
        isinstance(prefix, str)
        and set(prefix) <= set(string.printable)
        and all(isinstance(f, int | float) or (isinstance(f, Slot) and not f.block) for f in rest)
    )


def bind_debugger(imports: list[ast.stmt], call: ast.Call, scope: dict[str, Any]) -> Any:
    """The call is made by the kernel's frame, with no other frame between them."""
    exec("\n".join(map(ast.unparse, imports)), scope)
    arguments = ", ".join(map(ast.unparse, (call.func, *call.args, *call.keywords)))
    return eval(f"__partial({arguments})", {**scope, "__partial": functools.partial})


def install() -> None:
    parse = triton.JITFunction.parse

    def parse_and_rewrite(function: Any) -> Any:
        tree, translation = parse(function), current.get()
        if (translation and translation.has_probes) or WORDS.search(function.src):
            (definition,) = tree.body
            definition.body = Rewriter(function, definition).rewrite(definition.body)
        return tree

    triton.JITFunction.parse = parse_and_rewrite
    CodeGenerator.visit_TilecheckHook = lambda generator, node: node.run(generator)
