"""Memory that nothing has written, from its allocation to what depends on it."""

import inspect

import pytest
import torch
import triton
import triton.language as tl

import tilecheck

pytestmark = pytest.mark.filterwarnings("error::tilecheck.KernelWarning")


def here():
    return f"{__file__}:{inspect.currentframe().f_back.f_lineno}"


def empty(*sizes, dtype=torch.float32):
    return torch.empty(sizes, dtype=dtype, device="cuda")


@triton.jit
def copy_one(x, out, offset):
    tl.store(out, tl.load(x + offset))


def unwritten_in(tensor):
    """The elements that a kernel is warned of, counted in a row."""
    tensor, found = tensor.contiguous(), []
    for offset in range(tensor.numel()):
        try:
            copy_one[(1,)](tensor, tensor.new_empty(1), offset)
        except tilecheck.KernelWarning:
            tilecheck._reports.given.clear()
            found.append(offset)
    return found


def half_written(dtype=torch.float32):
    tensor = empty(8, dtype=dtype)
    tensor[:5] = 1
    return tensor


@triton.jit
def fill(x, n):
    tl.store(x + tl.arange(0, 8), 1, tl.arange(0, 8) < n)


@triton.jit
def use(x, out, n, HOW: tl.constexpr):
    lane = tl.arange(0, 8)
    zeros = tl.load(out + lane)
    value = tl.load(x + lane)
    if HOW == "value":
        tl.store(out + lane, zeros + value, lane < n)
    value = tl.where(lane < n, value, 0)
    if HOW == "address":
        tl.store(out + lane, tl.load(x + (value & 1)))
    if HOW == "mask":
        tl.store(out + lane, 1, value > 0)
    if HOW == "branch" and tl.sum(value) > 0:
        tl.store(out + lane, 1)
    if HOW == "loop":
        for _ in range(tl.sum(value)):
            tl.store(out + lane, 1)
    if HOW == "atomic":
        tl.atomic_add(out + lane, value)


@pytest.mark.parametrize(
    ("how", "role"),
    {
        "value": "value",
        "address": "address",
        "mask": "mask",
        "branch": "condition",
        "loop": "condition",
        "atomic": "value",
    }.items(),
)
def test_a_use_names_the_element_and_its_allocation(how, role, warning_of):
    x, site = torch.empty(8, dtype=torch.int32, device="cuda"), here()
    fill[(1,)](x, 7)
    use[(1,)](x, torch.zeros_like(x), 7, how)
    message = warning_of(use[(1,)], x, torch.zeros_like(x), 8, how)
    assert f"in its {role}" in message and "tt.load of `value`" in message
    assert f"x[7], which nothing has written since it was allocated at {site}," in message


@triton.jit
def accumulate(total, lock):
    tl.atomic_xchg(lock, 0)
    tl.atomic_add(total + tl.arange(0, 8), 1.0)


def test_an_atomic_updates_what_nothing_has_written(warning_of):
    accumulate[(3,)](empty(8).zero_(), empty(1, dtype=torch.int32))
    message = warning_of(accumulate[(3,)], half_written(), empty(1, dtype=torch.int32))
    assert "updates total[5]" in message and message.endswith("lane [5]")


@triton.jit
def bump(x, out):
    lane = tl.program_id(0) * 4 + tl.arange(0, 4)
    tl.store(x + lane, tl.load(x + lane) + 1)
    tl.debug_barrier()
    tl.store(out + lane, tl.load(x + (lane ^ 1)))


def test_a_launch_that_starts_again_forgets_its_stores(warning_of):
    assert "reads from x[5]" in warning_of(bump[(2,)], half_written(), empty(8))


@triton.jit
def look_up(table, index, out):
    tl.store(out, tl.load(table + tl.load(index)))


def test_a_fault_names_the_garbage_that_led_to_it():
    index, site = torch.empty(1, dtype=torch.int32, device="cuda"), here()
    with pytest.raises(tilecheck.UndefinedError, match="out of bounds") as caught:
        look_up[(1,)](half_written(), index, empty(1))
    assert f"allocated at {site}" in str(caught.value)


def test_strict_makes_it_a_fault():
    tilecheck.enable(strict=True)
    with pytest.raises(tilecheck.UndefinedError, match="nothing has written") as caught:
        copy_one[(1,)](empty(2), empty(1), 0)
    assert caught.value.check == "unwritten"


@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.bfloat16, torch.int64, torch.int8, torch.bool]
)
def test_garbage_is_never_zero_and_its_likeness_is_no_garbage(dtype):
    like = torch.zeros(8, dtype=dtype, device="cuda")
    for new in (
        empty(8, dtype=dtype),
        torch.empty_like(like),
        like.new_empty(8),
        torch.empty_strided((8,), (2,), dtype=dtype, device="cuda"),
        like[:0].clone().resize_(8),
    ):
        assert (new != 0).all() and unwritten_in(new) == list(range(8))
    assert unwritten_in(empty(8, dtype=dtype).cpu().cuda()) == []


def test_a_huge_allocation_holds_garbage_too(warning_of):
    huge = empty(2**33, dtype=torch.uint8)
    assert huge[:: 2**24].all() and huge[-1]
    assert "x[8589934591]" in warning_of(copy_one[(1,)], huge, huge.new_empty(1), 2**33 - 1)
    assert not huge.zero_()[:: 2**24].any()
    copy_one[(1,)](huge, huge.new_empty(1), 2**33 - 1)


def on_device(*values):
    return torch.tensor(values, device="cuda")


#: What is done to 8 elements of which the last 3 are unwritten, and which are unwritten then.
OPERATORS = {
    "clone": (lambda x: x.clone(), [5, 6, 7]),
    "convert": (lambda x: x.half().double(), [5, 6, 7]),
    "transpose": (lambda x: x.view(2, 4).t(), [3, 5, 7]),
    "arithmetic": (lambda x: x * 2 + 1, [5, 6, 7]),
    "in place": (lambda x: x.add_(1), [5, 6, 7]),
    "into written": (lambda x: torch.ones_like(x).add_(x), [5, 6, 7]),
    "compare": (lambda x: x > 0, [5, 6, 7]),
    "equal": (lambda x: x == 3, [5, 6, 7]),
    "largest": (lambda x: x.view(2, 4).amax(1), [1]),
    "flip": (lambda x: x.flip(0), [0, 1, 2]),
    "cat": (lambda x: torch.cat([x[4:6], x[:2]]), [1]),
    "index": (lambda x: x[on_device(7, 0, 5)], [0, 2]),
    "sum": (lambda x: x.view(2, 4).sum(1), [1]),
    "cumsum": (lambda x: x.roll(-4).cumsum(0)[:3], [1, 2]),
    "where": (lambda x: torch.where(torch.arange(8, device="cuda") == 6, x, 0), [6]),
    "masked_fill": (lambda x: x.masked_fill_(torch.arange(8, device="cuda") > 5, 0), [5]),
    "index_put": (lambda x: x.index_put_((on_device(5, 7),), x[:2].clone()), [6]),
    "strided": (lambda x: (x[::2].fill_(3), x)[1], [5, 7]),
    "out": (lambda x: (torch.neg(x[:2], out=x[6:]), x)[1], [5]),
    "copy": (lambda x: (x[:2].copy_(x[4:6]), x[5:].copy_(torch.ones(3)), x)[2], [1]),
    "foreach": (lambda x: (torch._foreach_zero_([x]), x)[1], []),
    "random": (lambda x: x.random_(5), []),
    "resize": (lambda x: x.resize_(10), [5, 6, 7, 8, 9]),
    "fill": (lambda x: (x[:2].fill_(x[7]), x)[1], [0, 1, 5, 6, 7]),
    "like": (torch.ones_like, []),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.int32, torch.int8])
@pytest.mark.parametrize("name", OPERATORS)
def test_operators_pass_it_on_element_by_element(name, dtype):
    operator, expected = OPERATORS[name]
    assert unwritten_in(operator(half_written(dtype))) == expected


def test_an_operator_keeps_its_promises_and_the_allocation(warning_of):
    index, site = torch.empty(4, dtype=torch.int64, device="cuda"), here()
    clamped = index.clamp(0, 2)
    assert set(clamped.tolist()) <= {0, 1, 2}
    assert site in warning_of(copy_one[(1,)], clamped.int(), index.new_empty(1), 0)
    ones = torch.ones(2, 2, device="cuda")
    assert unwritten_in(torch.addmm(empty(2, 2), ones, ones, beta=0)) == []


@triton.autotune([triton.Config({"N": 8}), triton.Config({"N": 4})], key=[])
@triton.jit
def through_scratch(scratch, out, N: tl.constexpr):
    tl.store(scratch + tl.arange(0, N), 0)
    tl.debug_barrier()
    tl.store(out, tl.sum(tl.load(scratch + tl.arange(0, 8)) & 0x8))


def test_each_configuration_starts_with_the_same_bytes_unwritten():
    tilecheck.enable(all_configs=True, strict=True)
    with pytest.raises(tilecheck.UndefinedError, match=r"(?s)N: 4.*scratch\[4\], which nothing"):
        through_scratch[(1,)](empty(8, dtype=torch.int32), empty(1, dtype=torch.int32))


def test_a_case_keeps_what_was_unwritten(tmp_path, command, warning_of):
    tilecheck.enable(record=tmp_path / "cases", cpu=True)
    x, site = torch.empty(8, device="cuda"), here()
    x[:7] = 1
    warning_of(bump[(2,)], x, empty(8))
    (case,) = (tmp_path / "cases").iterdir()
    expected = f"x[7], which nothing has written since it was allocated at {site}"
    assert expected in command("run", case, "--strict")["message"]
    assert command("run", case, "--strict", "--arg", "x=zeros(8)")["verdict"] == "agree"


@triton.jit
def copy_eight(to, source):
    tl.store(to + tl.arange(0, 8), tl.load(source + tl.arange(0, 8)))


def test_a_library_s_own_copy_operator_passes_it_on(warning_of):
    def clone(x, memory_format=None):
        copy_eight[(1,)](result := torch.empty_like(x), x)
        return result

    x = half_written()
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("clone", clone, "CUDA")
        copied = x.clone()
    assert unwritten_in(copied) == [5, 6, 7]
    assert "source[5]" in warning_of(clone, x)


def test_a_scatter_into_a_large_cache_writes_only_its_rows(warning_of):
    cache = empty(2**16, 1024, dtype=torch.int8)
    cache[on_device(3, 60000)] = on_device(0, -9).to(torch.int8)[:, None]
    for row in (3, 60000):
        copy_one[(1,)](cache[row], cache.new_empty(1), 1023)
    assert "nothing has written" in warning_of(copy_one[(1,)], cache[4], cache.new_empty(1), 0)


def test_garbage_of_two_allocations_names_both(warning_of):
    first, one = torch.empty(4, device="cuda"), here()
    second, other = torch.empty(4, device="cuda"), here()
    assert f"{one} or {other}," in warning_of(copy_one[(1,)], torch.cat([first, second]), first, 5)


def test_attention_without_dropout_is_followed():
    q, v = torch.ones(1, 1, 2, 8, device="cuda"), half_written().expand(1, 1, 2, 8).contiguous()
    result = torch.nn.functional.scaled_dot_product_attention(q, q, v)
    assert unwritten_in(result) == [5, 6, 7, 13, 14, 15]
