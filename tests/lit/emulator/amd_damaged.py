# Freshly compiled code for AMD is damaged, and `--hsaco` catches it with no Triton.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import itertools

from assembling import Assembly
from emulating import check_fault, corpus, var_mean

mma_reduce = corpus / "mma-reduce/max_min_tf32_128x16x16_axis0_warps4"


def check_wrong(result):
    """A wrong value has no instruction to cite, but it has the line of its store."""
    assert result["signature"] == "wrong result", result
    assert ".py:" in result["mismatches"][0]["first"]["store"], result


for case, arch in itertools.product((var_mean, mma_reduce), ("gfx942", "gfx950")):
    code = Assembly(case, arch)
    assert code.damaged("s_endpgm", "s_nop 0\ns_endpgm")["verdict"] == "agree"

    check_wrong(code.damaged(r"quad_perm:\[1,0,3,2\]", "quad_perm:[0,1,2,3]"))

    read = r"(ds_read_b\d+ v\S+, v\d+).*"
    assert code.damaged(read, r"\1 offset:16")["verdict"] == "mismatch"
    far = r"(ds_read_b\d+ v\S+), (v\d+).*"
    result = code.damaged(far, r"v_add_u32 \2, 0x100000, \2\n\1, \2", count=1)
    check_fault(result, "out-of-bounds access", "ds_read")

    for wait in (r"(vmcnt)\((\d)\)", r"(lgkmcnt)\((\d)\)(?!\s+s_barrier)"):
        result = code.damaged(wait, lambda found: f"{found[1]}({int(found[2]) + 1})")
        check_fault(result, "use of unfinished async work", r"\b[sv]\[?\d")

    # A barrier does not finish the stores before it.
    result = code.damaged(r"lgkmcnt\(0\)(?=\s+s_barrier)", "lgkmcnt(1)")
    check_fault(result, "shared-memory race", "ds_")
    check_fault(code.damaged("s_barrier", ""), "shared-memory race", "ds_")

result = code.damaged(
    "s_endpgm", "again: s_add_u32 s0, s0, 1\ns_branch again", "--max-instructions", 1e5
)
assert result["verdict"] == "inconclusive" and "instructions" in result["message"], result
