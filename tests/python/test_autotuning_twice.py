"""Autotuned kernels whose results change when they run again."""

import pytest
import torch
import triton
import triton.language as tl

import tilecheck

pytestmark = pytest.mark.filterwarnings("error::tilecheck.KernelWarning")


@triton.jit
def add_up(x, totals, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(totals + index % 4, tl.load(x + index))


@triton.jit
def halve(x, limit, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + index)
    tl.store(x + index, tl.where(value > limit, value / 2, value))


@triton.jit
def in_turns(turn, BLOCK: tl.constexpr):
    while tl.atomic_cas(turn, tl.program_id(0), tl.program_id(0) + 1) != tl.program_id(0):
        pass


def tuned(kernel, blocks=(8, 4), hook=None, **options):
    configs = [triton.Config({"BLOCK": block}, pre_hook=hook) for block in blocks]
    return triton.autotune(configs, key=[], **options)(kernel)[
        lambda given: (16 // given["BLOCK"],)
    ]


def counting():
    return torch.arange(16.0, device="cuda")


@pytest.mark.parametrize("table", [False, True])
def test_an_accumulator_needs_a_reset(table):
    tilecheck.enable(all_configs=table)
    for options in (
        {"reset_to_zero": ["totals"]},
        {"restore_value": ["totals"]},
        {"hook": lambda given: given["totals"].zero_()},
        {"pre_hook": lambda given, reset_only=False: given["totals"].zero_()},
        {"blocks": [8]},
    ):
        tuned(add_up, **options)(counting(), totals := torch.zeros(4, device="cuda"))
        assert totals.tolist() == [24, 28, 32, 36]

    launch = tuned(add_up, restore_value=["x"])
    with pytest.warns(tilecheck.KernelWarning) as caught:
        launch(counting(), totals.zero_())
    assert "makes totals[0] 24 in one run and 48 in two" in str(caught[0].message)
    assert "name `totals` in `reset_to_zero` or `restore_value`" in str(caught[0].message)
    assert caught[0].lineno == add_up.fn.__code__.co_firstlineno + 3
    assert totals.tolist() == [24, 28, 32, 36]
    assert tilecheck.origin(totals, 0).kind == "stored"
    launch(counting(), totals)  # It is tuned by now.


def test_work_in_place_is_judged_by_its_results():
    tuned(halve)(counting(), 8.0)
    tuned(halve, restore_value=["x"])(counting(), 6.0)
    with pytest.warns(
        match=r"x\[13\] 6.5 in one run and 3.25 in two, in program \(1, 0, 0\), lane \[5"
    ):
        tuned(halve)(counting(), 6.0)


@triton.jit
def advance(state, seen, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(seen + index, tl.maximum(tl.load(seen + index), tl.load(state + index)))
    tl.store(state + index, tl.load(state + index) + 1)


def test_each_run_starts_with_the_restored_values():
    state, seen = counting(), torch.zeros(16, device="cuda")
    tuned(advance, restore_value=["state"])(state, seen)
    assert torch.equal(seen, counting()) and torch.equal(state, seen + 1)


def test_a_second_run_that_fails():
    turn = torch.zeros(1, dtype=torch.int32, device="cuda")
    with pytest.warns(match="a second run fails: .*waits"):
        tuned(in_turns)(turn)
    assert turn.item() == 2


def test_strict_and_waivers(tmp_path):
    tilecheck.enable(strict=True)
    with pytest.raises(tilecheck.UndefinedError, match="restore_value") as caught:
        tuned(halve)(counting(), 1.0)
    (tmp_path / "known").write_text(f"{caught.value.place} waive[autotune] warmed up before")
    tilecheck.enable(strict=True, waivers=[tmp_path / "known"])
    tuned(halve)(counting(), 1.0)


@triton.jit
def split_sum(x, out, BLOCK: tl.constexpr):
    part = tl.sum(tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)))
    if BLOCK == 16:
        tl.store(out, part)
    else:
        tl.atomic_add(out, part)


def test_a_later_configuration_splits_the_sum():
    out = torch.zeros(1, device="cuda")
    tuned(split_sum, (16, 4), reset_to_zero=["out"])(counting(), out)
    with pytest.warns(match="atomic_rmw makes out.* name `out`"):
        tuned(split_sum, (16, 4))(counting(), out)
    assert out.item() == 120


@triton.jit
def shift(x, last, out, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + index)
    tl.store(out + index, value + tl.load(last + index))
    tl.store(last + index, value)


def test_a_state_that_settles_has_changed_the_result():
    tuned(shift, restore_value=["last"])(counting(), counting() * 0, counting())
    with pytest.warns(match=r"out\[1\] 1 in one run and 2 in two.* name `last`"):
        tuned(shift)(counting(), counting() * 0, counting())


def test_restoring_one_part_of_a_tensor_excuses_no_other():
    state, seen = torch.zeros(32, device="cuda").split(16)
    with pytest.warns(match="name `state`"):
        tuned(advance, restore_value=["seen"])(state, seen)
