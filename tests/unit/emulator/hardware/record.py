"""Runs every probe on a Hopper GPU, for HardwareTest.cpp to compare the emulator with.

Needs NumPy, ml_dtypes and safetensors. It writes index.tsv, with a line for each probe (its data,
threads, blocks, blocks of a cluster, and body), and values.safetensors, with the data by name and
each probe's output by the number of its line.
"""

import argparse
import ctypes
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
from probes import Probe, all_probes
from safetensors.numpy import save_file

FRAME = (Path(__file__).parent.parent / "frame.ptx").read_text()
TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}


def floats(random, kind, spread, is_sum):
    """Eight words for each thread."""
    info = ml_dtypes.finfo(TYPES[kind])
    count = 128 * 32 // np.dtype(TYPES[kind]).itemsize
    root = 1 if is_sum else 2
    low, high = {
        "wide": (max(info.minexp - 3, -20), min(info.maxexp // 2, 12)),
        "tiny": (info.minexp - info.nmant, info.minexp + 2),
        "huge": (info.maxexp // root - 5, info.maxexp // root - 1),
    }.get(spread, (-2, 2))
    exponents = random.integers(low, high, count, endpoint=True)
    if spread == "tiny" and not is_sum:
        exponents = np.where(random.random(count) < 0.5, exponents, exponents // 2 - 4)
    values = random.uniform(-2, 2, count) * 2.0**exponents
    values[random.random(count) < (0.7 if spread == "special" else 0.05)] *= 0
    if spread == "special":
        odd = random.random(count) < 0.015
        values[odd] = random.choice([np.inf, -np.inf, np.nan], odd.sum())
    with np.errstate(over="ignore"):
        return values.astype(TYPES[kind]).view(np.uint32).reshape(128, 8)


def data_named(name):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if name != "bits":
        factor, total, spread = name.split("-")
        halves = floats(random, factor, spread, False), floats(random, total, spread, True)
        return np.hstack(halves).ravel()
    edges = [0, 1, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1]
    choices = [random.integers(0, high, 2048) for high in (2**32, 2**32, 40)]
    choices.append(random.choice(edges, 2048))
    return np.choose(random.integers(0, 4, 2048), choices).astype(np.uint32)


class Gpu:
    def __init__(self) -> None:
        self.cuda = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.made("cuDevicePrimaryCtxRetain", 0))

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.cuda, name)(*arguments):
            raise RuntimeError(f"{name} gave {status}")

    def made(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle

    def launch(self, probe: Probe) -> np.ndarray:
        """The output of the frame around its body."""
        data, threads, blocks = data_named(probe.data), probe.threads, probe.blocks
        text = FRAME.replace("// BODY", probe.body)
        if probe.cluster > 1:
            text = text.replace("third)", f"third) .reqnctapercluster {probe.cluster}")

        def span(array: np.ndarray) -> tuple[ctypes.c_void_p, ctypes.c_size_t]:
            return ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)

        out = np.zeros(8 * threads * blocks, np.uint32)
        module = self.made("cuModuleLoadData", text.encode())
        buffers = []
        for array in (data, out, np.zeros(256, np.uint32)):
            buffers.append(self.made("cuMemAlloc_v2", span(array)[1]))
            self.call("cuMemcpyHtoD_v2", buffers[-1], *span(array))
        pointers = (ctypes.c_void_p * 3)(*map(ctypes.addressof, buffers))
        kernel = self.made("cuModuleGetFunction", module, b"probe")
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 8192, None, pointers, None)
        self.call("cuMemcpyDtoH_v2", span(out)[0], buffers[1], span(out)[1])
        return out


def launch_all(probes: list[Probe]):
    """The outputs, up to the first probe that fails. That spoils the process."""
    gpu = Gpu()
    outputs = []
    for probe in probes:
        try:
            outputs.append(gpu.launch(probe))
        except RuntimeError as error:
            print(f"{error} for: {probe.body}", file=sys.stderr)
            break
    return outputs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    waiting, lines, values, failures = all_probes(), [], {}, 0
    while waiting:
        with ProcessPoolExecutor(1) as process:
            outputs = process.submit(launch_all, waiting).result()
        for probe, output in zip(waiting, outputs, strict=False):
            fields = probe.data, probe.threads, probe.blocks, probe.cluster, probe.body
            lines.append("\t".join(map(str, fields)) + "\n")
            values[probe.data] = data_named(probe.data)
            values[str(len(lines))] = output
        failures += len(outputs) < len(waiting)
        waiting = waiting[len(outputs) + 1 :]
    (folder / "index.tsv").write_text("".join(lines))
    save_file(values, folder / "values.safetensors")
    print(f"{len(lines)} probes recorded, {failures} failed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
