# Races between programs, and missing barriers within one.
# RUN: %test
import triton
import triton.language as tl
from launching import clean, faulty, frontend, holds, line_of, tilecheck, warned


@triton.jit
def count(total, locks, LOCKS: tl.constexpr, TAKE: tl.constexpr, GIVE: tl.constexpr):
    if LOCKS:
        lock = locks + tl.program_id(0) % LOCKS
        while tl.atomic_cas(lock, 0, 1, sem=TAKE) == 1:
            pass
    old = tl.load(total)
    new = old + 1
    tl.store(total, new)
    if LOCKS:
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0, sem=GIVE)


def counting(locks, take="acquire", give="release"):
    return frontend(count, "*i32 *i32", LOCKS=locks, TAKE=take, GIVE=give), "--grid=4"


launch = {"total": "[0]", "locks": "[0,0]"}
holds(clean(*counting(1), **launch), "total = [4]")
clean(*counting(1, "acq_rel", "acq_rel"), **launch)
for locks in (0, 2):
    holds(
        faulty(*counting(locks), **launch),
        "tt.load of `old` reads total[0] in a race with the tt.store of `new`",
        line_of(count, "tl.store"),
        "of program (0, 0, 0), in program (1, 0, 0)",
        "| old = tl.load(total)",
        "| tl.store(total, new)",
    )
for take, give in (("relaxed", "release"), ("acquire", "relaxed"), ("release", "acquire")):
    holds(
        faulty(*counting(1, take, give), "--strict", **launch),
        "the atomics between them are not a release and an acquire",
    )
    holds(tilecheck(0, "run", *counting(1, take, give), **launch), "warning:")

holds(
    tilecheck(3, "debug", *counting(0), commands="continue\nprint new", **launch),
    "in a race with",
    "stopped by it",
    "new: i32 = poison",
)

# A large launch is searched only on request, and says so.
large = {**launch, "locks": "zeros(1000000)"}
holds(tilecheck(0, "run", *counting(0), **large), "only with --check-races")
faulty(*counting(0), "--check-races", **large)
tilecheck(0, "run", *counting(0), "--no-check-races", **launch)


@triton.jit
def relay(data, flags, out, WAITS: tl.constexpr):
    """Program 0 writes, and the last one reads. Each waits only for the one after it or before."""
    me = tl.program_id(0)
    if me == 0:
        tl.store(data, 42)
        tl.debug_barrier()
    elif WAITS:
        while tl.atomic_add(flags + me - 1, 0, sem="acquire") == 0:
            pass
    if me == 3:
        tl.store(out, tl.load(data))
    tl.atomic_xchg(flags + me, 1, sem="release")


launch = {"data": "[0]", "flags": "zeros(4)", "out": "[0]"}
holds(clean(frontend(relay, "*i32 *i32 *i32", WAITS=True), "--grid=4", **launch), "out = [42]")
holds(
    faulty(frontend(relay, "*i32 *i32 *i32", WAITS=False), "--grid=4", **launch),
    "reads data[0] in a race",
    "in program (3, 0, 0)",
)


@triton.jit
def tiles(out, STRIDE: tl.constexpr):
    value = tl.full([8], 1, tl.int32) + tl.program_id(0)
    tl.store(out + tl.program_id(0) * STRIDE + tl.arange(0, 8), value)


clean(frontend(tiles, "*i32", STRIDE=8), "--grid=2", out="zeros(16)")
holds(
    faulty(frontend(tiles, "*i32", STRIDE=7), "--grid=2", out="zeros(16)"),
    "tt.store of `value` writes out[7] in a race with the tt.store",
    "lane [0]",
)


@triton.jit
def reverse(scratch, out, BARRIER: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(scratch + i, i)
    if BARRIER:
        tl.debug_barrier()
    back = tl.load(scratch + 255 - i)
    tl.store(out + i, back)


launch = {"scratch": "zeros(256)", "out": "zeros(256)"}
clean(frontend(reverse, "*i32 *i32", BARRIER=True), **launch)
holds(
    warned(frontend(reverse, "*i32 *i32", BARRIER=False), **launch),
    "tt.load of `back` reads scratch[255] with no barrier after the tt.store of `i`",
    line_of(reverse, "tl.store(scratch"),
)
