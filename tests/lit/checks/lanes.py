# Masked-off and poisoned lanes that reach memory, an address or a branch.
# RUN: %test
import triton
import triton.language as tl
from launching import clean, faulty, frontend, holds, line_of, warned


@triton.jit
def add(a_ptr, b_ptr, out, in_a, in_b, stored):
    i = tl.program_id(0) * 8 + tl.arange(0, 8)
    a = tl.load(a_ptr + i, mask=i < in_a)
    b = tl.load(b_ptr + i, mask=i < in_b)
    total = a + b
    tl.store(out + i, total, mask=i < stored)


path = frontend(add, "*fp32 *fp32 *fp32 i32 i32 i32")
launch = {"a_ptr": "iota(24)", "b_ptr": "iota(24)", "out": "zeros(24)", "stored": 22}
clean(path, "--grid=3", in_a=22, in_b=22, **launch)
# Both loads have masked-off lanes, and only one's are stored.
for name, sizes in (("a", {"in_a": 19, "in_b": 22}), ("b", {"in_a": 22, "in_b": 19})):
    holds(
        warned(path, "--grid=3", **sizes, **launch),
        line_of(add, "tl.store"),
        f"tt.store of `total` depends, in its value for out[19], on a masked-off lane of the "
        f"tt.load of `{name}`",
        line_of(add, f"{name} = tl.load"),
        "program (2, 0, 0), lane [3]",
        f"| {name} = tl.load",
    )
warned(path, "--grid=3", in_a=1, in_b=24, **launch)


@triton.jit
def unrolled(x_ptr, out):
    for i in tl.static_range(3):
        tl.store(out + i, tl.load(x_ptr, mask=tl.program_id(0) > 0))


warned(frontend(unrolled, "*i32 *i32"), x_ptr="[1]", out="zeros(3)")


@triton.jit
def use(index_ptr, out, n, OTHER: tl.constexpr, BRANCH: tl.constexpr):
    i = tl.arange(0, 4)
    index = tl.load(index_ptr + i, mask=i < n, other=OTHER)
    if BRANCH:
        if tl.sum(index) > 0:
            tl.store(out, 1)
    else:
        tl.store(out + 4 + i, tl.load(out + index))


launch = {"index_ptr": "iota(4)", "out": "zeros(8)", "n": 3}
for branch, role in (
    (False, "tt.load depends, in its address"),
    (True, "scf.if depends, in its c"),
):
    clean(frontend(use, "*i32 *i32 i32", OTHER=0, BRANCH=branch), **launch)
    output = warned(frontend(use, "*i32 *i32 i32", OTHER=None, BRANCH=branch), **launch)
    holds(output, role, "masked-off lane of the tt.load of `index`")


@triton.jit
def divide(x_ptr, out, n, USE: tl.constexpr):
    i = tl.arange(0, 4)
    x = tl.load(x_ptr + i)
    share = tl.cdiv(7, x)
    bit = 1 << (i * 16)
    mixed = share + bit
    if USE == "value":
        tl.store(out + i, mixed, mask=i < n)
    elif USE == "address":
        tl.store(out + share, i, mask=i < n)
    elif tl.max(share) > 0:
        tl.store(out, 1)


for use_, role in (("value", "value for out[1]"), ("address", "address"), ("branch", "condition")):
    path = frontend(divide, "*i32 *i32 i32", USE=use_)
    clean(path, x_ptr="[1,2,3,4]", out="zeros(8)", n=2)
    # The division is in Triton's library, and the shift poisons other lanes of the same tile.
    holds(
        faulty(path, x_ptr="[1,0,3,4]", out="zeros(8)", n=2),
        f"has poison in its {role}",
        "made by arith.divsi of `share`",
        line_of(divide, "tl.cdiv"),
    )
