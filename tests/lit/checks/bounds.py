# Accesses outside a buffer, and offsets that wrap on the way there.
# RUN: %test
import triton
import triton.language as tl
from launching import clean, faulty, frontend, holds, line_of


@triton.jit
def double(x_ptr, out, n, LIMIT: tl.constexpr, SHIFT: tl.constexpr):
    offsets = tl.program_id(0) * 8 + tl.arange(0, 8)
    x = tl.load(x_ptr + offsets - SHIFT, mask=offsets < n + LIMIT, other=0.0)
    y = x * 2
    tl.store(out + offsets, y, mask=offsets < n)


def doubling(limit=0, shift=0):
    return frontend(double, "*fp32 *fp32 i32", LIMIT=limit, SHIFT=shift), "--grid=2"


launch = {"x_ptr": "iota(10)", "out": "zeros(10)", "n": 10}
holds(clean(*doubling(), **launch), "out = [0, 2, 4,")
holds(
    faulty(*doubling(limit=1), **launch),
    line_of(double, "tl.load"),
    "tt.load of `x` is out of bounds: it reads x_ptr[10], 1 element past the end",
    "program (1, 0, 0), lane [2]",
    "| x = tl.load(x_ptr + offsets - SHIFT,",
)
holds(faulty(*doubling(shift=3), **launch), "x_ptr[-3], 3 elements before the start")
output = faulty(*doubling(), **{**launch, "out": "zeros(5)"})
holds(output, "tt.store of `y` is out of bounds: it writes out[5]", "lane [5]")
assert "wrapped" not in output


@triton.jit
def rows(x_ptr, out, stride, WIDE: tl.constexpr):
    row = tl.arange(0, 4)
    if WIDE:
        row = row.to(tl.int64)
    noise = (tl.arange(0, 2) + 2147483647) & 1
    start = row * stride
    x = tl.load(x_ptr + (start // stride)[:, None] * 2 + noise[None, :])
    tl.store(out, tl.sum(x))


launch = {"x_ptr": "iota(8)", "out": "zeros(1)", "stride": 1 << 30}
holds(clean(frontend(rows, "*i32 *i32 i32", WIDE=True), **launch), "out = [28]")
holds(
    faulty(frontend(rows, "*i32 *i32 i32", WIDE=False), **launch),
    "x_ptr[-3], 3 elements before the start",
    "lane [2, 0]",
    "wrapped in the arith.muli of `start`",
    line_of(rows, "start ="),
    "2 * 1073741824 is -2147483648 in i32",
    "| start = row * stride",
)
# A lane that did not wrap is not blamed on one that did, nor on a wrap that was meant.
output = faulty(frontend(rows, "*i32 *i32 i32", WIDE=False), **{**launch, "x_ptr": "iota(2)"})
holds(output, "lane [1, 0]")
assert "wrapped" not in output


@triton.jit
def walk(out, step, trips):
    offset = 0
    for _ in range(trips):
        tl.atomic_add(out + offset // step, 1)
        offset += step


path = frontend(walk, "*i32 i32 i32")
holds(clean(path, out="zeros(4)", step=1 << 29, trips=4), "out = [1, 1, 1, 1]")
holds(
    faulty(path, out="zeros(8)", step=1 << 29, trips=5),
    "wrapped in the arith.addi of `offset`",
    line_of(walk, "+= step"),
)
