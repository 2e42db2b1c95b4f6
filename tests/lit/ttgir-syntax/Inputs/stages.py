"""Writes the TTGIR that the installed Triton makes of some kernels, pass by pass, into a folder.

Of the passes' outputs it keeps the last, and each that has an op or a layout that is new.
"""

import inspect
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends import compiler
from triton.compiler.compiler import ASTSource, make_backend

RELEASE = tuple(map(int, triton.__version__.split(".")[:2]))


@triton.jit
def product(A, B, C, depth, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows, columns, inner = tl.arange(0, M), tl.arange(0, N), tl.arange(0, K)
    a = A + rows[:, None] * depth + inner[None, :]
    b = B + columns[:, None] * depth + inner[None, :]
    total = tl.zeros((M, N), tl.float32)
    for _ in range(0, depth, K):
        total = tl.dot(tl.load(a), tl.trans(tl.load(b)), total)
        a += K
        b += K
    tl.store(C + rows[:, None] * N + columns[None, :], total)


@triton.jit
def chain(A, B, C, depth, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    tile = tl.arange(0, M)[:, None] * K + tl.arange(0, K)[None, :]
    a = tl.load(A + tile)
    total = tl.zeros((M, K), tl.float32)
    for step in range(depth):
        b = tl.load(B + step * M * K + tile, mask=tile < depth, other=1)
        total += tl.dot(tl.dot(a, tl.trans(b)).to(b.dtype), b)
    tl.debug_barrier()
    tl.atomic_add(C + tile, total)


@triton.jit
def by_descriptors(A, B, C, depth, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    a = tl.make_tensor_descriptor(A, [M, depth], [depth, 1], [M, K])
    b = tl.make_tensor_descriptor(B, [N, depth], [depth, 1], [N, K])
    c = tl.make_tensor_descriptor(C, [M, N], [N, 1], [M, N])
    total = tl.zeros((M, N), tl.float32)
    for step in tl.range(0, depth, K, warp_specialize=True):
        total = tl.dot(a.load([0, step]), b.load([0, step]).T, total)
    c.store([0, 0], total)


@triton.jit
def scaled(A, B, C, depth, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows, columns, inner = tl.arange(0, M)[:, None], tl.arange(0, N), tl.arange(0, K)
    scales = A + rows * (K // 32) + tl.arange(0, K // 32)[None, :]
    total = tl.zeros((M, N), tl.float32)
    for step in range(depth):
        a = tl.load(A + step * M * K + rows * K + inner[None, :])
        b = tl.load(B + step * N * K + inner[:, None] * N + columns[None, :])
        left, right = tl.load(scales + step * M * K), tl.load(scales + step * N * K + 64)
        total = tl.dot_scaled(a, left, "e5m2", b, right, "e5m2", total)
    tl.store(C + rows * N + columns[None, :], total)


NVIDIA, AMD = ["cuda:80", "cuda:90", "cuda:100"], ["hip:gfx942", "hip:gfx950"]
# Kernel, type of its inputs, its sizes, options, targets, and the first release that has it.
CASES = [
    (product, "fp16", (128, 128, 64), {"num_stages": 3}, NVIDIA + AMD, (3, 1)),
    (product, "fp16", (256, 256, 64), {"num_warps": 8}, AMD, (3, 1)),
    (product, "fp32", (64, 64, 32), {}, ["cuda:80", "hip:gfx942"], (3, 1)),
    (product, "fp16", (256, 128, 64), {"num_ctas": 2}, ["cuda:90", "cuda:100"], (3, 1)),
    (chain, "bf16", (64, 64, 64), {}, NVIDIA + AMD, (3, 1)),
    (by_descriptors, "fp16", (128, 128, 64), {}, ["cuda:90", "cuda:100"], (3, 4)),
    (scaled, "u8", (128, 128, 128), {}, ["cuda:100", "hip:gfx950"], (3, 4)),
]


def backend_for(name):
    vendor, chip = name.split(":")
    target = compiler.GPUTarget(vendor, *((int(chip), 32) if vendor == "cuda" else (chip, 64)))
    triton.runtime.driver.set_active(SimpleNamespace(get_current_target=lambda: target))
    backend, context = make_backend(target), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    return backend, context


def stages_of(backend, options):
    stages = {}
    language = [compiler.Language.TRITON] if hasattr(compiler, "Language") else []
    backend.add_stages(stages, options, *language)
    return stages


def frontend(kernel, element, sizes, backend, options, context):
    types = {"A": f"*{element}", "B": f"*{element}", "C": "*fp32", "depth": "i32"}
    constants = dict(zip("MNK", sizes, strict=True))
    arguments = [options, backend.get_codegen_implementation()] if RELEASE < (3, 3) else []
    if RELEASE < (3, 3):
        hints = triton.compiler.AttrsDescriptor((0, 1, 2, 3), ())
        source = ASTSource(kernel, dict(enumerate(types.values())), constants, hints)
        return source.make_ir(*arguments, context)
    hints = {(index,): [["tt.divisibility", 16]] for index in range(4)}
    if backend.target.backend == "hip":
        hints[(0,)].append(["tt.pointer_range", 32])
        hints[(2,)].append(["tt.pointer_range", 32])
    source = ASTSource(kernel, types | dict.fromkeys("MNK", "constexpr"), constants, hints)
    arguments = [options, backend.get_codegen_implementation(options), backend.get_module_map()]
    if "target" in inspect.signature(source.make_ir).parameters:
        arguments.insert(0, backend.target)
    return source.make_ir(*arguments, context)


def passes_over(module, stage, metadata, log):
    """The module before each pass of the stage, and after the last."""
    saved = os.dup(2)
    os.environ["MLIR_ENABLE_DUMP"] = "1"
    with log.open("w") as file:
        os.dup2(file.fileno(), 2)
        try:
            last = stage(module, metadata)
        finally:
            os.dup2(saved, 2)
            del os.environ["MLIR_ENABLE_DUMP"]
    chunks = re.split(r"(?m)^// -----// .*\n", log.read_text())
    return [text for text in chunks if "num-warps" in text], str(last)


def write_stages(folder):
    folder.mkdir(parents=True, exist_ok=True)
    seen = set()
    for number, (kernel, element, sizes, wishes, targets, since) in enumerate(CASES):
        for name in targets:
            if since > RELEASE or (name in ("cuda:100", "hip:gfx950") and RELEASE < (3, 3)):
                continue
            backend, context = backend_for(name)
            options = backend.parse_options(wishes)
            stages, metadata = stages_of(backend, options), dict(options.__dict__)
            module = frontend(kernel, element, sizes, backend, options, context)
            module = stages["ttir"](module, metadata)
            stem = f"{kernel.__name__}{number}-{name.replace(':', '')}"
            try:
                earlier, last = passes_over(module, stages["ttgir"], metadata, folder / "log")
            except RuntimeError:
                print(f"{stem}: this Triton cannot compile it")
                continue
            for index, text in enumerate(earlier):
                names = set(re.findall(r"\b(?:ttg|ttng|nvws|amdg|amdgpu|rocdl)\.[\w.]+", text))
                if not names <= seen:
                    (folder / f"{stem}.{index:02}.ttgir").write_text(text)
                seen |= names
            (folder / f"{stem}.last.ttgir").write_text(last)


if __name__ == "__main__":
    write_stages(Path(sys.argv[1]))
