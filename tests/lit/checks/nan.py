# --check-nan names the op that made a NaN or an infinity, and is quiet about those that are meant.
# RUN: %test
import triton
import triton.language as tl
from launching import clean, faulty, frontend, holds, line_of, warned


@triton.jit
def softmax(x_ptr, out, n, STABLE: tl.constexpr):
    i = tl.arange(0, 8)
    x = tl.load(x_ptr + i, mask=i < n, other=-float("inf"))
    if STABLE:
        x = x - tl.max(x)
    top = tl.exp(x)
    y = top / tl.sum(top)
    tl.store(out + i, y, mask=i < 4)


stable = frontend(softmax, "*fp32 *fp32 i32", STABLE=True)
naive = frontend(softmax, "*fp32 *fp32 i32", STABLE=False)
launch = {"x_ptr": "[1,2,100,3]", "out": "zeros(4)", "n": 4}
clean(stable, "--check-nan", **launch)
holds(clean(naive, **launch), "nan")
holds(
    faulty(naive, "--check-nan", **launch),
    line_of(softmax, "tl.exp"),
    "math.exp of `top` makes inf from 100, and so the tt.store of `y`",
    "writes nan to out[2], in program (0, 0, 0), lane [2]",
    "| top = tl.exp(x)",
)
holds(
    faulty(stable, "--check-nan", **{**launch, "n": 0}),
    "arith.subf of `x` makes nan from -inf and -inf",
)
# No op made what came with the input.
clean(stable, "--check-nan", **{**launch, "x_ptr": "[1,nan,2,3]"})


@triton.jit
def invert(x_ptr, out, n, HOW: tl.constexpr):
    i = tl.arange(0, 4)
    x = tl.load(x_ptr + i, mask=i < n, other=0.0)
    y = 1 / x
    if HOW == "where":
        y = tl.where(x == 0, 0.0, y)
    if HOW == "back":
        y = 1 / y
    tl.store(out + i, y, mask=i < n)


def inverting(how, out="*fp32"):
    return frontend(invert, f"*fp32 {out} i32", HOW=how), "--check-nan"


clean(*inverting("plain"), x_ptr="[1,2]", out="zeros(2)", n=2)
launch = {"x_ptr": "[1,0]", "out": "zeros(2)", "n": 2}
clean(*inverting("where"), **launch)
holds(faulty(*inverting("plain"), **launch), "arith.divf of `y` makes inf from 1 and 0", "lane [1]")
holds(warned(*inverting("back"), **launch), "makes inf", "a value that depends on it to out[1]")
holds(
    faulty(*inverting("plain", "*fp16"), **{**launch, "x_ptr": "[1,0.00001]"}),
    "arith.truncf makes inf",
)


@triton.jit
def product(a_ptr, out, rows, trips):
    i = tl.arange(0, 16)
    at = i[:, None] * 16 + i[None, :]
    a = tl.load(a_ptr + at)
    scale = tl.log(tl.abs(i - 3.0))
    acc = tl.zeros([16, 16], tl.float32)
    for _ in range(trips):
        acc += tl.dot(a * scale[:, None], a)
    tl.store(out + at, tl.trans(acc), mask=i[None, :] < rows)


path = frontend(product, "*fp32 *fp32 i32 i32"), "--check-nan"
launch = {"a_ptr": "full(256,1)", "out": "zeros(256)", "trips": 2}
clean(*path, rows=3, **launch)
holds(
    faulty(*path, rows=4, **launch), "math.log of `scale` makes -inf from 0", "out[3]", "lane [3]"
)
holds(
    faulty(*path, rows=3, **{**launch, "a_ptr": "full(256,1e30)"}), "tt.dot of `acc` makes inf, and"
)


@triton.jit
def total(out, x):
    tl.atomic_add(out, x)


path = frontend(total, "*fp32 fp32"), "--check-nan"
clean(*path, "--grid=1", out="[0]", x=3e38)
holds(faulty(*path, "--grid=2", out="[0]", x=3e38), "makes inf", "at out[0]", "program (1, 0, 0)")
