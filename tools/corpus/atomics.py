"""Atomics in every type, and programs that wait for each other."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import triton
import triton.language as tl
from cases import Case
from tensors import Draws, from_bits, from_values, output, zeros

LANES = tl.constexpr(64)


@triton.jit
def apply(op: tl.constexpr, address: tl.tensor, value: tl.tensor, mask: tl.tensor) -> tl.tensor:
    if op == "add":
        old = tl.atomic_add(address, value, mask)
    elif op == "min":
        old = tl.atomic_min(address, value, mask)
    elif op == "max":
        old = tl.atomic_max(address, value, mask)
    elif op == "and":
        old = tl.atomic_and(address, value, mask)
    elif op == "or":
        old = tl.atomic_or(address, value, mask)
    elif op == "xor":
        old = tl.atomic_xor(address, value, mask)
    else:
        old = tl.atomic_xchg(address, value, mask)
    return old


@triton.jit
def atomic_each(cells: tl.tensor, values: tl.tensor, olds: tl.tensor, ops: tl.constexpr) -> None:
    """Each op has a row of cells, and each lane a cell, so the old values are defined too."""
    lane = tl.arange(0, LANES)
    active = lane % 7 != 3
    for row in tl.static_range(len(ops)):
        at = row * LANES + lane
        tl.store(olds + at, apply(ops[row], cells + at, tl.load(values + at), active), active)


@triton.jit
def atomic_colliding(
    cells: tl.tensor, values: tl.tensor, indices: tl.tensor, ops: tl.constexpr
) -> None:
    """The lanes of several programs meet in a row of 16 cells for each op."""
    at = tl.program_id(0) * LANES + tl.arange(0, LANES)
    index, value = tl.load(indices + at), tl.load(values + at)
    for row in tl.static_range(len(ops)):
        apply(ops[row], cells + row * 16 + index, value, index >= 0)


@triton.jit
def compare_and_swap(
    cells: tl.tensor, expected: tl.tensor, values: tl.tensor, olds: tl.tensor
) -> None:
    lane = tl.arange(0, LANES)
    old = tl.atomic_cas(cells + lane, tl.load(expected + lane), tl.load(values + lane))
    tl.store(olds + lane, old)


@triton.jit
def locked_sum(x: tl.tensor, total: tl.tensor, lock: tl.tensor) -> None:
    lane = tl.arange(0, LANES)
    mine = tl.load(x + tl.program_id(0) * LANES + lane)
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.debug_barrier()
    tl.store(total + lane, tl.load(total + lane, volatile=True) + mine)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def last_block_reduces(
    x: tl.tensor, partials: tl.tensor, arrivals: tl.tensor, total: tl.tensor, programs: tl.constexpr
) -> None:
    me = tl.program_id(0)
    tl.store(partials + me, tl.sum(tl.load(x + me * LANES + tl.arange(0, LANES))))
    tl.debug_barrier()
    if tl.atomic_add(arrivals, 1) == programs - 1:
        tl.debug_barrier()
        tl.store(total, tl.sum(tl.load(partials + tl.arange(0, programs), volatile=True)))


@triton.jit
def look_back_scan(
    x: tl.tensor, out: tl.tensor, states: tl.tensor, sums: tl.tensor, prefixes: tl.tensor
) -> None:
    """A block's state is 1 once its own sum is published, and 2 once its whole prefix is."""
    me = tl.program_id(0)
    at = me * LANES + tl.arange(0, LANES)
    values = tl.load(x + at)
    own = tl.sum(values)
    tl.store(sums + me, own)
    tl.debug_barrier()
    tl.atomic_xchg(states + me, 1, sem="release")

    before = tl.zeros_like(own)
    other = me - 1
    while other >= 0:
        state = tl.atomic_add(states + other, 0, sem="acquire")
        tl.debug_barrier()
        if state == 2:
            before += tl.load(prefixes + other, volatile=True)
            other = -1
        elif state == 1:
            before += tl.load(sums + other, volatile=True)
            other -= 1
    tl.store(prefixes + me, before + own)
    tl.debug_barrier()
    tl.atomic_xchg(states + me, 2, sem="release")
    tl.store(out + at, before + tl.cumsum(values, 0))


@triton.jit
def grid_barrier(x: tl.tensor, staged: tl.tensor, out: tl.tensor, arrivals: tl.tensor) -> None:
    """Each program reads what its neighbour wrote before the barrier."""
    me, programs = tl.program_id(0), tl.num_programs(0)
    lane = tl.arange(0, LANES)
    tl.store(staged + me * LANES + lane, tl.load(x + me * LANES + lane) * 3)
    tl.debug_barrier()
    tl.atomic_add(arrivals, 1, sem="release")
    while tl.atomic_add(arrivals, 0, sem="acquire") < programs:
        pass
    tl.debug_barrier()
    theirs = tl.load(staged + (me + 1) % programs * LANES + lane, volatile=True)
    tl.store(out + me * LANES + lane, theirs)


def read_modify_writes() -> Iterator[Case]:
    integer_ops = ("add", "min", "max", "and", "or", "xor", "xchg")
    float_ops = ("add", "min", "max", "xchg")
    for type_name, ops in [
        *((name, integer_ops) for name in ("i32", "u32", "i64", "u64")),
        *((name, float_ops) for name in ("fp32", "fp64")),
        *((name, ("add",)) for name in ("fp16", "bf16")),
    ]:
        draws, shape = Draws(f"atomic {type_name}"), (len(ops), LANES.value)
        inputs = [draws.ordinary(type_name, *shape) for _ in range(2)]
        arguments = [*inputs, output(type_name, *shape), ops]
        yield Case(f"atomic_each_{type_name}", atomic_each, (1,), arguments)
        if type_name[0] != "u":
            commuting = tuple(op for op in ops if op != "xchg")
            cells = draws.ordinary(type_name, len(commuting), 16)
            values, indices = draws.ordinary(type_name, 128), draws.integers("i32", -2, 15, 128)
            arguments = [cells, values, indices, commuting]
            yield Case(f"atomic_colliding_{type_name}", atomic_colliding, (2,), arguments)

    # Every pair of these, through add, min and max.
    edges = [0.0, -0.0, 1e-40, -3e-39, 1.5e-38, -1.2e-38, 1.0, float("-inf")]
    cells = from_values("fp32", [[a for a in edges for _ in edges]] * 3)
    values = from_values("fp32", [edges * len(edges)] * 3)
    arguments = [cells, values, output("fp32", 3, LANES.value), float_ops[:3]]
    yield Case("atomic_subnormals_and_zeros", atomic_each, (1,), arguments)


def swaps() -> Iterator[Case]:
    for type_name in ("i16", "i32", "i64", "fp32"):
        draws, lanes = Draws(f"cas {type_name}"), LANES.value
        cells, expected = (draws.integers(type_name, -1, 1, lanes) for _ in range(2))
        if type_name == "fp32":
            # Bits are compared: a NaN matches itself, and the two zeros differ.
            patterns = [0, 0x80000000, 0x7FC00000, 0x3F800000] * 2
            cells = from_bits(type_name, [a for a in patterns for _ in patterns])
            expected = from_bits(type_name, patterns * len(patterns))
        arguments = [cells, expected, draws.ordinary(type_name, lanes), output(type_name, lanes)]
        yield Case(f"atomic_cas_{type_name}", compare_and_swap, (1,), arguments)


def cases() -> Iterator[Case]:
    yield from read_modify_writes()
    yield from swaps()

    draws, programs, lanes = Draws("waiting"), 8, LANES.value
    x = draws.normal("fp32", programs, lanes)
    yield Case(
        "lock_float_sum", locked_sum, (programs,), [x, zeros("fp32", lanes), zeros("i32", 1)]
    )
    arguments = [x, output("fp32", programs), zeros("i32", 1), output("fp32", 1), programs]
    yield Case("last_block_reduces", last_block_reduces, (programs,), arguments)
    arguments = [x, *(output("fp32", programs, lanes) for _ in range(2)), zeros("i32", 1)]
    options = {"launch_cooperative_grid": True}
    yield Case("cooperative_grid_barrier", grid_barrier, (programs,), arguments, options)
    for type_name in ("i32", "fp32"):
        x = draws.ordinary(type_name, programs, lanes)
        published = [output(type_name, programs) for _ in range(2)]
        arguments = [x, output(type_name, programs, lanes), zeros("i32", programs), *published]
        yield Case(f"look_back_scan_{type_name}", look_back_scan, (programs,), arguments)
