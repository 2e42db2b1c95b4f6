# `--ptx` and `--compiled`: files as people save them, what is refused, and what `-o` writes.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import json
import re
import shutil
import subprocess

from emulating import cited, compiled, corpus, folder, no_triton, ptx_of, saved, var_mean
from harness import expect

kept = compiled(var_mean)
ptx = (kept / "kernel.ptx").read_text()


def given(verdict, message, text, *flags, encoding="utf-8", case=var_mean):
    path = saved("given.ptx", text, encoding)
    return expect(verdict, message, "diff", case, "--ptx", path, *flags, env=no_triton)


sound = given("agree", "legal", ptx)
assert sound["against"] == "emulator" and sound["origin"]["target"] == "cuda:90", sound
for text, encoding in (
    (ptx.replace("\n", "\r\n"), "utf-8-sig"),
    (ptx, "utf-16"),
    (ptx.replace("ret;", "\x1b[1;32mret\x1b[0m;"), "utf-8"),
    (f"This is what I get:\n\n```ptx\n{ptx}```\nAny idea?\n", "utf-8"),
    (re.sub(r"\.(reqntid|maxntid) .*", "", ptx), "utf-8"),
):
    assert given("agree", "legal", text, encoding=encoding)["elements"] == sound["elements"]

# Triton's releases add up to two pointers.
last = r",\s*\.param [^,)]*(?=\))"
fewer = re.sub(last, "\n", ptx, count=1)
given("agree", "legal", fewer)
fewer = re.sub(last, "\n", fewer, count=1)
given("agree", "legal", fewer)
more = re.sub(last, r"\g<0>, .param .u64 third\n", ptx, count=1)
assert "8, 8, 8, 4, 4, 8, 8, 8" in given("error", "its parameters are not", more)["detail"]

given("error", "var_mean", ptx.replace("var_mean", "other"))
given("error", "given.ptx", "")
given("error", "quoted string", repr(ptx))
given("error", "given.ptx", (var_mean / "kernel.ttir").read_text())
given("error", "is for cuda:90, not cuda:80", ptx, "--target", "cuda:80")
given("error", "--ptx needs", ptx, "--against", "passes")
given("error", "a recording is of hardware", ptx, "--record")
given("error", "excludes", ptx, "--compiled", kept)
given("inconclusive", "cuda:107 is not emulated", ptx.replace("sm_90a", "sm_107a"))
expect("error", "absent.ptx", "diff", var_mean, "--ptx", folder / "absent.ptx")
expect("error", "kernel.cubin", "diff", var_mean, "--ptx", kept / "kernel.cubin")
described = corpus / "language/host_descriptor_fp32_pad_zero"
given("error", "takes tensor maps", ptx_of(described), case=described)
expect("undefined", "is not positive", "diff", described, "--against", "emulator", "--arg", "1=0")

# A line of PTX leads to a file, even if the PTX came through a pipe.
unknown = ptx.replace("ret;", "frobnicate.b32 %r1, %r1;")
assert "frobnicate" in cited(given("inconclusive", "frobnicate", unknown))
words = ["tilecheck", "diff", var_mean, "--ptx", "-", "--json"]
piped = subprocess.run(words, input=unknown, capture_output=True, text=True, check=False)
assert "frobnicate" in cited(json.loads(piped.stdout))

# No emulated result becomes a recording.
case = shutil.copytree(var_mean, folder / "case")
(case / "outputs.safetensors").unlink()
result = given("agree", "legal", ptx, "-o", case, case=case)
assert "recording" in result["warnings"][0]["message"], result
expect("error", "of hardware", "diff", case, "--against", "emulator", "--record")
assert not (case / "outputs.safetensors").exists()

# Outputs of an earlier run do not stay beside other PTX.
given("agree", "legal", ptx, "-o", folder / "out")
assert (folder / "out/outputs.safetensors").exists()
taken = folder / "out/outputs.safetensors"
before = taken.read_bytes()
result = given(
    "agree", "legal", ptx, "-o", folder / "out", "--arg", f"mean={taken}", "--arg", "rows=2"
)
assert "is an input" in result["warnings"][0]["message"] and taken.read_bytes() == before, result
given("inconclusive", "frobnicate", unknown, "-o", folder / "out")
assert [path.read_text() for path in (folder / "out").iterdir()] == [unknown]

for flags in (("--against", "emulator"), ()):
    result = expect("agree", "legal", "diff", var_mean, "--compiled", kept, *flags, env=no_triton)
    assert result["against"] == "emulator" and result["origin"]["triton"] == "3.6.0", result
words = "diff", var_mean, "--compiled", kept, "--against", "emulator"
(kept / "kernel.ptx").write_text(unknown)
expect("error", "give edited PTX with --ptx", *words)
(kept / "kernel.ptx").unlink()
expect("error", "has no PTX", *words)
