"""`--accuracy`. Expected errors are those of an H100 against NumPy's f64, or NumPy's own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "tools" / "benchmark"
H100 = json.loads((Path(__file__).parents[1] / "planted" / "h100.json").read_text())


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
    def run(*statements, x="torch.randn(16, 64)", dtype="None", then="", helper=""):
        script = PRELUDE.format("\n    ".join(statements), x, dtype) + then
        script = script.replace("\nx = (", f"{helper}\nx = (")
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
    assert done.stderr.count("`out_ptr` has") == 1
    assert "accuracy was evaluated on 21 of 1000 launches" in done.stderr


def test_one_overflow_among_many_programs_is_found(evaluate):
    x = "torch.ones(20000, 64).half().index_fill(0, torch.tensor([12345]), 400)"
    _, (report,) = evaluate("s = x * x", "y = tl.sqrt(s.to(tl.float32))", x=x)
    assert (report["measure"], report["error"]) == ("non-finite", pytest.approx(1 / 20000))
    assert [(cause["line"], cause["kind"]) for cause in report["causes"]] == [(FIRST, "overflow")]


def test_overflow_outside_the_sample_is_found(evaluate):
    x = "torch.ones(200000, 64).half().index_fill(0, torch.tensor([777]), 400)"
    done, (report,) = evaluate("s = x * x", "y = tl.sqrt(s.to(tl.float32))", x=x)
    assert "the errors are those of a sample" in done.stderr
    assert (report["measure"], report["worst"]["index"]) == ("non-finite", [777, 0])


def test_large_fillers_do_not_hide_a_loss(evaluate):
    rounded = "r = (x * 3).to(tl.float8e4nv).to(tl.float32)"
    _, (report,) = evaluate(rounded, "y = tl.where(at % 64 < 62, r, -1e4)", dtype="torch.bfloat16")
    assert (report["verdict"], report["causes"][0]["line"]) == ("loses", FIRST)


def test_a_few_elements_with_no_right_digit_are_a_loss(evaluate):
    x = "torch.randn(1024).index_fill(0, torch.arange(8), -20).view(16, 64)"
    _, (report,) = evaluate("y = tl.log(1 + tl.exp(x))", x=x)
    assert (report["verdict"], report["causes"][0]["kind"]) == ("loses", "cancellation")


def test_views_of_one_allocation_are_judged_apart(python, tmp_path):
    script = """
import torch, triton, triton.language as tl

@triton.jit
def kernel(x_ptr, fine_ptr, coarse_ptr):
    at = tl.arange(0, 64)
    x = tl.load(x_ptr + at)
    tl.store(fine_ptr + at, x * 3)
    tl.store(coarse_ptr + at, (x * 7).to(tl.float8e5).to(tl.float16))

x, memory = torch.randn(64, device="cuda"), torch.zeros(256, device="cuda")
coarse = memory[128:160].view(torch.half).view(8, 8).T
kernel[(1,)](x, memory[:64], coarse)
errors = coarse - x.view(8, 8).T.double() * 7
print(*divmod(errors.abs().argmax().item(), 8), (errors.norm() / (x * 7).norm()).item())
"""
    done = python(script, "-m", "tilecheck", "--accuracy", "--summary-json=s.json", "script.py")
    reports = {r["name"]: r for r in json.loads((tmp_path / "s.json").read_text())["accuracy"]}
    row, column, error = done.stdout.split()
    assert reports["fine_ptr"]["verdict"] == "accurate"
    assert reports["coarse_ptr"]["error"] == pytest.approx(float(error), rel=1e-4)
    assert f"the worst element is coarse_ptr[{row}, {column}]" in done.stderr


def test_cure_of_a_conversion_in_a_combiner(evaluate):
    _, (report,) = evaluate(
        "y = tl.associative_scan(x, 0, add)",
        helper="@triton.jit\ndef add(a, b): return (a + b).to(tl.bfloat16).to(tl.float32)",
    )
    assert report["causes"][0]["kind"] == "cast"


def test_state_that_is_narrowed_for_a_dot_is_no_narrow_accumulator(evaluate):
    _, (report,) = evaluate(
        "w = tl.reshape(tl.broadcast_to(x[None, :], 4, 64), 16, 16)",
        "state = w",
        "for _ in range(3): state += tl.dot(state.to(tl.bfloat16), w.to(tl.bfloat16))",
        "y = tl.sum(tl.reshape(state, 4, 64), 0)",
        x="torch.randn(4, 64).bfloat16().float() / 8",
    )
    assert (report["causes"][0]["line"], report["causes"][0]["kind"]) == (FIRST + 2, "cast")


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
        ("y = x * tl.full([64], 72**-0.5, tl.bfloat16)", "torch.randn(4, 64)", "unknown", "16-bit"),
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
