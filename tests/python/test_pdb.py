"""pdb inside a kernel, through a pipe and through a terminal."""

# The debugger is what reads these variables.
# ruff: noqa: F841, B007

import json
import os
import pty
import re
import select
import subprocess
import sys
import textwrap

import pytest
import torch
import triton
import triton.language as tl

import tilecheck

HEAD = "import torch, triton, triton.language as tl\n"
SUMS = (
    HEAD
    + """
SCALE = tl.constexpr(3)

@triton.jit
def scaled(v, K: tl.constexpr):
    w = v * K  # callee
    return w + 1, w

@triton.jit
def sums(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)  # first
    offs = pid * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offs, mask=offs < n)
    pass  # stop
    acc = tl.zeros((BLOCK,), tl.float32)  # zeros
    for i in range(5):
        a, b = scaled(x, SCALE)  # call
        acc += a  # add
    tl.store(out_ptr + offs, acc, mask=offs < n)  # store

data, out = torch.arange(10.0, device="cuda"), torch.zeros(10, device="cuda")
sums[(3,)](data, out, 10, BLOCK=4)  # launch
print("total", out.sum().item())  # after
"""
)
STOPPING = SUMS.replace("pass  #", "breakpoint()  #")
#: 5 * (3 * (0 + ... + 9) + 10)
TOTAL = "total 725.0"


def line_of(tag, script=SUMS):
    return next(n for n, line in enumerate(script.splitlines(), 1) if line.endswith(f"# {tag}"))


def stops(done):
    """The line and function of each place that pdb has shown."""
    return [
        (int(n), name) for n, name in re.findall(r"> \S*script.py\((\d+)\)([\w<>]+)\(", done.stdout)
    ]


@pytest.fixture
def debug(python):
    """Runs a script with pdb's commands on its standard input."""

    def run(script, commands, *flags):
        stdin = "".join(f"{command.strip()}\n" for command in commands.split(";") if command)
        return python(script, "-m", "tilecheck", *flags, "script.py", stdin=stdin)

    return run


@pytest.fixture
def seen(monkeypatch):
    """The variables of each frame that calls `breakpoint()` in this process."""
    frames = []
    monkeypatch.setattr(
        sys, "breakpointhook", lambda: frames.append(dict(sys._getframe(1).f_locals))
    )
    return frames


def test_stepping_follows_the_kernel_and_ends_in_the_script(debug):
    commands = f"until {line_of('call')}; step; next; args; return; next; display acc; next;"
    commands += f"until {line_of('store')}; p acc.tolist(), SCALE, BLOCK; next; next; continue"
    done = debug(STOPPING, commands)
    callee = line_of("callee")
    assert stops(done)[1:] == [
        (line_of("call"), "sums"),
        (callee - 1, "scaled"),
        (callee, "scaled"),
        (callee + 1, "scaled"),
        (line_of("add"), "sums"),
        (line_of("call") - 1, "sums"),
        (line_of("store"), "sums"),
        (line_of("store"), "sums"),
        (line_of("after"), "<module>"),
    ]
    assert "v = array([0., 1., 2., 3.], dtype=float32)\nK = 3" in done.stdout
    assert "scaled()->(array([ 1." in done.stdout
    assert "display acc: array([ 1.,  4.,  7., 10.], dtype=float32)  [old:" in done.stdout
    assert "([5.0, 20.0, 35.0, 50.0], 3, 4)" in done.stdout
    assert TOTAL in done.stdout
    assert done.returncode == 0


def test_display_takes_values_that_appear_or_change_their_shape(debug):
    script = STOPPING.replace("acc = tl.zeros", "x = x + 1\n    x = tl.arange(0, 8)\n    return #")
    done = debug(script, "display x, pid; display x; display acc; next; next; next; continue")
    assert "display x, pid: (array([1., 2., 3., 4.], dtype=float32), 0)  [old:" in done.stdout
    assert "display x: array([0, 1, 2, 3, 4, 5, 6, 7], dtype=int32)  [old:" in done.stdout
    assert done.returncode == 0


def test_up_leads_through_the_callers_to_the_script(debug):
    commands = "p v.sum(); up; p i, pid; up; p data.shape; down; down; list; quit"
    done = debug(SUMS, commands, "--debug", f"script.py:{line_of('callee')}", "--program", "1")
    names = [name for _, name in stops(done)]
    assert names == ["scaled", "sums", "<module>", "sums", "scaled"]
    assert stops(done)[0][0] == line_of("callee")
    assert re.search(r"22.0\n.*\(0, 1\)\n.*torch.Size\(\[10\]\)", done.stdout, re.DOTALL)
    assert re.search(r"->\s+w = v \* K", done.stdout)
    assert TOTAL not in done.stdout
    assert done.returncode != 0


def test_a_breakpoint_stops_in_the_first_program_where_its_condition_holds(debug):
    commands = (
        f"b {line_of('add')}, i == 3; b {line_of('store')}, pid == 2; c; p pid, i; c; p pid, x; c"
    )
    done = debug(STOPPING, commands)
    assert [line for line, _ in stops(done)[1:]] == [line_of("add"), line_of("store")]
    assert "(0, 3)" in done.stdout
    assert "(2, array([8., 9., 0., 0.], dtype=float32)  # masked: [2], [3])" in done.stdout
    assert TOTAL in done.stdout


def test_the_prompt_chooses_a_later_program(debug):
    done = debug(STOPPING, "program(7); program(2); c; p offs.tolist(); program(1); c")
    assert "has no program (7, 0, 0)" in done.stdout
    assert "[8, 9, 10, 11]" in done.stdout
    assert "start again with --program 1,0,0" in done.stdout
    assert len(stops(done)) == 2
    assert TOTAL in done.stdout


def test_a_breakpoint_set_in_the_script_stops_in_the_kernel(debug):
    script = SUMS.replace("\ndata, out =", "breakpoint()\ndata, out =")
    done = debug(script, f"b {line_of('zeros')}; c; p x.tolist(); c")
    assert stops(done)[1:] == [(line_of("zeros"), "sums")]
    assert "[0.0, 1.0, 2.0, 3.0]" in done.stdout
    assert TOTAL in done.stdout


@pytest.mark.parametrize(
    ("top", "call"),
    [("", "import pdb; pdb.set_trace()"), ("import pdb; ", "pdb.set_trace(header='here')")],
)
def test_set_trace(debug, top, call):
    done = debug(top + SUMS.replace("pass  #", f"{call}  #"), "p x.max(); c")
    assert "(Pdb) 3.0\n" in done.stdout
    assert TOTAL in done.stdout


def test_the_environment_turns_breakpoints_off(debug, monkeypatch):
    monkeypatch.setenv("PYTHONBREAKPOINT", "0")
    done = debug(STOPPING, "")
    assert (done.stdout, done.stderr) == (f"{TOTAL}\n", "")


def test_how_a_line_is_given(python):
    line = line_of("zeros")
    for words in ([f"--debug=script.py:{line}"], ["--debug", str(line), "script.py", "--debug"]):
        done = python(SUMS, "-m", "tilecheck", *words, stdin="c\n")
        assert stops(done) == [(line, "sums")]
    done = python(SUMS, "-m", "tilecheck", "--debug", "script.py:1", "script.py")
    assert re.search("no kernel has stopped at .*script.py:1\n", done.stderr)
    for words in (["--debug=script.py"], ["--program", "first"]):
        assert python("", "-m", "tilecheck", *words, "script.py").returncode == 2


FAULTY = SUMS.replace("offs, acc, mask=offs < n", "offs, acc")


@pytest.mark.parametrize("ending", ["continue", "quit", "next; next; next", ""])
def test_a_fault_opens_the_debugger_and_is_then_raised(debug, ending):
    commands = f"p pid, acc.tolist(), out_ptr[7], (out_ptr + offs).load().outside.sum(); {ending}"
    done = debug(FAULTY, commands, "--debug")
    assert stops(done)[0] == (line_of("store"), "sums")
    assert "(2, [125.0, 140.0, 5.0, 5.0], 110.0, 2)" in done.stdout
    assert "tilecheck.UndefinedError" in done.stderr
    assert done.returncode == 3


def test_a_fault_is_shown_on_the_inputs_from_before_the_launch(seen):
    @triton.jit
    def double(p):
        offs = tl.arange(0, 4)
        x = tl.load(p + offs)
        tl.store(p + offs, x * 2)
        tl.store(p + offs + 1, 0)

    tilecheck.enable(debug=True, check_races=False)
    with pytest.raises(tilecheck.UndefinedError) as caught:
        double[(1,)](torch.tensor([11, 12, 13, 14], device="cuda"))
    assert [frame["x"].tolist() for frame in seen] == [[11, 12, 13, 14]]
    assert caught.traceback[-1].locals["x"].tolist() == [11, 12, 13, 14]


def test_a_race_and_a_strict_warning_open_it_too(seen):
    @triton.jit
    def racy(p):
        pid = tl.program_id(0)
        tl.store(p, pid + 1)

    @triton.jit
    def unset(p):
        x = tl.load(p, mask=tl.program_id(0) < 0)
        tl.store(p, x)

    tilecheck.enable(debug=True, strict=True)
    for kernel, grid in ((racy, 2), (unset, 1)):
        with pytest.raises(tilecheck.UndefinedError):
            kernel[(grid,)](torch.zeros(1, dtype=torch.int32, device="cuda"))
    race, warning = seen
    assert race["pid"] == 1
    assert warning["x"].masked


def test_values_have_the_types_of_the_source(seen):
    @triton.jit
    def kinds(p, fresh, pair, MODE: tl.constexpr):
        offs = tl.arange(0, 4)
        brain = tl.load(p + offs)
        eight = brain.to(tl.float8e5)
        unsigned = (offs - 1).to(tl.uint32)
        grid = offs[:, None] < offs[None, :]
        ratio = 6 // offs
        junk = tl.load(fresh + offs)
        one, two = pair
        one, two = two, one
        if MODE == "copy":
            copy = one
        for step in tl.static_range(2):
            breakpoint()

    data = torch.tensor([1.5, -2, 448, 0.25], dtype=torch.bfloat16, device="cuda")
    fresh = torch.empty(4, device="cuda")
    fresh[1:3] = 1
    kinds[(1,)](data, fresh, (5, 7), "copy")
    assert [frame["step"] for frame in seen] == [0, 1]
    got = seen[0]
    assert got["brain"].tolist() == got["eight"].tolist() == data.tolist() == got["p"][:].tolist()
    assert got["unsigned"].tolist() == [2**32 - 1, 0, 1, 2]
    assert got["grid"].tolist() == torch.ones(4, 4).triu(1).bool().tolist()
    assert got["ratio"].poison.tolist() == [True, False, False, False]
    assert got["ratio"][1:].tolist() == [6, 3, 2]
    assert got["junk"].unwritten.tolist() == [True, False, False, True]
    assert got["fresh"][:].unwritten.tolist() == [True, False, False, True]
    assert (got["one"], got["two"], got["copy"], got["pair"], got["MODE"]) == (
        7,
        5,
        7,
        (5, 7),
        "copy",
    )
    with pytest.raises(ValueError, match="read-only"):
        got["offs"][0] = 1


@triton.jit
def distance(a, b):
    if a > b:
        return a - b
    c = b - a
    return c * 2


@triton.jit
def winding(a, b):
    breakpoint()
    for i in range(a, 0, -2):
        before = b
        a, b = b, a + distance(i, b)
        if i % 4 == 0:
            a += before % 3
        elif i == 6:
            b -= 1
        m = 0
        while m < distance(i, 5):
            m += 2


def test_lines_and_values_are_those_that_python_gives(monkeypatch):
    """The kernel is plain Python too. `before` and `m` last only one trip in Triton."""

    def lines_of(start):
        lines = []

        def trace(frame, event, _):
            if event == "line":
                values = {n: int(v) for n, v in frame.f_locals.items() if n in ("a", "b", "c", "i")}
                lines.append((frame.f_lineno, values))
            return trace if frame.f_code.co_name in ("winding", "distance") else None

        def hook():
            sys._getframe(1).f_trace = trace
            sys.settrace(trace)

        monkeypatch.setattr(sys, "breakpointhook", hook)
        try:
            start(8, 3)
        finally:
            sys.settrace(None)
        return lines

    got = lines_of(winding[(1,)])
    monkeypatch.setitem(globals(), "distance", distance.fn)
    assert got == lines_of(winding.fn)
    assert len(got) > 50


def test_a_pointer_into_a_fused_tensor_counts_from_its_own_argument(seen):
    @triton.jit
    def rows(q, k):
        first, second = q + 8 + tl.arange(0, 2), k + 8 + tl.arange(0, 2)
        breakpoint()

    rows[(1,)](*torch.arange(16.0, device="cuda").view(2, 8).split(4, 1))
    names = seen[0]
    assert repr(names["first"]).startswith("q + ") and repr(names["second"]).startswith("k + ")
    assert names["k"][names["second"].offsets].tolist() == [12, 13]


def test_a_count_to_ignore_passes_programs(debug):
    script = SUMS.replace("sums[(3,)]", "breakpoint(); sums[(3,)]")
    done = debug(script, f"b script.py:{line_of('store')}; ignore 1 2; c; p int(pid) * 111; c")
    assert "222" in done.stdout and TOTAL in done.stdout


def test_a_descriptor_shows_where_it_leads(seen):
    @triton.jit
    def described(p):
        window = tl.make_tensor_descriptor(p + 4, [3, 4], [4, 1], [2, 4])
        breakpoint()

    described[(1,)](torch.arange(16.0, device="cuda"))
    window = seen[0]["window"]
    assert (window.base.offsets, window.shape, window.strides) == (4, (3, 4), (4, 1))


@triton.jit
def collatz(p, BLOCK: tl.constexpr):
    n = tl.load(p + tl.program_id(0))
    steps = 0
    while n != 1:
        if n == 16:
            breakpoint()
        n = tl.where(n % 2 == 0, n // 2, 3 * n + 1)
        steps += 1
    tl.atomic_add(p + 3, steps)


@pytest.mark.parametrize(
    ("settings", "steps"),
    [({}, [1]), ({"program": 2}, [3]), ({"program": "all"}, [1, 3]), ({"program": (0, 0)}, [])],
)
def test_the_program_that_stops(seen, settings, steps):
    tilecheck.enable(**settings)
    numbers = torch.tensor([8, 5, 3, 0], device="cuda")
    collatz[(3,)](numbers, 1)
    assert [frame["steps"] for frame in seen] == steps
    assert numbers[3] == 3 + 5 + 7


@pytest.mark.parametrize("settings", [{}, {"all_configs": True}])
def test_an_autotuned_launch_stops_once(seen, settings):
    tilecheck.enable(**settings)
    configs = [triton.Config({"BLOCK": size}) for size in (1, 2)]
    tuned = triton.autotune(configs, key=[], restore_value=["p"])(collatz)
    tuned[(3,)](torch.tensor([8, 5, 3, 0], device="cuda"))
    assert len(seen) == 1


def test_what_is_recorded_and_compiled_has_no_breakpoint(seen, tmp_path, command):
    tilecheck.enable(record=tmp_path / "cases", against="passes")
    collatz[(3,)](torch.tensor([8, 5, 3, 0], device="cuda"), 1)
    (case,) = (tmp_path / "cases").iterdir()
    assert len(seen) == 1
    assert "probe" not in (case / "kernel.ttir").read_text()
    assert command("diff", case, "--against", "passes")["verdict"] == "agree"


def test_print_is_pythons(capsys):
    @triton.jit
    def chatty(p, N: tl.constexpr):
        x = tl.load(p + tl.arange(0, N)) + tl.program_id(0)
        print(x)
        print("x", x, "top", tl.max(x), N, sep="|")
        print(f"{x / 2:.1f} of {N}, {tl.sum(x):03d}", end="!\n")
        tl.device_print("top", tl.max(x))

    chatty[(2,)](torch.tensor([1, 4], device="cuda"), 2)
    assert capsys.readouterr().out == textwrap.dedent("""\
        [1 4]
        x|[1 4]|top|4|2
        [0.5 2.0] of 2, 005!
        pid (0, 0, 0) idx () top: 4
        [2 5]
        x|[2 5]|top|5|2
        [1.0 2.5] of 2, 007!
        pid (1, 0, 0) idx () top: 5
    """)


def test_a_combiner_cannot_stop_and_says_so(seen, capsys):
    @triton.jit
    def add(a, b):
        breakpoint()
        return a + b

    @triton.jit
    def total(p):
        tl.store(p, tl.reduce(tl.load(p + tl.arange(0, 4)), 0, add))

    numbers = torch.arange(4, device="cuda")
    total[(1,)](numbers)
    assert (numbers[0], seen) == (6, [])
    assert "is left out" in capsys.readouterr().err


def as_test(script):
    head, tail = script.split("\ndata, out =")
    return f"{head}\ndef test_it():\n{textwrap.indent('data, out =' + tail, '    ')}"


@pytest.mark.parametrize(
    ("script", "flags", "pid", "outcome"),
    [
        (STOPPING, ["--tilecheck"], 0, "passed"),
        (SUMS, ["-s", "--tilecheck-debug", f"script.py:{line_of('store')}"], 0, "passed"),
        (FAULTY, ["--tilecheck-debug"], 2, "failed"),
        (FAULTY, ["--tilecheck", "--pdb"], 2, "failed"),
    ],
    ids=["breakpoint", "line", "fault", "post-mortem"],
)
def test_under_pytest(python, tmp_path, script, flags, pid, outcome):
    words = ["-m", "pytest", "--tilecheck-summary-json=summary.json", *flags, "script.py"]
    done = python(as_test(script), *words, stdin="p 'got', pid, x[0]\nc\n")
    assert f"('got', {pid}, {4.0 * pid})" in done.stdout
    assert ("out of bounds" in done.stdout.partition("(Pdb)")[0]) == (outcome == "failed")
    assert f"1 {outcome}" in done.stdout
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["launches"], len(summary["faults"])) == (1, outcome == "failed")


class Terminal:
    def __init__(self, folder, script):
        (folder / "script.py").write_text(script)
        self.line, other = pty.openpty()
        words = ["setsid", "--ctty", "--wait", sys.executable, "-m", "tilecheck", "script.py"]
        variables = {**os.environ, "TILECHECK_SESSION": "", "TERM": "dumb"}
        self.process = subprocess.Popen(
            words, cwd=folder, env=variables, stdin=other, stdout=other, stderr=other
        )
        os.close(other)

    def type(self, keys, until):
        """Gives what is shown up to the pattern `until`."""
        os.write(self.line, keys.encode())
        shown = ""
        while not re.search(until, shown, re.DOTALL):
            assert select.select([self.line], [], [], 120)[0], shown
            shown += os.read(self.line, 4096).decode()
        return shown


@pytest.fixture
def terminal(tmp_path):
    opened = []
    yield lambda script: opened.append(Terminal(tmp_path, script)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.line)


PROMPT = r"\(Pdb\) $"


def test_through_a_terminal(terminal):
    session = terminal(STOPPING)
    assert "sums()" in session.type("", PROMPT)
    assert "[0.0, 2.0, 4.0, 6.0]" in session.type("(x * 2).tolist()\n", PROMPT)
    session.type(f"tbreak {line_of('add')}, i == 4\n", PROMPT)
    assert "-> acc += a" in session.type("continue\n", PROMPT)
    assert "16., 28., 40." in session.type("p acc\n", PROMPT)
    session.type("continue\n", TOTAL)
    assert session.process.wait() == 0


def test_a_breakpoint_before_an_endless_loop_stops(debug):
    done = debug(STOPPING.replace("range(5)", "range(2**30)"), "p pid; c", "--max-steps=9999")
    assert len(stops(done)) == 1
    assert done.returncode == 4


def test_control_c_ends_a_launch_that_is_debugged(terminal):
    script = SUMS.replace("pass  #", "print('looping')  #").replace("range(5)", "range(2**30)")
    script = f"import tilecheck; tilecheck.enable(check_races=False)\n{script}"
    session = terminal(script)
    session.type("", "looping")
    session.type("\x03", "KeyboardInterrupt")
    assert session.process.wait() != 0
