# AMD's buffer ops and ops on registers, and the upcasts, against NumPy and the OCP formats.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import numpy as np
from kernels import check, run, tile

# A buffer's offset is in bytes, unsigned and 32 bits wide. Past 2 GiB, loads give 0 and stores are
# dropped. So -1 does not reach back, and 2^30 + 1 floats wrap round to 1.
x = np.float32([10, 11, 12, 13])
at = np.int32([3, -1, 2**30 + 1, 0])
F4 = "tensor<4xf32>"
MASK = """%mask = arith.constant dense<[true, true, true, false]> : tensor<4xi1>
  %other = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  """
LOAD = MASK + "%result = amdg.buffer_load %x_base[%at]"
check(f"{LOAD} : {F4}", [13, 0, 11, 10], x=x, at=at)
check(f"{LOAD}, %mask : {F4}", [13, 0, 11, 0], x=x, at=at)
check(f"{LOAD}, %mask, %other : {F4}", [13, 0, 11, 4], x=x, at=at)
run(f"{LOAD} : {F4}", [4], "undefined", "out of bounds", x=x, at=np.int32([0, 1, 2, 4]))

RELOAD = f"\n%result = amdg.buffer_load %x_base[%x_at] : {F4}"
STORE = f"amdg.buffer_store %other, %x_base[%at], %mask : {F4}"
check(MASK + STORE + RELOAD, [10, 3, 12, 1], x=x, at=at)
for kind, after in {"fadd": [10, 14, 12, 14], "min": [10, 3, 12, 1], "max": x}.items():
    update = f"%old = amdg.buffer_atomic_rmw {kind}, relaxed, gpu, %other, %x_base[%at], %mask"
    check(f"{MASK}{update} : {F4}{RELOAD}", after, x=x, at=at)
SWAP = f"{MASK}%result = amdg.buffer_atomic_cas relaxed, gpu, %y, %other, %x_base[%x_at] : {F4}"
assert list(check(SWAP, x, x=x, y=np.float32([10, 0, 12, 0]))["x"]) == [1, 11, 3, 13]

grid = np.arange(32, dtype=np.float32).reshape(4, 8)
SLICE = "%result = amdg.extract_slice %x [2, {}] : tensor<4x8xf32> to tensor<2x4xf32>"
check(SLICE.format(4), grid[2:, 4:], x=grid)
run(SLICE.format(6), [2, 4], "inconclusive", "reaches out", x=grid)

a, b, c, d = grid.reshape(4, 2, 4)
for expected in (np.block([[a, b], [c, d]]), np.hstack([a, b, c, d]), np.vstack([a, b, c, d])):
    types = f"{', '.join(['tensor<2x4xf32>'] * 4)} -> {tile(expected.shape, 'f32')}"
    check(f"%result = amdg.concat %a, %b, %c, %d : {types}", expected, a=a, b=b, c=c, d=d)

E2M1 = np.outer([1, -1], [0, 0.5, 1, 1.5, 2, 3, 4, 6]).ravel()
packed = np.random.default_rng(0).permutation(256).astype(np.uint8).view(np.int8).reshape(16, 16)


def unpacked(pairs, axis):
    shape = list(pairs.shape)
    shape[axis] *= 2
    return E2M1[np.stack([pairs & 15, pairs >> 4 & 15], axis + 1)].reshape(shape)


def check_upcast(op, expected, before="", layout="", **inputs):
    shape = expected.shape
    body = f"""{before}
      %narrow = {op} -> {tile(shape, "bf16", layout)}
      %plain = ttg.convert_layout %narrow : {tile(shape, "bf16", layout)} -> {tile(shape, "bf16")}
      %result = arith.extf %plain : {tile(shape, "bf16")} to {tile(shape, "f32")}"""
    check(body, expected, **inputs)


cube = packed.reshape(4, 8, 8)
for axis in range(3):
    op = f"ttg.fp4_to_fp %x {{axis = {axis} : i32}} : tensor<4x8x8xi8>"
    check_upcast(op, unpacked(cube, axis), x=cube)

# Triton gives these ops a bf16 scale for each element.
for axis in range(2):
    values = unpacked(packed, axis)
    scales = np.float32(2.0 ** (np.arange(16) - 8))
    scales = np.repeat(np.expand_dims(scales, axis), 32, axis)
    wide, narrow = tile(values.shape, "f32"), tile(values.shape, "bf16")
    op = f"amdg.scaled_upcast_fp4 %x scale %s {{axis = {axis} : i32}} : tensor<16x16xi8>, {narrow}"
    before = f"%s = arith.truncf %scales : {wide} to {narrow}"
    check_upcast(op, values * scales, before, x=packed, scales=scales)

# An e5m2 is the upper byte of an f16.
e5m2 = (packed.view(np.uint8).astype(np.uint16) << 8).view(np.float16).astype(np.float32)
check_upcast(
    "amdg.scaled_upcast_fp8 %f scale %s : tensor<16x16xf8E5M2>, tensor<16x16xbf16>",
    np.where(np.isnan(e5m2), 0, e5m2) * 8,
    """%f = tt.bitcast %x : tensor<16x16xi8> -> tensor<16x16xf8E5M2>
       %s = arith.constant dense<8.0> : tensor<16x16xbf16>""",
    x=np.where(np.isnan(e5m2), 0, packed).astype(np.int8),
)

# A scale is a biased exponent for 32 elements along K, and 255 is NaN. It has K last for B too.
exponents = np.uint8([*range(120, 135), 255]).reshape(8, 2)
factors = np.where(exponents == 255, np.nan, 2.0 ** (exponents - 127.0)).repeat(32, 1)
for operand, pairs in enumerate([packed.reshape(8, 32), packed.reshape(32, 8)]):
    layout = f", #ttg.dot_op<{{opIdx = {operand}, parent = #mma, kWidth = 4}}>"
    source = tile(pairs.shape, "i8", layout)
    check_upcast(
        f"amdg.upcast_mxfp %y, %s fp_type = e2m1 {{fastMath = false}} : {source}, tensor<8x2xi8>",
        unpacked(pairs, 1 - operand) * (factors.T if operand else factors),
        f"%y = ttg.convert_layout %x : {tile(pairs.shape, 'i8')} -> {source}",
        layout,
        x=pairs,
        s=exponents.view(np.int8),
    )
