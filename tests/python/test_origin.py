"""`tilecheck.origin`. Expected values come from PyTorch's operators, or are plain to see."""

import gc
import inspect
import math
import weakref
from collections import deque

import numpy
import pytest
import torch
import triton
import triton.language as tl

import tilecheck
from tilecheck import _history, _native


def line_of(kernel, words):
    lines, first = inspect.getsourcelines(kernel.fn)
    (number,) = (first + i for i, line in enumerate(lines) if words in line)
    return number


def scalar(name, position):
    """Before Triton 3.5, the IR has no names for them."""
    release = tuple(map(int, triton.__version__.split(".")[:2]))
    return name if release >= (3, 5) else f"arg{position}"


def entries(found, words):
    return [entry for entry in found.report["chain"] if words in entry["source"]]


def notes(found, kind):
    return [n for entry in found.report["chain"] for n in entry["notes"] if n["kind"] == kind]


def loads(found):
    return {(note["tensor"], *note["index"]): note["value"] for note in notes(found, "load")}


@triton.jit
def scale(x_ptr, out_ptr, factor, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n)
    y = x * factor + 1
    tl.store(out_ptr + offsets, y, mask=offsets < n)


def scaled(x, out=None, factor=3.0, n=None, programs=None):
    out = torch.empty_like(x) if out is None else out
    scale[(programs or triton.cdiv(x.numel(), 16),)](x, out, factor, n or x.numel(), 16)
    return out


@triton.jit
def softmax(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * n + columns, mask=columns < n, other=0.0)
    top = tl.max(x, 0)
    powers = tl.exp(x - top)
    total = tl.sum(powers, 0)
    tl.store(out_ptr + row * n + columns, powers / total, mask=columns < n)


@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, K, N: tl.constexpr):
    lanes = tl.arange(0, N)
    acc = tl.zeros((N, N), tl.float32)
    for k in range(0, K, N):
        a = tl.load(a_ptr + lanes[:, None] * K + k + lanes[None, :])
        b = tl.load(b_ptr + (k + lanes[:, None]) * N + lanes[None, :])
        acc += tl.dot(a, b, input_precision="ieee")
    tl.store(c_ptr + lanes[:, None] * N + lanes[None, :], acc)


def test_the_store_the_lines_and_the_load():
    x = torch.arange(40.0, device="cuda").reshape(5, 8)
    out = scaled(x)
    found = tilecheck.origin(out, (4, 3))
    store = found.report["store"]
    assert found.kind == "stored"
    assert (store["line"], store["program"], store["lane"]) == (
        line_of(scale, "tl.store"),
        [2, 0, 0],
        [3],
    )
    assert [(e["name"], e["value"]) for e in found.report["chain"]] == [
        (None, 106),
        ("y", 106),
        ("x", 35),
    ]
    inputs = {(i["kind"], i["name"], i["value"]) for i in found.report["chain"][1]["inputs"]}
    assert inputs == {
        ("line", "x", 35),
        ("argument", scalar("factor", 2), 3),
        ("constant", None, 1),
    }
    assert loads(found) == {("x_ptr", 4, 3): 35}
    assert "y = x * factor + 1" in str(found)
    for view, index in [(out, 35), (out, -5), (out.T, (3, 4)), (out[2:, 1::2], (-1, 1))]:
        assert tilecheck.origin(view, index).report == found.report


@pytest.mark.parametrize("index", [40, (5, 0), (0, 0, 0), 1.5, "a", (0, slice(2))])
def test_a_bad_index(index):
    out = scaled(torch.ones(5, 8, device="cuda"))
    with pytest.raises(tilecheck.Error, match=r"not an element|whole number"):
        tilecheck.origin(out, index)


def test_terms_that_come_from_other():
    x = -torch.rand(3, 10, device="cuda") - 1
    out = torch.empty_like(x)
    softmax[(3,)](x, out, 10, 16)
    found = tilecheck.origin(out, (1, 2))
    (total,) = entries(found, "tl.sum")
    assert (total["name"], total["value"]) == ("total", pytest.approx(x[1].exp().sum().item() + 6))
    assert [(n["count"], n["masked_off"]) for n in notes(found, "terms")] == [(16, 6), (16, 6)]
    assert loads(found) == {("x_ptr", 1, 2): x[1, 2].item()}


def test_a_nan_is_followed_to_its_own_load():
    x = torch.rand(3, 16, device="cuda")
    x[1, 9] = math.nan
    out = torch.empty_like(x)
    softmax[(3,)](x, out, 16, 16)
    assert loads(tilecheck.origin(out, (1, 2))) == {
        ("x_ptr", 1, 2): x[1, 2].item(),
        ("x_ptr", 1, 9): "nan",
    }


@pytest.mark.parametrize("planted", [1000.0, math.inf])
def test_a_loop_is_folded_to_the_iteration_that_matters(planted):
    a, b = torch.rand(16, 128, device="cuda"), torch.rand(128, 16, device="cuda") + 1
    a[3, 85] = planted
    c = torch.empty(16, 16, device="cuda")
    matmul[(1,)](a, b, c, 128, 16)
    found = tilecheck.origin(c, (3, 7))
    (acc,) = entries(found, "acc +=")
    assert (acc["runs"], acc["iterations"]) == (8, [6])
    assert set(loads(found)) == {("a_ptr", 3, 85), ("b_ptr", 85, 7)}


def test_an_unrolled_loop_is_folded():
    @triton.jit
    def kernel(x_ptr, out_ptr):
        total = 0.0
        for i in tl.static_range(6):
            total += tl.load(x_ptr + i)
        tl.store(out_ptr, total)

    out = torch.empty(1, device="cuda")
    kernel[(1,)](torch.tensor([1.0, 2, 3, 50, 4, 5], device="cuda"), out)
    found = tilecheck.origin(out, 0)
    assert [entry["runs"] for entry in entries(found, "+=")] == [6]
    assert loads(found) == {("x_ptr", 3): 50}


@triton.jit
def leaky(value, slope):
    return tl.where(value > 0, value, value * slope)


def test_where_other_calls_and_branches():
    @triton.jit
    def kernel(x_ptr, out_ptr, n):
        lanes = tl.arange(0, 8)
        x = tl.load(x_ptr + lanes, mask=lanes < n, other=-4.0)
        if n > 2:
            x = leaky(x * 2, 0.25)
        tl.store(out_ptr + lanes, x)

    out = torch.empty(8, device="cuda")
    kernel[(1,)](torch.ones(5, device="cuda"), out, 5)
    inside, outside = tilecheck.origin(out, 1), tilecheck.origin(out, 6)
    assert [n["condition"] for each in (inside, outside) for n in notes(each, "where")] == [1, 0]
    assert f"takes the `other` value -4: lanes (6) < {scalar('n', 2)} (5) is false" in str(outside)
    assert f"{scalar('n', 2)} (5) > 2 is true" in str(outside)
    assert not loads(outside)
    # The argument of the call is not the variable that its line assigns.
    assert [(e["name"], e["value"]) for e in entries(outside, "x * 2")] == [(None, -8)]


def test_lanes_are_followed_through_shapes_scans_and_indices():
    @triton.jit
    def kernel(x_ptr, index_ptr, out_ptr):
        lanes = tl.arange(0, 32)
        index = tl.load(index_ptr + lanes)
        x = tl.load(x_ptr + index)
        even, odd = tl.split(tl.reshape(x, (4, 4, 2)))
        both = tl.permute(tl.join(odd, tl.trans(even)), (2, 0, 1))
        tl.store(out_ptr + lanes, tl.reshape(tl.cumsum(both, 2, reverse=True), (32,)))

    x, index = 2.0 ** torch.arange(32, device="cuda"), torch.randperm(32, device="cuda")
    out = torch.empty(32, device="cuda")
    kernel[(1,)](x, index, out)
    even, odd = index.reshape(4, 4, 2).unbind(2)
    largest = torch.stack([odd, even.T]).flip(2).cummax(2).values.flip(2).flatten().tolist()
    for lane, source in enumerate(largest):
        wanted = {("x_ptr", source), ("index_ptr", index.tolist().index(source))}
        assert set(loads(tilecheck.origin(out, lane))) == wanted


def test_atomics():
    @triton.jit
    def kernel(x_ptr, out_ptr):
        x = tl.load(x_ptr + tl.program_id(0) * 4 + tl.arange(0, 4))
        tl.atomic_add(out_ptr + tl.arange(0, 4) // 2, x)

    x, out = torch.ones(5, 4, device="cuda"), torch.full((2,), 7.0, device="cuda")
    x[3, 2] = -20
    kernel[(5,)](x, out)
    found = tilecheck.origin(out, 1)
    assert (found.report["atomics"], found.report["atomic_programs"]) == (10, 5)
    assert "the 7 that it held before the launch" in str(found)
    assert loads(found) == {("x_ptr", 3, 2): -20}


def test_through_memory_to_another_program():
    @triton.jit
    def kernel(x_ptr, parts_ptr, count_ptr, out_ptr):
        part = tl.load(x_ptr + tl.program_id(0)) * 2
        tl.store(parts_ptr + tl.program_id(0), part)
        tl.debug_barrier()
        if tl.atomic_add(count_ptr, 1) == 3:
            tl.store(out_ptr, tl.sum(tl.load(parts_ptr + tl.arange(0, 4))))

    x = torch.tensor([1.0, 9, 2, 3], device="cuda")
    out, count = torch.empty(1, device="cuda"), torch.zeros(1, dtype=torch.int32, device="cuda")
    kernel[(4,)](x, torch.empty_like(x), count, out)
    found = tilecheck.origin(out, 0)
    assert loads(found) == {("parts_ptr", 1): 18, ("x_ptr", 1): 9}
    assert entries(found, "* 2")[0]["program"] == [1, 0, 0]
    assert count.item() == 4


def test_block_pointers_pad():
    @triton.jit
    def kernel(x_ptr, out_ptr):
        source = tl.make_block_ptr(x_ptr, (5,), (1,), (0,), (8,), (0,))
        x = tl.load(source, boundary_check=(0,), padding_option="zero")
        tl.store(tl.make_block_ptr(out_ptr, (7,), (1,), (0,), (8,), (0,)), x, boundary_check=(0,))

    if tuple(map(int, triton.__version__.split(".")[:2])) >= (3, 9):
        pytest.skip("this Triton has no block pointers")
    out = torch.zeros(8, device="cuda")
    kernel[(1,)](torch.ones(5, device="cuda"), out)
    assert loads(tilecheck.origin(out, 4)) == {("x_ptr", 4): 1}
    assert notes(tilecheck.origin(out, 6), "masked-off")
    assert tilecheck.origin(out, 7).report["masked_off"]["lane"] == [7]


def test_what_left_an_element_out():
    x = torch.ones(40, device="cuda")
    masked = tilecheck.origin(scaled(x, n=39), 39)
    assert masked.kind == "unwritten"
    assert masked.report["masked_off"]["lane"] == [7]
    assert masked.report["outside_grid"] is None
    assert f"offsets (39) < {scalar('n', 3)} (39) is false" in str(masked)
    assert "nothing had written since it was allocated" in str(masked)
    short = tilecheck.origin(scaled(x, programs=2), 39).report
    assert (short["masked_off"], short["outside_grid"]["program"]) == (None, [2, 0, 0])
    far = tilecheck.origin(scaled(torch.ones(8000, device="cuda"), programs=1), -1).report
    assert far["outside_grid"]["program"] == [499, 0, 0]
    neither = tilecheck.origin(scaled(x, n=16, programs=1), 39).report
    assert neither["store"] is neither["masked_off"] is neither["outside_grid"] is None


def test_several_launches_and_updates_in_place():
    x, out = torch.arange(32.0, device="cuda"), torch.empty(64, device="cuda")
    scaled(x, out[:32], factor=2.0)
    scaled(x, out[32:], factor=5.0)
    scaled(out[:16], out[:16], factor=10.0)
    assert tilecheck.origin(out, 20).report["value"] == 41
    assert tilecheck.origin(out, 34).report["value"] == 11
    twice = tilecheck.origin(out, 3)
    assert loads(twice) == {("x_ptr", 3): 7}
    assert f"{scalar('factor', 2)} = 2 (argument)" in str(twice)
    assert out[3].item() == 71


def test_inputs_that_change_or_are_freed():
    x = torch.full((1 << 15,), 2.0, device="cuda")
    out = scaled(x)
    x.zero_()
    assert loads(tilecheck.origin(out, 5)) == {("x_ptr", 5): 2}
    del x
    assert loads(tilecheck.origin(out, 5)) == {("x_ptr", 5): 2}


@pytest.fixture
def no_credit(monkeypatch):
    monkeypatch.setattr(_history, "FIRST_CREDIT", -math.inf)


@pytest.mark.parametrize("fate", ["kept", "changed", "stored", "freed"])
def test_an_input_that_was_not_copied(fate, no_credit):
    x = torch.full((1 << 15,), 2.0, device="cuda")
    allocated = torch.cuda.memory_allocated()
    # With this factor no replay could tell the new input from the old.
    out = scaled(x, factor=0.0)
    if fate == "kept":
        assert loads(tilecheck.origin(out, 5)) == {("x_ptr", 5): 2}
        return
    if fate == "changed":
        x[5] = 4
    elif fate == "stored":
        scaled(out, x)
    else:
        del x
        assert torch.cuda.memory_allocated() == allocated
    with pytest.raises(tilecheck.InconclusiveError, match=r"`x_ptr`.*was not copied"):
        tilecheck.origin(out, 5)


def test_a_change_that_pytorch_does_not_count(no_credit):
    x = torch.ones(1 << 15, device="cuda")
    out = scaled(x)
    x.data[5] = 4
    with pytest.raises(tilecheck.InconclusiveError, match="gives another value"):
        tilecheck.origin(out, 5)


def test_the_kernel_is_not_blamed_for_pytorchs_writes():
    out = scaled(torch.ones(16, device="cuda"))
    out[3] += 1
    assert tilecheck.origin(out, 3).kind == "overwritten"
    assert "PyTorch has changed the tensor in place" in str(tilecheck.origin(out, 4))
    del out
    for _ in range(8):
        with pytest.raises(tilecheck.InconclusiveError, match="no launch"):
            tilecheck.origin(torch.full((16,), 4.0, device="cuda"), 3)


def test_nothing_is_kept_alive():
    gc.collect()
    before = torch.cuda.memory_allocated()
    x = torch.ones(64, device="cuda")
    out, reference = scaled(x), weakref.ref(x)
    del x
    torch.utils.swap_tensors(out, torch.ones(1))
    assert (reference(), torch.cuda.memory_allocated()) == (None, before)


def test_the_history_is_bounded(monkeypatch):
    monkeypatch.setattr(_history.history, "keeper", _native.Keeper(1000, 1, 1))
    monkeypatch.setattr(_history.history, "records", deque(maxlen=_history.MOST_LAUNCHES))
    outputs = [scaled(torch.full((64,), float(number), device="cuda")) for number in range(5)]
    for number in (2, 3, 4):
        assert loads(tilecheck.origin(outputs[number], 63)) == {("x_ptr", 63): number}
    with pytest.raises(tilecheck.InconclusiveError, match="made room"):
        tilecheck.origin(outputs[1], 0)
    for _ in range(_history.MOST_LAUNCHES):
        scaled(outputs[0])
    with pytest.raises(tilecheck.InconclusiveError, match="still kept"):
        tilecheck.origin(outputs[4], 0)


@pytest.mark.filterwarnings("ignore::tilecheck.KernelWarning")
@pytest.mark.parametrize("all_configs", [False, True])
def test_an_autotuners_trials_do_not_count(all_configs):
    tilecheck.enable(all_configs=all_configs)
    configs = [triton.Config({"BLOCK": size}) for size in (16, 32)]
    x = torch.ones(16, device="cuda")
    triton.autotune(configs, key=[])(scale)[(1,)](x, x, 3.0, 16)
    assert loads(tilecheck.origin(x, 0)) == {("x_ptr", 0): 1}


def test_arrays_and_bare_ir(request):
    x, out = numpy.arange(6, dtype="f4"), numpy.zeros(6, "f4")
    tilecheck.run(request.config.rootpath / "docs/double.ttir", grid=2, args=[x, out, 6])
    x[:] = 0
    assert loads(tilecheck.origin(out[::-1], 0)) == {("x", 5): 5}


@pytest.mark.parametrize("flags", [[], ["--origins"]])
def test_a_script_keeps_its_first_launches_unless_asked(python, request, flags):
    script = f"""
        import numpy, tilecheck
        x, out = numpy.ones(4, "f4"), numpy.zeros(4, "f4")
        for count in (1, 200):
            for _ in range(count):
                tilecheck.run("{request.config.rootpath}/docs/double.ttir", 1, [x, out, 4])
            print(tilecheck.origin(out, 0).kind)
    """
    done = python(script, "-m", "tilecheck", *flags, "script.py")
    assert done.stdout.split() == ["stored"] * (1 + len(flags))
    assert bool(flags) != ("give --origins" in done.stderr)


@pytest.mark.skipif(not hasattr(tl, "topk"), reason="an older `tl.sort` multiplies and adds")
def test_sort_and_flip_lead_to_the_element_that_has_moved():
    @triton.jit
    def kernel(x_ptr, sorted_ptr, flipped_ptr):
        lanes = tl.arange(0, 16)
        x = tl.load(x_ptr + lanes)
        tl.store(sorted_ptr + lanes, tl.sort(x))
        tl.store(flipped_ptr + lanes, tl.flip(x * 0 + 1, 0))

    x = torch.randperm(16, device="cuda").float()
    ordered, flipped = torch.empty_like(x), torch.empty_like(x)
    kernel[(1,)](x, ordered, flipped)
    for index, position in enumerate(x.argsort().tolist()):
        assert loads(tilecheck.origin(ordered, index)) == {("x_ptr", position): index}
        assert loads(tilecheck.origin(flipped, index)) == {("x_ptr", 15 - index): x[15 - index]}


def test_a_call_into_triton_s_library_keeps_the_source():
    @triton.jit
    def place_of_largest(x, out):
        values = tl.load(x + tl.arange(0, 4))
        best = tl.argmax(values, 0)
        tl.store(out, best)

    out = torch.zeros(1, dtype=torch.int32, device="cuda")
    place_of_largest[(1,)](torch.tensor([1.0, 7.0, 3.0, 2.0], device="cuda"), out)
    assert "best = tl.argmax(values, 0)" in tilecheck.origin(out, 0).text
