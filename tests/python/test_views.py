"""Accesses that leave an argument's view, or take it for one with other strides."""

import itertools
import json
import random
import warnings

import numpy
import pytest
import torch
import triton
import triton.language as tl

import tilecheck

pytestmark = pytest.mark.filterwarnings("error::tilecheck.KernelWarning")


def matrix(*sizes):
    return torch.rand(sizes, device="cuda")


@triton.jit
def fill_rows(x, stride, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    tl.store(x + tl.program_id(0) * stride + column, 1.0, column < width)


@triton.jit
def copy_rows(x, y, stride, WIDTH: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, WIDTH)
    tl.store(y + row * WIDTH + column, tl.load(x + row * stride + column))


def test_a_store_runs_into_the_next_part_of_a_fused_tensor(warning_of):
    _, k, _ = matrix(4, 36).split(12, 1)
    fill_rows[(4,)](k, 36, 12, 16)
    message = warning_of(fill_rows[(4,)], k, 36, 13, 16)
    assert "writes x + 12" in message and "sizes [4, 12] and strides [36, 1]" in message
    assert message.endswith("program (0, 0, 0), lane [12]")


def test_a_wrong_stride_names_the_argument_that_it_reaches(warning_of):
    left = matrix(4, 16)[:, :8]
    copy_rows[(4,)](left, matrix(4, 8), 16, 8)
    assert "reads x + 8" in warning_of(copy_rows[(4,)], left, matrix(4, 8), 8, 8)
    whole = matrix(40)
    assert "but one of `y`" in warning_of(copy_rows[(2,)], whole[:16], whole[16:], 32, 8)


def test_strict_and_waivers(tmp_path):
    part = matrix(4, 16)[:, :8]
    tilecheck.enable(strict=True)
    with pytest.raises(tilecheck.UndefinedError, match="leaves the view") as caught:
        fill_rows[(4,)](part, 16, 9, 16)
    assert caught.value.check == "view"
    (tmp_path / "known").write_text(f"{caught.value.place} waive[view] padding")
    tilecheck.enable(strict=True, waivers=[tmp_path / "known"])
    fill_rows[(4,)](part, 16, 9, 16)


def test_a_base_pointer_stands_for_its_buffer(warning_of):
    whole = matrix(4, 16)
    for base in (whole[0], whole[:1], whole[0, 0], whole.view(-1)[:1], whole[1, 3:4]):
        fill_rows[(2,)](base, 16, 16, 16)
    assert "writes x + 16" in warning_of(fill_rows[(1,)], whole[0], 0, 17, 32)
    assert "writes x + 32" in warning_of(fill_rows[(4,)], whole[:2], 16, 16, 16)
    assert "writes x + 16" in warning_of(fill_rows[(2,)], whole[1], 16, 16, 16)
    assert "one of `y`" in warning_of(copy_rows[(2,)], whole[0], whole[1:3], 16, 16)


@triton.jit
def count_all(counts, N: tl.constexpr):
    tl.atomic_add(counts + tl.arange(0, N), 1)


def test_padding_is_there_to_be_written(warning_of):
    def unpadded():
        return torch.empty(4, 32, device="cuda")[:, :21]

    fill_rows[(4,)](unpadded(), 32, 32, 32)
    count_all[(1,)](torch.zeros(64, device="cuda")[:32], 64)
    assert "writes x + 21" in warning_of(fill_rows[(4,)], unpadded(), 21, 21, 32)
    assert "reads x + 21" in warning_of(copy_rows[(4,)], unpadded().zero_(), matrix(4, 32), 32, 32)
    assert "writes x + 21" in warning_of(fill_rows[(4,)], matrix(4, 32)[:, :21], 32, 32, 32)
    kept = torch.empty(4, 32, device="cuda")
    assert "writes x + 21" in warning_of(fill_rows[(4,)], kept[:, :21], 32, 32, 32)
    first, _ = torch.zeros(64, device="cuda").split(32)
    assert "writes counts + 32" in warning_of(count_all[(1,)], first, 64)


@triton.jit
def gather(x, offsets, out, N: tl.constexpr):
    lane = tl.arange(0, N)
    tl.store(out + lane, tl.load(x + tl.load(offsets + lane)))


@triton.jit
def walk(x, out, first, step, N: tl.constexpr):
    tl.store(out, tl.sum(tl.load(x + first + tl.arange(0, N) * step)))


@pytest.mark.parametrize("seed", range(12))
def test_a_view_has_the_elements_that_pytorch_gives_it(seed, warning_of):
    draw = random.Random(seed)
    whole = torch.arange(360, device="cuda", dtype=torch.int32)
    view = whole.view(4, 9, 10)[
        tuple(
            slice(draw.randrange(2), draw.choice([None, -1]), draw.choice([1, 1, 2])) for _ in "abc"
        )
    ].permute(draw.sample(range(3), 3))
    held, start, out = set(view.flatten().tolist()), view.storage_offset(), whole.new_zeros(4)
    for first, step in itertools.product(draw.sample(range(90), 12), (1, 2, 10, 20, 90)):
        places = [first + lane * step for lane in range(4)]
        offsets = torch.tensor(places, device="cuda") - start
        for launch in (
            lambda first=first, step=step: walk[(1,)](view, out, first - start, step, 4),
            lambda offsets=offsets: gather[(1,)](view, offsets, out, 4),
        ):
            if strays := [lane for lane, place in enumerate(places) if place not in held]:
                assert warning_of(launch).endswith(f"lane [{strays[0]}]")
            else:
                launch()


@triton.jit
def either(a, b, out, N: tl.constexpr):
    source = a if tl.program_id(0) == 0 else b
    tl.store(out + tl.program_id(0), tl.sum(tl.load(source + tl.arange(0, N))))


def test_a_pointer_from_two_arguments_has_the_views_of_both(warning_of):
    whole = matrix(32)
    either[(2,)](whole[:8], whole[16:24], matrix(2), 8)
    assert "leaves the view" in warning_of(either[(2,)], whole[:8], whole[16:24], matrix(2), 16)


@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + index, tl.load(x + index, index < n, 0) * 2, index < n)


@triton.jit
def row_sums(x, out, row_stride, column_stride, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    places = x + tl.program_id(0) * row_stride + column * column_stride
    tl.store(out + tl.program_id(0), tl.sum(tl.load(places, column < width, 0)))


@triton.jit
def transpose(x, y, x0, x1, y0, y1, N: tl.constexpr):
    i, j = tl.arange(0, N)[:, None], tl.arange(0, N)[None, :]
    tl.store(y + i * y0 + j * y1, tl.trans(tl.load(x + i * x0 + j * x1)))


@pytest.mark.parametrize("sizes", [(8, 8), (6, 16), (16, 6)])
def test_a_transposed_tensor_is_taken_for_contiguous(sizes, warning_of):
    x, (rows, width) = matrix(*reversed(sizes)).t(), sizes
    same = torch.empty_like(x)
    double[(8,)](x, same, x.numel(), 16)
    torch.testing.assert_close(same, x * 2)
    message = warning_of(double[(8,)], x, matrix(*sizes), x.numel(), 16)
    assert "tt.load takes `x` for contiguous" in message and "reads x[1, 0]" in message
    assert "tt.store takes `y`" in warning_of(double[(8,)], matrix(*sizes), same, x.numel(), 16)

    sums = matrix(rows)
    row_sums[(rows,)](x, sums, *x.stride(), width, 16)
    torch.testing.assert_close(sums, x.sum(1))
    assert "takes `x`" in warning_of(row_sums[(rows,)], x, sums, x.stride(0), 1, width, 16)
    if rows != width:
        assert "takes `x`" in warning_of(row_sums[(rows,)], x, sums, width, 1, width, 16)


def test_kernels_that_know_the_strides_are_silent():
    x, y = matrix(16, 16).t(), matrix(16, 16)
    transpose[(1,)](x, y, *x.stride(), *y.stride(), 16)
    assert torch.equal(y, x.t())
    images = matrix(2, 3, 4, 4).to(memory_format=torch.channels_last)
    double[(6,)](images, torch.empty_like(images), images.numel(), 16)


@triton.jit
def centre(x, y, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    places = tl.program_id(0) * width + column
    row = tl.load(x + places, column < width, 0)
    tl.store(y + places, row - tl.sum(row) / width, column < width)


@triton.jit
def add_bias(x, bias, pixels, channels, BLOCK: tl.constexpr):
    index = tl.arange(0, BLOCK)
    tl.store(x + index, tl.load(x + index) + tl.load(bias + index // pixels % channels))


@triton.jit
def head_sums(q, out, S: tl.constexpr, D: tl.constexpr):
    places = tl.program_id(0) * S * D + tl.arange(0, S)[:, None] * D + tl.arange(0, D)[None, :]
    tl.store(out + tl.program_id(0), tl.sum(tl.load(q + places)))


def test_equal_layouts_excuse_only_pointwise_work(warning_of):
    x = matrix(12, 8).t()
    assert "takes `x`" in warning_of(centre[(8,)], x, torch.empty_like(x), 12, 16)
    images = matrix(2, 2, 4, 4).to(memory_format=torch.channels_last)
    add_bias[(1,)](images, matrix(2), 1, 2, 64)
    assert "takes `x`" in warning_of(add_bias[(1,)], images, matrix(2), 16, 2, 64)
    q = matrix(2, 8, 3, 4).transpose(1, 2)
    assert "takes `q`" in warning_of(head_sums[(6,)], q, matrix(6), 8, 4)


@triton.jit
def largest(x, out, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_max(out, tl.max(tl.load(x + index, index < n, 0)))


@triton.jit
def stepping_sums(x, out, row_stride, column_stride, width, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    places, total = x + rows * row_stride, tl.zeros((BLOCK,), tl.float32)
    for _ in range(width):
        total += tl.load(places)
        places += column_stride
    tl.store(out + rows, total)


def test_a_block_as_long_as_a_row_is_no_stride():
    x, sums = matrix(16, 32).t(), matrix(32)
    largest[(32,)](x, matrix(1), x.numel(), 16)
    stepping_sums[(2,)](x, sums, *x.stride(), 16, 16)
    torch.testing.assert_close(sums, x.sum(1))


def test_inductor_reinterprets_its_tensors():
    def mix(x):
        q, k = (x @ x.t()).split(4, 1)
        return torch.cat([q.t().softmax(0), k.t().cos()]).t()[1:].sum(0)

    x = matrix(8, 8)
    torch.testing.assert_close(torch.compile(mix)(x), mix(x))


def test_the_values_of_a_sparse_tensor_are_a_view():
    values = torch.eye(4, device="cuda").to_sparse_csr().values()
    copy_rows[(1,)](values, out := matrix(4), 0, 4)
    assert out.tolist() == [1] * 4


def test_a_case_keeps_its_views(tmp_path, command, warning_of):
    tilecheck.enable(record=tmp_path / "cases", cpu=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fill_rows[(4,)](matrix(4, 16)[:, 4:12], 16, 9, 16)
    (case,) = (tmp_path / "cases").iterdir()
    assert command("run", case, "--save", tmp_path / "again")["warnings"]
    first = json.loads((tmp_path / "again/case.json").read_text())["args"][0]
    assert first == {"buffer": "x", "offset": 16, "sizes": [4, 8], "strides": [16, 1]}
    assert "writes x + 8" in command("run", case, "--strict")["message"]
    assert command("run", case, "--strict", "--arg", "width=8")["verdict"] == "agree"

    text = (tmp_path / "again/case.json").read_text()
    (tmp_path / "again/case.json").write_text(text.replace("[4, 8]", "[400, 8]"))
    assert "not checked" in command("run", tmp_path / "again")["notes"][0]

    tilecheck._reports.given.clear()
    ir, array = (case / "kernel.ttir").read_text(), numpy.zeros((4, 16), numpy.float32)
    tilecheck.run(ir, 4, [array[::-1, :9], -16, 9])
    assert "x + 8" in warning_of(tilecheck.run, ir, 4, [array[::-1, :8], -16, 9])


@triton.jit
def drift(x, out, WIDTH: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, WIDTH)
    value = tl.load(x + row * 2 * WIDTH + column + row // 1500)
    tl.store(out + row * WIDTH + column, value)


@pytest.mark.parametrize("races", [True, False])
def test_a_launch_on_several_threads_names_its_first_stray(races, warning_of):
    tilecheck.enable(check_races=races)
    message = warning_of(drift[(4096,)], matrix(4096, 512)[:, :256], matrix(4096, 256), 256)
    assert message.endswith("program (1500, 0, 0), lane [255]")
