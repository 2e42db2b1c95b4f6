# `diff --against gpu` for AMD from end to end: the mock runtime runs Triton's code in the emulator.
# RUN: rm -rf %t && mkdir %t
# RUN: env PYTHONPATH=%S/Inputs:%S/../cli/Inputs:%S/../replay/Inputs \
# RUN:   %python %s %t %corpus %mock_cuda
import hashlib
import json
import os
import sys
from pathlib import Path

from assembling import Assembly
from emulating import compiled, corpus, folder, saved, tensors, var_mean
from harness import expect
from tritons import write_python

os.environ["TILECHECK_HIP_LIBRARY"] = str(Path(sys.argv[3]).with_name("libMockHip.so"))


def launch(verdict, message, *words, env=None):
    result = expect(verdict, message, "diff", *words, env=env)
    assert result["against"] == "gpu", result
    return result


# These take shared memory, a grid, a descriptor that is spelled out, and a cooperative launch.
for case in (
    var_mean,
    corpus / "language/host_descriptor_fp32_pad_nan",
    corpus / "language/cooperative_grid_barrier",
):
    origin = launch("agree", "legal", case)["origin"]
    assert (origin["device"], origin["target"]) == ("Mock GPU", "hip:gfx942"), origin

scalars = saved(
    "scalars.ttir",
    """
tt.func public @scalars(%flag: i1, %byte: i8, %p: !tt.ptr<i64>, %short: i16,
                        %long: i64, %real: f32) {
  %a = arith.extsi %byte : i8 to i64
  %b = arith.extsi %short : i16 to i64
  %c = arith.fptosi %real : f32 to i64
  %ab = arith.addi %a, %b : i64
  %abc = arith.addi %ab, %c : i64
  %sum = arith.addi %abc, %long : i64
  %chosen = arith.select %flag, %sum, %a : i64
  tt.store %p, %chosen : !tt.ptr<i64>
  tt.return
}""",
)
values = "flag=1", "byte=-3", "p=zeros(1)", "short=500", f"long={1 << 40}", "real=7e4"
flags = [word for value in values for word in ("--arg", value)]
launch("agree", "1 exact", scalars, *flags, "--save", folder / "scalars")
launch("agree", "1 exact", folder / "scalars", "--record")
assert tensors(folder / "scalars/outputs.safetensors")["p"] == ((1 << 40) + 70497).to_bytes(
    8, "little"
)

# The kernel stores at one place, and its binary at another.
POKE = """
tt.func public @poke(%p: !tt.ptr<i8>) {{
  %n = arith.constant {} : i64
  %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
  %zero = arith.constant 0 : i8
  tt.store %at, %zero : !tt.ptr<i8>
  tt.return
}}"""
poke = folder / "poke"
launch("agree", "legal", saved("poke.ttir", POKE.format(2)), "--arg", "p=full(3,1)", "--save", poke)
kept = compiled(poke, "hip:gfx942")


def launch_instead(verdict, message, binary, **changes):
    (kept / "kernel.hsaco").write_bytes(binary)
    stated = json.loads((kept / "kernel.json").read_text()) | changes
    stated["binary_sha256"] = hashlib.sha256(binary).hexdigest()
    (kept / "kernel.json").write_text(json.dumps(stated))
    launch(verdict, message, poke, "--compiled", kept)


for index, verdict, message in (
    (2, "agree", "legal"),
    (1, "mismatch", "p[1] is 0"),
    (3, "crash", "outside p on the GPU: at byte 3 of its 3"),
    (-1, "crash", "at byte -1 of"),
    (1 << 30, "crash", "failed on the GPU"),
):
    stray = compiled(saved("stray.ttir", POKE.format(index)), "hip:gfx942")
    launch_instead(verdict, message, (stray / "kernel.hsaco").read_bytes())

# The pointer to the scratch memory is preloaded into the registers after those of `p`.
to_scratch = Assembly(poke).edited(r"(global_store_byte .*)s\[2:3\]", r"\1s[4:5]")
launch_instead("mismatch", "p[2] is 1", to_scratch, scratch_bytes=[3, 0])
launch_instead("crash", "outside the scratch memory", to_scratch, scratch_bytes=[2, 0])

# The emulator is asked about a wrong result, and no assembler is blamed.
result = launch("mismatch", "wrong", var_mean, env=os.environ | {"MOCK_IDLE": "1"})
assert result["amdgcn"] == "right" and not {"llvm", "pass", "ptx", "ptxas"} & result.keys(), result
assert "has not been held" in result["detail"] and "ptx" not in result["detail"].lower(), result
WRONG = """from triton.backends.amd.compiler import HIPBackend
generate = HIPBackend.make_amdgcn
def make_amdgcn(text, *rest):
    return generate(text.replace("fsub", "fadd"), *rest)
HIPBackend.make_amdgcn = staticmethod(make_amdgcn)
"""
result = launch("mismatch", "wrong", var_mean, "--python", write_python(folder / "wrong", WRONG))
assert (result["amdgcn"], result["llvm"]["suspect"]) == ("wrong", "lowering"), result
assert result["signature"] == "wrong result" and "AMDGCN is wrong" in result["detail"], result
