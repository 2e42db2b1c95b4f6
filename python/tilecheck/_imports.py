"""Patches a module when it is imported, so that a script can first set the variables it reads."""

from __future__ import annotations

import importlib.abc
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Patch = Callable[[Any], None]


class Loader(importlib.abc.Loader):
    def __init__(self, real: Any, finder: Finder) -> None:
        self.real, self.finder = real, finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        return self.real.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.real
        self.finder.prepare()
        self.real.exec_module(module)
        sys.meta_path.remove(self.finder)
        self.finder.patch(module)


class Finder(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, patch: Patch, prepare: Callable[[], object]) -> None:
        self.name, self.patch, self.prepare = name, patch, prepare

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if (spec := finder.find_spec(name, path, target)) and spec.loader:
                spec.loader = Loader(spec.loader, self)
                return spec
        return None


def when_imported(name: str, patch: Patch, prepare: Callable[[], object] = lambda: None) -> None:
    """`prepare` runs just before the import, unless that is over."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, Finder(name, patch, prepare))
