"""Descriptors and block pointers at their edges, and the ways of passing arguments."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import triton
import triton.language as tl
from cases import Case, Descriptor, Scalar
from tensors import Draws, output
from tiles import tile


@triton.jit
def descriptor_window(source: tl.tensor, out: tl.tensor) -> None:
    """Four windows, one over each corner, which hang over the edges."""
    me = tl.program_id(0)
    window = source.load([me // 2 * 16 - 3, me % 2 * 32 - 8])
    tl.store(tile(out + me * 16 * 32, 16, 32), window)


@triton.jit
def device_descriptor_window(
    x: tl.tensor, out: tl.tensor, rows: tl.tensor, columns: tl.tensor, stride: tl.tensor
) -> None:
    source = tl.make_tensor_descriptor(x, [rows, columns], [stride, 1], [16, 32], "nan")
    descriptor_window(source, out)


@triton.jit
def descriptor_copy(source: tl.tensor, target: tl.tensor) -> None:
    at = [tl.program_id(0) * 2, tl.program_id(1) * 8, 0]
    target.store(at, source.load(at) + 1)


@triton.jit
def descriptor_reduce(target: tl.tensor, x: tl.tensor, is_integer: tl.constexpr) -> None:
    """Every program combines its tile into the same rows: eight rows for each op."""
    values = tl.load(tile(x + tl.program_id(0) * 8 * 16, 8, 16))
    target.atomic_add([0, 0], values)
    if values.dtype != tl.float32:
        target.atomic_min([8, 0], values)
        target.atomic_max([16, 0], values)
    if is_integer:
        target.atomic_and([24, 0], values)
        target.atomic_or([32, 0], values)
        target.atomic_xor([40, 0], values)


@triton.jit
def descriptor_matmul(a: tl.tensor, b: tl.tensor, out: tl.tensor) -> None:
    row = tl.program_id(0) * 64
    total = tl.zeros((64, 16), tl.float32)
    for start in range(0, a.shape[1], 32):
        total = tl.dot(a.load([row, start]), b.load([0, start]).T, total)
    out.store([row, 0], total.to(tl.float16))


@triton.jit
def block_window(
    x: tl.tensor, out: tl.tensor, rows: tl.tensor, columns: tl.tensor, padding: tl.constexpr
) -> None:
    """A window walks down the diagonal, from before the first corner to past the last."""
    window = tl.make_block_ptr(x, (rows, columns), (columns, 1), (-3, -5), (8, 16), (1, 0))
    for step in range(3):
        values = tl.load(window, boundary_check=(0, 1), padding_option=padding)
        tl.store(tile(out + step * 8 * 16, 8, 16), values)
        window = tl.advance(window, (7, 11))


@triton.jit
def block_transpose(x: tl.tensor, out: tl.tensor, rows: tl.tensor, columns: tl.tensor) -> None:
    corner = (tl.program_id(0) * 16, tl.program_id(1) * 16)
    source = tl.make_block_ptr(x, (rows, columns), (columns, 1), corner, (16, 16), (1, 0))
    target = tl.make_block_ptr(out, (rows, columns), (1, rows), corner, (16, 16), (0, 1))
    values = tl.load(source, boundary_check=(0, 1), padding_option="zero")
    tl.store(target, values, boundary_check=(0, 1))


@triton.jit
def scalar_arguments(
    flag: tl.tensor,
    byte: tl.tensor,
    wide: tl.tensor,
    short: tl.tensor,
    half: tl.tensor,
    double: tl.tensor,
    brain: tl.tensor,
    single: tl.tensor,
    integers: tl.tensor,
    floats: tl.tensor,
) -> None:
    tl.store(integers, flag)
    tl.store(integers + 1, byte)
    tl.store(integers + 2, short)
    tl.store(integers + 3, wide)
    tl.store(floats, half)
    tl.store(floats + 1, brain)
    tl.store(floats + 2, single)
    tl.store(floats + 3, double)


@triton.jit
def program_ids(x: tl.tensor, out: tl.tensor) -> None:
    me = tl.program_id(0) + tl.num_programs(0) * (
        tl.program_id(1) + tl.num_programs(1) * tl.program_id(2)
    )
    at = me * 256 + tl.arange(0, 256)
    tl.store(out + at, tl.load(x + at) + me)


def descriptors() -> Iterator[Case]:
    draws = Draws("descriptors")
    for type_name, padding in [("fp32", "zero"), ("fp32", "nan"), ("fp16", "nan"), ("bf16", "nan")]:
        source = Descriptor(draws.normal(type_name, 24, 48), (16, 32), (21, 43), padding)
        arguments = [source, output(type_name, 4, 16, 32)]
        yield Case(f"host_descriptor_{type_name}_pad_{padding}", descriptor_window, (4,), arguments)
    arguments = [draws.normal("fp32", 24, 48), output("fp32", 4, 16, 32), 21, 43, 48]
    yield Case("device_descriptor_pad_nan", device_descriptor_window, (4,), arguments)

    for type_name, columns in [("u8", 32), ("fp64", 8)]:
        shape, block = (3, 11, columns), (2, 8, 32)
        source = Descriptor(draws.ordinary(type_name, *shape), block)
        target = Descriptor(output(type_name, 4, 12, 48), block, shape)
        yield Case(f"host_descriptor_{type_name}_rank3", descriptor_copy, (2, 2), [source, target])

    for type_name, ops in [("i32", 6), ("u32", 6), ("fp16", 3), ("bf16", 3), ("fp32", 1)]:
        target = Descriptor(draws.ordinary(type_name, 8 * ops, 16), (8, 16), (8 * ops - 2, 16))
        operands = [target, draws.ordinary(type_name, 3, 8, 16), ops == 6]
        yield Case(f"host_descriptor_reduce_{type_name}", descriptor_reduce, (3,), operands)

    matrices = [
        Descriptor(draws.normal("fp16", 70, 80), (64, 32)),
        Descriptor(draws.normal("fp16", 16, 80), (16, 32)),
        Descriptor(output("fp16", 70, 16), (64, 16)),
    ]
    yield Case("host_descriptor_matmul", descriptor_matmul, (2,), matrices)


def cases() -> Iterator[Case]:
    yield from descriptors()

    draws = Draws("memory")
    for type_name, padding in [("fp32", "nan"), ("i16", "zero")]:
        x = draws.ordinary(type_name, 15, 27)
        arguments = [x, output(type_name, 3, 8, 16), 15, 27, padding]
        yield Case(f"block_pointer_pad_{padding}", block_window, (1,), arguments)
    arguments = [draws.normal("fp16", 21, 35), output("fp16", 35, 21), 21, 35]
    yield Case("block_pointer_transpose", block_transpose, (2, 3), arguments)

    types = ("i1", "i8", "i64", "i16", "fp16", "fp64", "bf16", "fp32")
    values = (True, -100, -(2**53) - 1, -30000, 0.1, 0.1, 0.1, 0.1)
    arguments = [*map(Scalar, types, values), output("i64", 4), output("fp64", 4)]
    yield Case("scalar_arguments", scalar_arguments, (1,), arguments)

    arguments = [draws.integers("i16", -999, 999, 12, 256), output("i16", 12, 256)]
    yield Case("two_ctas_program_ids", program_ids, (3, 2, 2), arguments, {"num_ctas": 2})
    yield Case("dependent_launch", program_ids, (3, 2, 2), arguments, {"launch_pdl": True})
