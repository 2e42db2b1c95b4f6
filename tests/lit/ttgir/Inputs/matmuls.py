"""Two matmuls, and the TTGIR that the installed Triton makes of them."""

import inspect

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends import compiler
from triton.compiler.compiler import ASTSource, make_backend

M, N, STEP = map(tl.constexpr, (128, 64, 32))


@triton.jit
def with_pointers(a, b, c, depth, specialize: tl.constexpr):
    rows, columns, ks = tl.arange(0, M)[:, None], tl.arange(0, N)[None, :], tl.arange(0, STEP)
    total = tl.zeros((M, N), tl.float32)
    for k in tl.range(0, depth, STEP, warp_specialize=specialize):
        left = tl.load(a + rows * depth + (k + ks)[None, :])
        total = tl.dot(left, tl.load(b + (k + ks)[:, None] * N + columns), total)
    tl.store(c + rows * N + columns, total)


@triton.jit
def with_descriptors(a, b, c, depth, specialize: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [M, depth], [depth, 1], [M, STEP])
    right = tl.make_tensor_descriptor(b, [depth, N], [N, 1], [STEP, N])
    result = tl.make_tensor_descriptor(c, [M, N], [N, 1], [M, N])
    total = tl.zeros((M, N), tl.float32)
    for k in tl.range(0, depth, STEP, warp_specialize=specialize):
        total = tl.dot(left.load([0, k]), right.load([k, 0]), total)
    result.store([0, 0], total)


def ttgir(kernel, capability, specialize):
    target = compiler.GPUTarget("cuda", capability, 32)
    backend = make_backend(target)
    options = backend.parse_options({"num_stages": 3})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    types = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "depth": "i32", "specialize": "constexpr"}
    hints = {(index,): [["tt.divisibility", 16]] for index in range(4)}
    source = ASTSource(kernel, types, {"specialize": specialize}, hints)
    arguments = [options, backend.get_codegen_implementation(options), backend.get_module_map()]
    if "target" in inspect.signature(source.make_ir).parameters:
        arguments.insert(0, target)
    module = source.make_ir(*arguments, context)
    module = backend.make_ttir(module, {}, options, capability)
    return str(backend.make_ttgir(module, {}, options, capability))
