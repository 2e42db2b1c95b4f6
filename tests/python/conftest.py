"""These tests run under `pytest --tilecheck`."""

import json
import os
import subprocess
import sys
import textwrap

import pytest
import torch

import tilecheck
from tilecheck import _command, _reports


@pytest.fixture(autouse=True)
def fresh_session(request, tmp_path, monkeypatch):
    assert request.config.option.tilecheck, "give --tilecheck"
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton-cache"))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor-cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    _reports.given.clear()
    torch.manual_seed(0)
    yield
    tilecheck.enable()


@pytest.fixture
def command():
    """Runs `tilecheck ... --json`."""

    def run(*words):
        words = [_command.PROGRAM, *map(str, words), "--json"]
        return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder that holds `script.py`, with none of the parent's settings."""

    def run(script, *words, stdin=""):
        (tmp_path / "script.py").write_text(textwrap.dedent(script))
        words = [sys.executable, *words]
        variables = {**os.environ, "TILECHECK_SESSION": ""}
        return subprocess.run(
            words, cwd=tmp_path, env=variables, input=stdin, capture_output=True, text=True
        )

    return run


@pytest.fixture
def warning_of():
    """Gives the warning of a launch, in a test that makes errors of them."""

    def launch_for_warning(launch, *args, **kwargs):
        with pytest.raises(tilecheck.KernelWarning) as caught:
            launch(*args, **kwargs)
        _reports.given.clear()
        return str(caught.value)

    return launch_for_warning
