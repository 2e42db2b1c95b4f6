# lit defines `config` before it runs this file.
# ruff: noqa: F821
import os
import shlex
import sys
from pathlib import Path

import lit.formats

here = Path(__file__).parent

config.name = "tilecheck"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(here)
config.suffixes = [".ttir", ".test", ".py"]
config.excludes = ["Inputs", "bin", "lit.cfg.py"]

# RUN lines call these by name: tilecheck, exits, FileCheck, not and split-file.
folders = [Path(config.binary).parent, here / "bin", Path(config.filecheck).parent]
config.environment["PATH"] = os.pathsep.join(
    [*map(str, folders), config.llvm_tools, config.environment["PATH"]]
)
config.environment["TILECHECK_PYTHON"] = sys.executable
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

config.substitutions += [
    ("%tilecheck", shlex.quote(config.binary)),
    ("%mock_cuda", shlex.quote(config.mock_cuda)),
    ("%python", shlex.quote(sys.executable)),
    ("%newest", shlex.quote(str(here.parents[1] / ".deps/newest/bin/python"))),
    ("%corpus", shlex.quote(str(here.parents[1] / "corpus"))),
]
