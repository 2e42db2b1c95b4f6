"""The kernels that speed.py times."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from __future__ import annotations

import triton
import triton.language as tl


@triton.jit
def scaled_add(x, y, out, size):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    inside = index < size
    tl.store(out + index, 3 * tl.load(x + index, inside) + tl.load(y + index, inside), inside)


@triton.jit
def softmax(x, out, width):
    column = tl.arange(0, 1024)
    inside, index = column < width, tl.program_id(0) * width + column
    row = tl.load(x + index, inside, float("-inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + index, weights / tl.sum(weights), inside)


@triton.jit
def layer_norm(tokens, table, out, width):
    column, position = tl.arange(0, 1024), tl.program_id(0)
    inside = column < width
    row = tl.load(table + width * tl.load(tokens + position) + column, inside, 0.0)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    scale = tl.rsqrt(1e-5 + tl.sum(centred * centred) / width)
    tl.store(out + width * position + column, scale * centred, inside)


@triton.jit
def pool(count_a, mean_a, squares_a, count_b, mean_b, squares_b):
    count, step = count_a + count_b, mean_b - mean_a
    share = count_b / count
    return count, mean_a + share * step, squares_a + squares_b + step * step * count_a * share


@triton.jit
def welford(x, out):
    row = tl.load(x + 512 * tl.program_id(0) + tl.arange(0, 512))
    ones = tl.full(row.shape, 1.0, tl.float32)
    count, _, squares = tl.reduce((ones, row, tl.zeros_like(row)), 0, pool)
    tl.store(out + tl.program_id(0), squares / count)


@triton.jit
def matmul(left, right, out, SIZE: tl.constexpr):
    rows = (64 * tl.program_id(0) + tl.arange(0, 64))[:, None]
    columns = (64 * tl.program_id(1) + tl.arange(0, 64))[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, SIZE, 32):
        inner = first + tl.arange(0, 32)
        a = tl.load(left + SIZE * rows + inner[None, :])
        total = tl.dot(a, tl.load(right + SIZE * inner[:, None] + columns), total)
    tl.store(out + SIZE * rows + columns, total)


@triton.jit
def attention(queries, keys, values, out, LENGTH: tl.constexpr):
    block = 64 * tl.arange(0, 64)[:, None] + tl.arange(0, 64)[None, :]
    head = 64 * LENGTH * tl.program_id(1) + block
    own = head + 64 * 64 * tl.program_id(0)
    query = tl.load(queries + own)
    peak = tl.full((64,), float("-inf"), tl.float32)
    mass = tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, 64 * LENGTH, 64 * 64):
        scores = 0.125 * tl.dot(query, tl.load(keys + head + first).T)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        value = tl.load(values + head + first)
        total = tl.dot(weights.to(tl.float16), value, total * fade[:, None])
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + own, total / mass[:, None])


@triton.jit
def gather(positions, table, out):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    tl.store(out + index, tl.load(table + tl.load(positions + index)))


@triton.jit
def running_sum(x, out):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    tl.store(out + index, tl.cumsum(tl.load(x + index)))


@triton.jit
def scatter_add(bins, x, out):
    index = tl.arange(0, 1024) + 1024 * tl.program_id(0)
    tl.atomic_add(out + tl.load(bins + index), tl.load(x + index))


@triton.jit
def increment(x, out):
    index = tl.arange(0, 4) + 4 * tl.program_id(0)
    tl.store(out + index, tl.load(x + index) + 1)


@triton.jit
def add(x, y, out, size, BLOCK: tl.constexpr):
    index = BLOCK * tl.program_id(0) + tl.arange(0, BLOCK)
    inside = index < size
    tl.store(out + index, tl.load(x + index, inside) + tl.load(y + index, inside), inside)


@triton.jit
def masked_matmul(left, right, out, size, TILE: tl.constexpr, SPLITS: tl.constexpr):
    """The third axis of the grid splits K. Rows and columns past the end wrap around."""
    rows = TILE * tl.program_id(0) + tl.arange(0, TILE)
    columns = TILE * tl.program_id(1) + tl.arange(0, TILE)
    inner = 32 * tl.program_id(2) + tl.arange(0, 32)
    left += size * (rows % size)[:, None] + inner[None, :]
    right += size * inner[:, None] + (columns % size)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for done in range(0, size, 32 * SPLITS):
        a = tl.load(left, inner[None, :] < size - done, 0.0)
        total = tl.dot(a, tl.load(right, inner[:, None] < size - done, 0.0), total)
        left += 32 * SPLITS
        right += 32 * SPLITS * size
    out += size * rows[:, None] + columns[None, :]
    inside = (rows < size)[:, None] & (columns < size)[None, :]
    if SPLITS == 1:
        tl.store(out, total.to(out.dtype.element_ty), inside)
    else:
        tl.atomic_add(out, total, inside)


@triton.jit
def softmax_in_place(out, width, BLOCK: tl.constexpr):
    row = out + width * tl.program_id(0)
    peak, mass = float("-inf"), 0.0
    for first in range(0, width, BLOCK):
        column = first + tl.arange(0, BLOCK)
        part = tl.load(row + column, column < width, float("-inf"))
        higher = tl.maximum(peak, tl.max(part))
        peak, mass = higher, mass * tl.exp(peak - higher) + tl.sum(tl.exp(part - higher))
    for first in range(0, width, BLOCK):
        column = first + tl.arange(0, BLOCK)
        part = tl.load(row + column, column < width, 0.0)
        tl.store(row + column, tl.exp(part - peak) / mass, column < width)


@triton.jit
def acquire(lock):
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass


@triton.jit
def release(lock):
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def add_under_locks(x, locks, out, GROUPS: tl.constexpr, WIDTH: tl.constexpr):
    column, group = tl.arange(0, WIDTH), tl.program_id(0) % GROUPS
    row = tl.load(x + WIDTH * tl.program_id(0) + column)
    out += WIDTH * group + column
    acquire(locks + group)
    tl.store(out, tl.load(out) + row)
    release(locks + group)


@triton.jit
def scatter_rows(bins, x, out, WIDTH: tl.constexpr):
    column, row = tl.arange(0, WIDTH), tl.program_id(0)
    tl.atomic_add(out + WIDTH * tl.load(bins + row) + column, tl.load(x + WIDTH * row + column))


@triton.jit
def recurrence(decay, x, out, steps, width):
    index = 64 * tl.program_id(0) + tl.arange(0, 64)
    state = tl.zeros((64,), tl.float32)
    for step in range(steps):
        at = width * step + index
        state = tl.load(decay + at) * state + tl.load(x + at)
        tl.store(out + at, state)


@triton.jit
def layer_norm_backward(
    x,
    slope,
    weight,
    means,
    scales,
    sums,
    locks,
    out,
    width,
    GROUPS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """`sums` gets the gradients of the weight and the bias for each group of rows. A count beside
    each lock says whether its group has any yet."""
    row, column = tl.program_id(0), tl.arange(0, BLOCK)
    inside, index = column < width, width * row + column
    scale = tl.load(scales + row)
    centred = tl.load(x + index, inside, 0.0).to(tl.float32) - tl.load(means + row)
    normal = tl.where(inside, scale * centred, 0.0)
    incoming = tl.load(slope + index, inside, 0.0).to(tl.float32)
    weighted = incoming * tl.load(weight + column, inside, 0.0).to(tl.float32)
    along = normal * tl.sum(normal * weighted) + tl.sum(weighted)
    tl.store(out + index, scale * (weighted - along / width), inside)

    group = row % GROUPS
    own, count = sums + 2 * width * group + column, locks + GROUPS + group
    of_weight, of_bias = (incoming * normal).to(tl.float16), incoming.to(tl.float16)
    acquire(locks + group)
    if tl.load(count) == 0:
        tl.atomic_xchg(count, 1)
    else:
        of_weight += tl.load(own, inside)
        of_bias += tl.load(own + width, inside)
    tl.store(own, of_weight, inside)
    tl.store(own + width, of_bias, inside)
    release(locks + group)


@triton.jit
def transpose(x, out, size):
    rows = (32 * tl.program_id(0) + tl.arange(0, 32))[:, None]
    columns = (32 * tl.program_id(1) + tl.arange(0, 32))[None, :]
    inside = (rows < size) & (columns < size)
    tl.store(out + size * rows + columns, tl.load(x + size * columns + rows, inside), inside)


@triton.jit
def short_rows(x, out):
    index = 8 * (128 * tl.program_id(0) + tl.arange(0, 128))[:, None] + tl.arange(0, 8)[None, :]
    rows = tl.load(x + index)
    tl.store(out + index, rows * tl.rsqrt(tl.sum(rows * rows, 1))[:, None])


@triton.jit
def swiglu(gate, x, out, size):
    index = 2048 * tl.program_id(0).to(tl.int64) + tl.arange(0, 2048)
    inside = index < size
    opening = tl.load(gate + index, inside).to(tl.float32)
    gated = (opening * tl.sigmoid(opening)).to(tl.bfloat16) * tl.load(x + index, inside)
    tl.store(out + index, gated, inside)
