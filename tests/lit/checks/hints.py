# Broken promises: multiple_of, max_contiguous, max_constancy and assume.
# RUN: %test
import triton
import triton.language as tl
from launching import clean, faulty, frontend, holds, line_of, warned


@triton.jit
def promise(x_ptr, out, first, size, run, shift, n):
    tl.assume(n > 0)
    start = tl.multiple_of(first + tl.program_id(0) * 8, 8)
    i = tl.arange(0, 8)
    wrapped = tl.max_contiguous(i % size, 8)
    group = tl.max_constancy(i // run, 4)
    aligned = tl.multiple_of(i + shift, 8)
    tl.store(out + i, tl.load(x_ptr + start + i), mask=(wrapped + group + aligned) * 0 == 0)


path = frontend(promise, "*i32 *i32 i32 i32 i32 i32 i32")
kept = {"x_ptr": "iota(32)", "out": "zeros(8)", "first": 8, "size": 8, "run": 4, "shift": 8, "n": 1}
clean(path, **kept)
holds(faulty(path, **{**kept, "n": 0}), line_of(promise, "assume"), "an assumption is false")
holds(
    faulty(path, **{**kept, "first": 12}),
    line_of(promise, "start ="),
    "of `start` breaks its promise of tt.divisibility = 8: it gives 12, in program (0, 0, 0)",
    "| start = tl.multiple_of(",
)
holds(
    warned(path, **{**kept, "size": 6}),
    "`wrapped` breaks its promise of tt.contiguity = 8: it gives 0 in a group that starts with 0",
    "lane [6]",
)
holds(
    warned(path, **{**kept, "run": 3}),
    "`group` breaks its promise of tt.constancy = 4: it gives 1 in a group that starts with 0",
    "lane [3]",
)
holds(warned(path, **{**kept, "shift": 3}), "`aligned` breaks its promise of tt.divisibility = 8")


@triton.jit
def pointer(x_ptr, skip):
    row = tl.multiple_of(x_ptr + skip, 16)
    tl.store(row, 1)


path = frontend(pointer, "*i32 i32")
clean(path, x_ptr="zeros(8)", skip=4)
holds(faulty(path, x_ptr="zeros(8)", skip=3), "= 16: it gives byte 12 of x_ptr")
