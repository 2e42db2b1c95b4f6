# Buffers that are laid over the bytes of others. The swizzles are those of the PTX manual.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import numpy as np
from kernels import check, judge, run, tile


def shared(shape, element, layout, whole=""):
    sizes = "x".join(map(str, shape))
    return f"!ttg.memdesc<{sizes}x{element}, #ttg.{layout}, #ttg.shared_memory, mutable{whole}>"


def flat(count, element="f32", whole=""):
    return shared([count], element, "swizzled_shared<{order = [0]}>", whole)


def tensor_memory(shape, element, fields, whole=""):
    layout = f"#ttng.tensor_memory_encoding<{fields}>"
    return f"!ttg.memdesc<{shape}x{element}, {layout}, #ttng.tensor_memory, mutable{whole}>"


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def as_bytes_lie(x, layout):
    buffer = shared(x.shape, "f32", layout)
    return f"""%b = ttg.local_alloc %x : ({tile(x.shape, "f32")}) -> {buffer}
      %line = ttg.memdesc_reinterpret %b : {buffer} -> {flat(x.size)}
      %result = ttg.local_load %line : {flat(x.size)} -> {tile([x.size], "f32")}"""


# Columns come in panels as wide as the swizzle, which XORs address bits from 7 onto those from 4.
x = counting(2, 16, 64)
for swizzle in (32, 64, 128):
    for transposed in (False, True):
        panels = x.reshape(2, 16, -1, swizzle // 4).transpose(0, 2, 1, 3).ravel()
        address = 4 * np.arange(x.size)
        address ^= (address >> 7) % (swizzle // 16) << 4
        given = x.transpose(0, 2, 1).copy() if transposed else x
        fields = f"swizzlingByteWidth = {swizzle}, transposed = {str(transposed).lower()}"
        layout = f"nvmma_shared<{{{fields}, elementBitWidth = 32}}>"
        check(as_bytes_lie(given, layout), panels[address // 4], x=given)

# Each second row swaps neighbouring pairs.
x = counting(4, 4)
swapped = [0, 1, 2, 3, 6, 7, 4, 5, 8, 9, 10, 11, 14, 15, 12, 13]
PAIRS = "swizzled_shared<{vec = 2, perPhase = 1, maxPhase = 2, order = [1, 0]}>"
check(as_bytes_lie(x, PAIRS), swapped, x=x)
check(as_bytes_lie(x, "swizzled_shared<{order = [0, 1]}>"), x.T.ravel(), x=x)
LINEAR = "shared_linear<{offset = [[0, 1], [0, 2], [1, 2], [2, 0]]}, alignment = 16>"
check(as_bytes_lie(x, LINEAR), swapped, x=x)
for layout in ("padded_shared<[4:+1] {order = [1, 0], shape = [4, 4]}>", "unheard_of_shared<{}>"):
    run(as_bytes_lie(x, layout), [16], "inconclusive", "ttg.memdesc_reinterpret", x=x)

# A float keeps its range through another layout.
x = counting(4, 4) / 8
body = "%y = math.exp %x : tensor<4x4xf32>\n" + as_bytes_lie(x, PAIRS).replace("%x", "%y")
powers = np.exp(x, dtype=np.float64).ravel()[swapped]
judge("agree", body, powers, x=x)
judge("mismatch", body, powers * 1.001, x=x)

# Bytes make up wider numbers, low byte first. Only those that were written can be read.
HALF = flat(16, "i8", ", 32")


def as_floats(source, count=4):
    return f"""%b = ttg.local_alloc : () -> {flat(32, "i8")}
      %half = ttg.memdesc_subslice %b[16] : {flat(32, "i8")} -> {HALF}
      ttg.local_store %x, %half : tensor<16xi8> -> {HALF}
      %floats = ttg.memdesc_reinterpret {source} -> {flat(count)}
      %result = ttg.local_load %floats : {flat(count)} -> tensor<{count}xf32>"""


floats = np.float32([1.5, -2.25, 3e9, 1e-7])
x = floats.view(np.int8)
check(as_floats(f"%half : {HALF}"), floats, x=x)
run(as_floats(f"%b : {flat(32, 'i8')}"), [4], "undefined", "nothing has written", x=x)
run(as_floats(f"%half : {HALF}", 8), [8], "inconclusive", "out of its allocation", x=x)


# A copy that is under way spoils what is read of its bytes through any alias, and no other bytes.
def during_copy(first, wait=""):
    quarter, words = flat(16, "i8", ", 64"), flat(4, "f32", ", 16")
    return f"""%b = ttg.local_alloc %x : (tensor<16xf32>) -> {flat(16)}
      %bytes = ttg.memdesc_reinterpret %b : {flat(16)} -> {flat(64, "i8")}
      %to = ttg.memdesc_subslice %bytes[32] : {flat(64, "i8")} -> {quarter}
      %base = tt.splat %y_base : !tt.ptr<i8> -> tensor<16x!tt.ptr<i8>>
      %from = tt.addptr %base, %y_at : tensor<16x!tt.ptr<i8>>, tensor<16xi32>
      ttg.async_copy_global_to_local %from, %to : tensor<16x!tt.ptr<i8>> -> {quarter}
      ttg.async_commit_group
      {wait}
      %part = ttg.memdesc_subslice %b[{first}] : {flat(16)} -> {words}
      %result = ttg.local_load %part : {words} -> tensor<4xf32>"""


check(during_copy(4), [4, 5, 6, 7], x=counting(16), y=x)
check(during_copy(8, "ttg.async_wait {num = 0 : i32}"), floats, x=counting(16), y=x)
run(during_copy(8), [4], "undefined", "may be unfinished", x=counting(16), y=x)

# Tensor memory has 128 rows. Blocks of 128 stand side by side, and two of 64 alternate by 16 rows.
ROWS = tensor_memory("128x8", "f32", "blockM = 128, blockN = 8, colStride = 1")
tall, wide = counting(256, 4), counting(64, 16)
for x, fields, expected in [
    (tall, "blockM = 128, blockN = 4", np.hstack([tall[:128], tall[128:]])),
    (wide, "blockM = 64, blockN = 8", wide.reshape(4, 16, 2, 8).transpose(0, 2, 1, 3)),
]:
    buffer = tensor_memory("x".join(map(str, x.shape)), "f32", fields + ", colStride = 1")
    body = f"""%b = ttng.tmem_alloc %x : ({tile(x.shape, "f32")}) -> {buffer}
      %rows = ttg.memdesc_reinterpret %b : {buffer} -> {ROWS}
      %result = ttng.tmem_load %rows : {ROWS} -> tensor<128x8xf32>"""
    check(body, expected.reshape(128, 8), x=x)

# Stages are sliced along the first dimension, and a stage's f16 are packed in pairs.
FIELDS = "blockM = 128, blockN = 2, colStride = 1"
RING, TAIL, STAGE = (
    tensor_memory(*each)
    for each in [
        ("4x128x2", "f32", FIELDS),
        ("2x128x2", "f32", FIELDS, ", 4x128x2"),
        ("128x2", "f32", FIELDS),
    ]
)
HALVES = tensor_memory("128x4", "f16", "blockM = 128, blockN = 4, colStride = 1")
x = counting(128, 4)
body = f"""%ring = ttng.tmem_alloc : () -> {RING}
  %true = arith.constant true
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %tail = ttng.tmem_subslice %ring {{offset = 2 : i32, dim = 0 : i32}} : {RING} -> {TAIL}
  %last = ttg.memdesc_index %tail[%c1] : {TAIL} -> {STAGE}
  %halves = ttg.memdesc_reinterpret %last : {STAGE} -> {HALVES}
  %narrow = arith.truncf %x : tensor<128x4xf32> to tensor<128x4xf16>
  ttng.tmem_store %narrow, %halves, %true : tensor<128x4xf16> -> {HALVES}
  %same = ttg.memdesc_index %ring[%c3] : {RING} -> {STAGE}
  %result = ttng.tmem_load %same : {STAGE} -> tensor<128x2xf32>"""
check(body, x.astype(np.float16).view(np.float32), x=x)

# Padded fp4 has each of its numbers in bits 2 to 5 of a byte.
PLAIN = tensor_memory("128x4", "i8", "blockM = 128, blockN = 4, colStride = 1")
PADDED = tensor_memory("128x2", "i8", FIELDS + ", fp4Padded = true")
x = (counting(128, 4) % 13).astype(np.int8)
body = f"""%b = ttng.tmem_alloc %x : (tensor<128x4xi8>) -> {PLAIN}
  %padded = ttg.memdesc_reinterpret %b : {PLAIN} -> {PADDED}
  %pairs = ttng.tmem_load %padded : {PADDED} -> tensor<128x2xi8>
  %result = arith.uitofp %pairs : tensor<128x2xi8> to tensor<128x2xf32>"""
check(body, x[:, ::2] + 16.0 * x[:, 1::2], x=x << 2)

# Two blocks cannot be told apart once their different halves count as copies.
SPLIT = shared([8], "f32", "swizzled_shared<{order = [0], CGALayout = [[1]]}>")
COPIED = shared([4], "f32", "swizzled_shared<{order = [0], CGALayout = [[0]]}>")
body = f"""%b = ttg.local_alloc %x : (tensor<8xf32>) -> {SPLIT}
  %copied = ttg.memdesc_reinterpret %b : {SPLIT} -> {COPIED}
  %result = ttg.local_load %copied : {COPIED} -> tensor<4xf32>"""
check(body, counting(4), x=counting(8) % 4)
run(body, [4], "inconclusive", "copies of an element differ", x=counting(8))
