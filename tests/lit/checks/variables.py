# The debugger gives a name the value that Python would. The judge is Python itself: it runs the
# kernel's function on plain numbers, and notes the variables before each line.
# RUN: %test
import re
import sys
import types

import triton
import triton.language as tl
from launching import frontend, tilecheck


@triton.jit
def kernel(out, n, FLAG: tl.constexpr):
    a = n + 1
    b = n * 2
    a, b = b, a
    c = a - b
    best = c
    x_1 = a + 7
    for k_0 in range(n):
        new = best + k_0 * 3
        x_1 += new
        c, d = c + 1, new * 2
        a = a + d
        best = new
    for _j in tl.static_range(2):
        fresh = best + 5
        c = c + fresh
        best = fresh
    if FLAG:
        e = a + 1
        b = e
    else:
        e = a
    c = c + e
    if n > 2:
        t = c * 2
        a = t
    else:
        a = a - 1
    while b > 40:
        half = b // 2
        b = half
    if n == 1:
        return
    # fmt: off
    a = (a + 1
         + b * 2
         + x_1)
    # fmt: on
    tl.store(out, a + c + best)


def by_python(n, flag):
    """For each line, the variables before each time that it runs."""
    seen = {}

    def note(frame, event, _):
        if event == "line" and frame.f_code is kernel.fn.__code__:
            seen.setdefault(frame.f_lineno, []).append(dict(frame.f_locals))
        return note

    language = types.SimpleNamespace(static_range=range, store=lambda *_: None)
    function = types.FunctionType(kernel.fn.__code__, {"tl": language})
    sys.settrace(note)
    function(None, n, flag)
    sys.settrace(None)
    return seen


for n, flag in ((4, True), (2, False), (1, True)):
    path = frontend(kernel, "*i32 i32", FLAG=flag)
    expected = by_python(n, flag)
    output = tilecheck(0, "debug", path, "--grid=1", commands="n\nvars\n" * 80, out="[0]", n=n)
    compared = set()
    visits = {}
    for stop in re.split("^program ", output, flags=re.MULTILINE)[2:]:
        if not (place := re.match(r".*variables.py:(\d+), before", stop)):
            break
        line = int(place[1])
        visits[line] = visits.get(line, -1) + 1
        for name, value in re.findall(r"^(\w+): i32 = (-?\d+)$", stop, re.MULTILINE):
            wanted = expected[line][visits[line]][name]
            assert int(value) == wanted, f"{name} must be {wanted} at {stop}"
            compared.add(name)
        # Nothing shows which arm of `if FLAG` was taken if that arm makes no op.
        unknown = set(re.findall(r"^(\w+): not in the IR", stop, re.MULTILINE))
        assert unknown <= (set() if flag else {"b", "e"}), stop
    assert compared >= {"a", "b", "c", "d", "best", "new", "fresh", "x_1", "k_0"}, compared
