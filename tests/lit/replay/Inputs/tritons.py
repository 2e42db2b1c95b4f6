"""Other builds of Triton, made by patching the installed one as Python starts."""

import shlex
import sys

NO_UNROLLING = """from triton._C.libtriton import passes
passes.ttir.add_loop_unroll = lambda manager: None
"""
NO_IMPORT = """import sys
sys.modules["triton"] = None
"""


def write_python(folder, patch):
    """A Python that runs `patch` first."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sitecustomize.py").write_text(patch)
    python = folder / "python"
    where, real = shlex.quote(str(folder)), shlex.quote(sys.executable)
    python.write_text(f'#!/bin/sh\nPYTHONPATH={where} exec {real} "$@"\n')
    python.chmod(0o755)
    return python
