"""Kernels that between them make Triton's frontend emit every op of TTIR.

Each takes 1024 floats X, 1024 integers K, room for 1024 floats Y and the number n = 5.
"""

import triton
import triton.language as tl
from triton.language.extra import libdevice

KERNELS = []


def kernel(needs=lambda: True, **extra_types):
    def register(function):
        if needs():
            KERNELS.append((triton.jit(function), extra_types))
        return function

    return register


def has(name):
    return lambda: hasattr(tl, name)


def since(*release):
    return lambda: tuple(int(part) for part in triton.__version__.split(".")[:2]) >= release


@triton.jit
def square(P):
    return P + tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]


@kernel()
def integers(X, K, Y, n):
    i = tl.max_contiguous(tl.multiple_of(tl.program_id(0) * 64 + tl.arange(0, 64), 64), 64)
    k = tl.load(K + i, cache_modifier=".cg")
    u = k.to(tl.uint32)
    tl.assume(n > 0)
    tl.device_assert(k < 1000, "small")
    s = k // n + k % n + (k << 2) + (k >> 1) + tl.abs(k) + tl.minimum(k, n) + tl.maximum(k, n)
    t = u // 3 + u % 3 + (u >> 1) + tl.umulhi(u, u) + tl.minimum(u, 7) + tl.maximum(u, 7)
    r = (s ^ t.to(tl.int32)) | (k & 6) - tl.num_programs(1) + (k < 3).to(tl.int8)
    tl.store(Y + i, r.to(tl.int16).to(tl.float32) + u.to(tl.float32), cache_modifier=".wt")


@kernel()
def floats(X, K, Y, n):
    i = tl.arange(0, 64)
    x = tl.load(X + i, mask=i < 60, other=1.0, eviction_policy="evict_last")
    a = tl.abs(x) + 1
    y = tl.exp(x) + tl.exp2(x) + tl.log(a) + tl.log2(a) + tl.sin(x) + tl.cos(x) + tl.erf(x)
    y += tl.sqrt(a) + tl.sqrt_rn(a) + tl.rsqrt(a) + tl.floor(x) + tl.ceil(x) + tl.div_rn(x, a)
    y += tl.fma(x, a, -x) + x / a + x % a + x / 4.0 + libdevice.tanh(x) + tl.clamp(x, -1, 1)
    y += tl.maximum(x, a) + tl.minimum(x, a, tl.PropagateNan.ALL) + tl.where(x < 0, x, a)
    y += tl.minimum(x, a) + tl.maximum(x, a, tl.PropagateNan.ALL)
    tl.store(Y + i, y, eviction_policy="evict_first")


@kernel()
def casts(X, K, Y, n):
    i = tl.arange(0, 64)
    x = tl.load((X.to(tl.int64) + 16).to(tl.pointer_type(tl.float32)) + i, volatile=True)
    y = x.to(tl.float8e4nv).to(tl.float32) + x.to(tl.float8e5, "rtz").to(tl.float32)
    y += x.to(tl.bfloat16) + x.to(tl.float16, "rtz") + x.to(tl.float64).to(tl.float32)
    y += x.to(tl.int32) + tl.abs(x).to(tl.uint8) + (x.to(tl.int32, bitcast=True) & 3)
    y += tl.load(K.to(tl.pointer_type(tl.int8)) + i)
    k = tl.inline_asm_elementwise("add.s32 $0, $1, $1;", "=r,r", [i], tl.int32, True, 1)
    tl.store(Y + i, y + k)


@kernel()
def shapes(X, K, Y, n):
    x = tl.load(square(X))
    left, right = tl.split(tl.reshape(tl.trans(x), (32, 16, 2)))
    y = tl.reshape(tl.permute(tl.join(right, left), (2, 0, 1)), (32, 32))
    y = tl.gather(y, tl.load(square(K)) & 31, 1)
    k = tl.load(K + tl.arange(0, 16)) & 31
    y += tl.histogram(k, 32)[None, :] + tl.sum(tl.cat(k, k, can_reorder=True))
    tl.store(square(Y), y + tl.max(tl.reshape(x, (1024,), can_reorder=True)))


@kernel(since(3, 5))
def newer_shapes(X, K, Y, n):
    i = tl.arange(0, 32)
    one = tl.load(K + tl.arange(0, 1)).item()
    tl.store(Y + i, tl.histogram(tl.load(K + i) & 31, 32, mask=i < n) + one)


@triton.jit
def compose(a, b, c, d):
    return a * c, b * c + d


@kernel()
def combiners(X, K, Y, n):
    k = tl.load(square(K))
    _, b = tl.associative_scan((k & 1, k + 1), 1, compose, reverse=True)
    tl.store(square(Y), b + tl.argmax(k, 0)[None, :] + tl.cumsum(k, 0) + tl.xor_sum(k))


@triton.jit
def order(a, b):
    if a < b:
        return a, b
    return b, a


@kernel(has("map_elementwise"))
def maps(X, K, Y, n):
    i = tl.arange(0, 64)
    k = tl.load(K + i)
    low, high = tl.map_elementwise(order, k, i)
    (pairs,) = tl.map_elementwise(order, k, pack=2)
    tl.store(Y + i, high - low + pairs)


@kernel()
def dots(X, K, Y, n):
    k = tl.load(square(K))
    x = k.to(tl.float32)
    y = tl.dot(x, x) + tl.dot(x, x, input_precision="ieee") + tl.dot(k.to(tl.int8), k.to(tl.int8))
    y = tl.dot(x, x, y, input_precision="tf32x3") + tl.dot(x.to(tl.float8e5), x.to(tl.float8e4nv))
    h = tl.reshape(tl.join(x, x), (2, 32, 32)).to(tl.float16)
    tl.store(square(Y), y + tl.sum(tl.dot(h, h), 0))


@kernel()
def scaled_dots(X, K, Y, n):
    k = tl.load(square(K)).to(tl.uint8) & 63
    scales = tl.full((32, 2), 127, tl.uint8)
    y = tl.dot_scaled(k, scales, "e2m1", k, scales, "e2m1")
    b = k.to(tl.bfloat16)
    y += tl.dot_scaled(b, None, "bf16", k, tl.full((32, 1), 128, tl.uint8), "e4m3", fast_math=True)
    tl.store(square(Y), y)


@triton.jit(noinline=True)
def sign(n):
    if n < 0:
        return -1
    return 1


@kernel()
def control(X, K, Y, n):
    if n == 0:
        return
    total = sign(n)
    for i in tl.range(0, n, num_stages=2):
        if i % 2 == 0:
            total += i
        else:
            total *= 2
    for i in range(n, 0, -1):
        total += i
    while total > 9:
        total //= 3
    tl.device_print("total", total, tl.arange(0, 2))
    tl.device_print("done")
    tl.store(Y, total)


@kernel()
def atomics(X, K, Y, n):
    i = tl.arange(0, 8)
    old = tl.atomic_add(K + i, i, mask=i < 8) + tl.atomic_and(K + 8 + i, i, sem="relaxed")
    old += tl.atomic_or(K + 16 + i, i, scope="cta") + tl.atomic_xor(K + 24 + i, i, scope="sys")
    old += tl.atomic_min(K + 32 + i, i, sem="acquire") + tl.atomic_xchg(K + 40, n, sem="release")
    old += tl.atomic_cas(K + 48 + i, i, i + 1) + tl.atomic_max(K + 56 + i, i)
    tl.debug_barrier()
    tl.atomic_max(Y + 8 + i, 2.0)
    tl.atomic_min(Y + 16 + i, -2.0)
    tl.atomic_add(Y + i, old.to(tl.float32))


@kernel(has("atomic_poll"))
def newest_ops(X, K, Y, n):
    i = tl.arange(0, 8)
    tl.extra.cuda.gdc_wait()
    tl.atomic_store(K + i, i, mask=i < 8)
    tl.debug_barrier()
    seen = tl.atomic_poll(K + i, i) & tl.atomic_poll(K, 0, timeout_ns=100)
    x = tl.fdiv(tl.load(X + i), 4.0, approx=True)
    tl.store(Y + i, x + seen + tl.atomic_load(K + i, mask=i < 8) + tl.atomic_load(K))
    tl.extra.cuda.gdc_launch_dependents()


@kernel(lambda: not since(3, 9)())
def block_pointers(X, K, Y, n):
    source = tl.make_block_ptr(X, (30, 30), (32, 1), (0, 0), (8, 32), (1, 0))
    total = tl.zeros((8, 32), tl.float32)
    for _ in range(n):
        total += tl.load(source, boundary_check=(0, 1), padding_option="zero")
        source = tl.advance(source, (8, 0))
    target = tl.make_block_ptr(Y, (n, 32), (32, 1), (0, 0), (8, 32), (1, 0))
    tl.store(target, total, boundary_check=(0,))


make_descriptor = getattr(tl, "make_tensor_descriptor", None) or (
    tl._experimental_make_tensor_descriptor
)


@kernel()
def descriptors(X, K, Y, n):
    source = make_descriptor(X, [n, 30], [32, 1], [8, 32])
    source_rows = make_descriptor(X, [n, 30], [32, 1], [1, 32])
    target = make_descriptor(Y, [8, 32], [32, 1], [8, 32])
    target_rows = make_descriptor(Y, [32, 32], [32, 1], [1, 32])
    target.store([0, 0], source.load([1, 4]))
    rows = tl.arange(0, 8)
    target_rows.scatter(source_rows.gather(7 - rows, 0), rows + 16, 0)


@kernel(since(3, 5))
def newer_descriptors(X, K, Y, n):
    source = tl.make_tensor_descriptor(X, [2, n, 30], [512, 32, 1], [1, 8, 32], "nan")
    x = source.load([1, 0, 0]).reshape(8, 32)
    tl.make_tensor_descriptor(Y, [8, 32], [32, 1], [8, 32]).atomic_add([0, 0], x)
    unsigned = K.to(tl.pointer_type(tl.uint32))
    target = tl.make_tensor_descriptor(unsigned, [32], [1], [32])
    target.atomic_min([0], tl.full((32,), 3, tl.uint32))


@kernel(since(3, 4), X="tensordesc<fp32[8,32]>")
def host_descriptor(X, K, Y, n):
    tl.store(Y + tl.arange(0, 256), X.load([n, 0]).reshape(256) + X.shape[0])
