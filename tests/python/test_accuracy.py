"""`--accuracy`. Expected errors are those of an H100 against NumPy's f64, or NumPy's own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "tools" / "benchmark"
H100 = json.loads((BENCHMARK / "planted" / "h100.json").read_text())


@pytest.fixture(scope="module")
def planted():
    """The benchmark's rows, with and without the cures."""
    code = "import accuracy as a, json; print(json.dumps([a.evaluate([], v) for v in a.VARIANTS]))"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILECHECK_SESSION", "")
        return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=BENCHMARK))


@pytest.mark.parametrize("name", H100)
def test_planted_line_is_blamed_for_the_error_of_the_gpu(planted, name):
    row, twin = planted[0][name], planted[1][name]["report"]
    report = row["report"]
    top = report["causes"][0]
    assert (report["verdict"], top["line"], top["kind"]) == ("loses", row["line"], row["kind"])
    for variant, each in (("planted", report), ("cured", twin)):
        assert 1 / 1.5 < each["error"] / H100[name][variant][each["measure"]] < 1.5
    assert twin["verdict"] != "loses" or twin["error"] < report["error"] / 50


PRELUDE = """
import numpy, torch, triton, triton.language as tl
torch.manual_seed(0)

@triton.jit
def kernel(x_ptr, out_ptr):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    x = tl.load(x_ptr + at)
    {}
    tl.store(out_ptr + at, y)

x = ({}).cuda()
out = torch.zeros_like(x, dtype={})
kernel[(len(x),)](x, out)
"""
#: The line of the first statement that a test gives.
FIRST = 9


@pytest.fixture
def evaluate(python, tmp_path):
    def run(*statements, x="torch.randn(16, 64)", dtype="None", then=""):
        script = PRELUDE.format("\n    ".join(statements), x, dtype) + then
        done = python(script, "-m", "tilecheck", "--accuracy", "--summary-json=s.json", "script.py")
        assert done.returncode == 0, done.stderr
        return done, json.loads((tmp_path / "s.json").read_text())["accuracy"]

    return run


def test_shares_are_those_of_numpy(evaluate):
    done, (report,) = evaluate(
        "a = (x * 3).to(tl.float16).to(tl.float32)",
        "b = (x * x).to(tl.bfloat16).to(tl.float32)",
        "y = 8 * a + b",
        then="""
x = x.cpu().double()
a, b = 8 * ((x * 3).half() - x * 3), (x * x).bfloat16() - x * x
exact = 24 * x + x * x
error = (out.cpu() - exact).norm() / exact.norm()
print(error.item(), (a.square().sum() / (a.square().sum() + b.square().sum())).item())
""",
    )
    error, share = map(float, done.stdout.split())
    assert report["error"] == pytest.approx(error, rel=1e-6)
    shares = {cause["line"]: cause["share"] for cause in report["causes"]}
    assert shares == pytest.approx({FIRST: share, FIRST + 1: 1 - share}, abs=0.01)


def test_final_rounding_is_not_blamed(evaluate):
    done, (report,) = evaluate("y = (tl.exp(x) + 2 * x).to(tl.float16)", dtype="torch.half")
    assert (report["verdict"], report["causes"]) == ("accurate", [])
    assert "`out_ptr` is as accurate as f16 allows" in done.stderr


def test_many_launches_give_one_report_and_keep_their_results(evaluate):
    done, _ = evaluate(
        "y = x + x.to(tl.bfloat16) / 1024",
        then="""
expected = x.cpu()
for _ in range(999):
    kernel[(16,)](x, x)
    expected = expected + expected.bfloat16() / 1024
assert torch.equal(x.cpu(), expected)
""",
    )
    assert done.stderr.count("`x_ptr` has") == 1
    assert "accuracy was evaluated on 21 of 1000 launches" in done.stderr


def test_one_overflow_among_many_programs_is_found(evaluate):
    x = "torch.ones(20000, 64).half().index_fill(0, torch.tensor([12345]), 400)"
    _, (report,) = evaluate("s = x * x", "y = tl.sqrt(s.to(tl.float32))", x=x)
    assert (report["measure"], report["error"]) == ("non-finite", pytest.approx(1 / 20000))
    assert [(cause["line"], cause["kind"]) for cause in report["causes"]] == [(FIRST, "overflow")]


def test_one_small_row_that_cancels_is_not_hidden_by_the_norm(evaluate):
    x = "torch.randn(100, 64) * torch.ones(100, 1).index_fill(0, torch.tensor([7]), 1e-6)"
    _, (report,) = evaluate("e = tl.exp(x)", "y = e - 1", x=x)
    assert (report["measure"], report["causes"][0]["line"]) == ("elementwise", FIRST + 1)


def test_overflow_of_f64_too_is_named(evaluate):
    _, (report,) = evaluate("e = tl.exp(x + 1000)", "y = e / tl.sum(e)")
    assert [(cause["line"], cause["kind"]) for cause in report["causes"]] == [(FIRST, "overflow")]


def test_rounding_that_needs_another_is_found(evaluate):
    _, (report,) = evaluate(
        "high = x.to(tl.bfloat16).to(tl.float32)",
        "low = (x - high).to(tl.bfloat16)",
        "y = high + low",
    )
    assert report["causes"][0]["line"] == FIRST + 1


def test_comparison_that_goes_another_way_is_named(evaluate):
    done, (report,) = evaluate("h = (x / 100 + 1).to(tl.bfloat16)", "y = tl.where(h > 1, x, 5.0)")
    assert (report["causes"][0]["line"], report["causes"][0]["changes"]["line"]) == (9, 10)
    assert "goes another way at script.py:10" in done.stderr


@pytest.mark.parametrize(
    ("statement", "x", "verdict", "words"),
    [
        (
            "y = (x.to(tl.int32, bitcast=True) & -65536).to(tl.float32, bitcast=True)",
            "torch.randn(4, 64)",
            "unknown",
            "tt.bitcast at script.py:9",
        ),
        ("y = (x + 1e15) - 1e15", "torch.randn(4, 64).double()", "unknown", "its f64"),
        ("y = tl.sqrt(x)", "torch.randn(4, 64)", "unknown", "--check-nan"),
        ("y = x.to(tl.float32) * 1e6", "torch.ones(4, 64).half()", "overflows", "too narrow"),
    ],
)
def test_what_cannot_be_told_is_not_called_accurate(evaluate, statement, x, verdict, words):
    done, (report,) = evaluate(statement, x=x)
    assert report["verdict"] == verdict
    assert words in done.stderr


def test_pytest_gives_the_report_in_its_summary(python):
    script = PRELUDE.format("y = x.to(tl.float16)", "torch.randn(4, 64)", "None")
    script += "def test_launch(): kernel[(4,)](x, out)\n"
    done = python(script, "-m", "pytest", "-q", "--tilecheck-accuracy", "script.py")
    assert done.returncode == 0
    assert done.stdout.count("100% comes from the conversion at script.py:9") == 1
