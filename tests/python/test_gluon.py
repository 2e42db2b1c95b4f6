"""Gluon through the real compiler. ctest runs this on the pinned Triton and on the newest."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import gluon_kernels as kernels
import pytest
import torch
import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

import tilecheck

SCRIPT = kernels.__file__

#: Has the first pass of Gluon's ttgir stage drop what is subtracted.
WRONG_PASS = """
from triton._C.libtriton import ir
run = ir.pass_manager.run
def drop(op):
    if op.get_name() == "arith.subf":
        op.get_result(0).replace_all_uses_with(op.get_operand(0))
def run_wrongly(manager, module, *label):
    if label == ("gluon_to_ttgir",) and "gluon-inline" in manager.get_pipeline_str():
        module.walk(drop)
    run(manager, module, *label)
ir.pass_manager.run = run_wrongly
"""
#: Replaces a text in the PTX of Gluon's kernels.
WRONG_PTX = """
import re
from triton.backends.nvidia.compiler import CUDABackend
add_stages = CUDABackend.add_stages
def add_wrong_stages(backend, stages, options, language):
    add_stages(backend, stages, options, language)
    right = stages["ptx"]
    if language.name == "GLUON":
        stages["ptx"] = lambda *given: re.sub({!r}, {!r}, right(*given))
CUDABackend.add_stages = add_wrong_stages
"""


@pytest.fixture(autouse=True)
def stated_fusion(monkeypatch):
    """Triton 3.9 warns of its default."""
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")


@pytest.fixture
def record(tmp_path):
    def case_of(launch):
        tilecheck.enable(record=tmp_path / "cases")
        launch()
        tilecheck.enable()
        return max((tmp_path / "cases").iterdir(), key=os.path.getmtime)

    return case_of


@pytest.fixture
def diff(command):
    return lambda *words: command("diff", *words, "--python", sys.executable)


@pytest.fixture
def patched_python(tmp_path):
    def write(patch):
        (tmp_path / "patch").mkdir()
        (tmp_path / "patch/sitecustomize.py").write_text(patch)
        path = shlex.quote(f"{tmp_path / 'patch'}:{os.environ['PYTHONPATH']}")
        python = tmp_path / "patch/python"
        python.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)
        return python

    return write


def run_alone(*words):
    variables = {**os.environ, "TILECHECK_SESSION": ""}
    return subprocess.run(words, env=variables, capture_output=True, text=True, check=False)


@pytest.mark.skipif("TESTED_TRITON" not in os.environ, reason="any Triton may be meant")
def test_the_triton_is_the_one_that_is_meant():
    assert f"triton=={triton.__version__}" == os.environ["TESTED_TRITON"]


@pytest.mark.parametrize(
    ("target", "against", "names", "stages"),
    [
        ("cuda:90", "emulator", "skew automatic wgmma scratch cluster", "ttgir, llir, ptx"),
        ("cuda:90", "passes", "skew automatic wgmma scratch cluster", "ttgir"),
        ("cuda:100", "emulator", "tcgen05 cluster", "ttgir, llir, ptx"),
        ("cuda:100", "passes", "tcgen05 cluster", "ttgir"),
        ("hip:gfx950", "passes", "skew automatic mfma", "ttgir"),
    ],
)
def test_a_script_agrees(target, against, names, stages):
    flags = ["-m", "tilecheck", "--target", target, "--against", against]
    done = run_alone(sys.executable, *flags, SCRIPT, *names.split())
    count = len(names.split())
    assert done.returncode == 0, done.stderr
    assert f"checked: {count} agree\n" in done.stderr
    assert f"of {count} that agree, stages executed: {stages};" in done.stderr


def test_a_product_does_not_wait_for_itself():
    flags = ["-m", "tilecheck", "--target", "cuda:100"]
    done = run_alone(sys.executable, *flags, SCRIPT, "tcgen05_without_wait")
    assert done.returncode != 0 and "may be unfinished" in done.stderr, done.stderr


def test_a_launch_gives_the_real_code():
    compiled = kernels.skew()
    assert "tt.call" in compiled.asm["source"] and "tt.call" not in compiled.asm["ttgir"]
    assert "st.shared" in compiled.asm["ptx"] and compiled.metadata.shared == 32 * 32 * 4


def test_a_recorded_case(record, command, diff, tmp_path):
    case = record(kernels.wgmma)
    assert json.loads((case / "case.json").read_text())["first_stage"] == "glir"
    answer = diff(case)
    assert (answer["verdict"], answer["against"]) == ("agree", "emulator"), answer
    command("compile", case, "-o", tmp_path / "compiled", "--python", sys.executable)
    described = json.loads((tmp_path / "compiled/kernel.json").read_text())
    # Rows of 128 and of 64 bytes, as CUtensorMapSwizzle numbers them.
    assert [each["swizzle"] for each in described["tensor_maps"]] == [3, 2]
    answer = command("diff", case, "--compiled", tmp_path / "compiled", "--against", "emulator")
    assert answer["verdict"] == "agree", answer


@pytest.mark.skipif(not hasattr(kernels.host, "TensorDescriptorIm2Col"), reason="from 3.7 on")
def test_a_recorded_im2col_descriptor(record, diff):
    case = record(kernels.im2col)
    assert json.loads((case / "case.json").read_text())["args"][0]["im2col"] == {
        "lower_corner": [-1, 0],
        "upper_corner": [-1, -1],
        "element_strides": [1, 1, 2, 1],
    }
    assert diff(case, "--against", "emulator")["verdict"] == "agree"


def test_only_the_frontends_instrumentation_is_checked(record, diff):
    case = record(kernels.wgmma)
    for mode, verdict in ("iisan", "agree"), ("consan", "inconclusive"):
        assert diff(case, "--option", f"instrumentation_mode={mode}")["verdict"] == verdict


def test_another_target(record, diff):
    answer = diff(record(kernels.automatic), "--target", "cuda:80", "--against", "emulator")
    assert (answer["verdict"], answer["origin"]["target"]) == ("agree", "cuda:80"), answer
    # Without its layouts the kernel would go through Triton's passes, and not Gluon's.
    for launch, target in (kernels.automatic, "hip:gfx950"), (kernels.wgmma, "cuda:100"):
        answer = diff(record(launch), "--target", target, "--against", "passes")
        assert answer["verdict"] == "inconclusive" and f"not for {target}" in answer["message"]


def test_mutants_keep_their_target_and_language(record, command, tmp_path):
    cases, out = record(kernels.scratch).parent, tmp_path / "mutants"
    command("gen", "--mutate", cases, "--seed", 0, "--count", 8, "-o", out)
    mutants = [json.loads(path.read_text()) for path in out.glob("*/case.json")]
    assert {(each["target"], each["first_stage"]) for each in mutants} == {("cuda:90", "glir")}


def test_a_wrong_pass_is_blamed_and_reduced(record, command, patched_python, tmp_path):
    case, python, out = record(kernels.skew), patched_python(WRONG_PASS), tmp_path / "reduced"
    guilty = "mismatch", "gluon-inline"
    for against in "passes", "emulator":
        answer = command("diff", case, "--against", against, "--python", python)
        assert (answer["verdict"], answer["pass"]) == guilty, answer

    answer = command("reduce", case, "-o", out, "--python", python)
    assert answer["ops"]["after"] < answer["ops"]["before"] / 2, answer
    for path in out, out / "report.md":
        answer = command("diff", path, "--against", "passes", "--python", python)
        assert (answer["verdict"], answer["pass"]) == guilty, answer
    (row,) = command("replay", out, "--python", python, "--python", sys.executable)["cases"]
    assert [result["status"] for result in row["results"]] == ["same", "fixed"]
    assert "The bug shows in the IR" in run_alone(python, out / "repro.py").stderr
    assert "does not show the bug" in run_alone(sys.executable, out / "repro.py").stdout


def test_a_wrong_lowering_is_caught_and_reduced(record, command, patched_python, tmp_path):
    case, out = record(kernels.automatic), tmp_path / "reduced"
    python = patched_python(WRONG_PTX.format(r"\bsub(\.rn)?\.f32", "add.rn.f32"))
    answer = command("diff", case, "--python", python)
    assert answer["verdict"] == "mismatch" and answer["below_ttgir"], answer
    answer = command("reduce", case, "-o", out, "--against", "emulator", "--python", python)
    assert answer["ops"]["after"] < answer["ops"]["before"], answer
    assert "The bug shows in the PTX" in run_alone(python, out / "repro.py").stderr
    assert "The PTX has changed" in run_alone(sys.executable, out / "repro.py").stdout


def test_a_script_stops_at_a_missing_barrier(patched_python):
    python = patched_python(WRONG_PTX.format(r"\bbar(rier)?(\.cta)?\.sync[.\w]*\s+0;", ""))
    done = run_alone(python, "-m", "tilecheck", "--against", "emulator", SCRIPT, "skew")
    assert done.returncode != 0 and "MismatchError" in done.stderr and "race" in done.stderr


@gluon.jit
def plain_kernel(x, out):
    at = gl.arange(0, 128, gl.BlockedLayout([1], [32], [4], [0]))
    gl.store(out + at, gl.load(x + at) - 1)


def plain():
    plain_kernel[(1,)](torch.zeros(128, device="cuda"), torch.zeros(128, device="cuda"))


def test_pasted_ir_takes_gluons_passes(record, command, patched_python, tmp_path):
    python = patched_python(WRONG_PASS)

    def guilty_pass(launch, name, *flags):
        (tmp_path / name).write_text((record(launch) / "kernel.ttgir").read_text())
        answer = command("diff", tmp_path / name, "--against", "passes", "--python", python, *flags)
        assert answer["verdict"] in ("agree", "mismatch"), answer
        return answer.get("pass")

    guilty = "gluon-inline"
    assert guilty_pass(kernels.skew, "with_a_call.txt") == guilty
    assert guilty_pass(kernels.automatic, "with_automatic_layouts.txt") == guilty
    assert guilty_pass(plain, "named.glir") == guilty
    assert guilty_pass(plain, "stated.txt", "--first-stage", "glir") == guilty
    assert guilty_pass(plain, "finished.txt") is None


def test_a_dump_log(command, patched_python, tmp_path):
    python, log = patched_python(WRONG_PASS), tmp_path / "dump.log"
    code = f"import sys; sys.path[0] = {str(Path(SCRIPT).parent)!r}; import test_gluon as t; "
    code += "k = t.plain_kernel.warmup(t.torch.float32, t.torch.float32, grid=(1,)); k.asm['ptx']"
    dumping = ["env", "MLIR_ENABLE_DUMP=1", sys.executable, "-c"]
    log.write_text(run_alone(*dumping, "import tilecheck; tilecheck.enable(); " + code).stderr)
    assert command("diff", log)["verdict"] == "agree"
    answer = command("diff", log, "--against", "emulator", "--python", python)
    assert (answer["verdict"], answer["pass"]) == ("mismatch", "gluon-inline")


@gluon.jit
def unresolved_kernel(out):
    gl.store(out + gl.arange(0, 128), 1.0)


def test_the_authors_mistakes_are_no_crash():
    tilecheck.enable(against="emulator")
    with pytest.warns(tilecheck.KernelWarning, match="cannot compile .* Failed to infer"):
        unresolved_kernel[(1,)](torch.zeros(128, device="cuda"))
    flags = ["-m", "tilecheck", "--target", "cuda:80", "--against", "emulator"]
    done = run_alone(sys.executable, *flags, SCRIPT, "wgmma")
    assert done.returncode == 0 and "cannot compile this for cuda:80" in done.stderr
