"""A kernel that applies every function that Triton offers on AMD targets, and inputs for it."""

import re
import subprocess
from itertools import product

import numpy as np

BLOCK = 256
DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "i64": "i8"}
LIBRARY = "import inspect, triton.language.extra.hip.libdevice as m; print(inspect.getsource(m))"


def library(python):
    """Each symbol of that Python's HIP libdevice, with its operands and its result."""
    source = subprocess.check_output([python, "-c", LIBRARY], text=True)
    source = re.sub(r'\s|core\.dtype|"', "", source)
    source = re.sub(r"\(u?int(\d+)\)", r"(i\1)", source).replace("(fp", "(f")
    found = re.findall(r"\(((?:\(\w+\),?)+)\):\((\w+),\((\w+)\)", source)
    assert {name for _, name, _ in found} == set(re.findall(r"__(?:ocml|ockl|triton)_\w+", source))
    return sorted({(name, tuple(re.findall(r"\w+", each)), result) for each, name, result in found})


def ops():
    unary = "exp exp2 log log2 sin cos sqrt rsqrt erf floor ceil absf"
    for name, kind in product(unary.split(), ("f16", "f32", "f64")):
        yield f"math.{name}", (kind,), kind
    for kind in ("f16", "f32", "f64"):
        yield "math.fma", (kind,) * 3, kind
        yield "arith.divf", (kind,) * 2, kind
    yield "tt.precise_divf", ("f32",) * 2, "f32"
    yield "tt.precise_sqrt", ("f32",), "f32"


def label_of(function):
    name, (kind, *_), _ = function
    return re.sub(r"\W", "_", name).strip("_").removesuffix(f"_{kind}") + f"_{kind}"


def input_of(position, kind):
    return f"{'xyz'[position]}_{kind}"


def kernel_of(functions, inputs):
    """It has a parameter for each input, and then one for each function's results."""

    def tile(kind):
        return f"tensor<{BLOCK}x{kind}>"

    def address(name, kind):
        pointers = tile(f"!tt.ptr<{kind}>")
        parameters.append(f"%{name}: !tt.ptr<{kind}>")
        lines.append(f"%{name}.all = tt.splat %{name} : !tt.ptr<{kind}> -> {pointers}")
        lines.append(f"%{name}.at = tt.addptr %{name}.all, %lanes : {pointers}, {tile('i32')}")
        return pointers

    parameters = []
    lines = [
        "%id = tt.get_program_id x : i32",
        f"%size = arith.constant {BLOCK} : i32",
        "%first = arith.muli %id, %size : i32",
        f"%firsts = tt.splat %first : i32 -> {tile('i32')}",
        f"%range = tt.make_range {{start = 0 : i32, end = {BLOCK} : i32}} : {tile('i32')}",
        f"%lanes = arith.addi %firsts, %range : {tile('i32')}",
    ]
    for name in inputs:
        pointers = address(name, name[2:])
        lines.append(f"%{name}.value = tt.load %{name}.at : {pointers}")
    for function in functions:
        (name, operands, result), label = function, label_of(function)
        values = ", ".join(f"%{input_of(*each)}.value" for each in enumerate(operands))
        op = f"{name} {values} : {tile(result)}"
        if name.startswith("__"):
            options = f'libname = "", libpath = "", pure = true, symbol = "{name}"'
            types = f"({', '.join(map(tile, operands))}) -> {tile(result)}"
            op = f"tt.extern_elementwise {values} {{{options}}} : {types}"
        pointers = address(label, result)
        lines += [f"%{label}.value = {op}", f"tt.store %{label}.at, %{label}.value : {pointers}"]
    body = "\n".join(lines)
    return f"tt.func public @sweep({', '.join(parameters)}) {{\n{body}\ntt.return\n}}\n"


def floats(dtype, position, lanes, random):
    """All pairs of edges, then numbers from all over the range and from where functions turn."""
    info = np.finfo(dtype)
    edges = [0, info.smallest_subnormal, info.tiny / 2, info.tiny, 0.5, 1, 2, 3, info.max, np.inf]
    edges = np.array([*edges, *(-each for each in edges), np.nan], dtype)
    edges = np.tile(edges, len(edges)) if position == 1 else np.repeat(edges, len(edges))
    signs = random.choice([-1.0, 1.0], lanes)
    nudges = 1 + random.normal(size=lanes) * 2 ** -random.uniform(1, info.nmant + 2, lanes)
    limits = np.log([float(info.max), float(info.tiny), float(info.smallest_subnormal)])
    kinds = [
        np.frombuffer(random.bytes(lanes * info.bits // 8), dtype),
        signs * 2 ** random.uniform(info.minexp - info.nmant, info.minexp + 2, lanes),
        signs * 2 ** random.uniform(-info.nmant - 4, 30, lanes),
        signs * 2 ** random.uniform(info.maxexp - 3, info.maxexp, lanes),
        *(random.uniform(-size, size, lanes) for size in (1, 4, 30, 1.2 * info.maxexp)),
        signs * nudges,
        random.integers(-60, 60, lanes) / 2 * nudges,
        random.integers(-60, 60, lanes) * np.pi / 2 * nudges,
        random.choice([*limits, *limits / np.log(2)], lanes) * random.uniform(0.97, 1.03, lanes),
    ]
    values = np.choose(random.integers(len(kinds), size=lanes), [k.astype(dtype) for k in kinds])
    values[: len(edges)] = edges
    return values


def integers(dtype, position, lanes, random):
    """The second operand is an exponent."""
    values = np.frombuffer(random.bytes(lanes * np.dtype(dtype).itemsize), dtype)
    return values >> random.integers(20 if position == 1 else 0, 8 * values.itemsize, lanes, dtype)


def write_launch(folder, functions, lanes, seed=0):
    """The words that give `tilecheck diff` this kernel, and so many lanes for each function."""
    random = np.random.default_rng(seed)
    inputs = sorted({each for _, operands, _ in functions for each in enumerate(operands)})
    (folder / "sweep.ttir").write_text(kernel_of(functions, [input_of(*each) for each in inputs]))
    words = [folder / "sweep.ttir", "--grid", lanes // BLOCK]
    for position, kind in inputs:
        name, draw = input_of(position, kind), floats if kind[0] == "f" else integers
        with np.errstate(all="ignore"):
            np.save(folder / f"{name}.npy", draw(DTYPES[kind], position, lanes, random))
        words += ["--arg", f"{name}={folder / name}.npy"]
    for function in functions:
        words += ["--arg", f"{label_of(function)}=zeros({lanes})"]
    return words
