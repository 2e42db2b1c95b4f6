# Gathers, scatters and atomics in shared memory, against NumPy.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import numpy as np
from kernels import check, judge, run, tile

random = np.random.default_rng(0)
x = random.integers(-9, 9, (4, 8)).astype(np.float32)
WHOLE = tile(x.shape, "f32")
BUFFER = (
    "!ttg.memdesc<4x8xf32, #ttg.swizzled_shared<{order = [1, 0]}>, #ttg.shared_memory, mutable>"
)
FILLED = f"%b = ttg.local_alloc %x : ({WHOLE}) -> {BUFFER}\n"
LOADED = f"\n%result = ttg.local_load %b : {BUFFER} -> {WHOLE}"


def gather(axis, shape):
    return f"""%result = ttg.local_gather %b[%i] {{axis = {axis} : i32}}
      : {BUFFER}, {tile(shape, "i32")} -> {tile(shape, "f32")}"""


def scatter(axis, shape):
    return f"""ttg.local_scatter %b[%i], %v {{axis = {axis} : i32}}
      : {BUFFER}, {tile(shape, "i32")}, {tile(shape, "f32")}\n"""


def add(axis, shape, result):
    indices, values, mask = (tile(shape, element) for element in ("i32", "f32", "i1"))
    return f"""%zero = arith.constant dense<0.0> : {values}
      %on = arith.cmpf one, %v, %zero : {values}
      {result} = ttg.local_atomic_scatter_rmw fadd, %b[%i], %v, %on {{axis = {axis} : i32}}
        : ({BUFFER}, {values}, {indices}, {mask}) -> {values}"""


for axis, shape in enumerate([(2, 8), (4, 2)]):
    i = np.take(random.random(x.shape).argsort(axis), [0, 1], axis).astype(np.int32)
    v = random.integers(10, 20, shape).astype(np.float32)
    found, changed = np.take_along_axis(x, i, axis), x.copy()
    np.put_along_axis(changed, i, v, axis)
    check(FILLED + gather(axis, shape), found, x=x, i=i)
    check(FILLED + scatter(axis, shape) + LOADED, changed, x=x, i=i, v=v)
    check(FILLED + add(axis, shape, "%result"), found, x=x, i=i, v=v)

    # What a gather does not pick may be unwritten.
    partly = f"%b = ttg.local_alloc : () -> {BUFFER}\n" + scatter(axis, shape)
    check(partly + gather(axis, shape), v, i=i, v=v)
    run(partly + LOADED, x.shape, "undefined", "nothing has written", i=i, v=v)

    i[1, 1] = x.shape[axis]
    run(FILLED + gather(axis, shape), shape, "undefined", "ttg.local_gather", x=x, i=i)
    run(FILLED + scatter(axis, shape) + LOADED, x.shape, "undefined", "bounds", x=x, i=i, v=v)

# An index of eight bits has no sign.
WIDE, BYTES = tile((1, 256), "f32"), tile((1, 256), "i8")
TABLE = BUFFER.replace("4x8", "1x256")
NARROWED = f"""%b = ttg.local_alloc %x : ({WIDE}) -> {TABLE}
  %n = arith.trunci %i : {tile((1, 256), "i32")} to {BYTES}\n"""
ramp = np.arange(256, dtype=np.float32)[None]
for body in (
    f"%result = tt.gather %x[%n] {{axis = 1 : i32}} : ({WIDE}, {BYTES}) -> {WIDE}",
    f"%result = ttg.local_gather %b[%n] {{axis = 1 : i32}} : {TABLE}, {BYTES} -> {WIDE}",
    f"""ttg.local_scatter %b[%n], %x {{axis = 1 : i32}} : {TABLE}, {BYTES}, {WIDE}
      %result = ttg.local_load %b : {TABLE} -> {WIDE}""",
):
    check(NARROWED + body, 255 - ramp, x=ramp, i=(255 - ramp).astype(np.int32))

# Lanes that meet all count. One that is off goes nowhere.
i = random.integers(0, 8, (4, 16)).astype(np.int32)
v = random.integers(0, 4, (4, 16)).astype(np.float32)
total = x.copy()
np.add.at(total, (np.arange(4)[:, None], i), v)
i[v == 0] = 99
check(FILLED + add(1, i.shape, "%old") + LOADED, total, x=x, i=i, v=v)

# Either order of two floats is legal, in the sum and in what each of them finds.
meeting = {"x": np.full((4, 8), 1e8, np.float32), "i": np.zeros((4, 2), np.int32)}
meeting["v"] = np.float32([[-1e8, 1]] * 4)
for first, verdict in [(0, "agree"), (1, "agree"), (1000, "mismatch")]:
    sums = meeting["x"].copy()
    sums[:, 0] = first
    judge(verdict, FILLED + add(1, (4, 2), "%old") + LOADED, sums, **meeting)
for found in ([1e8, 0], [1e8, 1e8]):
    judge("inconclusive", FILLED + add(1, (4, 2), "%result"), [found] * 4, **meeting)

# The atomics of two partitions do not race with each other, as a scatter does with them.
PARTITIONS = """ttg.warp_specialize(%b, %i, %v)
  default {{ {} \n ttg.warp_yield }}
  partition0(%b0: {types[0]}, %i0: {types[1]}, %v0: {types[2]}) num_warps(4) {{
    {} \n ttg.warp_return
  }} : ({types[0]}, {types[1]}, {types[2]}) -> ()"""
types = [BUFFER, tile(i.shape, "i32"), tile(i.shape, "f32")]
other = add(1, i.shape, "%old").replace("%b[%i]", "%b0[%i0]").replace("%v", "%v0")
i[v == 0] = 0
both = PARTITIONS.format(add(1, i.shape, "%old"), other, types=types)
check(FILLED + both + LOADED, 2 * total - x, x=x, i=i, v=v)
# The order of the partitions decides how a sum rounds, and whose exchange comes last.
judge("inconclusive", FILLED + both + LOADED, 2 * total - x + (total != x), x=x, i=i, v=v)
run(
    FILLED + both.replace("fadd", "exch") + LOADED,
    x.shape,
    "inconclusive",
    "exchange",
    x=x,
    i=i,
    v=v,
)
racing = PARTITIONS.format(scatter(1, i.shape), other, types=types)
run(FILLED + racing + LOADED, x.shape, "undefined", "may be unfinished", x=x, i=i, v=v)
