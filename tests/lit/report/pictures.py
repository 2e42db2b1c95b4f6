# The squares of a picture are read back from its SVG, and held against what the kernels compute.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import json
import re

from pages import campaign, finding, report, write_tensors


def kernel(rows, columns, value="%lane", mask="%all", after=""):
    """Lane [r, c] goes to out[c * rows + r] in its program's part, so it is stored transposed."""
    tile = f"tensor<{rows}x{columns}xi32>"
    pointers = f"tensor<{rows}x{columns}x!tt.ptr<i32>>"
    count = rows * columns
    return f"""
tt.func public @k(%out: !tt.ptr<i32>) {{
  %pid = tt.get_program_id x : i32
  %count = arith.constant {count} : i32
  %start = arith.muli %pid, %count : i32
  %part = tt.addptr %out, %start : !tt.ptr<i32>, i32
  %i = tt.make_range {{start = 0 : i32, end = {count} : i32}} : tensor<{count}xi32>
  %lane = tt.reshape %i : tensor<{count}xi32> -> {tile}
  %shuffled = tt.reshape %i allow_reorder : tensor<{count}xi32> -> {tile}
  %turned = tt.reshape %i : tensor<{count}xi32> -> tensor<{columns}x{rows}xi32>
  %offsets = tt.trans %turned {{order = array<i32: 1, 0>}} : tensor<{columns}x{rows}xi32> -> {tile}
  %base = tt.splat %part : !tt.ptr<i32> -> {pointers}
  %at = tt.addptr %base, %offsets : {pointers}, {tile}
  %all = arith.constant dense<true> : tensor<{rows}x{columns}xi1>
  %last = arith.constant dense<{count - columns}> : {tile}
  %early = arith.cmpi slt, %lane, %last : {tile}
  %limit = arith.constant dense<{count - columns - 3}> : {tile}
  %capped = arith.minsi %lane, %limit : {tile}
  tt.store %at, {value}, {mask} : {pointers}
  {after}
  tt.return
}}
"""


def card_of(name, before, after, size, grid=1, outputs=None):
    files = {"kernel.ttir": before} | ({"after.ttir": after} if after else {})
    path = campaign(name, [finding("f", files, size, grid, verdict="mismatch")])
    if outputs:
        write_tensors(path / "findings/f/outputs.safetensors", "out", outputs)
    return report(path)[1].all("article")[0]


def squares(figure, kind):
    found = set()
    for path in figure.all("path", kind):
        for box in re.findall(r"M(\d+) (\d+)h(\d+)v(\d+)", path.attributes["d"]):
            x, y, width, side = map(int, box)
            found |= {(y // side, at // side) for at in range(x, x + width, side)}
    return found


def legend(figure):
    return [item.text for item in figure.all("li")]


# Lanes 22 and 23 are capped at 21, and the last row is masked off.
right = kernel(4, 8, mask="%early")
capped = kernel(4, 8, "%capped", "%early")
(tile,) = card_of("tile", right, capped, 32).all("figure")
assert "4 \u00d7 8 lanes" in tile.text and "program (0, 0, 0)" in tile.text, tile.text
assert squares(tile, "wrong") == {(2, 6), (2, 7)}
assert squares(tile, "unstored") == {(3, column) for column in range(8)}
assert len(squares(tile, "legal")) == 22
assert legend(tile) == ["2 wrong", "22 legal", "8 masked off"]
assert tile.rows() == [["[2, 6]", "out[26]", "22", "21"], ["[2, 7]", "out[30]", "23", "21"]]

# Where one tile does not show all that is wrong, the buffer is drawn too.
tile, whole = card_of("programs", right, capped, 64, grid=2).all("figure")
assert squares(tile, "wrong") == {(2, 6), (2, 7)}
assert squares(whole, "wrong") == {(0, 26), (0, 30), (1, 26), (1, 30)}

# A lost mask spoils elements that no tile of the kernel's goes to.
(whole,) = card_of("mask", right, kernel(4, 8), 32).all("figure")
assert squares(whole, "wrong") == {(0, 4 * column + 3) for column in range(8)}
assert whole.rows()[0] == ["out[3]", "0", "24"]

# A lane that a later store covers has no say in the result.
later = "tt.store %part, %count : !tt.ptr<i32>"
pair = kernel(4, 8, "%lane", "%early", later), kernel(4, 8, "%capped", "%early", later)
(tile,) = card_of("later", *pair, 32).all("figure")
assert squares(tile, "overwritten") == {(0, 0)} and squares(tile, "wrong") == {(2, 6), (2, 7)}

# In a large tile a square stands for several lanes, and two wrong ones among 65,536 still show.
pair = kernel(256, 256, mask="%early"), kernel(256, 256, "%capped", "%early")
(tile,) = card_of("large", *pair, 65536).all("figure")
assert "2 \u00d7 2" in tile.text and squares(tile, "wrong") == {(127, 127)}
assert legend(tile)[0] == "2 wrong"

# A pass that frees the order of lanes is shown with an order that is wrong.
card = card_of("order", kernel(4, 8), kernel(4, 8, "%shuffled"), 32)
assert "one legal order" in card.text
assert card.all("figure")[0].rows()[0] == ["[0, 0]", "out[0]", "0", "31"]

# No order that is tried need be wrong: here the programs' order now decides who stores last.
racing = """
tt.func public @k(%out: !tt.ptr<i32>) {
  %pid = tt.get_program_id x : i32
  %one = arith.constant 1 : i32
  %other = arith.subi %one, %pid : i32
  %at = tt.addptr %out, %other : !tt.ptr<i32>, i32
  STORE
  tt.return
}
"""
swap = "%old = tt.atomic_rmw exch, relaxed, gpu, %out, %pid : (!tt.ptr<i32>, i32) -> i32"
pair = (racing.replace("STORE", op) for op in ["tt.store %at, %pid : !tt.ptr<i32>", swap])
(whole,) = card_of("opened", *pair, 2, grid=2).all("figure")
assert squares(whole, "opened") == {(0, 0)} and not squares(whole, "wrong")
assert whole.rows() == [["out[0]", "1", "depends on the schedule"]]

# A pass may take a descriptor apart into more parameters. This one then stores a 1 in lane 0.
stores = """
tt.func public @k(%s) {
  %%zero = arith.constant 0 : i32
  %%one = arith.constant 1 : i32
  %%lanes = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %s
  tt.return
}
"""
descriptor = "!tt.tensordesc<tensor<4xi32>>"
together = stores % (
    f"%d: {descriptor}, %size: i32, %stride: i64",
    f"tt.descriptor_store %d[%zero], %lanes : {descriptor}, tensor<4xi32>",
)
apart = stores % (
    "%p: !tt.ptr<i32>, %n: i64, %step: i64, %nan: i1, %size: i32, %stride: i64",
    "tt.store %p, %one : !tt.ptr<i32>",
)
arguments = [{"buffer": "out"}, {"value": 4}, {"value": 1}]
case = {"format": 1, "kernel": "kernel.ttir", "grid": [1], "args": arguments}
files = {"kernel.ttir": together, "after.ttir": apart, "case.json": json.dumps(case)}
page = report(campaign("apart", [finding("f", files, 4, verdict="mismatch")]))[1]
assert [row[-2:] for row in page.all("figure")[0].rows()] == [
    ["0", "1"],
    ["1", "0"],
    ["2", "0"],
    ["3", "0"],
]

# What a GPU gave is drawn from the recording.
outputs = [index % 4 * 8 + index // 4 for index in range(32)]
card = card_of("recorded", kernel(4, 8), None, 32, outputs=[*outputs[:9], -5, *outputs[10:]])
assert card.all("figure")[0].rows() == [["[1, 2]", "out[9]", "10", "-5"]]
assert "recorded" in card.text

# Nothing is drawn that is not wrong, and the card says why.
for name, after, recorded, why in [
    ("same", kernel(4, 8), None, "the verdict is now agree"),
    ("right", None, outputs, "the verdict is now agree"),
    ("neither", None, None, "neither the IR after a pass nor recorded outputs"),
    ("stray", kernel(8, 8), None, "undefined"),
    ("broken", "tt.func public", None, "after.ttir:1"),
]:
    card = card_of(name, kernel(4, 8), after, 32, outputs=recorded)
    (note,) = (p.text for p in card.all("p") if p.text.startswith("No picture"))
    assert not card.all("figure") and why in note, (name, note)
