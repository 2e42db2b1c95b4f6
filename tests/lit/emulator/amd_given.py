# `--hsaco` and `--compiled` for AMD: what is refused, and what `-o` writes.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import json
import shutil
import subprocess

from assembling import Assembly
from emulating import compiled, folder, no_triton, ring, saved, var_mean
from harness import expect

kept, for_cuda = compiled(var_mean, "hip:gfx942"), compiled(var_mean)
hsaco = kept / "kernel.hsaco"


def given(verdict, message, path, *flags, case=var_mean):
    return expect(verdict, message, "diff", case, "--hsaco", path, *flags, env=no_triton)


fresh = "diff", var_mean, "--against", "emulator", "--target", "hip:gfx942"
result = expect("agree", "legal", *fresh, "-o", folder / "out")
assert result["stages"] == {
    "executed": ["ttir", "ttgir", "llir", "amdgcn"],
    "not_executed": ["hsaco"],
}
assert result["amdgcn_file"] == str(folder / "out/kernel.amdgcn") and "PTX" not in result["detail"]
written = {path.name for path in (folder / "out").iterdir()}
assert written == {"kernel.amdgcn", "kernel.hsaco", "outputs.safetensors"}, written
assert "s_endpgm" in (folder / "out/kernel.amdgcn").read_text()

sound = given("agree", "legal", folder / "out/kernel.hsaco", "--target", "hip:gfx942")
assert sound["elements"] == result["elements"] and not sound["emulator"]["held_against_hardware"]
other = given("agree", "legal", compiled(var_mean, "hip:gfx950") / "kernel.hsaco")
assert other["against"] == "emulator" and other["origin"]["target"] == "hip:gfx950", other
words = ["tilecheck", "diff", var_mean, "--hsaco", "-", "--json"]
piped = subprocess.run(words, input=hsaco.read_bytes(), capture_output=True, check=True)
assert json.loads(piped.stdout)["elements"] == sound["elements"]

given("error", "absent.hsaco", folder / "absent.hsaco")
given("error", "not a code object", saved("empty", ""))
given("error", "not a code object", saved("kernel.s", Assembly(var_mean).text))
given("error", "not a code object", shutil.which("sh"))
given("error", "give it with --ptx", for_cuda / "kernel.ptx")
given("error", "this is a cubin", for_cuda / "kernel.cubin")
expect("error", "give it with --hsaco", "diff", var_mean, "--ptx", hsaco)
for size in (64, 1000, hsaco.stat().st_size - 1):
    (folder / "short.hsaco").write_bytes(hsaco.read_bytes()[:size])
    given("error", "short.hsaco", folder / "short.hsaco")
# In place of two `s_nop`, an SDWA selection that is reserved.
reserved = bytes.fromhex("f9000002 00070707")
nops = bytes.fromhex("000080bf") * 2
assert nops in hsaco.read_bytes()
(folder / "odd.hsaco").write_bytes(hsaco.read_bytes().replace(nops, reserved, 1))
given("error", "disassembler cannot read", folder / "odd.hsaco")

given("error", "is for hip:gfx942, not hip:gfx950", hsaco, "--target", "hip:gfx950")
given("error", "is for hip:gfx942, not cuda:90", hsaco, "--target", "cuda:90")
given("inconclusive", "gfx90a", compiled(var_mean, "hip:gfx90a") / "kernel.hsaco")
given("error", "var_mean", compiled(ring, "hip:gfx942") / "kernel.hsaco")
namesake = saved("namesake.ttir", ring.read_text().replace("@ring", "@var_mean"))
result = given("error", "its parameters are not", compiled(namesake, "hip:gfx942") / "kernel.hsaco")
assert "the code object takes" in result["detail"], result

given("error", "--hsaco needs", hsaco, "--against", "passes")
given("error", "a recording is of hardware", hsaco, "--record")
given("error", "excludes", hsaco, "--compiled", kept)
given("error", "excludes", hsaco, "--ptx", for_cuda / "kernel.ptx")

for flags in (("--against", "emulator"), ()):
    result = expect("agree", "legal", "diff", var_mean, "--compiled", kept, *flags, env=no_triton)
    assert result["against"] == "emulator" and result["origin"]["triton"] == "3.6.0", result
hsaco.write_bytes(hsaco.read_bytes() + b"\0")
expect("error", "damaged", "diff", var_mean, "--compiled", kept)
