"""Dots in loops, in 8 bits, with scales, and across a cluster."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator

import triton
import triton.language as tl
from cases import Case
from tensors import Draws, Tensor, from_values, output
from tiles import tile


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    out: tl.tensor,
    k: tl.tensor,
    m: tl.constexpr,
    n: tl.constexpr,
    step: tl.constexpr,
    form: tl.constexpr,
) -> None:
    """Both inputs have K as their last axis."""
    total = tl.zeros((m, n), out.dtype.element_ty)
    for start in range(0, k, step):
        depth = start + tl.arange(0, step)
        left = tl.load(a + tl.arange(0, m)[:, None] * k + depth[None, :])
        right = tl.load(b + tl.arange(0, n)[None, :] * k + depth[:, None])
        if form == "added":
            total += tl.dot(left, right, out_dtype=total.dtype)
        elif form == "promoted":
            total = tl.dot(left, right, total, max_num_imprecise_acc=32)
        else:
            total = tl.dot(left, right, total, out_dtype=total.dtype)
    tl.store(tile(out, m, n), total)


@triton.jit
def load_whole(base: tl.tensor, shape: tl.constexpr) -> tl.tensor:
    return tl.load(tile(base, shape[0], shape[1]))


@triton.jit
def scaled_dot(
    a: tl.tensor,
    a_scale: tl.tensor,
    b: tl.tensor,
    b_scale: tl.tensor,
    out: tl.tensor,
    shapes: tl.constexpr,
    formats: tl.constexpr,
    scaled: tl.constexpr,
    along_k: tl.constexpr,
) -> None:
    product = tl.dot_scaled(
        load_whole(a, shapes[0]),
        load_whole(a_scale, shapes[1]) if scaled[0] else None,
        formats[0],
        load_whole(b, shapes[2]),
        load_whole(b_scale, shapes[3]) if scaled[1] else None,
        formats[1],
        lhs_k_pack=along_k[0],
        rhs_k_pack=along_k[1],
    )
    tl.store(tile(out, product.shape[0], product.shape[1]), product)


def looped(
    name: str, a: Tensor, b: Tensor, result: str, step: int, form: str, **options: int
) -> Case:
    (m, k), n = a.data.shape, b.data.shape[0]
    return Case(name, matmul, (1,), [a, b, output(result, m, n), k, m, n, step, form], options)


def matmuls() -> Iterator[Case]:
    for name, types, (m, n, k), step, form in [
        ("dot_int8", ("i8", "i8", "i32"), (64, 16, 128), 64, "carried"),
        ("dot_int8_small", ("i8", "i8", "i32"), (16, 16, 96), 32, "added"),
        ("dot_e4m3_long", ("fp8e4nv", "fp8e4nv", "fp32"), (64, 16, 512), 128, "carried"),
        ("dot_e4m3_promoted", ("fp8e4nv", "fp8e4nv", "fp32"), (64, 16, 256), 128, "promoted"),
        ("dot_e4m3_added", ("fp8e4nv", "fp8e4nv", "fp32"), (64, 16, 256), 64, "added"),
        ("dot_e4m3_small_long", ("fp8e4nv", "fp8e4nv", "fp32"), (16, 16, 512), 64, "carried"),
        ("dot_e5m2_long", ("fp8e5", "fp8e5", "fp32"), (64, 16, 512), 64, "carried"),
        ("dot_e4m3_by_e5m2", ("fp8e4nv", "fp8e5", "fp32"), (64, 16, 128), 64, "carried"),
        ("dot_fp16_added", ("fp16", "fp16", "fp32"), (64, 16, 128), 32, "added"),
        ("dot_fp16_added_in_fp16", ("fp16", "fp16", "fp16"), (32, 16, 128), 32, "added"),
        ("dot_bf16_added", ("bf16", "bf16", "fp32"), (16, 16, 256), 16, "added"),
        ("dot_tf32_added", ("fp32", "fp32", "fp32"), (64, 16, 64), 16, "added"),
    ]:
        draws = Draws(name)
        a, b = draws.ordinary(types[0], m, k), draws.ordinary(types[1], n, k)
        yield looped(name, a, b, types[2], step, form)

    draws = Draws("matmuls")
    # With no cancellation, the accumulator's lost bits add up in one direction.
    a, b = (Tensor("fp8e4nv", draws.normal("fp8e4nv", rows, 512).data & 0x7F) for rows in (64, 16))
    yield looped("dot_e4m3_long_positive", a, b, "fp32", 128, "carried")
    a, b = (from_values("i8", [[-128] * 64, [127] * 64] * rows) for rows in (32, 8))
    yield looped("dot_int8_extremes", a, b, "i32", 32, "carried")
    a, b = draws.normal("fp16", 128, 64), draws.normal("fp16", 32, 64)
    yield looped("two_ctas_dot", a, b, "fp32", 32, "carried", num_ctas=2)
    a, b = draws.normal("fp16", 64, 128), draws.normal("fp16", 16, 128)
    yield looped("dot_large_shared_memory", a, b, "fp32", 128, "carried", num_stages=5)


def scaled_operand(draws: Draws, form: str, shape: list[int], packed_axis: int) -> Tensor:
    if form == "e2m1":
        shape[packed_axis] //= 2
        return draws.bits("u8", *shape)
    return draws.normal({"e4m3": "fp8e4nv", "e5m2": "fp8e5"}.get(form, form), *shape)


def scaled_dots() -> Iterator[Case]:
    m, n, k = 32, 32, 64
    for name, formats, scaled, along_k in [
        ("fp4_by_fp4", ("e2m1", "e2m1"), (True, True), (True, True)),
        ("fp4_packed_along_m", ("e2m1", "e4m3"), (True, True), (False, True)),
        ("fp4_packed_along_n", ("e5m2", "e2m1"), (True, True), (True, False)),
        ("e5m2_by_e5m2", ("e5m2", "e5m2"), (True, True), (True, True)),
        ("e4m3_by_bf16", ("e4m3", "bf16"), (True, False), (True, True)),
        ("fp16_by_fp4", ("fp16", "e2m1"), (False, True), (True, True)),
        ("nan_scale", ("e4m3", "e4m3"), (True, True), (True, True)),
    ]:
        draws = Draws(name)
        a = scaled_operand(draws, formats[0], [m, k], 1 if along_k[0] else 0)
        b = scaled_operand(draws, formats[1], [k, n], 0 if along_k[1] else 1)
        a_scale, b_scale = (draws.integers("u8", 123, 131, rows, k // 32) for rows in (m, n))
        if name == "nan_scale":
            a_scale.data[3, 1] = b_scale.data[20, 0] = 255
        inputs = [a, a_scale, b, b_scale]
        shapes = tuple(tensor.data.shape for tensor in inputs)
        arguments = [*inputs, output("fp32", m, n), shapes, formats, scaled, along_k]
        yield Case(f"dot_scaled_{name}", scaled_dot, (1,), arguments)


def cases() -> Iterator[Case]:
    yield from matmuls()
    yield from scaled_dots()
