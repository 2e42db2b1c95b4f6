# The ops on registers that only Gluon writes, against NumPy and the OCP formats.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import numpy as np
from kernels import check, run, tile

random = np.random.default_rng(0)
x, y = random.integers(-50, 50, (2, 128, 4)).astype(np.float32)
T = tile(x.shape, "f32")

AUTO = tile(x.shape, "f32", ", #gluon.auto_encoding")
body = f"""%auto = ttg.convert_layout %x : {T} -> {AUTO}
  %result = gluon.set_auto_layout %auto : {AUTO} -> {T}"""
check(body, x, x=x)

for name, expected in {
    "add": x + y,
    "sub": x - y,
    "mul": x * y,
    "min": np.minimum(x, y),
    "max": np.maximum(x, y),
}.items():
    check(f"%result = ttng.packed_arith {name} %x, %y : ({T}, {T}) -> {T}", expected, x=x, y=y)
check(f"%result = ttng.packed_arith fma %x, %y, %x : ({T}, {T}, {T}) -> {T}", x * y + x, x=x, y=y)
HALF = tile(x.shape, "f16")
body = f"""%h = arith.truncf %x : {T} to {HALF}
  %result = ttng.packed_arith add %h, %x : ({HALF}, {T}) -> {T}"""
run(body, x.shape, "inconclusive", "mixed types", x=x)

# AMD's warp pipeline puts each of its stages in a region.
body = f"""%result = scf.execute_region -> {T} no_inline {{
    %difference = arith.subf %x, %y : {T}
    scf.yield %difference : {T}
  }}"""
check(body, x - y, x=x, y=y)

# A combiner may make pairs of its scalars.
body = f"""%zero = arith.constant dense<0> : tensor<2xi32>
  %sums:2 = "tt.reduce"(%x, %y) <{{axis = 1 : i32}}> ({{
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32):
    %lane = tt.make_range {{start = 0 : i32, end = 2 : i32}} : tensor<2xi32>
    %isFirst = arith.cmpi eq, %lane, %zero : tensor<2xi32>
    %as = tt.splat %a : f32 -> tensor<2xf32>
    %bs = tt.splat %b : f32 -> tensor<2xf32>
    %left = arith.select %isFirst, %as, %bs : tensor<2xi1>, tensor<2xf32>
    %cs = tt.splat %c : f32 -> tensor<1xf32>
    %ds = tt.splat %d : f32 -> tensor<1xf32>
    %right = tt.join %cs, %ds : tensor<1xf32> -> tensor<1x2xf32>
    %row = tt.reshape %left : tensor<2xf32> -> tensor<1x2xf32>
    %pair = ttng.packed_arith add %row, %right
      : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
    %low, %high = tt.split %pair : tensor<1x2xf32> -> tensor<1xf32>
    %first = tt.unsplat %low : tensor<1xf32>
    %second = tt.unsplat %high : tensor<1xf32>
    tt.reduce.return %first, %second : f32, f32
  }}) : ({T}, {T}) -> (tensor<128xf32>, tensor<128xf32>)
  %result = tt.join %sums#0, %sums#1 : tensor<128xf32> -> tensor<128x2xf32>"""
check(body, np.stack([x.sum(1), y.sum(1)], 1), x=x, y=y)

# A load from tensor memory also gives the extreme of each row.
TMEM = (
    "!ttg.memdesc<128x4xf32, #ttng.tensor_memory_encoding<blockM = 128, blockN = 4, "
    "colStride = 1>, #ttng.tensor_memory>"
)
z = np.where(y > 40, np.nan, x + 0.5).astype(np.float32)
for fields, expected in [
    ("#ttng.redOp<min>", np.nanmin(z, 1)),
    ("#ttng.redOp<max>, abs = true", np.nanmax(abs(z), 1)),
    ("#ttng.redOp<max>, NaN = true", z.max(1)),
    ("#ttng.redOp<min>, NaN = true, abs = true", abs(z).min(1)),
]:
    body = f"""%b = ttng.tmem_alloc %x : ({T}) -> {TMEM}
      %all, %result = ttng.tmem_load %b {{redOp = {fields}}} : {TMEM} -> {T}, tensor<128xf32>"""
    check(body, expected, x=z)

# A downcast divides by 2^(scale - 127) and takes the nearest number, or else the even code.
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
sizes = np.arange(64) / 8 * np.array([[1], [-1]])
scales = np.uint8([[127, 130], [120, 1]])
scaled = (sizes * 2.0 ** (scales.repeat(32, 1) - 127.0)).astype(np.float32)
distances = abs(abs(sizes)[..., None] - FP4) + np.arange(8) % 2 * 1e-9
nearest = np.copysign(FP4[distances.argmin(-1)], sizes)
for axis, turn in enumerate([lambda array: array.T.copy(), lambda array: array]):
    wide, codes = tile(turn(sizes).shape, "f32"), tile(turn(sizes[:, ::2]).shape, "i8")
    body = f"""%codes = amdg.scaled_downcast_fp4 %x scale %s {{axis = {axis} : i32}}
        : {wide}, tensor<2x2xi8> -> {codes}
      %result = ttg.fp4_to_fp %codes {{axis = {axis} : i32}} : {codes} -> {wide}"""
    check(body, turn(nearest), x=turn(scaled), s=turn(scales).view(np.int8))
body = """%codes = amdg.scaled_downcast_fp8 %x scale %s {axis = 1 : i32}
    : tensor<2x64xf32>, tensor<2x2xi8> -> tensor<2x64xf8E4M3FN>
  %result = tt.fp_to_fp %codes : tensor<2x64xf8E4M3FN> -> tensor<2x64xf32>"""
fraction, exponent = np.frexp(sizes)
check(body, np.ldexp(np.round(fraction * 16) / 16, exponent), x=scaled, s=scales.view(np.int8))


# Assembly sees the registers of one thread: first its neighbours, then the layout's repeats.
def rotate_registers(layout):
    spread = tile([256], "f32", f", {layout}")
    moves = " ".join(f"mov.b32 ${index}, ${4 + (index + 1) % 4};" for index in range(4))
    return f"""%spread = ttg.convert_layout %x : tensor<256xf32> -> {spread}
      %moved = ttg.inline_asm "{moves}" {{constraints = "=f,=f,=f,=f,f,f,f,f", pure = true}} %spread
        : ({spread}) -> {spread}
      %result = ttg.convert_layout %moved : {spread} -> tensor<256xf32>"""


def blocked(size, threads, warps, order):
    fields = f"sizePerThread = {size}, threadsPerWarp = {threads}, warpsPerCTA = {warps}"
    return f"#ttg.blocked<{{{fields}, order = {order}}}>"


x = np.arange(256, dtype=np.float32)
by_thread = x.reshape(2, 64, 2).transpose(1, 0, 2).reshape(64, 4)
rotated = np.roll(by_thread, -1, 1).reshape(64, 2, 2).transpose(1, 0, 2).ravel()
for layout in [
    blocked([2], [32], [2], [0]),
    f"#ttg.slice<{{dim = 0, parent = {blocked([4, 2], [1, 32], [2, 2], [0, 1])}}}>",
    "#ttg.linear<{register = [[1], [128]], lane = [[2], [4], [8], [16], [32]], warp = [[64]]}>",
]:
    check(rotate_registers(layout), rotated, x=x)
run(rotate_registers("#mma"), x.shape, "inconclusive", "ttg.inline_asm", x=x)

body = """%warp = ttg.warp_id
  %number = arith.sitofp %warp : i32 to f32
  %result = tt.splat %number : f32 -> tensor<4xf32>"""
run(body, [4], "inconclusive", "`ttg.warp_id`, which differs by thread")
