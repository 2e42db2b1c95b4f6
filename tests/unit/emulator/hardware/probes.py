"""What record.py runs on the GPU: bodies for ../frame.ptx, each with the data that it gets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Probe:
    """It runs in at most 128 threads. `data` is `bits`, or `FACTOR-SUM-SPREAD`."""

    body: str
    data: str = "bits"
    threads: int = 32
    blocks: int = 1
    cluster: int = 1


def vector(name: str, first: int, count: int) -> str:
    return "{" + ", ".join(f"{name}{first + i}" for i in range(count)) + "}"


def spread(template: str, choices: list[str]) -> Iterator[Probe]:
    """Eight forms to a probe, each with a result of its own."""
    for start in range(0, len(choices), 8):
        forms = enumerate(choices[start : start + 8])
        yield Probe(" ".join(template.format(r=f"r{i}", form=form) for i, form in forms), blocks=4)


PAIRS = " ".join(f"mov.b64 d{i}, {vector('x', 2 * i, 2)};" for i in range(8))
UNPAIR = " ".join(f"mov.b64 {vector('r', 2 * i, 2)}, d{8 + i};" for i in range(4))


def composites() -> Iterator[Probe]:
    for op in ("add", "sub"):
        yield Probe(
            f"{op}.cc.u32 r0, x0, x1; {op}c.cc.u32 r1, x2, x3; {op}c.cc.s32 r2, x4, x5;"
            f" {op}c.u32 r3, 0, 0;",
            blocks=4,
        )
        chain = f"{op}.cc.u64 d8, d0, d1; {op}c.cc.s64 d9, d2, d3; {op}c.u64 d10, 0, 0;"
        yield Probe(f"{PAIRS} {chain} mov.b64 d11, 0; {UNPAIR}", blocks=4)
    yield Probe(
        "mad.lo.cc.u32 r0, x0, x1, x2; madc.hi.cc.u32 r1, x0, x1, x3;"
        " madc.hi.cc.s32 r2, x4, x5, x6; madc.lo.u32 r3, x7, x8, x9;",
        blocks=4,
    )
    signs = ("u32", "s32")
    forms = [f"prmt.b32.{mode}" for mode in ("f4e", "b4e", "rc8", "ecl", "ecr", "rc16")]
    forms += [f"dp2a.{half}.{a}.{b}" for half, a, b in product(("lo", "hi"), signs, signs)]
    forms += ["slct.b32.s32", "slct.b32.f32", "slct.ftz.b32.f32"]
    forms += [f"cvt.pack.sat.{to}.s32.b32" for to in ("u8", "s8", "u4", "s4", "u2", "s2")]
    yield from spread("{form} {r}, x0, x1, x2;", forms)
    forms = [f"szext.{mode}.{kind}" for mode, kind in product(("clamp", "wrap"), signs)]
    forms += ["bmsk.clamp.b32", "bmsk.wrap.b32", "cvt.pack.sat.u16.s32", "cvt.pack.sat.s16.s32"]
    forms += ["min.relu.s32", "max.relu.s32", "min.relu.s16x2", "max.relu.s16x2"]
    yield from spread("{form} {r}, x0, x1;", forms)


def exchanges() -> Iterator[Probe]:
    for mode in ("up", "down", "bfly", "idx"):
        yield Probe(
            f"shfl.sync.{mode}.b32 r0|p, x0, x1, x2, -1; selp.b32 r1, 1, 0, p;"
            f" shfl.sync.{mode}.b32 r2, x0, 3, 0x181f, -1; shfl.sync.{mode}.b32 r3, x0, 5, 0, -1;"
            f" shfl.sync.{mode}.b32 r4, x0, 17, 31, -1;"
            f" shfl.sync.{mode}.b32 r5, x0, 2, 0x1000, -1;",
            blocks=4,
        )
    halves = "setp.lt.u32 q, t, 12; selp.b32 c, 0xfff, 0xfffff000, q;"
    forms = ["add.s32", "min.s32", "max.s32", "min.u32", "max.u32", "and.b32", "or.b32", "xor.b32"]
    for members in ("-1", "c"):
        yield from spread(halves + " redux.sync.{form} {r}, x0, " + members + ";", forms)
        votes = " ".join(
            f"vote.sync.{mode}.pred p, {test}, {members}; selp.b32 r{i}, 1, 0, p;"
            for i, (mode, test) in enumerate(product(("all", "any", "uni"), ("q", "!leads")))
        )
        yield Probe(
            f"{halves} {votes} setp.lt.s32 p, x0, 0; vote.sync.ballot.b32 r6, p, {members};"
        )
    yield Probe(
        "and.b32 a, x0, 3; match.any.sync.b32 r0, a, -1; match.all.sync.b32 r1|p, a, -1;"
        " selp.b32 r2, 1, 0, p; match.all.sync.b32 r3|p, s, -1; selp.b32 r4, 1, 0, p;"
        " elect.sync r5|p, -1; selp.b32 r6, 1, 0, p; activemask.b32 r7;"
    )
    yield Probe(
        "and.b32 a, x0, 7; again: add.u32 r0, r0, a; sub.s32 a, a, 1; setp.gt.s32 p, a, 0;"
        " @p bra again; setp.lt.u32 p, t, 5; @p bra past; elect.sync r1|q, 0xffffffe0; past:"
        " redux.sync.add.u32 r2, r0, -1; mov.u32 r3, %lanemask_lt; mov.u32 r4, %lanemask_ge;"
    )
    yield Probe("movmatrix.sync.aligned.m8n8.trans.b16 r0, x0;")


def matrix_moves() -> Iterator[Probe]:
    rows = "mad.lo.u32 a, t, 16, s; st.shared.v4.b32 [a], {x0, x1, x2, x3}; bar.sync 0;"
    rows += " xor.b32 b, t, 5; mad.lo.u32 b, b, 16, s;"
    for count, trans in product((1, 2, 4), ("", ".trans")):
        form = f"sync.aligned.m8n8.x{count}{trans}.shared.b16"
        yield Probe(f"{rows} ldmatrix.{form} {vector('r', 0, count)}, [b];")
        yield Probe(
            f"{rows} stmatrix.{form} [b], {vector('x', 4, count)}; bar.sync 0;"
            " ld.shared.v4.b32 {r0, r1, r2, r3}, [a];"
        )


def contested_stores() -> Iterator[Probe]:
    """PTX leaves open which lane's value stays. Triton relies on their being close."""
    for (kind, source, target, size), shift in product(
        (
            ("b16", "h0", "h1", 2),
            ("b32", "x0", "r0", 4),
            ("v2.b32", "{x0, x1}", "{r0, r1}", 8),
            ("v4.b32", "{x0, x1, x2, x3}", "{r0, r1, r2, r3}", 16),
        ),
        ("and.b32 a, t, 0;", "and.b32 a, t, 3;", "shr.u32 a, t, 2;"),
    ):
        for space, address, at in (
            ("shared", f"mad.lo.u32 b, a, {size}, s;", "b"),
            ("global", f"mad.wide.u32 d0, a, {size}, scratch;", "d0"),
        ):
            yield Probe(
                f"cvt.u16.u32 h0, t; mov.b16 h1, 0; mov.b32 x0, t; {shift} {address}"
                f" st.{space}.{kind} [{at}], {source}; bar.sync 0;"
                f" ld.volatile.{space}.{kind} {target}, [{at}]; cvt.u32.u16 r7, h1;"
            )


def atomics() -> Iterator[Probe]:
    def each(space: str, forms: list[str], data: str) -> Probe:
        at = "g" if space == "global" else "a"
        body = "mad.lo.u32 a, t, 32, s;"
        for i, form in enumerate(forms):
            last = "x1, x2" if form.startswith("cas") else "x1"
            body += f" st.{space}.b32 [{at}], x0; atom.{space}.{form} b, [{at}], {last};"
            body += f" ld.volatile.{space}.b32 r{i}, [{at}];"
        return Probe(body, data, blocks=4)

    for space in ("global", "shared"):
        forms = ["add.u32", "min.s32", "max.u32", "inc.u32", "dec.u32", "xor.b32", "exch.b32"]
        yield each(space, [*forms, "cas.b32"], "bits")
        yield each(space, ["add.f32"], "tf32-f32-tiny")
        yield each(space, ["add.noftz.f16x2"], "f16-f32-wide")
        yield each(space, ["add.noftz.bf16x2"], "bf16-f32-tiny")


FLOAT_PRODUCTS = (
    ("f16", "f32", 16),
    ("f16", "f16", 16),
    ("bf16", "f32", 16),
    ("tf32", "f32", 8),
    ("e4m3", "f32", 32),
    ("e5m2", "f32", 32),
    ("e4m3", "f16", 32),
)
SPREADS = ("narrow", "wide", "tiny", "huge", "special")


def warp_products() -> Iterator[Probe]:
    def mma(shape: str, types: str, counts: tuple[int, int, int]) -> str:
        left, right, sums = counts
        operands = vector("r", 0, sums), vector("x", 0, left), vector("x", 4, right)
        start = vector("x", 8, sums)
        return f"mma.sync.aligned.{shape}.row.col.{types} {', '.join(operands)}, {start};"

    for (factor, total, depth), kind in product(FLOAT_PRODUCTS, SPREADS):
        types, sums = f"{total}.{factor}.{factor}.{total}", 4 if total == "f32" else 2
        data = f"{factor}-{total}-{kind}"
        yield Probe(mma(f"m16n8k{depth}", types, (4, 2, sums)), data, blocks=2)
        if kind == "narrow" and depth < 32:
            yield Probe(mma(f"m16n8k{depth // 2}", types, (2, 1, sums)), data)
    for types in ("s32.s8.s8.s32", "satfinite.s32.s8.u8.s32", "satfinite.s32.u8.u8.s32"):
        yield Probe(mma("m16n8k32", types, (4, 2, 4)))
        yield Probe(mma("m16n8k16", types, (2, 1, 4)))
        yield Probe(mma("m8n8k16", types, (1, 1, 2)))
    for shape, left, right, sums in (
        ("m8n8k4", 1, 1, 2),
        ("m16n8k4", 2, 1, 4),
        ("m16n8k8", 4, 2, 4),
        ("m16n8k16", 8, 4, 4),
    ):
        operands = vector("d", 8, sums), vector("d", 0, left), vector("d", 3, right)
        yield Probe(
            f"{PAIRS} mov.b64 d10, 0; mov.b64 d11, 0;"
            f" mma.sync.aligned.{shape}.row.col.f64.f64.f64.f64"
            f" {', '.join(operands)}, {vector('d', 4, sums)}; {UNPAIR}",
            "f64-f64-narrow",
        )


def descriptor(name: str, start: int, along: int, down: int, mode: int, base: int = 0) -> str:
    fields = along // 16 << 16 | down // 16 << 32 | base << 49 | mode << 62
    return (
        f"add.u32 a, s, {start}; bfe.u32 a, a, 4, 14; cvt.u64.u32 {name}, a;"
        f" or.b64 {name}, {name}, {fields:#x};"
    )


def group_products() -> Iterator[Probe]:
    def wgmma(types: str, depth: int, data: str, descriptors: str, rest: str) -> Probe:
        sums = 4 if types.startswith("f16") else 8
        body = (
            "mad.lo.u32 a, t, 64, s; st.shared.v4.b32 [a], {x0, x1, x2, x3};"
            " st.shared.v4.b32 [a + 16], {x4, x5, x6, x7};"
            " st.shared.v4.b32 [a + 32], {x7, x2, x5, x0};"
            " st.shared.v4.b32 [a + 48], {x3, x6, x1, x4}; fence.proxy.async; bar.sync 0; "
            + " ".join(f"mov.b32 r{i}, x{8 + i};" for i in range(sums))
            + f" {descriptors} wgmma.fence.sync.aligned;"
            f" wgmma.mma_async.sync.aligned.m64n16k{depth}.{types} {vector('r', 0, sums)}, {rest};"
            " wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        )
        return Probe(body, data, threads=128)

    plain = descriptor("d0", 0, 16, 1024, 1) + descriptor("d1", 4128, 16, 1024, 1)
    for (factor, total, depth), kind in product(FLOAT_PRODUCTS, SPREADS):
        rest = "d0, d1, 1, 1, 1" + (", 0, 0" if depth == 16 else "")
        yield wgmma(f"{total}.{factor}.{factor}", depth, f"{factor}-{total}-{kind}", plain, rest)
    yield wgmma("s32.s8.u8.satfinite", 32, "bits", plain, "d0, d1, 1")
    half = ("f32.f16.f16", 16, "f16-f32-narrow")
    yield wgmma(*half, plain, "{x0, x1, x2, x3}, d1, 0, -1, 1, 0")
    for (mode, row), transposed in product(enumerate((16, 128, 64, 32)), (0, 1)):
        strides = (2048, 1024) if transposed and mode else (2048, 8 * row)
        if mode == 3 and transposed:
            strides = (1024, 512)
        both = descriptor("d0", 0, *strides, mode) + descriptor("d1", 2048, *strides, mode)
        yield wgmma(*half, both, f"d0, d1, 1, 1, -1, {transposed}, {transposed}")
    for base in (0, 3):
        shifted = descriptor("d1", 384, 16, 1024, 1, base)
        yield wgmma(*half, shifted, "{x0, x1, x2, x3}, d1, 1, 1, 1, 0")


def tensor_map(base: str, kind: int, size: int, box: int, swizzle: int, fill: int = 0) -> str:
    """Publishes at `scratch` a map of 6 rows, 128 bytes apart, with a box of 8 rows."""
    fields = (
        f"global_address.shared::cta.b1024.b64 [b], {base}",
        "global_stride.shared::cta.b1024.b64 [b], 0, 128",
        *(
            f"{name}.shared::cta.b1024.b32 [b], {value}"
            for name, value in (
                ("rank", 1),
                ("box_dim", f"0, {box}"),
                ("box_dim", "1, 8"),
                ("global_dim", f"0, {size}"),
                ("global_dim", "1, 6"),
                ("element_stride", "0, 1"),
                ("element_stride", "1, 1"),
                ("elemtype", kind),
                ("interleave_layout", 0),
                ("swizzle_mode", swizzle),
                ("fill_mode", fill),
            )
        ),
    )
    return (
        "add.u32 b, s, 4096; mad.lo.u32 a, t, 4, b; st.shared.b32 [a], 0; bar.warp.sync -1; "
        + " ".join(f"@leads tensormap.replace.tile.{field};" for field in fields)
        + " bar.warp.sync -1; tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic"
        ".release.gpu.sync.aligned [scratch], [b], 128;"
        " fence.proxy.tensormap::generic.acquire.gpu [scratch], 128;"
        " mad.lo.u32 a, t, 32, s; st.shared.v4.b32 [a], {x0, x1, x2, x3};"
        " st.shared.v4.b32 [a + 16], {x4, x5, x6, x7};"
    )


ELEMENT_BYTES = {0: 1, 2: 4, 3: 4, 6: 2, 7: 4, 8: 4, 9: 8, 10: 2, 11: 4, 12: 4}


def tensor_copies() -> Iterator[Probe]:
    def load(kind: int, row: int, swizzle: int, fill: int = 0, data: str = "bits") -> Probe:
        size = ELEMENT_BYTES[kind]
        return Probe(
            tensor_map("in", kind, 72 // size, row // size, swizzle, fill)
            + " add.u32 c, s, 6144; @leads mbarrier.init.shared::cta.b64 [c], 1;"
            " fence.proxy.async; bar.sync 0;"
            f" @leads mbarrier.arrive.expect_tx.shared::cta.b64 _, [c], {8 * row};"
            " @leads cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
            f" [s], [scratch, {{{16 // size}, -1}}], [c];"
            " wait: mbarrier.try_wait.parity.shared::cta.b64 p, [c], 0; @!p bra wait;"
            " ld.shared.v4.b32 {r0, r1, r2, r3}, [a]; ld.shared.v4.b32 {r4, r5, r6, r7}, [a + 16];",
            data,
        )

    def store(kind: int, swizzle: int, op: str, data: str = "bits") -> Probe:
        size = ELEMENT_BYTES[kind]
        copy = "cp.reduce.async.bulk" if op else "cp.async.bulk"
        return Probe(
            tensor_map("out", kind, 72 // size, 64 // size, swizzle)
            + " st.global.v4.b32 [g], {x7, x6, x5, x4};"
            " st.global.v4.b32 [g + 16], {x3, x2, x1, x0};"
            " fence.acq_rel.gpu; fence.proxy.async; bar.sync 0;"
            f" @leads {copy}.tensor.2d.global.shared::cta{op}.bulk_group"
            f" [scratch, {{{32 // size}, 1}}], [s];"
            " cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; ret;",
            data,
        )

    for swizzle, row in ((0, 48), (0, 128), (1, 32), (2, 64), (3, 128), (2, 32), (3, 32)):
        yield load(2, row, swizzle)
    for kind in (6, 7, 9, 10):
        yield load(kind, 128, 0, fill=1)
    for kind, spread_ in product((8, 11, 12), ("tiny", "special")):
        yield load(kind, 64, 0, data=f"tf32-f32-{spread_}")
    yield from (store(0, 0, ""), store(2, 2, ""), store(3, 0, ".min"), store(2, 0, ".inc"))
    yield from (store(7, 0, ".add", "tf32-f32-tiny"), store(6, 0, ".add", "f16-f32-wide"))
    yield store(10, 0, ".max", "bf16-f32-special")


def plain_copies() -> Iterator[Probe]:
    yield Probe(
        "mad.lo.u32 a, t, 32, s; mad.wide.u32 d0, t, 64, in; rem.u32 b, t, 17;"
        " cp.async.cg.shared.global [a], [d0], 16, b; setp.lt.u32 p, t, 9;"
        " cp.async.ca.shared.global [a + 16], [d0 + 16], 8, p; cp.async.wait_all;"
        " ld.shared.v4.b32 {r0, r1, r2, r3}, [a]; ld.shared.v2.b32 {r4, r5}, [a + 16];"
    )
    yield Probe(
        "add.u32 c, s, 6144; @leads mbarrier.init.shared::cta.b64 [c], 32; fence.proxy.async;"
        " bar.sync 0; @leads mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [c], 1024;"
        " @leads cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [s], [in + 48], 1024, [c]; mbarrier.arrive.shared::cta.b64 d1, [c];"
        " wait: mbarrier.test_wait.shared::cta.b64 p, [c], d1; @!p bra wait;"
        " @leads cp.async.bulk.global.shared::cta.bulk_group [out], [s], 1024;"
        " cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; ret;"
    )


def fusions() -> Iterator[Probe]:
    """Which products `ptxas` fuses into sums."""
    bodies = (
        "mul.T a, x0, x1; add.T r0, a, x2;",
        "mul.T a, x0, x1; sub.T r0, x2, a; mul.T b, x3, x4; sub.T r1, b, x5;",
        "mul.T a, x0, x1; mul.T b, x2, x3; add.T r0, a, b;",
        "mul.T a, x0, x1; mul.T b, x2, x3; add.T r0, b, a;",
        "mul.T a, x0, x1; mul.T b, x2, x3; sub.T r0, a, b;",
        "mul.T r1, x0, x1; add.T r0, r1, x2;",
        "mul.T a, x0, x1; add.T r0, a, x2; add.T r1, a, x3;",
        "mul.T r1, x0, x1; mul.T b, x2, x3; add.T r0, r1, b;",
        "mul.T a, x0, x1; neg.T b, a; add.T r0, b, x2;",
        "mul.T a, x0, x1; mov.b32 b, a; add.T r0, b, x2;",
        "mul.T a, x0, x1; bar.sync 0; add.T r0, a, x2;",
        "mul.T a, x0, x1; shfl.sync.bfly.b32 b, a, 1, 31, -1; add.T r0, a, b;",
        "mul.rn.T a, x0, x1; add.T r0, a, x2; mul.T b, x3, x4; add.rn.T r1, b, x5;",
    )
    for body in bodies:
        yield Probe(body.replace(".T", ".f32"), "tf32-f32-narrow")
    for kind, body in product(("f16", "bf16"), (bodies[0], bodies[2], bodies[5])):
        yield Probe(body.replace(".T", f".{kind}x2"), f"{kind}-f32-narrow")


def nans() -> Iterator[Probe]:
    """Whose payload a NaN gets."""
    odd = " ".join(
        f"@p or.b32 x{i}, x{i}, 0x7ff00000; setp.lt.s32 p, x{i + 8}, 9;" for i in (1, 3, 5)
    )
    start = f"setp.lt.s32 p, x15, 9; {odd} {PAIRS}"
    for forms in (
        ("add.rn.f64 D, d0, d1", "sub.rn.f64 D, d1, d2", "mul.rn.f64 D, d0, d2", "neg.f64 D, d0"),
        ("fma.rn.f64 D, d0, d1, d2", "min.f64 D, d0, d1", "abs.f64 D, d1", "sqrt.rn.f64 D, d2"),
        ("div.rn.f64 D, d0, d1", "cvt.f64.f32 D, x1", "cvt.rni.f64.f64 D, d0", "rcp.rn.f64 D, d1"),
    ):
        body = " ".join(form.replace("D", f"d{8 + i}") + ";" for i, form in enumerate(forms))
        yield Probe(f"{start} {body} {UNPAIR}", blocks=4)
    yield Probe(
        f"{start} cvt.rn.f32.f64 r0, d0; cvt.rn.f16.f64 h0, d0; cvt.rn.bf16.f64 h1, d0;"
        " mov.b32 r1, {h0, h1}; mov.b32 {h2, h3}, x1; cvt.f32.bf16 r2, h3; cvt.f32.f16 r3, h3;"
        " cvt.rna.tf32.f32 r4, x1; cvt.rna.satfinite.tf32.f32 r5, x1; abs.f32 r6, x1;"
        " neg.f32 r7, x3;",
        blocks=4,
    )


def estimates() -> Iterator[Probe]:
    unary = ["rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos"]
    forms = [f"{name}.approx{flush}.f32 {{r}}, x0;" for flush in ("", ".ftz") for name in unary]
    forms += [
        f"div.{kind}{flush}.f32 {{r}}, x0, x1;"
        for kind in ("approx", "full")
        for flush in ("", ".ftz")
    ]
    forms += [
        "tanh.approx.f32 {r}, x0;",
        "ex2.approx.f16x2 {r}, x0;",
        "ex2.approx.ftz.bf16x2 {r}, x0;",
    ]
    forms += ["tanh.approx.f16x2 {r}, x0;", "tanh.approx.bf16x2 {r}, x0;"]
    for data in ("bits", "f32-f32-special", "f32-f32-wide", "f32-f32-tiny"):
        for start in range(0, len(forms), 8):
            body = " ".join(
                form.format(r=f"r{i}") for i, form in enumerate(forms[start : start + 8])
            )
            yield Probe(body, data, blocks=4)
    for data in ("bits", "f64-f64-special"):
        body = "rcp.approx.ftz.f64 d8, d0; rsqrt.approx.ftz.f64 d9, d0;"
        body += " mov.b64 d10, 0; mov.b64 d11, 0;"
        yield Probe(f"{PAIRS} {body} {UNPAIR}", data, blocks=4)


def clusters() -> Iterator[Probe]:
    meet = "barrier.cluster.arrive; barrier.cluster.wait;"
    # `b` is a thread's place in its own block, and `c` the same in the next block.
    places = (
        "mov.u32 a, %cluster_ctarank; add.u32 a, a, 1; mov.u32 b, %cluster_nctarank;"
        " rem.u32 r7, a, b; mad.lo.u32 b, t, 16, s; mapa.shared::cluster.u32 c, b, r7;"
    )
    prepare = (
        "@leads mbarrier.init.shared.b64 [s + 4096], 1; fence.mbarrier_init.release.cluster;"
        f" fence.proxy.async; {meet} mapa.shared::cluster.u32 a, s, r7;"
        " @leads mbarrier.arrive.expect_tx.shared.b64 _, [s + 4096], 512;"
    )
    receive = (
        "AGAIN: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [s + 4096], 0;"
        " @!p bra AGAIN; ld.shared.v4.b32 {r0, r1, r2, r3}, [b];"
    )
    signals = "mbarrier::complete_tx::bytes"
    bodies = [
        "mov.u32 r0, %cluster_ctarank; mov.u32 r1, %clusterid.x; mov.u32 r2, %nclusterid.x;"
        " mov.u32 r3, %cluster_ctaid.x; mov.u32 r4, %nctaid.x; mov.u32 r5, s; mov.u32 r6, c;",
        f"st.shared.b32 [b], x0; {meet} ld.shared::cluster.b32 r0, [c]; xor.b32 a, b, 0x1000000;"
        " ld.shared::cluster.b32 r1, [a]; cvt.u64.u32 d0, b; cvta.shared.u64 d0, d0;"
        " mapa.u64 d1, d0, r7; ld.b32 r2, [d1]; ld.b32 r3, [d0];",
        f"st.shared.b32 [b], x0; {meet} atom.shared::cluster.add.u32 r0, [c], x1;"
        f" st.shared::cluster.b32 [c + 4], x2; {meet} ld.shared.v2.b32 {{r1, r2}}, [b];",
        f"{prepare} st.async.shared::cluster.{signals}.v4.b32 [c], {{x0, x1, x2, x3}}, [a + 4096];"
        f" {receive}",
        f"st.shared.v4.b32 [b + 1024], {{x0, x1, x2, x3}}; {prepare} @leads"
        f" cp.async.bulk.shared::cluster.shared::cta.{signals} [a], [s + 1024], 512, [a + 4096];"
        f" {receive}",
        f"{prepare} mov.u32 a, %cluster_nctarank; bmsk.clamp.b32 a, 0, a; cvt.u16.u32 h0, a;"
        " setp.eq.and.u32 q, r7, 0, leads;"
        f" @q cp.async.bulk.shared::cluster.global.{signals}.multicast::cluster"
        f" [s], [d0], 512, [s + 4096], h0; {receive}",
    ]
    for body, size in product(bodies, (2, 4)):
        yield Probe(f"{places} {body} {meet}", blocks=4, cluster=size)


def all_probes() -> list[Probe]:
    families = (composites, exchanges, matrix_moves, contested_stores, atomics, fusions)
    families += (warp_products, group_products, plain_copies, tensor_copies, nans, estimates)
    families += (clusters,)
    return [probe for family in families for probe in family()]
