"""Python runs this at the start of a child process, since its folder is on `PYTHONPATH`.

It imports next to nothing until the child asks for PyTorch or Triton. It runs in any Python.
"""

import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))


class Trigger:
    has_fired = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if self.has_fired or name not in ("torch", "triton"):
            return None
        self.has_fired = True
        import importlib.util

        session = os.environ.get("TILECHECK_SESSION")
        # Joining puts further finders before this one.
        return importlib.util.find_spec(name) if session and join(session) else None


def join(session: str) -> bool:
    import importlib.util
    import json

    # The parent may have found the package in its current folder, or through `sys.path`.
    if json.loads(session)["prefix"] == sys.prefix and not importlib.util.find_spec("tilecheck"):
        sys.path.append(os.path.dirname(os.path.dirname(FOLDER)))
    try:
        return bool(importlib.import_module("tilecheck._session").join_parent())
    except ImportError as problem:
        print(f"tilecheck: a child, {sys.executable}, is not checked: {problem}", file=sys.stderr)
        return False


sys.meta_path.insert(0, Trigger())  # type: ignore[arg-type]

# This module hides any other of its name. If there is none, `site` ignores the error.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != FOLDER]
del sys.modules["sitecustomize"]
__import__("sitecustomize")
