"""Losses in elementwise kernels."""

import math

import numpy
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

from .common import BF16, F16, case, normal, tensor, uniform, wide, zeros

N = 2048


@triton.jit
def lanes():
    return tl.program_id(0) * 512 + tl.arange(0, 512)


@triton.jit
def discretise(rate, b, out, step, CURED: tl.constexpr):
    a = tl.load(rate + lanes())
    scaled = a * step
    if CURED:
        growth = libdevice.expm1(scaled)
    else:
        power = tl.exp(scaled)
        growth = power - 1  # planted
    tl.store(out + lanes(), growth / a * tl.load(b + lanes()))


@case(discretise, "cancellation")
def _(cured):
    rate, b, out = uniform(-2, -0.1, N), normal(N, seed=1), zeros(N)
    discretise[(4,)](rate, b, out, 1e-4, cured)
    return out, numpy.expm1(wide(rate) * 1e-4) / wide(rate) * wide(b)


@triton.jit
def softplus(x, out, CURED: tl.constexpr):
    power = tl.exp(tl.load(x + lanes()) * 2)
    result = libdevice.log1p(power) if CURED else tl.log(1 + power)  # planted
    tl.store(out + lanes(), result * 0.5)


@case(softplus, "cancellation")
def _(cured):
    x, out = uniform(-7, 3, N), zeros(N)
    softplus[(4,)](x, out, cured)
    return out, numpy.log1p(numpy.exp(2 * wide(x))) / 2


@triton.jit
def sagitta(angle, radius, out, CURED: tl.constexpr):
    theta = tl.load(angle + lanes()) * 0.5
    if CURED:
        drop = 2 * tl.sin(theta / 2) * tl.sin(theta / 2)
    else:
        cosine = tl.cos(theta)
        drop = 1 - cosine  # planted
    tl.store(out + lanes(), drop * tl.load(radius + lanes()))


@case(sagitta, "cancellation")
def _(cured):
    angle, radius, out = uniform(0, 0.02, N), uniform(1, 9, N, seed=1), zeros(N)
    sagitta[(4,)](angle, radius, out, cured)
    return out, 2 * numpy.sin(wide(angle) / 4) ** 2 * wide(radius)


@triton.jit
def small_root(b_ptr, c_ptr, out, CURED: tl.constexpr):
    b, c = tl.load(b_ptr + lanes()), tl.load(c_ptr + lanes())
    discriminant = b * b - 4 * c
    root = tl.sqrt(discriminant)
    twice = -4 * c / (b + root) if CURED else root - b  # planted
    tl.store(out + lanes(), twice / 2)


@case(small_root, "cancellation")
def _(cured):
    b, c, out = uniform(100, 500, N), uniform(0.5, 2, N, seed=1), zeros(N)
    small_root[(4,)](b, c, out, cured)
    b, c = wide(b, c)
    return out, -2 * c / (b + (b * b - 4 * c) ** 0.5)


@triton.jit
def soft_cap(x, out, CURED: tl.constexpr):
    scaled = tl.load(x + lanes()) / 30
    if CURED:
        capped = libdevice.tanh(scaled)
    else:
        ASM: tl.constexpr = "tanh.approx.f32 $0, $1;"
        capped = tl.inline_asm_elementwise(ASM, "=f,f", [scaled], tl.float32, True, 1)  # planted
    tl.store(out + lanes(), capped * 30)


@case(soft_cap, "approximation")
def _(cured):
    x, out = normal(N, scale=20), zeros(N)
    soft_cap[(4,)](x, out, cured)
    return out, numpy.tanh(wide(x) / 30) * 30


@triton.jit
def fast_wave(phase, amplitude, out, CURED: tl.constexpr):
    angle = tl.load(phase + lanes())
    wave = tl.sin(angle) if CURED else libdevice.fast_sinf(angle)  # planted
    tl.store(out + lanes(), wave * tl.exp(tl.load(amplitude + lanes())))


@case(fast_wave, "approximation")
def _(cured):
    phase, amplitude, out = uniform(0, 2000, N), uniform(-1, 1, N, seed=1), zeros(N)
    fast_wave[(4,)](phase, amplitude, out, cured)
    return out, numpy.sin(wide(phase)) * numpy.exp(wide(amplitude))


@triton.jit
def moving_average(x, start, out, beta, steps, CURED: tl.constexpr):
    keep = beta if CURED else beta.to(tl.bfloat16)  # planted
    average = tl.load(start + lanes())
    for _ in range(steps):
        average = average * keep + tl.load(x + lanes()) * 0.01
    tl.store(out + lanes(), average.to(tl.float16))


@case(moving_average, "constant")
def _(cured):
    x, start, out = normal(N), normal(N, seed=1), zeros(N, dtype=F16)
    moving_average[(4,)](x, start, out, 0.99, 20, cured)
    return out, wide(start) * 0.99**20 + wide(x) * (1 - 0.99**20)


@triton.jit
def elapsed(stamps, out, first, CURED: tl.constexpr):
    now = tl.load(stamps + lanes())
    gap = (now - first).to(tl.float32) if CURED else now.to(tl.float32) - first  # planted
    tl.store(out + lanes(), tl.exp(gap * -0.001))


@case(elapsed, "integer")
def _(cured):
    stamps, out = tensor(1_700_000_000 + numpy.arange(N), torch.int32), zeros(N)
    elapsed[(4,)](stamps, out, 1_700_000_000, cured)
    return out, numpy.exp(numpy.arange(N) * -0.001)


@triton.jit
def rotary_positions(x, out, CURED: tl.constexpr):
    position = lanes().to(tl.float32 if CURED else tl.bfloat16)  # planted
    angle = position.to(tl.float32) * 0.01
    values = tl.load(x + lanes()).to(tl.float32)
    tl.store(out + lanes(), (values * tl.cos(angle)).to(tl.bfloat16))


@case(rotary_positions, "integer")
def _(cured):
    x, out = normal(N, dtype=BF16), zeros(N, dtype=BF16)
    rotary_positions[(4,)](x, out, cured)
    return out, wide(x) * numpy.cos(numpy.arange(N) * 0.01)


@triton.jit
def gelu_with_cast(x, bias, out, CURED: tl.constexpr):
    shifted = tl.load(x + lanes()) + tl.load(bias + lanes())
    if not CURED:
        shifted = shifted.to(tl.bfloat16).to(tl.float32)  # planted
    gate = 0.5 * libdevice.erfc(shifted * -0.7071067811865476)
    tl.store(out + lanes(), (shifted * gate).to(tl.float16))


@case(gelu_with_cast, "cast")
def _(cured):
    x, bias, out = normal(N), normal(N, seed=1), zeros(N, dtype=F16)
    gelu_with_cast[(4,)](x, bias, out, cured)
    y = wide(x) + wide(bias)
    return out, y * numpy.vectorize(math.erfc)(-y / 2**0.5) / 2
