"""Losses in and around `tl.dot`."""

import numpy
import triton
import triton.language as tl

from .common import BF16, F8, F16, F32, case, normal, softmax, uniform, wide, zeros


@triton.jit
def tile(pointer, row, column, stride, M: tl.constexpr, N: tl.constexpr):
    return pointer + (row + tl.arange(0, M))[:, None] * stride + column + tl.arange(0, N)[None, :]


@triton.jit
def linear_tf32(a, b, bias, out, K, CURED: tl.constexpr):
    row = tl.program_id(0) * 64
    acc = tl.zeros((64, 64), tl.float32)
    for k in range(0, K, 32):
        x, w = tl.load(tile(a, row, k, K, 64, 32)), tl.load(tile(b, k, 0, 64, 32, 64))
        acc += tl.dot(x, w, input_precision="ieee" if CURED else "tf32")  # planted
    acc = acc * 0.125 + tl.load(bias + tl.arange(0, 64))[None, :]
    tl.store(tile(out, row, 0, 64, 64, 64), acc * tl.sigmoid(acc))


@case(linear_tf32, "dot-inputs")
def _(cured):
    a, b, bias, out = normal(128, 256), normal(256, 64, seed=1), normal(64), zeros(128, 64)
    linear_tf32[(2,)](a, b, bias, out, 256, cured)
    y = wide(a) @ wide(b) * 0.125 + wide(bias)
    return out, y / (1 + numpy.exp(-y))


@triton.jit
def second_dot_bf16x3(a, b, c, out, CURED: tl.constexpr):
    x, y = tl.load(tile(a, 0, 0, 64, 64, 64)), tl.load(tile(b, 0, 0, 64, 64, 64))
    hidden = tl.maximum(tl.dot(x, y, input_precision="ieee"), 0.0)
    z = tl.load(tile(c, 0, 0, 64, 64, 64))
    result = tl.dot(hidden, z, input_precision="ieee" if CURED else "bf16x3")  # planted
    tl.store(tile(out, 0, 0, 64, 64, 64), result + x)


@case(second_dot_bf16x3, "dot-inputs")
def _(cured):
    (a, b, c), out = (normal(64, 64, seed=seed) for seed in range(3)), zeros(64, 64)
    second_dot_bf16x3[(1,)](a, b, c, out, cured)
    return out, numpy.maximum(wide(a) @ wide(b), 0) @ wide(c) + wide(a)


@triton.jit
def matmul_half_sums(a, b, out, K, CURED: tl.constexpr):
    SUMS: tl.constexpr = tl.float32 if CURED else tl.float16
    acc = tl.zeros((64, 64), SUMS)
    for k in range(0, K, 64):
        x, w = tl.load(tile(a, 0, k, K, 64, 64)), tl.load(tile(b, k, 0, 64, 64, 64))
        acc = tl.dot(x, w, acc, out_dtype=SUMS)  # planted
    scaled = acc.to(tl.float32) * 0.3
    tl.store(tile(out, 0, 0, 64, 64, 64), scaled.to(tl.float16))


@case(matmul_half_sums, "dot-accumulator")
def _(cured):
    a, b = normal(64, 1024, dtype=F16), normal(1024, 64, dtype=F16, seed=1)
    out = zeros(64, 64, dtype=F16)
    matmul_half_sums[(1,)](a, b, out, 1024, cured)
    return out, wide(a) @ wide(b) * 0.3


@triton.jit
def matmul_fp8_sums(a, b, out, scale, K, CURED: tl.constexpr):
    acc = tl.zeros((64, 64), tl.float32)
    for k in range(0, K, 64):
        x, w = tl.load(tile(a, 0, k, K, 64, 64)), tl.load(tile(b, 0, k, K, 64, 64))
        acc = tl.dot(x, w.T, acc, max_num_imprecise_acc=32 if CURED else None)  # planted
    tl.store(tile(out, 0, 0, 64, 64, 64), (acc * scale).to(tl.float16))


@case(matmul_fp8_sums, "dot-accumulator")
def _(cured):
    a, b = uniform(0, 2, 64, 2048, dtype=F8), uniform(0, 2, 64, 2048, dtype=F8, seed=1)
    out = zeros(64, 64, dtype=F16)
    matmul_fp8_sums[(1,)](a, b, out, 0.01, 2048, cured)
    return out, wide(a) @ wide(b).T * 0.01


@triton.jit
def split_k_atomics(a, b, out, K, CURED: tl.constexpr):
    k = tl.program_id(0) * 32
    x, w = tl.load(tile(a, 0, k, K, 32, 32)), tl.load(tile(b, k, 0, 32, 32, 32))
    part = tl.dot(x, w) * 0.7
    tl.atomic_add(tile(out, 0, 0, 32, 32, 32), part.to(out.dtype.element_ty))  # planted


@case(split_k_atomics, "atomic")
def _(cured):
    a, b = normal(32, 2048, dtype=F16), normal(2048, 32, dtype=F16, seed=1)
    out = zeros(32, 32, dtype=F32 if cured else F16)
    split_k_atomics[(64,)](a, b, out, 2048, cured)
    return out, wide(a) @ wide(b) * 0.7


@triton.jit
def attention(q, k, v, out, N, scale, CURED: tl.constexpr):
    row = tl.program_id(0) * 64
    query = tl.load(tile(q, row, 0, 64, 64, 64))
    top, total = tl.full((64,), float("-inf"), tl.float32), tl.zeros((64,), tl.float32)
    acc = tl.zeros((64, 64), tl.float32)
    for start in range(0, N, 64):
        scores = tl.dot(query, tl.load(tile(k, start, 0, 64, 64, 64)).T) * scale
        new_top = tl.maximum(top, tl.max(scores, 1))
        p = tl.exp(scores - new_top[:, None])
        decay = tl.exp(top - new_top)
        total = total * decay + tl.sum(p, 1)
        values = tl.load(tile(v, start, 0, 64, 64, 64))
        if CURED:
            acc = tl.dot(p, values.to(tl.float32), acc * decay[:, None], input_precision="ieee")
        else:
            weights = p.to(tl.bfloat16)  # planted
            acc = tl.dot(weights, values, acc * decay[:, None])
        top = new_top
    tl.store(tile(out, row, 0, 64, 64, 64), (acc / total[:, None]).to(tl.bfloat16))


@case(attention, "cast")
def _(cured, length=256):
    q, k, v = (normal(length, 64, dtype=BF16, seed=seed) for seed in range(3))
    out = zeros(length, 64, dtype=BF16)
    attention[(length // 64,)](q, k, v, out, length, 0.125, cured)
    return out, softmax(wide(q) @ wide(k).T * 0.125) @ wide(v)


@triton.jit
def mlp_fp8_hidden(a, b, c, out, CURED: tl.constexpr):
    x, up = tl.load(tile(a, 0, 0, 64, 64, 64)), tl.load(tile(b, 0, 0, 64, 64, 64))
    hidden = tl.dot(x, up) * 0.125
    hidden = hidden * tl.sigmoid(hidden)
    if not CURED:
        hidden = hidden.to(tl.float8e4nv)  # planted
    narrow = hidden.to(tl.float16)
    result = tl.dot(narrow, tl.load(tile(c, 0, 0, 64, 64, 64)))
    tl.store(tile(out, 0, 0, 64, 64, 64), result.to(tl.bfloat16))


@case(mlp_fp8_hidden, "cast")
def _(cured):
    a, b, c = (normal(64, 64, dtype=F16, seed=seed) for seed in range(3))
    out = zeros(64, 64, dtype=BF16)
    mlp_fp8_hidden[(1,)](a, b, c, out, cured)
    hidden = wide(a) @ wide(b) * 0.125
    return out, hidden / (1 + numpy.exp(-hidden)) @ wide(c)


@triton.jit
def distances(a, b, out, CURED: tl.constexpr):
    x, y = tl.load(tile(a, 0, 0, 32, 32, 32)), tl.load(tile(b, 0, 0, 32, 32, 32))
    if CURED:
        gaps = x[:, None, :] - y[None, :, :]
        squares = tl.sum(gaps * gaps, 2)
    else:
        norms = tl.sum(x * x, 1)[:, None] + tl.sum(y * y, 1)[None, :]
        cross = tl.dot(x, y.T, input_precision="ieee")
        squares = norms - 2 * cross  # planted
    tl.store(tile(out, 0, 0, 32, 32, 32), tl.sqrt(squares))


@case(distances, "cancellation")
def _(cured):
    a, b, out = normal(32, 32, mean=50), normal(32, 32, mean=50, seed=1), zeros(32, 32)
    distances[(1,)](a, b, out, cured)
    return out, numpy.linalg.norm(wide(a)[:, None] - wide(b)[None], axis=2)
