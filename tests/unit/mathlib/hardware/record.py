"""Runs every probe on an NVIDIA GPU of compute capability 9.0, for HardwareTest.cpp to judge.

Needs Triton and PyTorch. It writes values.bin, which holds arrays of little-endian lanes, and
index.tsv, which has a line of description and then one line for each probe: its results and its
operands as type@offset, its packing, its constraints and its text.
"""

import argparse
import hashlib
import multiprocessing
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from probes import FP8, WIDTHS, Probe, all_probes

BLOCK = 512
# Every kernel takes this many pointers, so that Triton builds only one launcher.
POINTERS = 5


def kernel_text(probe: Probe) -> str:
    def tile(kind: str) -> str:
        return f"tensor<{BLOCK}x{kind}>"

    lines = [
        "%id = tt.get_program_id x : i32",
        f"%size = arith.constant {BLOCK} : i32",
        "%first = arith.muli %id, %size : i32",
        f"%firsts = tt.splat %first : i32 -> {tile('i32')}",
        f"%range = tt.make_range {{start = 0 : i32, end = {BLOCK} : i32}} : {tile('i32')}",
        f"%lanes = arith.addi %firsts, %range : {tile('i32')}",
    ]
    stores = []
    for n, kind in enumerate(probe.results + probe.operands):
        pointer = f"!tt.ptr<{kind}>"
        lines += [
            f"%p{n} = tt.bitcast %arg{n} : !tt.ptr<i8> -> {pointer}",
            f"%s{n} = tt.splat %p{n} : {pointer} -> {tile(pointer)}",
            f"%a{n} = tt.addptr %s{n}, %lanes : {tile(pointer)}, {tile('i32')}",
        ]
        if n < len(probe.results):
            stores.append(f"tt.store %a{n}, %r#{n} : {tile(pointer)}")
        else:
            lines.append(f"%x{n} = tt.load %a{n} : {tile(pointer)}")

    values = ", ".join(f"%x{len(probe.results) + n}" for n in range(len(probe.operands)))
    sources = ", ".join(map(tile, probe.operands))
    results = ", ".join(map(tile, probe.results))
    name, _, rounding = probe.text.partition(" ")
    if probe.constraints:
        options = f'constraints = "{probe.constraints}", packed_element = {probe.pack} : i32'
        op = f'tt.elementwise_inline_asm "{probe.text}" {{{options}, pure = true}} {values}'
        op += f" : {sources} -> {results}"
    elif name.startswith("__nv_"):
        options = f'libname = "", libpath = "", pure = true, symbol = "{name}"'
        op = f"tt.extern_elementwise {values} {{{options}}} : ({sources}) -> {results}"
    elif name == "tt.fp_to_fp":
        op = f"{name} {values}{rounding and f', rounding = {rounding}'} : {sources} -> {results}"
    else:
        op = f"{name} {values} : {sources}" + (f" to {results}" if sources != results else "")
    body = "\n".join([*lines, f"%r:{len(probe.results)} = {op}", *stores, "tt.return"])
    arguments = (f"%arg{n}: !tt.ptr<i8> {{tt.divisibility = 16 : i32}}" for n in range(POINTERS))
    return f"module {{\ntt.func public @probe({', '.join(arguments)}) {{\n{body}\n}}\n}}\n"


def compile_probe(probe: Probe) -> Any:
    import triton
    from triton.backends.compiler import GPUTarget

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "probe.ttir")
        path.write_text(kernel_text(probe))
        return triton.compile(str(path), target=GPUTarget("cuda", 90, 32))


def fill_cache(probe: Probe) -> None:
    compile_probe(probe)


def mixed(random: np.random.Generator, edges: Any, others: list[Any], position: int) -> Any:
    """Draws each lane from the edges or another kind. The first operand starts with all edges."""
    lanes = len(others[0])
    choices = np.stack([*others, *(random.choice(edges, lanes) for _ in range(3))])
    values = choices[random.integers(len(choices), size=lanes), np.arange(lanes)]
    if position == 0:
        values[: len(edges)] = edges
    return values


def float_values(random: np.random.Generator, kind: str, position: int, lanes: int) -> Any:
    dtype = np.dtype({"f16": "f2", "f64": "f8"}.get(kind, "f4"))
    limits = np.finfo(dtype)
    tiny, normal, most = map(float, (limits.smallest_subnormal, limits.tiny, limits.max))
    edges = [0, 1, np.inf, 0.5, 2, 2.5, tiny, normal - tiny, normal, most, 2.0**31, 2.0**63, 100]

    def signed(values: Any) -> Any:
        return values * random.choice([-1, 1, 1], lanes)

    def binades(low: float, high: float) -> Any:
        return signed(np.exp2(random.uniform(np.log2(low), np.log2(high), lanes)))

    others = [
        *(random.uniform(-limit, limit, lanes) for limit in (1, 4, 12, 130)),
        binades(tiny, most),
        binades(2.0**-30, 2.0**66),
        binades(tiny, normal * 64),
        binades(most / 64, most),
        signed(random.choice([0.5, 1, 1, 2], lanes) + binades(float(limits.eps), 0.1)),
        # Few significant bits, which makes ties and exact results.
        signed(np.ldexp(random.integers(1 << 12, size=lanes), random.integers(-14, 3, lanes))),
        random.integers(-40, 40, lanes) / 4,
    ]
    values = mixed(random, [np.nan, *edges, *(-float(edge) for edge in edges)], others, position)
    with np.errstate(over="ignore"):
        narrow = values.astype(dtype)
    return (narrow.view("u4") >> 16).astype("u2") if kind == "bf16" else narrow


def integer_values(random: np.random.Generator, width: int, position: int, lanes: int) -> Any:
    top = 1 << (width - 1)
    edges = np.array([0, 1, -1, 2, 31, 32, 64, 255, 256, top - 1, -top, 1 - top])
    bits = random.integers(-top, top - 1, lanes, endpoint=True)
    others = [
        bits,
        bits,
        bits >> random.integers(width, size=lanes),
        bits << random.integers(width, size=lanes),
        random.integers(-8, 70, lanes),
        random.integers(0, 32, lanes),
        random.integers(-300, 300, lanes),
    ]
    return mixed(random, edges, others, position).astype(f"i{width // 8}")


@cache
def operand(kind: str, position: int, lanes: int) -> NDArray[np.uint8]:
    random = np.random.default_rng([position, *kind.encode()])
    if kind == "order":
        values = random.choice([-1, 0, 1, 2, 3, 4, 5, 9, 20, 47, 128], lanes).astype("i4")
    elif kind in FP8:
        values = np.concatenate([[0x7C, 0x7E, 0x7F, 0x80, 0xFF], random.integers(256, size=lanes)])
        values = values[:lanes].astype("u1")
    elif kind.startswith("i"):
        values = integer_values(random, WIDTHS[kind], position, lanes)
    else:
        values = float_values(random, kind, position, lanes)
    return np.asarray(values).view(np.uint8)


def run(probe: Probe, kernel: Any, lanes: int) -> list[bytes]:
    """The bytes of the results, and then of the operands."""
    import torch  # type: ignore[import-not-found, unused-ignore]

    padded = -(-lanes // BLOCK) * BLOCK
    kinds = list(probe.operands)
    if probe.text.startswith(("__nv_jn", "__nv_yn")):
        kinds[0] = "order"
    arrays = [np.zeros(padded * WIDTHS[kind] // 8, np.uint8) for kind in probe.results]
    arrays += [operand(kind, position, padded) for position, kind in enumerate(kinds)]
    tensors = [torch.from_numpy(array).cuda() for array in arrays]
    kernel[(padded // BLOCK, 1, 1)](*(tensors * POINTERS)[:POINTERS])
    return [tensor.cpu().numpy()[: len(tensor) // padded * lanes].tobytes() for tensor in tensors]


def record(kernels: dict[Probe, Any], lanes: int, folder: Path) -> None:
    import torch
    import triton

    lines = [f"{lanes}\tlanes, on {torch.cuda.get_device_name()} with Triton {triton.__version__}"]
    offsets: dict[bytes, int] = {}
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "values.bin").open("wb") as values:
        for probe, kernel in kernels.items():
            places = []
            arrays = run(probe, kernel, lanes)
            for kind, array in zip(probe.results + probe.operands, arrays, strict=True):
                key = hashlib.sha256(array).digest()
                if key not in offsets:
                    offsets[key] = values.tell()
                    values.write(array)
                places.append(f"{kind}@{offsets[key]}")
            count = len(probe.results)
            fields = (" ".join(places[:count]), " ".join(places[count:]), str(probe.pack))
            lines.append("\t".join((*fields, probe.constraints, probe.text)))
    (folder / "index.tsv").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lanes", type=int, default=80, help="a multiple of 4")
    arguments = parser.parse_args()
    probes = all_probes()
    with multiprocessing.Pool() as pool:
        pool.map(fill_cache, probes, chunksize=8)
    record({probe: compile_probe(probe) for probe in probes}, arguments.lanes, arguments.folder)


if __name__ == "__main__":
    main()
