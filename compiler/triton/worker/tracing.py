"""Runs Triton's own pipeline one pass at a time, and keeps the IR after each.

The stages build their pass managers as always. They are only handed stand-ins, which hold a real
manager for each pass.
"""

from __future__ import annotations

import collections
import json
import re
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .protocol import Json

LOCATION = re.compile(r'^#loc.*\n| loc\((?:"(?:\\.|[^"\\])*"|[^()"]|\([^()]*\))*\)', re.MULTILINE)


class StopError(Exception):
    """Ends a trace: at its last pass, or where MLIR hands over to LLVM's optimiser."""


class Tracer:
    """Appends a line to the file `steps` before each pass, and another if the pass changed the IR.

    Installing it changes Triton for good, so it is for a forked copy.
    """

    def __init__(self, module: Any, choice: Json) -> None:
        self.choice = choice
        self.counts: collections.Counter[tuple[str, str]] = collections.Counter()
        self.keeps_ir = choice["ir"] != "none"
        self.text = ""
        self.steps = Path("steps").open("a")  # noqa: SIM115 - open until the copy ends
        self.write({})
        self.keep(module)

    def write(self, step: Json) -> None:
        self.steps.write(json.dumps(step) + "\n")
        self.steps.flush()

    def keep(self, module: Any) -> None:
        if not self.keeps_ir:
            return
        is_bare = self.choice["ir"] == "nameless" and hasattr(module, "str_nodebug")
        text = module.str_nodebug() if is_bare else str(module)
        if text != self.text:
            self.text = text
            is_ready = is_bare or self.choice["ir"] == "located"
            self.write({"ir": text if is_ready else LOCATION.sub("", text)})

    def run_pass(self, manager: Any, module: Any, stage: str, *label: str) -> None:
        # `builtin.module(tt.func(name{option=1}))`
        spelling = manager.get_pipeline_str().partition("(")[2][:-1]
        name = re.split(r"[{)]", spelling)[0].rpartition("(")[2]
        self.counts[stage, name] += 1
        key = f"{stage}/{name}/{self.counts[stage, name]}"
        if self.choice["only"] and key not in self.choice["only"]:
            return
        self.write({"pass": name, "stage": stage, "key": key, "spelling": spelling})
        manager.run(module, *label)
        self.write({"finished": True})
        self.keeps_ir &= "gpu-to-llvm" not in name
        self.keep(module)
        if key == self.choice["last"]:
            raise StopError

    def install(self) -> None:
        from triton._C import libtriton

        real_manager = libtriton.ir.pass_manager
        run_pass = self.run_pass

        class Managers:
            def __init__(self, context: Any) -> None:
                self.context = context
                self.each: list[Any] = []

            def enable_debug(self) -> bool:
                return False

            def run(self, module: Any, *label: str) -> None:
                stage = Path("stage").read_text()
                for manager in self.each:
                    run_pass(manager, module, stage, *label)

        def adding_alone(add: Callable[..., None]) -> Callable[..., None]:
            def add_alone(managers: Managers, *arguments: Any, **keywords: Any) -> None:
                managers.each.append(real_manager(managers.context))
                add(managers.each[-1], *arguments, **keywords)

            return add_alone

        def redirect(module: types.ModuleType) -> None:
            for name, member in list(vars(module).items()):
                if isinstance(member, types.ModuleType):
                    redirect(member)
                elif ".passes" in module.__name__ and name[0].islower() and callable(member):
                    setattr(module, name, adding_alone(member))

        def stop(*_arguments: Any, **_keywords: Any) -> NoReturn:
            raise StopError

        redirect(libtriton)
        libtriton.ir.pass_manager = Managers
        libtriton.llvm.link_extern_libs = libtriton.llvm.optimize_module = stop
