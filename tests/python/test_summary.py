"""The summary of a run: on the terminal, as JSON and in JUnit."""

import json
from xml.etree import ElementTree

import pytest

KERNELS = """
    import os, signal, warnings
    import pytest, torch, triton, triton.language as tl

    @triton.jit
    def fill(x, at):
        tl.store(x + at, 1.0)

    @triton.jit
    def copy(x):
        tl.store(x, tl.load(x + 1, mask=tl.program_id(0) > 0))

    def four():
        return torch.zeros(4, device="cuda")
"""
STORE, COPY = 7, 11
SUITE = """
    def test_twice():
        fill[(1,)](four(), 2)
        fill[(1,)](four(), 3)

    def test_nothing(): ...

    @pytest.mark.skip
    def test_skipped(): ...

    @pytest.mark.parametrize("name", ["<a & b>"])
    def test_expects(name):
        with pytest.raises(RuntimeError):
            fill[(1,)](four(), 4)

    @pytest.mark.xfail
    def test_xfails():
        fill[(1,)](four(), 5)

    @pytest.mark.filterwarnings("ignore")
    def test_ignores():
        for _ in range(3):
            copy[(1,)](four())
"""
PYTEST = ["-m", "pytest", "script.py", "--tilecheck-summary-json=out/summary.json"]


def summary_in(folder):
    return json.loads((folder / "out/summary.json").read_text())


def properties_of(element):
    return {each.get("name"): each.get("value") for each in element.findall("properties/property")}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_one_summary_of_a_suite(workers, python, tmp_path):
    flags = ["-n", workers, "--junitxml=junit.xml", "--tilecheck-against=passes"]
    done = python(KERNELS + SUITE, *PYTEST, *flags, "--tilecheck-check-repeats")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    _, text = done.stdout.split("= tilecheck =")
    for words in [
        "7 launches of 2 kernels",
        "1 of 5 tests launched nothing:\n  script.py::test_nothing\n",
        f"2 x undefined [out-of-bounds]: script.py:{STORE}:",
        "in script.py::test_expects[<a & b>] (passed) and 1 other test",
        f"3 x warning [masked-off]: script.py:{COPY}:",
        "of 5 that agree, stages executed: ttir, ttgir;",
    ]:
        assert words in text

    summary = summary_in(tmp_path)
    assert (summary["complete"], summary["launches"]) == (True, 7)
    assert {each["name"]: each["launches"] for each in summary["kernels"]} == {"fill": 4, "copy": 3}
    assert [(each["line"], each["count"]) for each in summary["faults"]] == [(STORE, 2)]
    assert [(each["line"], each["count"]) for each in summary["warnings"]] == [(COPY, 3)]
    assert summary["verdicts"] == {"agree": 5}
    xfailed = {"outcome": "xfailed", "launches": 1, "faults": 1, "warnings": 0, "waived": 0}
    assert summary["tests"]["script.py::test_xfails"] == xfailed

    (suite,) = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert json.loads(properties_of(suite)["tilecheck.faults"]) == summary["faults"]
    cases = {case.get("name"): properties_of(case) for case in suite.iter("testcase")}
    assert cases["test_twice"]["tilecheck.launches"] == "2"
    assert "out of bounds" in cases["test_expects[<a & b>]"]["tilecheck.undefined"]


def test_a_killed_worker_loses_nothing(python, tmp_path):
    tests = """
    @triton.jit
    def speak(x):
        tl.device_print("x", tl.load(x))

    class Deadly:
        def write(self, text):
            os.kill(os.getpid(), signal.SIGKILL)

    def test_dies(monkeypatch):
        with pytest.raises(RuntimeError):
            fill[(1,)](four(), 4)
        # The launch has not ended when it prints.
        monkeypatch.setattr("sys.stdout", Deadly())
        speak[(1,)](four())

    def test_after():
        fill[(1,)](four(), 0)
    """
    done = python(KERNELS + tests, *PYTEST, "-n", "1")
    assert "incomplete: worker gw0 crashed" in done.stdout
    assert "incomplete: 1 launch did not end" in done.stdout
    summary = summary_in(tmp_path)
    assert (summary["complete"], summary["launches"]) == (False, 3)
    assert summary["faults"][0]["tests"] == ["script.py::test_dies"]


@pytest.mark.parametrize(
    ("ending", "flags"),
    [
        ("os.kill(os.getpid(), 9)", []),
        ("os.kill(os.getpid(), 2)", []),
        ("pytest.exit('', 0)", []),
        ("assert 0", ["-x"]),
        ("...", ["--collect-only"]),
        ("...", ["missing.py"]),
        ("...", ["broken.py", "--continue-on-collection-errors"]),
        ("...", ["broken.py", "-n1"]),
    ],
)
def test_a_run_that_is_cut_short_is_not_complete(ending, flags, python, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/summary.json").write_text('{"complete": true}')
    (tmp_path / "broken.py").write_text("import nothing_of_this_name")
    python(f"import os, pytest\ndef test_a(): {ending}\ndef test_b(): ...", *PYTEST, *flags)
    assert summary_in(tmp_path)["complete"] is False


def test_a_failed_subtest_fails_its_test(python, tmp_path):
    tests = """
    import unittest

    class Suite(unittest.TestCase):
        def test_parts(self):
            for part in (0, 1):
                with self.subTest(part=part):
                    assert part
    """
    python(tests, *PYTEST)
    summary = summary_in(tmp_path)
    assert summary["complete"]
    assert [test["outcome"] for test in summary["tests"].values()] == ["failed"]


def test_a_script_that_ends_with_an_exception_is_not_complete(python, tmp_path):
    python("raise ValueError", "-m", "tilecheck", "--summary-json=out/summary.json", "script.py")
    assert summary_in(tmp_path)["complete"] is False


def test_a_session_inside_a_test_has_its_own_summary(python, tmp_path):
    tests = """
    pytest_plugins = "pytester"

    def test_outer(pytester):
        pytester.makepyfile(test_inner='''
            import script
            def test_inner(): script.fill[(1,)](script.four(), 0)
        ''')
        assert "1 launch of 1 kernel" in pytester.runpytest_inprocess().outlines

    def test_after():
        fill[(1,)](four(), 0)
    """
    done = python(KERNELS + tests, *PYTEST, "-n", "1")
    assert done.returncode == 0, done.stdout
    launches = {test: each["launches"] for test, each in summary_in(tmp_path)["tests"].items()}
    assert launches == {"script.py::test_outer": 1, "script.py::test_after": 1}


def test_a_script_tells_of_a_fault_that_it_swallows(python, tmp_path):
    script = """
    import tilecheck
    tilecheck.enable()
    os.chdir("out")
    with pytest.raises(Exception):
        fill[(1,)](four(), 4)
    warnings.simplefilter("error")
    with pytest.raises(Warning):
        copy[(1,)](four())
    """
    done = python(
        KERNELS + script, "-m", "tilecheck", "--summary-json=out/summary.json", "script.py"
    )
    assert done.returncode == 0
    assert "tilecheck: 1 fault:\ntilecheck:   1 x undefined [out-of-bounds]" in done.stderr
    summary = summary_in(tmp_path)
    assert (summary["complete"], summary["launches"], len(summary["warnings"])) == (True, 2, 1)


def test_a_suite_that_turns_the_check_off_is_told(python):
    tests = """
    def test_resets():
        __import__("tilecheck").enable()
        fill[(1,)](four(), 0)
    """
    done = python(KERNELS + tests, *PYTEST, "--tilecheck-against=passes")
    assert "the compiler was checked on no launch" in done.stdout


def test_a_file_that_cannot_be_written_is_refused_at_the_start(python):
    done = python("print('ran')", "-m", "tilecheck", "--summary-json", ".", "script.py")
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot write the summary: Is a directory" in done.stderr
