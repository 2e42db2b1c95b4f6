"""Losses in accumulators, reductions and normalisations."""

import numpy
import triton
import triton.language as tl

from .common import BF16, F16, F32, case, normal, softmax, uniform, wide, zeros


@triton.jit
def row_of(pointer, N: tl.constexpr):
    return pointer + tl.program_id(0) * N + tl.arange(0, N)


@triton.jit
def weighted_mean(x, w, out, rows, CURED: tl.constexpr):
    acc = tl.zeros((128,), tl.float32 if CURED else tl.bfloat16)
    for row in range(rows):
        term = tl.load(x + row * 128 + tl.arange(0, 128)).to(tl.float32) * tl.load(w + row)
        narrow = term.to(acc.dtype)
        acc += narrow  # planted
    tl.store(out + tl.arange(0, 128), (acc.to(tl.float32) / rows).to(tl.bfloat16))


@case(weighted_mean, "accumulator")
def _(cured):
    x, w, out = uniform(0, 1, 200, 128, dtype=BF16), uniform(0, 1, 200), zeros(128, dtype=BF16)
    weighted_mean[(1,)](x, w, out, 200, cured)
    return out, wide(w) @ wide(x) / 200


@triton.jit
def sum_of_halves(x, gate, out, CURED: tl.constexpr):
    values = tl.load(row_of(x, 1024))
    total = tl.sum(values.to(tl.float32) if CURED else values)  # planted
    scale = tl.sigmoid(tl.load(gate + tl.program_id(0)))
    tl.store(out + tl.program_id(0), total * scale)


@case(sum_of_halves, "reduction")
def _(cured):
    x, gate, out = normal(64, 1024, dtype=F16), normal(64), zeros(64)
    sum_of_halves[(64,)](x, gate, out, cured)
    return out, wide(x).sum(1) / (1 + numpy.exp(-wide(gate)))


@triton.jit
def decay_of_halves(x, out, CURED: tl.constexpr):
    rates = tl.load(row_of(x, 256))
    logs = tl.cumsum(rates.to(tl.float32) if CURED else rates)  # planted
    tl.store(row_of(out, 256), tl.exp(logs.to(tl.float32)).to(tl.float16))


@case(decay_of_halves, "reduction")
def _(cured):
    x, out = uniform(0, 0.06, 16, 256, dtype=F16), zeros(16, 256, dtype=F16)
    decay_of_halves[(16,)](x, out, cured)
    return out, numpy.exp(wide(x).cumsum(1))


@triton.jit
def scratch_sums(x, scratch, out, rows, CURED: tl.constexpr):
    lanes = tl.arange(0, 128)
    for row in range(rows):
        term = tl.exp(tl.load(x + row * 128 + lanes))
        partial = tl.load(scratch + lanes).to(tl.float32) + term
        tl.store(scratch + lanes, partial)  # planted
        tl.debug_barrier()
    tl.store(out + lanes, tl.log(tl.load(scratch + lanes).to(tl.float32)))


@case(scratch_sums, "memory")
def _(cured):
    x, scratch, out = normal(100, 128), zeros(128, dtype=F32 if cured else F16), zeros(128)
    scratch_sums[(1,)](x, scratch, out, 100, cured)
    return out, numpy.log(numpy.exp(wide(x)).sum(0))


@triton.jit
def recurrence(x, gates, out, steps, CURED: tl.constexpr):
    lanes = tl.arange(0, 64)
    state = tl.zeros((64,), tl.float32 if CURED else tl.float16)
    for step in range(steps):
        gate = tl.sigmoid(tl.load(gates + step * 64 + lanes))
        mixed = gate * state + (tl.load(x + step * 64 + lanes) * 0.5)
        state = mixed.to(state.dtype)  # planted
        tl.store(out + step * 64 + lanes, mixed.to(tl.float16))


@case(recurrence, "accumulator")
def _(cured):
    x, gates, out = normal(128, 64), normal(128, 64, mean=4, seed=1), zeros(128, 64, dtype=F16)
    recurrence[(1,)](x, gates, out, 128, cured)
    states = [0]
    for value, gate in zip(*wide(x, gates), strict=True):
        states.append(states[-1] / (1 + numpy.exp(-gate)) + value / 2)
    return out, numpy.array(states[1:])


@triton.jit
def layer_norm_one_pass(x, w, out, eps, CURED: tl.constexpr):
    values = tl.load(row_of(x, 512))
    mean = tl.sum(values) / 512
    centred = values - mean
    if CURED:
        variance = tl.sum(centred * centred) / 512
    else:
        mean_square = tl.sum(values * values) / 512
        variance = mean_square - mean * mean  # planted
    normed = centred * tl.rsqrt(variance + eps)
    tl.store(row_of(out, 512), normed * tl.load(w + tl.arange(0, 512)))


@case(layer_norm_one_pass, "cancellation")
def _(cured):
    x, w, out = normal(64, 512, mean=100), normal(512, seed=1), zeros(64, 512)
    layer_norm_one_pass[(64,)](x, w, out, 1e-5, cured)
    x = wide(x)
    return out, (x - x.mean(1, keepdims=True)) / (x.var(1, keepdims=True) + 1e-5) ** 0.5 * wide(w)


@triton.jit
def rms_norm_large(x, out, CURED: tl.constexpr):
    values = tl.load(row_of(x, 256))
    if CURED:
        values = values.to(tl.float32)
    squares = values * values  # planted
    scale = tl.rsqrt(tl.sum(squares.to(tl.float32)) / 256 + 1e-6)
    tl.store(row_of(out, 256), (values * scale).to(tl.float16))


def rms_norm(x, eps):
    return x / ((x * x).mean(1, keepdims=True) + eps) ** 0.5


@case(rms_norm_large, "overflow")
def _(cured):
    x, out = normal(32, 256, dtype=F16, scale=80), zeros(32, 256, dtype=F16)
    rms_norm_large[(32,)](x, out, cured)
    return out, rms_norm(wide(x), 1e-6)


@triton.jit
def gradient_norm(x, out, CURED: tl.constexpr):
    values = tl.load(row_of(x, 256))
    if CURED:
        values = values.to(tl.float32)
    squares = values * values  # planted
    total = tl.sum(squares.to(tl.float32))
    tl.store(out + tl.program_id(0), tl.sqrt(total).to(tl.float16))


@case(gradient_norm, "underflow")
def _(cured):
    x, out = normal(32, 256, dtype=F16, scale=2e-4), zeros(32, dtype=F16)
    gradient_norm[(32,)](x, out, cured)
    return out, numpy.linalg.norm(wide(x), axis=1)


@triton.jit
def softmax_without_maximum(x, out, CURED: tl.constexpr):
    scores = tl.load(row_of(x, 256)) * 1.5
    if CURED:
        scores -= tl.max(scores)
    powers = tl.exp(scores)  # planted
    total = tl.sum(powers)
    tl.store(row_of(out, 256), (powers / total).to(tl.bfloat16))


@case(softmax_without_maximum, "overflow")
def _(cured):
    x, out = normal(32, 256, scale=20), zeros(32, 256, dtype=BF16)
    softmax_without_maximum[(32,)](x, out, cured)
    return out, softmax(wide(x) * 1.5)


@triton.jit
def unit_vectors(x, out, CURED: tl.constexpr):
    values = tl.load(row_of(x, 64)).to(tl.float32)
    norm = tl.sqrt(tl.sum(values * values))
    if not CURED:
        norm = norm.to(tl.float16)
    safe = norm + 2e-8  # planted
    tl.store(row_of(out, 64), (values / safe).to(tl.float16))


@case(unit_vectors, "constant")
def _(cured):
    x, out = normal(16, 64, dtype=F16), zeros(16, 64, dtype=F16)
    x[3] = 0
    unit_vectors[(16,)](x, out, cured)
    return out, wide(x) / (numpy.linalg.norm(wide(x), axis=1, keepdims=True) + 2e-8)
