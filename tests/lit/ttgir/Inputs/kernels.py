"""Runs a few lines of TTGIR on NumPy arrays, in the folder that is the test's argument."""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from harness import expect

scratch = Path(sys.argv[1])
NAMES = {"int8": "i8", "int32": "i32", "float32": "f32"}
LAYOUT = (
    "#mma = #ttg.amd_mfma<{version = 3, warpsPerCTA = [1, 1], instrShape = [32, 32, 8], "
    "isTransposed = true}>\n"
)


def tile(shape, element, layout=""):
    return f"tensor<{'x'.join(map(str, shape))}x{element}{layout}>"


def row_major(name, shape):
    count = np.prod(shape)
    return f"""
      %{name}_line = tt.make_range {{start = 0 : i32, end = {count} : i32}} : tensor<{count}xi32>
      %{name}_at = tt.reshape %{name}_line : tensor<{count}xi32> -> {tile(shape, "i32")}"""


def write(body, shape, inputs):
    """Saves a kernel in which `body` finds `%NAME` loaded from `%NAME_base`, and sets `%result`."""
    parameters, lines = [], []
    for name, array in inputs.items():
        element = NAMES[array.dtype.name]
        parameters.append(f"%{name}_base: !tt.ptr<{element}>")
        load = f"amdg.buffer_load %{name}_base[%{name}_at] : {tile(array.shape, element)}"
        lines += [row_major(name, array.shape), f"%{name} = {load}"]
    lines += [body, f"amdg.buffer_store %result, %out_base[%out_at] : {tile(shape, 'f32')}"]
    statements = "\n".join(lines)
    kernel = scratch / "kernel.ttgir"
    kernel.write_text(
        f"{LAYOUT}tt.func public @k({', '.join(parameters)}) {{{statements}\ntt.return\n}}\n"
    )
    return kernel


def save_tensors(path, arrays):
    header, data = {}, b""
    for name, array in arrays.items():
        span = [len(data), len(data) + array.nbytes]
        dtype = NAMES[array.dtype.name].upper()
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": span}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def judge_case(verdict, kernel, grid, inputs, outputs, *flags):
    """Holds `outputs` against all the results that are legal."""
    arguments = [{"buffer": name} for name in inputs]
    fields = {"format": 1, "kernel": kernel.name, "grid": grid, "args": arguments}
    (scratch / "case.json").write_text(json.dumps(fields))
    save_tensors(scratch / "inputs.safetensors", inputs)
    save_tensors(scratch / "outputs.safetensors", outputs)
    expect(verdict, "", "diff", scratch, "--against", "recorded", *flags)


def judge(verdict, body, actual, **inputs):
    actual = np.asarray(actual, np.float32)
    inputs["out"] = np.zeros_like(actual)
    judge_case(verdict, write(body, actual.shape, inputs), [1], inputs, {"out": actual})


def run(body, shape, verdict="agree", text="", **inputs):
    """All buffers after `body`."""
    inputs["out"] = np.zeros(shape, np.float32)
    kernel, output, flags = write(body, shape, inputs), scratch / "out.safetensors", []
    for name, array in inputs.items():
        np.save(scratch / name, array)
        flags += ["--arg", f"{name}_base={scratch / name}.npy"]
    expect(verdict, text, "run", kernel, "--grid", 1, "-o", output, *flags)
    if verdict != "agree":
        return {}
    data = output.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    return {
        name.removesuffix("_base"): np.frombuffer(
            data[start:][slice(*entry["data_offsets"])], np.float32
        )
        for name, entry in json.loads(data[8:start]).items()
        if entry.get("dtype") == "F32"
    }


def check(body, expected, **inputs):
    expected = np.asarray(expected, np.float32)
    results = run(body, expected.shape, **inputs)
    np.testing.assert_array_equal(results["out"], expected.ravel(), body)
    numbers = ~np.isnan(expected.ravel())
    assert (np.signbit(results["out"]) == np.signbit(expected.ravel()))[numbers].all(), body
    return results
