"""Child processes run with their parent's settings, and count in its summary."""

import json
import os
import subprocess
import sys
import venv

import pytest

import tilecheck

#: `work` passes only under `--strict`.
WORK = """
    import multiprocessing, os, subprocess, sys
    import torch, triton, triton.language as tl

    @triton.jit
    def copy(x):
        tl.store(x, tl.load(x + 1, mask=tl.program_id(0) > 0))

    def work(*_):
        try:
            copy[(1,)](torch.zeros(2, device="cuda"))
        except RuntimeError as error:
            assert error.check == "masked-off"
        else:
            raise AssertionError("it is not strict")
"""
FLAGS = ["-m", "tilecheck", "--strict", "--summary-json=summary.json"]


def faults_in(folder):
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["complete"]
    return sum(fault["count"] for fault in summary["faults"])


def test_multiprocessing_after_enable(python, tmp_path):
    script = """
    def run(method, target):
        child = multiprocessing.get_context(method).Process(target=target)
        child.start()
        child.join()
        assert child.exitcode == 0, method

    def enable_and_work():
        import tilecheck
        tilecheck.enable()
        work()

    if __name__ == "__main__":
        import tilecheck
        tilecheck.enable(summary_json="summary.json")
        run("forkserver", int)
        tilecheck.enable(strict=True)
        run("forkserver", work)
        run("fork", work)
        torch.multiprocessing.spawn(work)
        # Python waits for it at exit.
        multiprocessing.get_context("spawn").Process(target=enable_and_work).start()
    """
    done = python(WORK + script, "script.py")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("4 faults") == 1
    assert faults_in(tmp_path) == 4


def test_torchrun(python, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    done = python(WORK + "    work()", *FLAGS, *launcher, "--nproc-per-node=2", "script.py")
    assert done.returncode == 0, done.stderr
    assert faults_in(tmp_path) == 2


def test_a_test_s_subprocesses_count_for_it(python, tmp_path):
    script = """
    CHILD = [sys.executable, "-c", "import script; script.work()"]

    def test_shell():
        assert os.system(subprocess.list2cmdline(CHILD)) == 0

    def test_own_environment():
        path = [folder for folder in sys.path if not os.path.isdir(f"{folder}/tilecheck")]
        variables = {name: os.environ[name] for name in ("PATH", "HOME")}
        subprocess.run(CHILD, env={**variables, "PYTHONPATH": ":".join(path)}, check=True)
    """
    flags = ["--tilecheck-strict", "--tilecheck-summary-json=summary.json"]
    done = python(WORK + script, "-m", "pytest", *flags, "script.py")
    assert done.returncode == 0, done.stdout
    tests = json.loads((tmp_path / "summary.json").read_text())["tests"]
    assert [test["faults"] for test in tests.values()] == [1, 1]


def output_of(code, program=sys.executable, **variables):
    done = subprocess.run(
        [program, "-c", code], env={**os.environ, **variables}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_child_without_kernels_loads_nothing():
    code = "import sys; print(sorted(sys.modules), sys.path)"
    path = os.environ["PYTHONPATH"].partition(os.pathsep)[2]
    assert output_of(code) == output_of(code, TILECHECK_SESSION="", PYTHONPATH=path)


def test_another_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine'); MARK = 3")
    code = "import sitecustomize, triton; print(sitecustomize.MARK, triton.compile.__module__)"
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    assert output_of(code, PYTHONPATH=path) == "mine\n3 tilecheck._triton.compiled\n"


def test_another_python_runs_unchecked(tmp_path):
    venv.create(tmp_path / "other", symlinks=True)
    (tmp_path / "triton.py").write_text("print('its own')")
    program = tmp_path / "other/bin/python"
    assert output_of("print(1)", program, PYTHONPATH=str(tmp_path)) == "1\n"
    said = output_of("import triton", program, PYTHONPATH=str(tmp_path))
    assert said.startswith(f"its own\ntilecheck: a child, {program}, is not checked")


def test_the_command_compiles_with_the_real_triton(command, tmp_path):
    """Its worker is told of a Python that reports what it has been given."""
    spy = tmp_path / "python"
    spy.write_text(f'#!/bin/sh\nenv >"{tmp_path}/given"\nexec "{sys.executable}" "$@"\n')
    spy.chmod(0o755)
    tilecheck.enable(target="cuda:90")
    kernel = os.path.join(os.path.dirname(__file__), "../../docs/double.ttir")
    assert command("diff", kernel, "--against=passes", "--python", spy)["verdict"] == "agree"
    assert "TILECHECK_SESSION" not in (tmp_path / "given").read_text()


def test_a_child_that_outlives_its_parent_has_its_own_summary(python):
    ended = python("import os; print(os.environ['TILECHECK_SESSION'])", *FLAGS, "script.py")
    code = "import triton; from tilecheck import _session as s; print(s.settings.strict, s.tally)"
    said = output_of(code, TILECHECK_SESSION=ended.stdout)
    assert said.startswith("True <tilecheck._tally.Tally")


@pytest.mark.parametrize("variables", [{}, {"A": "b"}])
def test_other_programs_keep_their_environment(variables):
    said = subprocess.check_output(["/usr/bin/env"], env=variables, text=True)
    assert said == "".join(f"{name}={value}\n" for name, value in variables.items())
