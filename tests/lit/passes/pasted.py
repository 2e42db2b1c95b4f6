# Every way of pasting a kernel must give the IR that the clean file gives.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/../cli/Inputs %python %s %t %corpus
import html
import json
import random
import re
import sys
import textwrap
from pathlib import Path

from harness import answer, expect

folder, corpus = map(Path, sys.argv[1:])
path = folder / "pasted.txt"
clean = (corpus / "var_mean/fp32_4x512_axis1_warps8/kernel.ttir").read_text()


def read(text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return answer("print", path)


def wrapped(text, width_of):
    lines = []
    for whole in text.splitlines():
        line = whole
        while len(line) > (width := width_of()):
            lines.append(line[:width])
            line = line[width:]
        lines.append(line)
    return "\n".join(lines) + "\n"


def prefixed(prefix):
    return "".join(prefix.format(n) + line for n, line in enumerate(clean.splitlines(True), 5))


doubled = clean.replace("{", "{{").replace("}", "}}")
flush = "".join(line.lstrip() for line in clean.splitlines(True))
rng = random.Random(1)
pastes = [
    ("line ends", clean.replace("\n", "\r\n")),
    ("byte-order mark", "\ufeff" + clean),
    ("non-breaking", clean.replace("  ", "\u00a0 ")),
    ("around the IR", f"# Bug\n\nThis module fails:\n```mlir\n{clean}```\nSee #12 = done.\n"),
    ("around the IR", f"$ python k.py\n{clean}Segmentation fault (core dumped)\n"),
    ("around the IR", f'import triton\nir = """{clean.strip()}"""\nprint({{}})\n'),
    ("doubled braces", f'def test():\n    ir = f"""\n{textwrap.indent(doubled, "    ")}"""\n'),
    ("doubled braces", doubled),
    ("escaped line ends", repr(clean)),
    ("escaped line ends", json.dumps({"name": "k", "ttir": clean})),
    ("HTML", html.escape(clean)),
    ("quotes", re.sub(r'"([^"]*)"', "\u201c\\1\u201d", clean)),
    ("colour", clean.replace("arith", "\x1b[1;31marith\x1b[0m")),
    ("start of lines", prefixed("> ")),
    ("start of lines", prefixed("E       ")),
    ("start of lines", prefixed("{:4} | ")),
    ("start of lines", prefixed("2025-01-02T03:04:{:02}.5Z ")),
    ("around the IR", f"```{clean.strip()}```"),
    ("around the IR", f"<pre><code>{html.escape(clean.strip())}</code></pre>"),
    ("around the IR", f"module attributes are fine.\nTTIR: {clean}"),
    ("wrapped", textwrap.indent(wrapped(clean, lambda: 80), "    ")),
    ("wrapped", "".join(f"{line:70}\n" for line in wrapped(clean, lambda: 70).splitlines())),
    ("wrapped", clean.replace("// no predecessors", "// no prede\ncessors")),
    ("wrapped", clean.replace("// no predecessors", "// 2 preds:\n^bb0, ^b\nb1\n2")),
    ("wrapped", clean.replace("\n", " ")),
    ("wrapped", f"```\n{wrapped(clean, lambda: 80)}```\n"),
    *(("wrapped", wrapped(clean, lambda w=width: w)) for width in (40, 61, 79, 100)),
    *(("wrapped", wrapped(flush, lambda: rng.randrange(30, 120))) for _ in range(8)),
]
want = read(clean)
assert want["notes"] == [] and "tt.reduce" in want["ir"], want
for repair, text in pastes:
    result = read(text)
    assert result.get("ir") == want["ir"], (repair, text, result)
    (note,) = result["notes"]
    assert repair in note, (repair, note)
assert read(clean, "utf-16")["ir"] == want["ir"]

# Locations that are missing, or cut short, cost nothing but themselves.
for text in (clean[: clean.rindex("\n} loc") + 12], clean[: clean.rindex("\n#loc") + 18]):
    result = read(text.rstrip("#"))
    assert "missing #loc" in result["notes"][0] and "tt.reduce" in result["ir"], result

# Real damage is shown where it is in the paste, whatever else had to be repaired.
lines = clean.splitlines()
index = next(n for n, line in enumerate(lines) if "arith.divf" in line)
column = lines[index].index(", %") + 3
lines[index] = lines[index][:column] + lines[index][lines[index].index(" :", column) :]
damaged = "\n".join(lines)
for shift, text in ((0, damaged), (2, f"Look:\n```\n{damaged}\n```\n")):
    result = read(text)
    assert result["place"] == f"{path}:{index + 1 + shift}:{column}", result
    assert result["detail"].splitlines()[1] == " " * (column - 1) + "^", result

path.write_text(f"Before:\n```\n{clean}```\nAfter:\n```\n{clean}```\n")
expect("error", "several modules", "print", path)

# `print` takes a file that is nothing but modules, though their aliases clash. `run` does not.
other = clean.replace("arith.divf", "arith.remf")
for gap in ("", "// -----\n"):
    assert read(clean + gap + other)["ir"] == want["ir"] + "\n// -----\n\n" + want["ir"].replace(
        "arith.divf", "arith.remf"
    )
    expect("error", "keep only the one with the kernel", "run", path)
assert read(clean + damaged)["place"] == f"{path}:{len(lines) + index + 1}:{column}"

# The settings of a reproducer survive any break, and are not taken from comments.
module = '// module attributes {ttg.target = "cuda:80"}\nmodule {\n}\n'
pipeline = "a{num-ctas=1\nnum-warps=\n2 target=hip:gfx9\n0a\nthreads-per-warp=64}, tritongpu-b"
resources = '{-# external_resources: {mlir_reproducer: {pipeline: "' + pipeline + '"}} #-}'
flags = "--target hip:gfx90a --option num_ctas=1 --option num_warps=2"
assert read(module + resources)["notes"][-1].endswith(flags)

# A reproducer may hold only the pass that failed.
ttgir = """#b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func public @k(%x: tensor<128xf32, #b>) {
    tt.return
  }
}
"""  # noqa: E501
for stage, ir, passes in (
    ("ttir", clean, "tt.func(canonicalize{top-down=true})"),
    ("ttgir", ttgir, "tt.func(canonicalize{top-down=true})"),
    ("ttgir", ttgir, "tt.func(tritonamdgpu-canonicalize-pointers)"),
    ("ttgir", ttgir, "triton-nvidia-gpu-plan-cta"),
    ("llir", ttgir, "tritongpu-allocate-warp-groups"),
    ("llir", ttgir, "allocate-shared-memory-nv{ptx-version=87}"),
):
    notes = read(ir + resources.replace(pipeline, f"builtin.module({passes})"))["notes"]
    assert f"is of the {stage} stage" in notes[-1], (passes, notes)

path.write_text('Traceback (most recent call last):\n  File "k.py", line 1, in <module>\n')
expect("error", "there is no IR in this report", "diff", path)
path.write_text("// module {}\n")
expect("error", "there is no IR here", "print", path)
path.write_text("x\n" * 3_000_000)
expect("inconclusive", "lines; pass one kernel", "print", path)

# A space that may or may not have been at a break would change this assembly.
path.write_text("""tt.func public @a_name_that_makes_this_line_the_longest_of_them_all_by_a_wide_margin(%x: i32, %y: i32, %z: i32, %w: i32) {
  %r = tt.elementwise_inline_asm "mov.b32 $0, $1; mov.b32
$0, $0;" {constraints = "=r,r", packed_element = 1 : i32, pure = true} %x : i32 -> i32
  tt.return
}""")  # noqa: E501
expect("error", "may stand for a space or for nothing", "print", path)
