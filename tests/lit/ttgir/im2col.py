# TMA loads in im2col mode, against the windows of a convolution as NumPy takes them.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import json

import numpy as np
from harness import expect
from kernels import save_tensors, scratch

PIXELS, CHANNELS = 16, 4
BLOCK = f"{PIXELS}x{CHANNELS}xf32"
LAYOUT = "#ttg.nvmma_shared<{swizzlingByteWidth = 0, transposed = false, elementBitWidth = 32}>"


def write_kernel(rank, start, shifts):
    sizes = "".join(f"%size{d}: i32, " for d in range(rank))
    strides = "".join(f"%stride{d}: i64, " for d in range(rank))
    constants = [f"%c{d} = arith.constant {each} : i32" for d, each in enumerate(start)]
    constants += [f"%s{d} = arith.constant {each} : i16" for d, each in enumerate(shifts)]
    (scratch / "kernel.ttgir").write_text(f"""
      !map = !ttng.tensordesc_im2col<{BLOCK}, {LAYOUT}>
      !buffer = !ttg.memdesc<{BLOCK}, {LAYOUT}, #ttg.shared_memory, mutable>
      !barrier = !ttg.memdesc<1xi64, #ttg.swizzled_shared<{{}}>, #ttg.shared_memory, mutable>
      tt.func public @k(%x: !map, {sizes}{strides}%out: !tt.ptr<f32>) {{
        {" ".join(constants)}
        %zero = arith.constant 0 : i32
        %true = arith.constant true
        %b = ttg.local_alloc : () -> !buffer
        %full = ttg.local_alloc : () -> !barrier
        ttng.init_barrier %full, 1 : !barrier
        ttng.barrier_expect %full, {4 * PIXELS * CHANNELS}, %true : !barrier
        ttng.async_tma_copy_global_to_local %x[{", ".join(f"%c{d}" for d in range(rank))}]
          offsets = [{", ".join(f"%s{d}" for d in range(rank - 2))}] %b, %full, %true
          : !map, !barrier -> !buffer
        ttng.wait_barrier %full, %zero : !barrier
        %rows = ttg.local_load %b : !buffer -> tensor<{BLOCK}>
        %line = tt.make_range {{start = 0 : i32, end = 64 : i32}} : tensor<64xi32>
        %at = tt.reshape %line : tensor<64xi32> -> tensor<16x4xi32>
        amdg.buffer_store %rows, %out[%at] : tensor<{BLOCK}>
        tt.return
      }}""")


def check(shape, step, first, shifts, verdict="agree", nudge=0):
    """A filter of 3 with a padding of 1, from output pixel `first` on, at the tap `shifts`."""
    space = len(shape) - 2
    x = np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)
    padded = np.pad(x, [(0, PIXELS), *[(1, 1)] * space, (0, 0)])
    window = [slice(tap, tap + size, step) for tap, size in zip(shifts, shape[1:], strict=False)]
    taps = padded[(slice(None), *window, slice(CHANNELS, None))]
    image, *pixel = np.unravel_index(first, taps.shape[:-1])
    write_kernel(len(shape), [image, *(step * p - 1 + nudge for p in pixel), CHANNELS], shifts)

    box = {"lower_corner": [-1] * space, "upper_corner": [-1] * space}
    box["element_strides"] = [1, *[step] * space, 1]
    numbers = [{"value": each} for each in (*shape, *(stride // 4 for stride in x.strides))]
    arguments = [{"buffer": "x", "im2col": box}, *numbers, {"buffer": "out"}]
    fields = {"format": 1, "kernel": "kernel.ttgir", "grid": [1], "args": arguments}
    (scratch / "case.json").write_text(json.dumps(fields))
    rows = taps.reshape(-1, CHANNELS)[first : first + PIXELS]
    save_tensors(scratch / "inputs.safetensors", {"x": x, "out": np.full_like(rows, -1)})
    save_tensors(scratch / "outputs.safetensors", {"out": rows})
    expect(verdict, "", "diff", scratch, "--against", "recorded")


check((2, 7, 8), 1, 3, [2])
check((2, 4, 5, 8), 1, 13, [0, 2])
check((3, 5, 6, 8), 2, 4, [1, 0])
check((2, 3, 2, 3, 8), 1, 7, [2, 1, 0])
check((2, 4, 5, 8), 1, 0, [0, 0], "undefined", nudge=-1)
