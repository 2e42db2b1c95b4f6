"""Further losses, of mixed kinds. They were written after the evaluation, as a test of it."""

import numpy
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

from .common import BF16, F16, F32, case, normal, softmax, tensor, uniform, wide, zeros
from .dots import tile
from .sums import row_of


@triton.jit
def scores_in_tf32(q, k, v, out, CURED: tl.constexpr):
    query = tl.load(tile(q, tl.program_id(0) * 32, 0, 32, 32, 32)) * 0.3
    keys = tl.load(tile(k, 0, 0, 32, 64, 32))
    scores = tl.dot(query, keys.T, input_precision="tf32x3" if CURED else "tf32")  # planted
    p = tl.exp2((scores - tl.max(scores, 1)[:, None]) * 1.4426950408889634)
    p = p / tl.sum(p, 1)[:, None]
    result = tl.dot(p, tl.load(tile(v, 0, 0, 32, 64, 32)), input_precision="tf32x3")
    tl.store(tile(out, tl.program_id(0) * 32, 0, 32, 32, 32), result)


@case(scores_in_tf32, "dot-inputs")
def _(cured):
    (q, k, v), out = (normal(64, 32, seed=seed) for seed in range(3)), zeros(64, 32)
    scores_in_tf32[(2,)](q, k, v, out, cured)
    return out, softmax(wide(q) @ wide(k).T * 0.3) @ wide(v)


@triton.jit
def online_denominator(x, out, N, CURED: tl.constexpr):
    row = x + tl.program_id(0) * N
    top = float("-inf")
    total = tl.zeros((), tl.float32 if CURED else tl.bfloat16)
    for start in range(0, N, 32):
        values = tl.load(row + start + tl.arange(0, 32)).to(tl.float32)
        new_top = tl.maximum(top, tl.max(values))
        block = tl.sum(tl.exp(values - new_top))
        total = (total * tl.exp(top - new_top) + block).to(total.dtype)  # planted
        top = new_top
    for start in range(0, N, 32):
        values = tl.load(row + start + tl.arange(0, 32)).to(tl.float32)
        result = tl.exp(values - top) / total
        tl.store(out + tl.program_id(0) * N + start + tl.arange(0, 32), result)


@case(online_denominator, "accumulator")
def _(cured):
    x, out = normal(32, 2048, dtype=BF16), zeros(32, 2048, dtype=BF16)
    online_denominator[(32,)](x, out, 2048, cured)
    return out, softmax(wide(x))


@triton.jit
def covariance(x, y, out, N, CURED: tl.constexpr):
    lanes = tl.program_id(0) * N + tl.arange(0, 128)
    shift_x = tl.load(x + tl.program_id(0) * N) if CURED else 0.0
    shift_y = tl.load(y + tl.program_id(0) * N) if CURED else 0.0
    sum_x, sum_y = tl.zeros((128,), tl.float32), tl.zeros((128,), tl.float32)
    sum_xy = tl.zeros((128,), tl.float32)
    for start in range(0, N, 128):
        a, b = tl.load(x + lanes + start) - shift_x, tl.load(y + lanes + start) - shift_y
        sum_x += a
        sum_y += b
        sum_xy += a * b
    mean_x = tl.sum(sum_x) / N
    mean_y = tl.sum(sum_y) / N
    mean_xy = tl.sum(sum_xy) / N
    result = mean_xy - mean_x * mean_y  # planted
    tl.store(out + tl.program_id(0), result * N / (N - 1))


@case(covariance, "cancellation")
def _(cured):
    x, out = normal(64, 1024, mean=300), zeros(64)
    y = x + normal(64, 1024, mean=-100, seed=1)
    covariance[(64,)](x, y, out, 1024, cured)
    return out, numpy.array([numpy.cov(a, b)[0, 1] for a, b in zip(*wide(x, y), strict=True)])


@triton.jit
def cross_entropy(x, labels, out, CURED: tl.constexpr):
    logits = tl.load(row_of(x, 512))
    top = tl.max(logits) if CURED else 0.0
    powers = tl.exp(logits.to(tl.float32) - top)
    stored = powers.to(tl.float16)  # planted
    total = tl.sum(stored.to(tl.float32))
    chosen = tl.load(x + tl.program_id(0) * 512 + tl.load(labels + tl.program_id(0)))
    tl.store(out + tl.program_id(0), (tl.log(total) + top - chosen).to(tl.float16))


@case(cross_entropy, "overflow")
def _(cured):
    x, out = normal(64, 512, dtype=F16, scale=3.5), zeros(64, dtype=F16)
    cross_entropy[(64,)](x, tensor(numpy.arange(64), torch.int32), out, cured)
    return out, -numpy.log(softmax(wide(x)).diagonal())


@triton.jit
def tanh_from_exp(x, gain, out, CURED: tl.constexpr):
    values = tl.load(row_of(x, 256)) * tl.load(gain + tl.program_id(0))
    up = tl.exp(values)
    down = tl.exp(-values)
    gap = 2 * libdevice.sinh(values) if CURED else up - down  # planted
    both = up + down
    tl.store(row_of(out, 256), gap / both)


@case(tanh_from_exp, "cancellation")
def _(cured):
    x, gain, out = normal(8, 256), uniform(1e-4, 1e-3, 8), zeros(8, 256)
    tanh_from_exp[(8,)](x, gain, out, cured)
    return out, numpy.tanh(wide(x) * wide(gain)[:, None])


@triton.jit
def embedding_gradient(grad, index, out, CURED: tl.constexpr):
    values = tl.load(row_of(grad, 64)).to(tl.float32)
    clipped = values / tl.maximum(1.0, tl.sqrt(tl.sum(values * values)) / 8)
    narrow = clipped.to(out.dtype.element_ty)
    row = out + tl.load(index + tl.program_id(0)) * 64
    tl.atomic_add(row + tl.arange(0, 64), narrow)  # planted


@case(embedding_gradient, "atomic")
def _(cured):
    grad, out = normal(512, 64, dtype=BF16), zeros(8, 64, dtype=F32 if cured else BF16)
    embedding_gradient[(512,)](grad, tensor(numpy.arange(512) % 8, torch.int32), out, cured)
    rows = wide(grad) / numpy.maximum(1, numpy.linalg.norm(wide(grad), axis=1, keepdims=True) / 8)
    return out, rows.reshape(64, 8, 64).sum(0)


@triton.jit
def rotary_frequencies(x, out, first, CURED: tl.constexpr):
    pairs = tl.arange(0, 32)
    frequency = tl.exp(pairs.to(tl.float32) * -0.28)
    if not CURED:
        frequency = frequency.to(tl.float16).to(tl.float32)  # planted
    angle = (first + tl.program_id(0)) * frequency
    row = tl.program_id(0) * 64 + pairs
    a, b = tl.load(x + row).to(tl.float32), tl.load(x + row + 32).to(tl.float32)
    tl.store(out + row, a * tl.cos(angle) - b * tl.sin(angle))
    tl.store(out + row + 32, a * tl.sin(angle) + b * tl.cos(angle))


@case(rotary_frequencies, "cast")
def _(cured):
    x, out = normal(64, 64, dtype=BF16), zeros(64, 64, dtype=BF16)
    rotary_frequencies[(64,)](x, out, 3000, cured)
    angle = numpy.outer(3000 + numpy.arange(64), numpy.exp(numpy.arange(32) * -0.28))
    turned = (wide(x)[:, :32] + 1j * wide(x)[:, 32:]) * numpy.exp(1j * angle)
    return out, numpy.hstack([turned.real, turned.imag])


@triton.jit
def second_moment(moment, grad, out, CURED: tl.constexpr):
    g = tl.load(row_of(grad, 256)).to(tl.float32)
    old = tl.load(row_of(moment, 256))
    rest = 1 - tl.full((), 0.999, tl.float64 if CURED else tl.float16)  # planted
    new = old * 0.999 + rest.to(tl.float32) * g * g
    tl.store(row_of(out, 256), tl.rsqrt(new + 1e-8).to(tl.bfloat16))


@case(second_moment, "constant")
def _(cured):
    moment, grad = uniform(1e-4, 1e-3, 8, 256), normal(8, 256, dtype=BF16)
    out = zeros(8, 256, dtype=BF16)
    second_moment[(8,)](moment, grad, out, cured)
    return out, (wide(moment) * 0.999 + 0.001 * wide(grad) ** 2 + 1e-8) ** -0.5


@triton.jit
def dequantised_product(a, b, bias, out, scale, K, CURED: tl.constexpr):
    acc = tl.zeros((32, 32), tl.int32)
    for k in range(0, K, 32):
        acc += tl.dot(tl.load(tile(a, 0, k, K, 32, 32)), tl.load(tile(b, k, 0, 32, 32, 32)))
    sums = acc.to(tl.float32 if CURED else tl.bfloat16)  # planted
    result = sums.to(tl.float32) * scale + tl.load(bias + tl.arange(0, 32))[None, :]
    tl.store(tile(out, 0, 0, 32, 32, 32), result.to(tl.float16))


@case(dequantised_product, "integer")
def _(cured):
    a, b = (uniform(-100, 100, *s, dtype=torch.int8, seed=s[0]) for s in ((32, 256), (256, 32)))
    bias, out = normal(32), zeros(32, 32, dtype=F16)
    dequantised_product[(1,)](a, b, bias, out, 3e-5, 256, cured)
    return out, wide(a) @ wide(b) * 3e-5 + wide(bias)


@triton.jit
def surprise(p, weight, out, CURED: tl.constexpr):
    chance = tl.load(row_of(p, 256))
    logs = tl.log(chance) if CURED else libdevice.fast_logf(chance)  # planted
    weighted = logs * tl.sqrt(tl.load(row_of(weight, 256)))
    tl.store(row_of(out, 256), -weighted / 3)


@case(surprise, "approximation")
def _(cured):
    p, weight, out = uniform(0.999, 1, 8, 256), uniform(1, 2, 8, 256, seed=1), zeros(8, 256)
    surprise[(8,)](p, weight, out, cured)
    return out, -numpy.log(wide(p)) * wide(weight) ** 0.5 / 3
