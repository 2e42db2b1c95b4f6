"""A waiver lets a launch go on after one check at one line, and hides nothing else."""

import importlib
import itertools
import textwrap

import pytest
import torch

import tilecheck
from tilecheck import _session
from tilecheck._summary import summarize
from tilecheck._tally import Tally

pytestmark = pytest.mark.filterwarnings("error::tilecheck.KernelWarning")
numbers = itertools.count()
#: That of the first line of a kernel's body.
FIRST = 4


@pytest.fixture
def kernel_of(tmp_path, monkeypatch):
    """Puts a kernel of `x` and `out` in a file of its own, whose path it has as `path`."""
    monkeypatch.syspath_prepend(tmp_path)

    def make(body):
        path = tmp_path / f"waived_{next(numbers)}.py"
        head = "import triton, triton.language as tl\n@triton.jit\ndef kernel(x, out):\n"
        path.write_text(head + textwrap.indent(textwrap.dedent(body).lstrip("\n"), "    "))
        importlib.invalidate_caches()
        kernel = importlib.import_module(path.stem).kernel
        kernel.path = path
        return kernel

    return make


@pytest.fixture
def summary():
    tally = Tally()
    yield lambda: summarize(tally, _session.settings).fields
    tally.close()


def launch(kernel, programs=1, x=(1, 2, 3, 4, 5, 6), **options):
    x = torch.tensor(x, device="cuda")
    out = torch.zeros(8, dtype=x.dtype, device="cuda")
    kernel[(programs,)](x, out, **options)
    return out.tolist()


def waived_in(fields):
    return [(each["check"], each["line"] - FIRST, each["count"]) for each in fields["waived"]]


OVERREAD = """
    at = tl.arange(0, 8)
    value = tl.load(x + at)  HERE
    tl.store(out + at, value * 2, mask=at < 6)
"""
LAST_WINS = """
    tl.store(out, tl.program_id(0) + 1)  HERE
"""
MASKED_OFF = """
    at = tl.arange(0, 8)
    tl.store(out + at, tl.load(x + at, mask=at < 6))  HERE
"""
#: The check, the number of programs, the kernel, and the first elements of its result.
FINDINGS = [
    ("out-of-bounds", 1, OVERREAD, [2, 4, 6, 8, 10, 12, 0, 0]),
    ("out-of-bounds", 1, "tl.store(out + tl.arange(0, 16) - 4, 7)  HERE", [7] * 8),
    ("out-of-bounds", 2, "tl.atomic_add(out + tl.arange(0, 16), 3)  HERE", [6] * 8),
    ("race", 3, LAST_WINS, [3]),
    ("race", 3, "tl.store(out, tl.load(out) + 1)  HERE", [3]),
    ("poison", 1, "tl.store(out + 1, 6 // (tl.load(x) - 1))  HERE\ntl.store(out, 5)", [5]),
    ("assertion", 1, "tl.assume(tl.load(x) > 1)  HERE\ntl.store(out, 5)", [5]),
    ("assertion", 1, "tl.device_assert(tl.load(x) > 1)  HERE\ntl.store(out, 5)", [5]),
    (
        "hint",
        1,
        "at = tl.load(x + 2)  HERE\ntl.store(out + tl.multiple_of(at, 2), 5)",
        [0, 0, 0, 5],
    ),
    (
        "hint",
        1,
        "at = tl.arange(0, 4) * 2  HERE\ntl.store(out + tl.max_contiguous(at, 4), 5)",
        [5, 0, 5, 0],
    ),
    ("masked-off", 1, MASKED_OFF, [1, 2, 3, 4, 5, 6, 0, 0]),
    ("order", 1, "tl.store(out + 1 + tl.arange(0, 4) // 4, tl.arange(0, 4))  HERE", [0]),
    (
        "barrier",
        1,
        "at = tl.arange(0, 4)\ntl.store(x + at, at)\ntl.store(out + at, tl.load(x + 3 - at))  HERE",
        [3, 2, 1, 0],
    ),
    ("synchronization", 2, "tl.atomic_add(out, 4, scope='cta')  HERE", [8]),
]


@pytest.mark.parametrize(("check", "programs", "body", "result"), FINDINGS)
def test_a_launch_goes_on_and_is_counted(check, programs, body, result, kernel_of, summary):
    tilecheck.enable(strict=True)
    debug = "device_assert" in body
    with pytest.raises(tilecheck.UndefinedError) as caught:
        launch(kernel_of(body.replace("HERE", "")), programs, debug=debug)
    assert caught.value.check == check

    kernel = kernel_of(body.replace("HERE", f"# tilecheck: waive[{check}] it is known"))
    for _ in range(2):
        assert launch(kernel, programs, debug=debug)[: len(result)] == result
    (waived,) = summary()["waived"]
    assert (waived["check"], waived["count"], waived["reason"]) == (check, 2, "it is known")
    assert summary()["unused_waivers"] == []


@pytest.mark.parametrize(("check", "programs", "body", "result"), FINDINGS)
def test_a_waiver_of_other_checks_hides_nothing(check, programs, body, result, kernel_of, summary):
    tilecheck.enable(strict=True)
    others = sorted({finding[0] for finding in FINDINGS} - {check})
    kernel = kernel_of(body.replace("HERE", f"# tilecheck: waive[{', '.join(others)}]"))
    with pytest.raises(tilecheck.UndefinedError) as caught:
        launch(kernel, programs, debug="device_assert" in body)
    assert caught.value.check == check
    assert [each["check"] for each in summary()["unused_waivers"]] == others


@pytest.mark.parametrize(
    ("later", "check"),
    [
        ("tl.store(x, tl.program_id(0) + 10)", "race"),
        ("tl.store(x + tl.program_id(0) // 999 * 6, 1)", "out-of-bounds"),
    ],
)
def test_a_later_fault_of_the_launch_is_found(later, check, kernel_of, summary):
    kernel = kernel_of(f"tl.store(out, tl.program_id(0))  # tilecheck: waive[race]\n{later}")
    with pytest.raises(tilecheck.UndefinedError) as caught:
        launch(kernel, 1000)
    assert (caught.value.check, caught.value.place.split(":")[1]) == (check, str(FIRST + 1))
    assert waived_in(summary()) == [("race", 0, 1)]


def test_what_is_read_out_of_bounds_must_not_be_used(kernel_of):
    body = OVERREAD.replace("HERE", "# tilecheck: waive[out-of-bounds]").replace("< 6", "< 7")
    with pytest.raises(tilecheck.UndefinedError, match=r"poison in its value for out\[6\]"):
        launch(kernel_of(body))


def test_poison_does_not_stand_for_a_race(kernel_of):
    body = """
        seen = tl.load(x)
        share = tl.where(tl.program_id(0) > 5, 1 // tl.program_id(0), seen)
        tl.store(out + tl.program_id(0), share + seen)  # tilecheck: waive[poison]
        tl.store(x, 9, mask=tl.program_id(0) == 1)
    """
    with pytest.raises(tilecheck.UndefinedError):
        launch(kernel_of(body), 2)


def test_a_gpu_would_stop_at_a_misaligned_access(kernel_of):
    body = """
        odd = (out.to(tl.pointer_type(tl.int8)) + 65).to(tl.pointer_type(tl.int32))
        tl.store(odd, 1)  # tilecheck: waive[out-of-bounds]
    """
    with pytest.raises(tilecheck.UndefinedError) as caught:
        launch(kernel_of(body))
    assert caught.value.check == ""


def test_a_waived_infinity_does_not_hide_another(kernel_of):
    tilecheck.enable(check_nan=True)
    body = """
        at = tl.arange(0, 2)
        value = tl.load(x + at)
        large = tl.exp(value)  # tilecheck: waive[nan]
        tl.store(out + at, large + 1 / value)
    """
    kernel = kernel_of(body)
    assert launch(kernel, x=[100.0, 1.0])[0] == float("inf")
    with pytest.raises(tilecheck.UndefinedError, match="divf makes inf"):
        launch(kernel, x=[100.0, 0.0])


def test_a_comment_on_its_own_stands_for_the_next_line_only(kernel_of, summary):
    body = """
        # tilecheck: waive[race]

        tl.store(out, tl.program_id(0))
        "# tilecheck: waive[race]"; tl.store(x, tl.program_id(0) + 10)
    """
    with pytest.raises(tilecheck.UndefinedError, match=r"writes x\[0\]"):
        launch(kernel_of(body), 2)
    assert waived_in(summary()) == [("race", 2, 1)]


@pytest.mark.parametrize("settings", [{}, {"strict": True}, {"check_races": False}])
def test_a_waived_fault_never_agrees(settings, kernel_of, summary):
    tilecheck.enable(against="passes", **settings)
    racy = kernel_of(LAST_WINS.replace("HERE", "# tilecheck: waive[race]"))
    assert launch(racy, 2)[0] == launch(racy, 2)[0] == 2
    assert (summary()["verdicts"], waived_in(summary())) == ({"waived": 2}, [("race", 0, 2)])
    launch(kernel_of(MASKED_OFF.replace("HERE", "# tilecheck: waive[masked-off]")))
    assert summary()["verdicts"] == {"waived": 2, "agree": 1}


def test_a_waived_fault_is_no_repeat_of_a_launch_without_it(kernel_of, summary):
    tilecheck.enable(against="passes")
    body = "tl.store(out + tl.load(x).to(tl.int32), 1.0)  # tilecheck: waive[out-of-bounds]"
    kernel = kernel_of(body)
    for index in (2.0, 99.0):
        launch(kernel, x=[index])
    assert (summary()["verdicts"], summary()["repeats"]) == ({"agree": 1, "waived": 1}, 0)


def test_a_cell_with_a_waived_fault_says_so(kernel_of, summary):
    tilecheck.enable(target=["cuda:90", "cuda:80"])
    launch(kernel_of(LAST_WINS.replace("HERE", "# tilecheck: waive[race]")), 2)
    tilecheck.enable(target="cuda:90")
    assert [cell["verdict"] for cell in summary()["table"]] == ["waived"] * 2


def test_the_check_of_the_compiler_stays_strict(kernel_of):
    """Only that check looks for the missing barrier here."""
    tilecheck.enable(against="passes", strict=True, check_races=False)
    body = MASKED_OFF.replace("HERE", "# tilecheck: waive[masked-off]")
    with pytest.raises(tilecheck.UndefinedError, match="no barrier"):
        launch(kernel_of(body + "    tl.store(out + 7 - at, at + 9)"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "spelling", ["{name}", "./{name}", "{folder}/{name}", "{path}", r"..\{folder}\{name}"]
)
def test_a_file_of_waivers(encoding, spelling, kernel_of, summary, tmp_path):
    kernel = kernel_of(LAST_WINS.replace("HERE", ""))
    source = spelling.format(name=kernel.path.name, folder=tmp_path.name, path=kernel.path)
    lines = [
        f"{source}:{FIRST}:18: waive[race] n'importe lequel, ça va",
        "",
        "# These name another file, and another line.",
        f"{kernel.path.name[1:]}:{FIRST}: waive[race]",
        f"{source}:{FIRST + 1}: waive[race]",
    ]
    path = tmp_path / "waivers.txt"
    path.write_bytes("\r\n".join(lines).encode(encoding))
    tilecheck.enable(waivers=[path])
    assert launch(kernel, 2)[0] == 2
    assert [each["reason"] for each in summary()["waived"]] == ["n'importe lequel, ça va"]
    assert [each["origin"] for each in summary()["unused_waivers"]] == [f"{path}:4", f"{path}:5"]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "cannot read the waivers: No such file"),
        (b"k.py:1: waive[race] \xff", "not UTF-8"),
        (b"\nk.py: waive[race]", r"waivers.txt:2: expected `FILE:LINE: waive\[CHECK\] REASON`"),
        (b"k.py:0: waive[race]", "expected"),
        (b"k.py:3: waive", r"waivers.txt:1: a waiver is written `waive\[CHECK\]"),
        (b"k.py:3: waive[races]", "no check 'races'; there are out-of-bounds, "),
        (b"k.py:3: waive[]", "no check ''"),
    ],
)
def test_a_bad_file(contents, cause, tmp_path):
    if contents:
        (tmp_path / "waivers.txt").write_bytes(contents)
    with pytest.raises(tilecheck.Error, match=cause):
        tilecheck.enable(waivers=[tmp_path / "waivers.txt"])


def test_a_bad_comment(kernel_of):
    with pytest.raises(tilecheck.Error, match=f"py:{FIRST}: there is no check 'all'"):
        launch(kernel_of(LAST_WINS.replace("HERE", "# tilecheck: waive[all]")))
