# Made-up launches of typical kernels, with no names in the IR, held to what each kernel is for.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/../cli/Inputs %python %s %t
import json
import re
import struct
import sys
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from harness import expect
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import ASTSource, make_backend

scratch = Path(sys.argv[1])
TARGET = GPUTarget("cuda", 90, 32)
backend = make_backend(TARGET)
options = backend.parse_options({})
context = ir.context()
ir.load_dialects(context)
backend.load_dialects(context)
DTYPES = {"F16": np.float16, "F32": np.float32, "I32": np.int32}


def tensors(path):
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    return {
        name: np.frombuffer(data[start:][slice(*entry["data_offsets"])], DTYPES[entry["dtype"]])
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }


def anonymous(module):
    text = re.sub(r"(?m)^#loc.*\n", "", str(module))
    text = re.sub(r" loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", text)
    numbers = {}
    return re.sub(r"%[\w-]+", lambda name: f"%{numbers.setdefault(name[0], len(numbers))}", text)


def launches(kernel, types, *flags):
    """The grid and the arguments after the run, for the frontend's IR and the optimised."""
    source = ASTSource(kernel, dict(zip(kernel.arg_names, types.split(), strict=True)))
    codegen = backend.get_codegen_implementation(options)
    module = source.make_ir(TARGET, options, codegen, backend.get_module_map(), context)
    for stage in range(2):
        case = scratch / f"{kernel.__name__}{stage}{''.join(flags)}"
        path, output = case.with_suffix(".ttir"), case.with_suffix(".safetensors")
        path.write_text(anonymous(backend.make_ttir(module, {}, options, 90) if stage else module))
        result = expect("agree", "", "run", path, "--strict", "--save", case, "-o", output, *flags)
        assert not any("only" in note for note in result["notes"]), result
        launch = json.loads((case / "case.json").read_text())
        buffers = tensors(case / "inputs.safetensors") | tensors(output)
        yield (
            launch["grid"],
            [buffers[a["buffer"]] if "buffer" in a else a["value"] for a in launch["args"]],
        )


def matrix(buffer, rows, columns, row_stride, column_stride=1):
    places = np.arange(rows)[:, None] * row_stride + np.arange(columns) * column_stride
    assert np.unique(places).size == places.size
    return buffer[places].astype(np.float64)


@triton.jit
def product(A, B, C, M, N, K, am, ak, bk, bn, cm, cn):
    across = tl.cdiv(N, 16)
    m = tl.program_id(0) // across * 32 + tl.arange(0, 32)[:, None]
    n = tl.program_id(0) % across * 16 + tl.arange(0, 16)[None, :]
    k = tl.arange(0, 16)
    a, b = A + m * am + k[None, :] * ak, B + k[:, None] * bk + n * bn
    total = tl.zeros((32, 16), tl.float32)
    for done in range(0, K, 16):
        left = k < K - done
        total += tl.dot(
            tl.load(a, (m < M) & left[None, :], 0), tl.load(b, left[:, None] & (n < N), 0)
        )
        a += 16 * ak
        b += 16 * bk
    tl.store(C + m * cm + n * cn, total, (m < M) & (n < N))


for flags, trips in [((), range(5, 9)), (("--seed", "1"), [2]), (("--seed", "3"), [1])]:
    for grid, (A, B, C, M, N, K, *s) in launches(product, "*fp16 *fp16 *fp32" + " i32" * 9, *flags):
        assert M > 32 and M % 32 and N > 16 and N % 16 and K % 16 and -(-K // 16) in trips
        assert grid == [-(-M // 32) * -(-N // 16), 1, 1]
        expected = matrix(A, M, K, *s[0:2]) @ matrix(B, K, N, *s[2:4])
        np.testing.assert_allclose(matrix(C, M, N, *s[4:6]), expected, atol=1e-3)


for _, (_, _, C, M, N, K, *s) in launches(product, "*fp16 *fp16 *fp32" + " i32" * 9, "--seed", "2"):
    assert K <= 0 and not matrix(C, M, N, *s[4:6]).any()


@triton.jit
def described(X, Y, rows, columns):
    x = tl.make_tensor_descriptor(X, [rows, columns], [columns, 1], [8, 32])
    y = tl.make_tensor_descriptor(Y, [rows, columns], [columns, 1], [8, 32])
    at = [tl.program_id(1) * 8, tl.program_id(0) * 32]
    y.store(at, -x.load(at))


for grid, (X, Y, rows, columns) in launches(described, "*fp32 *fp32 i32 i32"):
    assert grid == [-(-columns // 32), -(-rows // 8), 1] and min(grid[:2]) > 1 and rows % 8
    assert X.size == rows * columns and (Y == -X).all()


@triton.jit
def fixed_size(X, Y, ignored):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(Y + i, tl.log(tl.load(X + i, i < 1234, 1)), i < 1234)


for grid, (X, Y, _) in launches(fixed_size, "*fp32 *fp32 i32"):
    assert grid == [20, 1, 1] and X.size == 1234 and (X > 0).all()
    assert (X.view(np.uint32) & 0x1FFF).astype(bool).mean() > 0.99
    np.testing.assert_allclose(Y, np.log(X), atol=1e-5)


@triton.jit
def sparse(Starts, Columns, X, Y):
    row = tl.program_id(0)
    end = tl.load(Starts + row + 1)
    total = 0.0
    for first in range(tl.load(Starts + row), end, 8):
        i = first + tl.arange(0, 8)
        total += tl.sum(tl.load(X + tl.load(Columns + i, i < end, 0), i < end, 0))
    tl.store(Y + row, total)


for grid, (Starts, Columns, X, Y) in launches(sparse, "*i32 *i32 *fp32 *fp32"):
    assert grid[0] > 1 and np.diff(Starts).min() > 0 and np.diff(Starts).max() > 4 * 8
    assert len(set(Columns)) > 4
    np.testing.assert_allclose(Y, np.add.reduceat(X[Columns], Starts[:-1]), atol=1e-4)


@triton.jit
def scatter(Slots, X, Y, width, stride):
    j = tl.arange(0, 32)
    row = tl.load(X + tl.program_id(0) * width + j, j < width, 0)
    tl.store(Y + tl.load(Slots + tl.program_id(0)) * stride + j, row, j < width)


for grid, (Slots, X, Y, width, stride) in launches(scatter, "*i32 *fp32 *fp32 i32 i32"):
    assert len(set(Slots)) == grid[0] > 1 and 1 < width < 32
    assert (matrix(Y, max(Slots) + 1, width, stride)[Slots].ravel() == X).all()


@triton.jit
def locked(X, Lock, Seen, Total):
    x = tl.load(X + tl.program_id(0))
    while tl.atomic_cas(Lock, 0, 1) != 0:
        pass
    if tl.atomic_add(Seen, 1) != 0:
        x += tl.load(Total)
    tl.debug_barrier()
    tl.store(Total, x)
    tl.debug_barrier()
    tl.atomic_xchg(Lock, 0)


for grid, (X, Lock, Seen, Total) in launches(locked, "*i32 *i32 *i32 *i32"):
    assert Seen[0] == grid[0] > 1 and Lock[0] == 0 and Total[0] == X.sum()


@triton.jit
def branching(Kinds, Y, Z):
    p = tl.program_id(0)
    if tl.load(Kinds + p) == 2:
        tl.store(Y + p, p)
    else:
        tl.store(Z + p, p)


for _, (Kinds, Y, Z) in launches(branching, "*i32 *i32 *i32"):
    assert 0 < (Kinds == 2).mean() < 1
    # What was not stored cannot pass for a result.
    assert ((np.arange(Y.size) == Y) == (Kinds[: Y.size] == 2)).all()
    assert ((np.arange(Z.size) == Z) == (Kinds[: Z.size] != 2)).all()


@triton.jit
def mask_and_loop(X, Y, n):
    i = tl.arange(0, 16384)
    total = tl.zeros((16384,), tl.float32)
    for step in range(n):
        total += tl.load(X + (i ^ step % 2), mask=i < n, other=0)
    tl.store(Y + i, total)


for _, (X, Y, n) in launches(mask_and_loop, "*fp32 *fp32 i32"):
    expected = sum(X[np.arange(n) ^ step % 2].astype(float) for step in range(n))
    assert n > 1 and np.allclose(Y[:n], expected, rtol=1e-3, atol=1e-2) and not Y[n:].any()
