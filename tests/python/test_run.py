"""`tilecheck.run`."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy
import pytest
import torch

import tilecheck

DOUBLE = Path(__file__).parents[2] / "docs" / "double.ttir"


def copy_ir(element, attribute=""):
    pointers = f"tensor<4x!tt.ptr<{element}>>"
    return f"""
    tt.func @copy(%x: !tt.ptr<{element}> {attribute}, %out: !tt.ptr<{element}>, %step: i32) {{
      %i = tt.make_range {{start = 0 : i32, end = 4 : i32}} : tensor<4xi32>
      %steps = tt.splat %step : i32 -> tensor<4xi32>
      %j = arith.muli %i, %steps : tensor<4xi32>
      %xs = tt.splat %x : !tt.ptr<{element}> -> {pointers}
      %from = tt.addptr %xs, %j : {pointers}, tensor<4xi32>
      %outs = tt.splat %out : !tt.ptr<{element}> -> {pointers}
      %to = tt.addptr %outs, %i : {pointers}, tensor<4xi32>
      %v = tt.load %from : {pointers}
      tt.store %to, %v : {pointers}
      tt.return
    }}"""


def floats(count):
    return numpy.arange(count, dtype=numpy.float32)


@pytest.mark.parametrize("make", [numpy.asarray, torch.from_numpy])
def test_results_are_left_in_place(make):
    x, out = floats(6), numpy.zeros(6, numpy.float32)
    tilecheck.run(DOUBLE, 2, [make(x), make(out), 6])
    assert out.tolist() == [0, 2, 4, 6, 8, 10]


def test_pasted_text_and_arguments_by_name():
    out = floats(6)
    text = "\ufeff" + DOUBLE.read_text().replace("\n", "\r\n")
    tilecheck.run(text, (2, 1), {"n": numpy.int64(6), "out": out, "x": floats(6)})
    assert out.tolist() == [0, 2, 4, 6, 8, 10]


def test_views_share_their_allocation():
    x = floats(12)
    tilecheck.run(copy_ir("f32"), 1, [x[7::-2], x[8:], -2])
    assert x[8:].tolist() == [7, 5, 3, 1]
    with pytest.raises(tilecheck.UndefinedError, match=r"x\[-2\]"):
        tilecheck.run(copy_ir("f32"), 1, [x[4:], x[8:], -2])


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("bf16", torch.bfloat16), ("f8E4M3FN", torch.float8_e4m3fn), ("i8", torch.bool)],
)
def test_types_that_numpy_lacks(element, dtype):
    x, out = torch.tensor([1.0, 0, 2, 3]).to(dtype), torch.zeros(4, dtype=dtype)
    tilecheck.run(copy_ir(element), 1, [x, out, 1])
    assert out.float().tolist() == x.float().tolist()


def test_alignment_goes_by_the_address_or_else_by_the_offset():
    aligned = copy_ir("f32", "{tt.divisibility = 16 : i32}")
    odd = torch.from_numpy(torch.arange(16.0).numpy()[1:])
    out = torch.zeros(4)
    tilecheck.run(aligned, 1, [odd[3:], out, 1])
    assert out.tolist() == [4, 5, 6, 7]
    tilecheck.run(aligned, 1, [odd, out, 1])
    assert out.tolist() == [1, 2, 3, 4]
    with pytest.raises(tilecheck.UndefinedError, match="misaligned"):
        tilecheck.run(aligned, 1, [odd[1:], out, 1])


def test_a_read_only_array_is_read_but_never_written():
    frozen = numpy.frombuffer(floats(4).tobytes(), numpy.float32)
    out = numpy.ones(4, numpy.float32)
    with pytest.raises(tilecheck.Error, match="read-only"):
        tilecheck.run(copy_ir("f32"), 1, [out, frozen, 1])
    tilecheck.run(copy_ir("f32"), 1, [frozen, out, 1])
    assert out.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("nothing", "fault"), [(None, "null"), (torch.empty(0), "out of bounds")])
def test_nothing_may_be_passed_but_not_read(nothing, fault):
    tilecheck.run(DOUBLE, 1, [nothing, nothing, 0])
    with pytest.raises(tilecheck.UndefinedError, match=fault):
        tilecheck.run(DOUBLE, 1, [nothing, floats(4), 1])


@pytest.mark.parametrize(
    ("grid", "args", "cause"),
    [
        (1, [floats(4), floats(4)], "takes 3 arguments"),
        (1, {"x": floats(4)}, "takes x, out, n"),
        (1, [numpy.zeros(4), floats(4), 4], "points to f32, but is given F64"),
        (1, [floats(4).astype(">f4"), floats(4), 4], "native type"),
        (1, [[1.0], floats(4), 4], "takes an array or a tensor"),
        (1, [4096, floats(4), 4], "no known tensor"),
        (1, [torch.empty(4, device="meta"), floats(4), 4], "no memory"),
        (1, [floats(4), floats(4), 2**40], "i32"),
        (1, [floats(4), floats(4), 1.5], "integer"),
        (1, [floats(4), floats(4), floats(4)], "integer"),
        ((1, 2, 3, 4), [None, None, 0], "one to three"),
        (-1, [None, None, 0], "limits"),
    ],
)
def test_bad_arguments(grid, args, cause):
    with pytest.raises(tilecheck.Error, match=cause) as caught:
        tilecheck.run(DOUBLE, grid, args)
    assert caught.value.verdict == "error"


def test_bad_ir():
    with pytest.raises(tilecheck.Error, match="cannot read"):
        tilecheck.run("missing.ttir", 1, [])
    with pytest.raises(tilecheck.Error, match="<ir>:2"):
        tilecheck.run("tt.func @f() {\n  %x = arith.addi\n}", 1, [])


def test_the_limit_on_steps():
    with pytest.raises(tilecheck.InconclusiveError, match="steps") as caught:
        tilecheck.run(DOUBLE, 1, [floats(4), floats(4), 4], max_steps=2)
    assert caught.value.report["verdict"] == "inconclusive"


def test_other_threads_run_and_can_interrupt():
    endless = """
    tt.func @endless(%out: !tt.ptr<i32>) {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %true = arith.constant true
      scf.while : () -> () {
        scf.condition(%true)
      } do {
        tt.store %out, %one : !tt.ptr<i32>
        scf.yield
      }
      tt.return
    }"""
    out = numpy.zeros(1, numpy.int32)

    def interrupt_once_it_runs():
        while not out[0]:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_runs, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        tilecheck.run(endless, 1, [out], check_races=False, max_steps=2**62)
    signal.signal(signal.SIGINT, before)
    tilecheck.run(DOUBLE, 1, [floats(4), floats(4), 4])
