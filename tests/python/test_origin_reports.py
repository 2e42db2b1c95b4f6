"""What pytest reports of a failed comparison."""

import re

import pytest

SUITE = """
    import numpy, pytest, torch, triton, triton.language as tl
    from torch.testing import assert_close

    @triton.jit
    def double(x_ptr, out_ptr):
        lanes = tl.arange(0, 32)
        x = tl.load(x_ptr + lanes)
        y = x * 2 + tl.where(lanes == 21, 8, 0) + tl.where(lanes == 2, 1, 0)
        tl.store(out_ptr + lanes, y)

    def doubled(x):
        out = torch.empty_like(x)
        double[(1,)](x, out)
        return out

    class Twice(torch.autograd.Function):
        forward = staticmethod(lambda context, x: x * 2)
        backward = staticmethod(lambda context, gradient: doubled(gradient))

    @pytest.fixture
    def x():
        return torch.arange(32, device="cuda").reshape(4, 8).half()

    def check(ours, theirs):
        assert_close(ours.float(), theirs.float())

    def test_told_plain(x): torch.testing.assert_close(doubled(x), x * 2)
    def test_told_swapped(x): assert_close(x * 2, doubled(x.clone()), msg="its own words")
    def test_told_view(x): assert_close(doubled(x).T[1:], (x * 2).T[1:])
    def test_told_tuple(x): assert_close((x, doubled(x)), (x, x * 2))
    def test_told_helper(x): check(doubled(x), x * 2)
    def test_told_copies(x):
        out = doubled(x)
        assert_close(
            out.T.contiguous().cpu().to(torch.float64), expected=(x * 2).T.cpu().double()
        )
    def test_told_variable(x):
        out = doubled(x)
        got = out.cpu()
        assert_close(got, x.cpu() * 2)
    def test_told_temporary(x): assert_close(doubled(x).float().cpu(), (x * 2).float().cpu())
    def test_told_temporary_variable(x):
        got = doubled(x)
        got = got.cpu().detach()
        assert_close(x.cpu() * 2, got)
    def test_changed_copy(x):
        got = doubled(x).cpu()
        got[0, 0] = 99
        assert_close(got, x.cpu() * 2)
    def test_told_gradient(x):
        leaf = x.clone().requires_grad_()
        Twice.apply(leaf).backward(x)
        assert_close(leaf.grad, x * 2)
    def test_told_allclose(x):
        out = doubled(x)
        assert torch.allclose(out, x * 2, atol=1e-3), "differs"
    def test_told_numpy(x):
        out = doubled(x)
        numpy.testing.assert_allclose(out.cpu().numpy(), (x * 2).cpu().numpy())
    def test_told_triton(x):
        out = doubled(x)
        triton.testing.assert_close(out, x * 2)

    def test_unwritten_temporary(x):
        def padded(x):
            out = torch.zeros(33, device="cuda")
            double[(1,)](x, out)
            return out
        right = torch.cat([doubled(x).flatten(), x[0, 1:2]]).cpu().float()
        assert_close(padded(x).cpu(), right + 0)
    def test_overwritten(x):
        out = doubled(x)
        out[0, 0] = 99
        assert_close(out, x * 2)
    def test_computed(x): assert_close(doubled(x) + 0, x * 2)
    def test_lookalike(x):
        out = doubled(x)
        same = out + 0
        assert_close(same, x * 2)
    def test_shape(x): assert_close(doubled(x), x[0])
    def test_other(x): assert doubled(x) is None

    @pytest.mark.xfail
    def test_expected(x): assert_close(doubled(x), x * 2)
    def test_caught(x):
        with pytest.raises(AssertionError):
            assert_close(doubled(x), x * 2)
"""


def run(python, *flags):
    words = ["-m", "pytest", "--tilecheck", "-p", "no:cacheprovider", "--tb=short", *flags]
    output = python(SUITE, *words, "script.py").stdout
    assert "20 failed, 1 passed, 1 xfailed" in output, output
    failures, summary = output.split("= tilecheck =")
    parts = re.split(r"^_+ test_(\w+) _+$", failures, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)), summary.strip("=\n").split("\n=")[0]


@pytest.mark.parametrize("flags", [[], ["-n", "1"]])
def test_the_report_explains_the_worst_element(python, flags):
    reports, _ = run(python, *flags)
    for name, report in reports.items():
        is_told = name.startswith("told")
        assert ("out_ptr[2, 5] = 50, stored by tt.store at script.py:10" in report) == is_told, (
            report
        )
        assert ("loads x_ptr[2, 5] = 21" in report) == is_told
    assert reports["unwritten_temporary"].count("no store of double wrote it") == 1
    assert "out_ptr[32] = 0: no store" in reports["unwritten_temporary"]
    assert "PyTorch, or other code" in reports["overwritten"]
    assert "cannot tell" in reports["changed_copy"]
    assert "cannot tell" in reports["computed"]
    assert "cannot tell" in reports["lookalike"]
    assert "worst element" not in reports["shape"] + reports["other"]


def test_it_can_be_turned_off_and_changes_no_count(python):
    reports, summary = run(python, "--tilecheck-no-origins")
    assert "worst element" not in "".join(reports.values())
    assert summary == run(python)[1]


CHOICES = """
    import torch, triton, triton.language as tl

    @triton.jit
    def copy(x_ptr, out_ptr):
        tl.store(out_ptr + tl.arange(0, 4), tl.load(x_ptr + tl.arange(0, 4)))

    def copied(*values):
        x = torch.tensor(values, device="cuda")
        copy[(1,)](x.clone(), x)
        return x

    # The first elements differ most, but only the third are outside the tolerance.
    def pair(): return copied(1e6, 1, 2, 3), torch.tensor([1e6 + 99, 1, 3, 3], device="cuda")

    def test_conditional():
        a, b = pair()
        assert torch.allclose(a, b, rtol=1e-2 if a.dtype == torch.float32 else 1)
    def test_unpacked():
        (a, b), tolerances = pair(), {"rtol": 1e-2}
        assert torch.allclose(a, b, **tolerances)
    def test_called():
        a, b = pair()
        assert torch.allclose(a, b, rtol=abs(1e-2))
    def test_long():
        torch.testing.assert_close(copied(0, 1, 2**60, 3), copied(0, 1, 2**60 + 1, 3))
    def test_one_line():
        a, b = pair()
        assert torch.allclose(a, b, rtol=1e-2); assert torch.equal(a, b)
"""


def test_the_worst_element_is_outside_the_tolerance(python):
    output = python(CHOICES, "-m", "pytest", "--tilecheck", "--tb=short", "script.py").stdout
    parts = re.split(r"^_+ test_(\w+) _+$", output, flags=re.MULTILINE)
    reports = dict(zip(parts[1::2], parts[2::2], strict=True))
    for name in ("conditional", "unpacked", "long"):
        assert "\nat [2], " in reports[name]
    assert [name for name in reports if "could not be read" in reports[name]] == ["called"]
    assert "worst element" not in reports["one_line"]


def test_a_timeout_cannot_end_the_session_during_a_replay(python, tmp_path):
    pytest.importorskip("pytest_timeout")
    (tmp_path / "conftest.py").write_text("""
import signal
from tilecheck import _mismatch

def explain_slowly(error, explain=_mismatch.explain):
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.raise_signal(signal.SIGALRM)
    return explain(error)

_mismatch.explain = explain_slowly
""")
    done = python(CHOICES, "-m", "pytest", "--tilecheck", "--timeout=999", "script.py")
    assert (done.returncode, "\nat [2], " in done.stdout) == (1, True), done.stdout
