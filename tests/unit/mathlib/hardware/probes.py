"""What record.py runs on the GPU: library functions, conversions and PTX instruction forms."""

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

FP8 = ("f8E4M3FN", "f8E5M2")
WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}
WIDTHS |= dict.fromkeys(FP8, 8)
ROUNDINGS = ("rn", "rz", "rm", "rp")
INTEGERS = ("s16", "u16", "s32", "u32", "s64", "u64")
HALVES = ("f16", "f16x2", "bf16", "bf16x2")


@dataclass(frozen=True)
class Probe:
    """An op, a library symbol or, if it has constraints, inline assembly."""

    text: str
    results: tuple[str, ...]
    operands: tuple[str, ...]
    constraints: str = ""
    pack: int = 1


def libdevice() -> Iterator[Probe]:
    """Every symbol of Triton's libdevice module, read from its source."""
    from triton.language.extra.cuda import libdevice as module

    source = re.sub(r'\s|core\.dtype|"', "", inspect.getsource(module))
    source = re.sub(r"\(u?int(\d+)\)", r"(i\1)", source).replace("(fp", "(f")
    for operands, symbol, result in re.findall(r"\(((?:\(\w+\),?)+)\):\((\w+),\((\w+)\)", source):
        yield Probe(symbol, (result,), tuple(re.findall(r"\w+", operands)))


def ops() -> Iterator[Probe]:
    """The math ops that Triton can compile, and its conversions between floats."""
    names = ("exp", "exp2", "log", "log2", "sin", "cos", "sqrt", "rsqrt", "erf", "floor", "ceil")
    for name, kind in product(names, ("f32", "f64")):
        yield Probe(f"math.{name}", (kind,), (kind,))
    yield Probe("tt.precise_sqrt", ("f32",), ("f32",))
    for source, result in product(("f64", "f32"), ("f32", "f16", "bf16")):
        if source != result:
            yield Probe("arith.truncf", (result,), (source,))
    for narrow in ("f16", "bf16"):
        yield Probe("tt.fp_to_fp rtz", (narrow,), ("f32",))
    for wide, narrow in product(("f32", "f16", "bf16"), FP8):
        yield Probe("tt.fp_to_fp rtne", (narrow,), (wide,))
    for narrow in FP8:
        yield Probe("tt.fp_to_fp", ("f16",), (narrow,))


def lane_type(ptx_type: str) -> str:
    name = ptx_type.removesuffix("x2")
    special = {"tf32": "f32", "e4m3": FP8[0], "e5m2": FP8[1]}
    return special.get(name, name if name in WIDTHS else f"i{name[1:]}")


def assembly(text: str, result: str, operands: Sequence[str]) -> Probe:
    """Assembly whose $N are registers of these PTX types."""
    types = (result, *operands)
    pack = 2 if all(each.endswith("x2") for each in types) else 1
    widths = [WIDTHS[lane_type(each)] * (2 if each.endswith("x2") else 1) for each in types]
    lanes = [
        f"i{width}" if each.endswith("x2") and pack == 1 else lane_type(each)
        for each, width in zip(types, widths, strict=True)
    ]
    letters = ",".join({8: "h", 16: "h", 32: "r", 64: "l"}[width] for width in widths)
    return Probe(text, (lanes[0],), tuple(lanes[1:]), f"={letters}", pack)


def instruction(name: str, result: str, *operands: str) -> Probe:
    registers = ", ".join(f"${number}" for number in range(len(operands) + 1))
    return assembly(f"{name} {registers};", result, operands)


def uniform(names: str, types: Sequence[str], arity: int) -> Iterator[Probe]:
    """Each of `names` on each of `types`, with all operands of that type."""
    for name, kind in product(names.split(), types):
        yield instruction(f"{name}.{kind}", kind, *[kind] * arity)


def test(name: str, kind: str, arity: int) -> Probe:
    sources = "$1, $2" if arity == 2 else "$1"
    text = f"{{ .reg .pred p; {name}.{kind} p, {sources}; selp.b16 $0, 1, 0, p; }}"
    return assembly(text, "b16", [kind] * arity)


def integer_instructions() -> Iterator[Probe]:
    yield from uniform("add sub mul.lo mul.hi div rem min max", INTEGERS, 2)
    yield from uniform("mad.lo mad.hi sad", INTEGERS, 3)
    yield from uniform("abs neg", INTEGERS[::2], 1)
    yield from uniform("add.sat sub.sat", ["s32"], 2)
    yield from uniform("add min max", ("s16x2", "u16x2"), 2)
    yield from uniform("mul24.lo mul24.hi", ("s32", "u32"), 2)
    yield from uniform("mad24.lo mad24.hi", ("s32", "u32"), 3)
    yield from uniform("and or xor", ("b16", "b32", "b64"), 2)
    yield from uniform("not cnot", ("b16", "b32", "b64"), 1)
    yield from uniform("brev", ("b32", "b64"), 1)
    yield from uniform("prmt shf.l.clamp shf.l.wrap shf.r.clamp shf.r.wrap", ["b32"], 3)
    for narrow, wide in zip(INTEGERS, INTEGERS[2:], strict=False):
        yield instruction(f"mul.wide.{narrow}", wide, narrow, narrow)
        yield instruction(f"mad.wide.{narrow}", wide, narrow, narrow, wide)
    for kind in INTEGERS:
        yield instruction(f"shr.{kind}", kind, kind, "u32")
    for kind in INTEGERS[2:]:
        yield instruction(f"bfe.{kind}", kind, kind, "u32", "u32")
        yield instruction(f"bfind.{kind}", "u32", kind)
        yield instruction(f"bfind.shiftamt.{kind}", "u32", kind)
    for kind in ("b16", "b32", "b64"):
        yield instruction(f"shl.{kind}", kind, kind, "u32")
    for kind in ("b32", "b64"):
        yield instruction(f"bfi.{kind}", kind, kind, kind, "u32", "u32")
        yield instruction(f"popc.{kind}", "u32", kind)
        yield instruction(f"clz.{kind}", "u32", kind)
    for left, right in product(("s32", "u32"), repeat=2):
        yield instruction(f"dp4a.{left}.{right}", "s32", left, right, "s32")
    for table in ("0xf8", "0xea", "0x96", "0x1b"):
        yield assembly(f"lop3.b32 $0, $1, $2, $3, {table};", "b32", ["b32"] * 3)


def float_instructions() -> Iterator[Probe]:
    for mode in (*ROUNDINGS, "rn.ftz", "rp.ftz", "rn.sat"):
        types = ("f32", "f64") if mode in ROUNDINGS else ("f32",)
        yield from uniform(f"add.{mode} sub.{mode} mul.{mode}", types, 2)
        yield from uniform(f"fma.{mode}", types, 3)
        if mode != "rn.sat":
            yield from uniform(f"div.{mode}", types, 2)
            yield from uniform(f"rcp.{mode} sqrt.{mode}", types, 1)
    yield from uniform("add sub mul min max", ("f32", "f64", *HALVES), 2)
    yield from uniform("abs neg", ("f32", "f64", *HALVES), 1)
    yield from uniform("copysign", ("f32", "f64"), 2)
    yield from uniform("mad.rn", ("f32", "f64"), 3)
    yield from uniform("mul.rn", HALVES, 2)
    yield from uniform("fma.rn fma.rn.relu", HALVES, 3)
    yield from uniform("fma.rn.ftz fma.rn.sat", ["f16"], 3)
    yield from uniform("add.ftz mul.ftz mul.rn.ftz.sat min.ftz max.ftz", ("f16x2", "f32"), 2)
    yield from uniform("abs.ftz neg.ftz", ("f16", "f32"), 1)
    for form in ("NaN", "xorsign.abs", "NaN.xorsign.abs"):
        yield from uniform(f"min.{form} max.{form}", ("f32", "f16x2", "bf16"), 2)
    for name in ("rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2"):
        yield from uniform(f"{name}.approx {name}.approx.ftz", ["f32"], 1)
    yield from uniform("div.approx div.approx.ftz div.full div.full.ftz", ["f32"], 2)
    yield from uniform("tanh.approx", ("f32", *HALVES), 1)
    yield from uniform("ex2.approx", HALVES[:2], 1)
    yield from uniform("ex2.approx.ftz", HALVES[2:], 1)
    yield from uniform("rcp.approx.ftz rsqrt.approx rsqrt.approx.ftz", ["f64"], 1)


def comparisons() -> Iterator[Probe]:
    ordered = ("eq", "ne", "lt", "le", "gt", "ge")
    for relation in (*ordered, *(f"{each}u" for each in ordered), "num", "nan", "lt.ftz"):
        yield test(f"setp.{relation}", "f32", 2)
    for relation, kind in product(("eq", "lt", "ge"), (*INTEGERS, "f64", "f16", "bf16")):
        yield test(f"setp.{relation}", kind, 2)
    for relation in ("lo", "ls", "hi", "hs"):
        yield test(f"setp.{relation}", "u32", 2)
    for what in ("finite", "infinite", "number", "notanumber", "normal", "subnormal"):
        yield from (test(f"testp.{what}", kind, 1) for kind in ("f32", "f64"))
    for result, kind in (
        *product(("u32", "s32", "f32"), ("f32", "s64")),
        *product(("u32", "f16x2"), ["f16x2"]),
        ("f16", "f32"),
        ("bf16x2", "bf16x2"),
    ):
        yield instruction(f"set.lt.{result}.{kind}", result, kind, kind)


def conversions() -> Iterator[Probe]:
    def convert(modifiers: str, result: str, source: str, count: int = 1) -> Probe:
        name = ".".join(filter(None, ("cvt", modifiers, result, source)))
        return instruction(name, result, *[source] * count)

    integers = ("s8", "u8", *INTEGERS)
    floats = ("f16", "bf16", "f32", "f64")
    for result, source in product(integers, ("s8", "u16", "s32", "u64")):
        yield convert("", result, source)
    for result, source in product(("s8", "u8", "s16", "u32"), ("s32", "s64", "u64")):
        yield convert("sat", result, source)
    for number, (whole, real) in enumerate(product(integers, floats)):
        if real != "bf16" or whole in INTEGERS:
            mode = ROUNDINGS[(number + number // 4) % 4]
            yield convert(f"{mode}i", whole, real)
            yield convert(mode, real, whole)
    for result, source in product(floats, repeat=2):
        for mode in ROUNDINGS:
            if result == source:
                yield convert(f"{mode}i", result, source)
            elif WIDTHS[result] <= WIDTHS[source]:
                yield convert(mode, result, source)
        if WIDTHS[result] > WIDTHS[source]:
            yield convert("", result, source)
    for modifiers, result, source in (
        ("sat", "f32", "f32"),
        ("ftz", "f32", "f32"),
        ("ftz", "f64", "f32"),
        ("rn.ftz", "f32", "f64"),
        ("rp.ftz", "f16", "f32"),
        ("rn.sat", "f16", "f32"),
        ("rpi.ftz", "s32", "f32"),
    ):
        yield convert(modifiers, result, source)
    for modifiers, result in product(("rn", "rz", "rn.relu", "rn.satfinite"), HALVES):
        yield convert(modifiers, result, "f32", 2 if result.endswith("x2") else 1)
    for modifiers in ("rna", "rna.satfinite", "rn", "rz", "rn.relu"):
        yield convert(modifiers, "tf32", "f32")
    for narrow in ("e4m3x2", "e5m2x2"):
        for modifiers in ("rn.satfinite", "rn.satfinite.relu"):
            yield convert(modifiers, narrow, "f32", 2)
            yield convert(modifiers, narrow, "f16x2")
        yield convert("rn", "f16x2", narrow)


def programs() -> Iterator[Probe]:
    """Several statements together, and the ways in which lanes are bound to registers."""
    for text, result, operands in (
        ("{ .reg .f32 t; mul.f32 t, $1, $2; add.f32 $0, t, $3; }", "f32", ["f32"] * 3),
        ("{ .reg .b32 t; mul.f16x2 t, $1, $2; sub.f16x2 $0, $3, t; }", "f16x2", ["f16x2"] * 3),
        ("fma.rn.f32 $0, $1, -1.5e-1, 0f3F800000;", "f32", ["f32"]),
        ("cvt.s8.s32 $0, $1;", "s32", ["s32"]),
        ("cvt.rzi.u8.f32 $0, $1;", "s32", ["f32"]),
        ("cvt.rn.f32.s8 $0, $1;", "f32", ["s32"]),
        ("mov.b64 $0, {$2, $1};", "b64", ["b32", "f32"]),
        (
            "{ .reg .b8 b<4>; mov.b32 {b0,b1,b2,b3}, $1; mov.b32 $0, {b3,b0,b0,b2}; }",
            "b32",
            ["b32"],
        ),
        ("mov.b32 $0, $1; cvt.rn.f16x2.f32 $0, $0, $2;", "b32", ["f32", "f32"]),
        (
            "{ .reg .pred p, q; setp.gt.s32 p, $1, 9; setp.lt.xor.f32 p|q, $2, $3, !p;"
            " mov.b32 $0, 0; @p add.s32 $0, $0, 1; @!q add.s32 $0, $0, 2; }",
            "s32",
            ["s32", "f32", "f32"],
        ),
        (
            "{ .reg .pred p<2>; setp.gtu.f16x2 p0|p1, $1, $2; not.pred p1, p1;"
            " or.pred p0, p0, p1; selp.b32 $0, $1, $2, p0; }",
            "f16x2",
            ["f16x2", "f16x2"],
        ),
    ):
        yield assembly(text, result, operands)
    yield Probe("add.s32 $0, $0, $2;", ("i32",), ("i32", "i32"), "=r,0,r")
    yield Probe("mov.b64 {$0, $1}, $2;", ("f32", "i32"), ("i64",), "=r,=r,l")
    yield Probe("cvt.s32.s8 $0, $1;", ("i32",), ("i8",), "=r,r")
    yield Probe("shr.u32 $0, $1, 3;", ("i8",), ("i32",), "=r,r")
    yield Probe("not.b32 $0, $1;", ("f16",), ("bf16",), "=r,r")
    yield Probe("prmt.b32 $0, $1, 0, 0x01;", ("i8",), ("i8",), "=r,r", 2)
    yield Probe(
        "prmt.b32 $0, $3, $4, 0x6420; mov.b32 $1, $4; prmt.b32 $2, $5, 0, 0x8120;",
        ("i8", "i16"),
        ("i16", "i8"),
        "=r,=r,=r,r,r,r",
        4,
    )


def all_probes() -> list[Probe]:
    groups = (
        libdevice(),
        ops(),
        integer_instructions(),
        float_instructions(),
        comparisons(),
        conversions(),
        programs(),
    )
    return list(dict.fromkeys(probe for group in groups for probe in group))
