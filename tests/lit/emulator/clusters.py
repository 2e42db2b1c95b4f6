# Blocks read each other's shared memory, and each barrier between them is needed.
# The pinned Triton crashes on such a kernel, so the newest compiles it.
# RUN: rm -rf %t && mkdir %t
# RUN: env PYTHONPATH=%S/Inputs:%S/../cli/Inputs TILECHECK_PYTHON=%newest %python %s %t %corpus
import re

from emulating import damaged, folder, ring
from harness import expect

kernel = ring.with_name("transposed.ttir")
launch = "--arg", "in=iota(4096)", "--arg", "out=zeros(4096)"
for target, blocks in (("cuda:100", 4), ("cuda:90", 2)):
    flags = "--target", target, "--option", f"num_ctas={blocks}", "-o", folder / "out"
    expect("agree", "4096 exact", "diff", kernel, *launch, "--against", "emulator", *flags)

ptx = (folder / "out/kernel.ptx").read_text()
meeting = r"barrier\.cluster\.arrive[^;]*;[^;]*barrier\.cluster\.wait[^;]*;"
before, between, after = re.split(meeting, ptx)
sound = re.search(meeting, ptx)[0]
for text, words in (
    (before + between + sound + after, "barrier between them"),
    (before + sound + between + after, "may have exited"),
):
    result = damaged(kernel, text, "ret;", "ret;", *launch)
    assert result["signature"] == "shared-memory race in the PTX", result
    assert words in result["message"], result

rank = r"(mapa\S+\s+%r\d+, %r\d+), \S+;"
assert damaged(kernel, ptx, rank, r"\1, 0;", *launch, count=0)["signature"] == "wrong result"
assert damaged(kernel, ptx, rank, r"\1, 2;", *launch)["signature"].startswith("out-of-bounds")
